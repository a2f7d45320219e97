"""A tokenised corpus on disk, with its training vocabulary."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.normalisation import Normalisation
from curriculum.corpus.settings import CorpusSettings
from curriculum.corpus.tokeniser import Tokeniser
from curriculum.corpus.vocabulary import Vocabulary, read_words
from curriculum.files.workspace import Workspace
from curriculum.text.sentences import sentence_starts, sign_of

LINE_BITS = 40
_ENOUGH_TOKENS = 100_000_000  # to be read over all passes
_MOST_EPOCHS = 20


class SourceFiles(NamedTuple):
    settings: CorpusSettings
    files: tuple[Path, ...]
    encoding: str | None


@dataclass(frozen=True)
class Corpus:
    """Paragraphs of surface tokens, memory-mapped. It pickles as its paths, so workers share one copy of the text."""

    folder: Path
    vocabulary_folder: Path
    tokeniser: Tokeniser
    normalisation: Normalisation
    min_count: int
    is_sample: bool  # whether it is the built-in one, which is too small to learn from in one pass
    checksums: tuple[tuple[str, str], ...]  # (file name, SHA-256)
    workspace: Workspace
    starts: tuple[tuple[str, int], ...] = (("corpus", 0),)  # each source's name and first paragraph
    origins: tuple[SourceFiles, ...] = field(default=(), compare=False)  # by source
    withheld: tuple[int, ...] = ()  # paragraphs that no plan reads
    task_source: str | None = None  # the source that holds the task's own text

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def __len__(self) -> int:
        """The number of paragraphs."""
        return len(self.offsets) - 1

    @property
    def epochs(self) -> int:
        """The default number of passes, which follows the size of the text."""
        return min(max(round(_ENOUGH_TOKENS / len(self.tokens)), 1), _MOST_EPOCHS)

    @property
    def text_key(self) -> str:
        """Changes when the surface tokens do."""
        return self.folder.name

    @property
    def key(self) -> str:
        """Changes when the surface tokens or the vocabulary do."""
        return self.vocabulary_folder.name

    @cached_property
    def tokens(self) -> NDArray[np.int32]:
        """Indices into `words`, shape [tokens]."""
        return self._mapped("tokens", np.int32)

    @cached_property
    def offsets(self) -> NDArray[np.int64]:
        """Paragraph p is `tokens[offsets[p]:offsets[p + 1]]`; shape [paragraphs + 1]."""
        return self._mapped("offsets", np.int64)

    @cached_property
    def sentence_starts(self) -> NDArray[np.int64]:
        """Positions in `tokens`, shape [sentences]. Each paragraph starts a sentence."""
        signs = np.array(list(map(sign_of, self.words)))
        starts = []
        before = 0
        for tokens, offsets in self.blocks():
            text = signs[tokens].tobytes().decode("utf-32-le")
            for start, stop in itertools.pairwise(offsets.tolist()):
                starts += [before + place for place in (start, *sentence_starts(text, start, stop))]
            before += len(tokens)
        return np.array(starts)

    @cached_property
    def words(self) -> list[str]:
        """The surface types: nothing is folded."""
        return read_words(self.folder)

    @cached_property
    def word_counts(self) -> NDArray[np.int64]:
        return self._mapped("word_counts", np.int64)

    @cached_property
    def lengths(self) -> NDArray[np.int64]:
        """Tokens in each paragraph, at least one."""
        return np.diff(self.offsets)

    @cached_property
    def documents(self) -> NDArray[np.int64]:
        """For each paragraph, the position in its source of the line, record or page that it came from."""
        return self._mapped("documents", np.int64)

    @cached_property
    def lines(self) -> NDArray[np.int64]:
        """For each paragraph, its line or record in the lowest `LINE_BITS`, and above those the number of its file."""
        return self._mapped("lines", np.int64)

    @property
    def sources(self) -> dict[str, slice]:
        """The paragraphs of each source, by name."""
        stops = [start for _, start in self.starts[1:]] + [len(self)]
        return {name: slice(start, stop) for (name, start), stop in zip(self.starts, stops, strict=True)}

    @cached_property
    def readable(self) -> NDArray[np.bool_]:
        return np.bincount(np.array(self.withheld, dtype=np.int64), minlength=len(self)) == 0

    @cached_property
    def sizes(self) -> dict[str, int]:
        """The readable tokens of each source."""
        return {name: int(self.lengths[span] @ self.readable[span]) for name, span in self.sources.items()}

    def default_shares(self, tokens: int | None) -> dict[str, float]:
        """A budget reads the task's own text whole, up to half of itself, since that text counts for the most."""
        if not (self.task_source and tokens and len(self.starts) > 1):
            return {}
        size = self.sizes[self.task_source]
        return {self.task_source: max(min(size / tokens, 0.5), size / sum(self.sizes.values()))}

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary.load(self.vocabulary_folder)

    @cached_property
    def text_offsets(self) -> NDArray[np.int64]:
        return self._mapped("text_offsets", np.int64)

    @cached_property
    def _text(self) -> NDArray[np.uint8]:
        return self._mapped("text", np.uint8)

    def text(self, paragraph: int) -> str:
        """A paragraph as the user's file has it."""
        return self._text[self.text_offsets[paragraph] : self.text_offsets[paragraph + 1]].tobytes().decode()

    def paragraph(self, paragraph: int) -> list[str]:
        """A paragraph's surface tokens."""
        words = self.words
        return [words[token] for token in self.tokens[self.offsets[paragraph] : self.offsets[paragraph + 1]].tolist()]

    def blocks(self, size: int = 2**20) -> Iterator[tuple[NDArray[np.int32], NDArray[np.int64]]]:
        """Runs of whole paragraphs of about `size` tokens: their tokens, and their offsets into those."""
        for run in slices_of(self.lengths, size):
            offsets = self.offsets[run.start : run.stop + 1]
            # Read, and not mapped, so that a pass over a large corpus does not keep it all in memory.
            tokens = np.fromfile(self.folder / "tokens.bin", np.int32, offsets[-1] - offsets[0], offset=4 * offsets[0])
            yield tokens, offsets - offsets[0]

    def _mapped(self, name: str, dtype: type[np.generic]) -> NDArray[Any]:
        return np.asarray(np.memmap(self.folder / f"{name}.bin", dtype=dtype, mode="r"))


def slices_of(lengths: NDArray[np.int64], size: int) -> list[slice]:
    """Cuts a sequence of lengths into slices that each sum to about `size`."""
    starts = np.cumsum(lengths) - lengths
    cuts = [*np.flatnonzero(np.diff(starts // size, prepend=-1)).tolist(), len(lengths)]
    return [slice(cuts[run], cuts[run + 1]) for run in range(len(cuts) - 1)]


def ranges(starts: NDArray[np.int64], lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """`arange(start, start + length)` for each pair, joined."""
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())
