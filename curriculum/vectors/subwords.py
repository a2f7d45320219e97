"""Subwords, and the rows from which a word without a vector of its own is composed."""

import hashlib
import itertools
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Kind = Literal["affixes", "ngrams"]
Ids = NDArray[np.int64]

_MOST_BUCKETS, _BUCKETS_A_WORD = 2_000_000, 20  # the first is fastText's default


@dataclass(frozen=True, eq=False, repr=False)
class Subwords:
    kind: Kind
    buckets: int = 0  # this and the lengths are for n-grams
    shortest: int = 3
    longest: int = 6
    keys: Ids = field(default_factory=lambda: np.zeros(0, dtype=np.int64))  # sorted: the hashes that have rows
    matrix: NDArray[np.float32] = field(default_factory=lambda: np.zeros((0, 1), dtype=np.float32))

    @classmethod
    def for_vocabulary(cls, kind: Kind, words: int) -> "Subwords":
        return cls(kind, min(_MOST_BUCKETS, _BUCKETS_A_WORD * words) if kind == "ngrams" else 0)

    def hashes(self, words: Sequence[str]) -> tuple[Ids, Ids]:
        """Each word's number of subwords, and the hashes of them all."""
        if self.kind == "ngrams":
            from gensim.models.fasttext import ft_ngram_hashes

            found = (ft_ngram_hashes(word, self.shortest, self.longest, self.buckets) for word in words)
        else:
            found = ([_hash(affix) for affix in affixes(word)] for word in words)
        arrays = [np.array(subwords, dtype=np.int64) for subwords in found]
        return np.array([len(array) for array in arrays], dtype=np.int64), np.concatenate([self.keys[:0], *arrays])

    def sums(self, words: Sequence[str]) -> tuple[NDArray[np.float32], Ids]:
        """The sum of each word's subwords, and their number. A subword that was never trained is zero."""
        lengths, hashes = self.hashes(words)
        rows = np.minimum(np.searchsorted(self.keys, hashes), len(self.keys) - 1)
        entries = (self.keys[rows] == hashes).astype(np.float32), rows, np.cumsum([0, *lengths])
        return sparse.csr_array(entries, (len(words), len(self.keys))) @ self.matrix, lengths

    def embed(self, words: Sequence[str]) -> NDArray[np.float32]:
        sums, lengths = self.sums(words)
        return sums / np.maximum(lengths, 1).astype(np.float32)[:, None]


def affixes(word: str) -> tuple[str, str, str]:
    """A word's shape, its ending and its lowercase form. Where a character is a whole syllable, one is an ending."""
    lower = word.lower()
    runs = itertools.groupby(map(_kind_of, word.replace("DG", "0")))
    shape = "".join(kind * min(len(list(run)), 2) for kind, run in runs)
    wide = bool(word) and unicodedata.east_asian_width(word[-1]) == "W"
    return f"shape {shape}", f"ending {lower[-1 if wide else -3 :]}", f"lower {lower}"


@cache
def _kind_of(char: str) -> str:
    """X, x or 0; the script of a letter without case; and any other character as itself."""
    category = unicodedata.category(char)
    if category in ("Lo", "Lm", "Mn", "Mc"):
        return unicodedata.name(char, "?").split()[0] + " "
    return {"Lu": "X", "Lt": "X", "Ll": "x", "Nd": "0"}.get(category, char)


def _hash(subword: str) -> int:
    return int.from_bytes(hashlib.blake2b(subword.encode(errors="replace"), digest_size=7).digest())
