"""The tokeniser of the language models: byte-pair pieces that lose nothing of a text, so that bits per byte are true.

It is learned from an even sample of the corpus, so every recipe of a study has the same one.
"""

import io
import itertools
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from curriculum.corpus.corpus import Corpus, slices_of
from curriculum.files.arrays import Arrays
from curriculum.files.models import Storable
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.gathering import gathered
from curriculum.runtime.seeds import generator
from curriculum.vectors.texts import texts_to_encode

_SAMPLE_TOKENS = 300_000
_BATCH_BYTES = 2**25
_SPACE = "\u2581"  # sentencepiece's sign for one
_VERSION = 1
END = 1  # the piece that ends a text, and stands before its first
FILE_NAME = "tokenizer.model"
PieceCount = Annotated[int, Field(ge=512, le=65_536)]
PieceIds = NDArray[np.uint16]


class Encoded(NamedTuple):
    """The pieces of several texts, each with `END` as its last."""

    ids: PieceIds
    offsets: NDArray[np.int64]

    def stream(self, order: NDArray[np.int64]) -> PieceIds:
        """`END`, and then the pieces of these texts."""
        return np.insert(gathered(self.ids, self.offsets, order), 0, END)


@dataclass(frozen=True)
class Pieces:
    model: bytes  # sentencepiece's

    def __len__(self) -> int:
        return len(_processor(self.model))

    def encode(self, texts: Sequence[str]) -> Encoded:
        """No piece crosses a space, so each distinct chunk between spaces is encoded once."""
        import pyarrow as pa
        import pyarrow.compute as pc

        split = pc.split_pattern(pa.array(texts, pa.large_string()), " ")
        distinct = split.flatten().dictionary_encode()
        of_chunks = [*self._of_chunks(distinct.dictionary.to_pylist()), [END]]
        lengths = np.fromiter(map(len, of_chunks), np.int64)
        table = Encoded(np.fromiter(itertools.chain.from_iterable(of_chunks), np.uint16), np.cumsum(np.r_[0, lengths]))
        ends = split.offsets.to_numpy()[1:]
        chunks = np.insert(distinct.indices.to_numpy().astype(np.int64), ends, len(of_chunks) - 1)
        stops = np.cumsum(lengths[chunks])[ends + np.arange(len(ends))]
        return Encoded(table.stream(chunks)[1:], np.r_[0, stops])

    def _of_chunks(self, chunks: list[str]) -> list[list[int]]:
        """A text's own sign for a space is spelt in bytes, or two texts would have the same pieces."""
        processor = _processor(self.model)
        encoded: list[list[int]] = processor.encode(chunks, num_threads=1)
        for place, chunk in enumerate(chunks):
            if not chunk or _SPACE in chunk:
                encoded[place] = processor.piece_to_id([_SPACE, *(f"<0x{byte:02X}>" for byte in chunk.encode())])
        return encoded


@dataclass(frozen=True, eq=False)
class PieceModel(Storable):
    """A language model. Called with texts, it gives each one's negative log likelihood in nats, its end included."""

    family = "language model"
    reads_raw_text = True

    pieces: Pieces

    def __call__(self, texts: Iterable[str]) -> NDArray[np.float64]:
        texts = texts_to_encode(texts)
        if not texts:
            return np.zeros(0)
        encoded = _encoded(self.pieces, tuple(texts))
        return np.add.reduceat(self.losses(encoded), encoded.offsets[:-1], dtype=np.float64)

    @abstractmethod
    def losses(self, texts: Encoded) -> NDArray[np.floating]:
        """The nats of each piece, given those before it in its own text."""

    def arrays(self) -> Arrays:
        return {"pieces": np.frombuffer(self.pieces.model, np.uint8)}


def corpus_pieces(corpus: Corpus, count: int) -> tuple[Pieces, Encoded]:
    """A tokeniser of at most `count` pieces, and every paragraph in those. Both are kept in the cache."""

    def build(folder: Path) -> None:
        pieces = _learned(corpus, count)
        (folder / FILE_NAME).write_bytes(pieces.model)
        lengths = [np.zeros(1, np.int64)]
        with (folder / "ids.bin").open("wb") as stream:
            for run in slices_of(np.diff(corpus.text_offsets), _BATCH_BYTES):
                encoded = pieces.encode([corpus.text(paragraph) for paragraph in range(run.start, run.stop)])
                stream.write(encoded.ids.data)
                lengths.append(np.diff(encoded.offsets))
        np.cumsum(np.concatenate(lengths)).tofile(folder / "offsets.bin")

    key = fingerprint(_VERSION, corpus.text_key, corpus.withheld, count)
    folder = corpus.workspace.cache.entry("pieces", key, build)
    ids = np.asarray(np.memmap(folder / "ids.bin", np.uint16, "r"))
    offsets = np.asarray(np.memmap(folder / "offsets.bin", np.int64, "r"))
    return Pieces((folder / FILE_NAME).read_bytes()), Encoded(ids, offsets)


def _learned(corpus: Corpus, count: int) -> Pieces:
    import sentencepiece

    drawn = generator(0, "pieces").permutation(np.flatnonzero(corpus.readable))
    drawn = drawn[: np.cumsum(corpus.lengths[drawn]).searchsorted(_SAMPLE_TOKENS) + 1]
    chunks = [chunk[:100] for paragraph in drawn.tolist() for chunk in corpus.text(paragraph).split()]
    characters = Counter("".join(chunks))
    rare = dict.fromkeys(ord(character) for character, _ in characters.most_common()[(count - 256) // 2 :])
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(chunk.translate(rare) if rare else chunk for chunk in ["a", *chunks]),
        model_writer=model,
        model_type="bpe",
        vocab_size=count,
        hard_vocab_limit=False,
        byte_fallback=True,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        bos_id=-1,
        eos_id=END,
        num_threads=1,
        minloglevel=2,
    )
    return Pieces(model.getvalue())


@lru_cache(maxsize=4)
def _processor(model: bytes) -> Any:
    import sentencepiece

    return sentencepiece.SentencePieceProcessor(model_proto=model)


@lru_cache(maxsize=4)
def _encoded(pieces: Pieces, texts: tuple[str, ...]) -> Encoded:
    """Every trial of a search scores the same texts."""
    return pieces.encode(texts)
