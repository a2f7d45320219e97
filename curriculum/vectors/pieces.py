"""A transformer's tokeniser, which splits any text into word pieces."""

import json
import re
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

_SURROGATE = re.compile("[\ud800-\udfff]")
_REMEMBERED_WORDS = 2**18
_LONGEST_REMEMBERED = 50  # characters
_UNUSED = re.compile(r"\[(unused|none )\d+\]")


class SplitTexts(NamedTuple):
    ids: NDArray[np.int64]  # the texts' pieces, joined
    offsets: NDArray[np.int64]  # [texts + 1]

    def among_first(self, pieces: int) -> "SplitTexts":
        """Without the pieces that a model has been cut short of."""
        known = self.ids < pieces
        return self if known.all() else SplitTexts(self.ids[known], np.r_[0, known.cumsum()][self.offsets])

    def counts(self, pieces: int) -> sparse.csr_array:
        """How often each text has each of the first `pieces` pieces, as a matrix [texts, pieces]."""
        ids, offsets = self.among_first(pieces)
        return sparse.csr_array((np.ones(len(ids), np.float32), ids, offsets), (len(offsets) - 1, pieces))


@dataclass(frozen=True, repr=False)
class PieceTokeniser:
    spec: str  # the text of a `tokenizer.json`

    @staticmethod
    def plain(spec: str) -> str:
        """A tokeniser that neither cuts, pads nor marks a text."""
        return json.dumps(json.loads(spec) | {"truncation": None, "padding": None, "post_processor": None})

    def __getstate__(self) -> dict[str, Any]:
        return {"spec": self.spec}

    @cached_property
    def tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_str(self.spec)
        return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer  # from version 1, only that encodes

    @cached_property
    def names(self) -> list[str]:
        """The pieces by their ids."""
        by_id = {number: name for name, number in self.tokenizer.get_vocab().items()}
        return [by_id.get(number, f"[none {number}]") for number in range(max(by_id) + 1)]

    @cached_property
    def is_mark(self) -> NDArray[np.bool_]:
        """For each piece, whether it stands for no text: padding, the unknown piece, and unused places."""
        special = {token["content"] for token in json.loads(self.spec)["added_tokens"] if token["special"]}
        return np.array([name in special or bool(_UNUSED.fullmatch(name)) for name in self.names])

    @cached_property
    def texts(self) -> list[str]:
        """The text that each piece stands for, without the signs of its place in a word."""
        decoded = (self.tokenizer.decode([number]) for number in range(len(self.names)))
        return [text.strip().removeprefix("##") or text for text in decoded]

    @cached_property
    def word_prefix(self) -> str:
        """What gives a lone word the pieces that it has within a text: for a byte-level BPE, a space."""
        alone, spaced, after = (self.split([text]).ids.tolist() for text in ("the", " the", "a the"))
        return " " if after[-len(alone) :] != alone and after[-len(spaced) :] == spaced else ""

    def share_lost(self, texts: Sequence[str]) -> float:
        """The share of the texts' letters that only the unknown piece stands for."""
        ids = self.split(texts).ids
        if not self.is_mark[ids].any():
            return 0.0
        kept = sum(char.isalpha() for number in ids[~self.is_mark[ids]].tolist() for char in self.texts[number])
        return 1 - kept / max(sum(char.isalpha() for text in texts for char in text), kept, 1)

    def split(self, texts: Iterable[str]) -> SplitTexts:
        texts = [text if text.isascii() else _SURROGATE.sub("\ufffd", text) for text in texts]
        if self._splits_at_spaces:  # the pieces of a word are then remembered, which is ten times as fast
            of_word = self._of_word.__getitem__
            found = [b"".join(map(of_word, text.split(" "))) for text in texts]
        else:
            found = [_packed(each.ids) for each in self.tokenizer.encode_batch(texts, add_special_tokens=False)]
        ids = np.frombuffer(bytearray().join(found), np.int64)
        return SplitTexts(ids, np.cumsum([0, *map(len, found)]) // ids.itemsize)

    @cached_property
    def _splits_at_spaces(self) -> bool:
        """Whether a text's pieces are those of its words, one after another."""
        spec = json.loads(self.spec)
        kinds = [(spec[part] or {}).get("type") for part in ("normalizer", "pre_tokenizer")]
        has_phrases = any(" " in token["content"] for token in spec["added_tokens"])
        return kinds == ["BertNormalizer", "BertPreTokenizer"] and not has_phrases

    @cached_property
    def _of_word(self) -> "_Remembered":
        return _Remembered(self.tokenizer)


class _Remembered(dict[str, bytes]):
    """The ids of each word that has been asked for, up to a bounded number of words."""

    def __init__(self, tokenizer: Any) -> None:
        super().__init__()
        self._tokenizer = tokenizer

    def __missing__(self, word: str) -> bytes:
        if len(self) >= _REMEMBERED_WORDS:
            self.clear()
        ids = _packed(self._tokenizer.encode(word, add_special_tokens=False).ids)
        if len(word) <= _LONGEST_REMEMBERED:
            self[word] = ids
        return ids


def _packed(ids: list[int]) -> bytes:
    """Joining bytes is far quicker than joining lists of numbers."""
    return array("q", ids).tobytes()
