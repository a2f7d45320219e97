"""Vectors for a transformer's word pieces, which make a vector for any word or text."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.tokeniser import Tokeniser
from curriculum.files.arrays import Arrays
from curriculum.vectors.lookup import summed_rows, unit_rows
from curriculum.vectors.pieces import PieceTokeniser
from curriculum.vectors.pruning import first_used, with_only
from curriculum.vectors.table import MappedRows
from curriculum.vectors.texts import texts_to_encode
from curriculum.vectors.vectors import Vectors

TOKENIZER_SUFFIX = ".tokenizer.json"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PieceVectors(Vectors):
    """A text's vector is the mean of its pieces' rows, at unit length. A row's length is thus its piece's weight."""

    kind: ClassVar[str] = "pieces"
    file_names: ClassVar[tuple[str, ...]] = (f"vectors{TOKENIZER_SUFFIX}",)
    reads_raw_text: ClassVar[bool] = True

    pieces: PieceTokeniser

    @classmethod
    def of(cls, pieces: PieceTokeniser, matrix: NDArray[np.float32], tokeniser: Tokeniser | None = None) -> Self:
        """`tokeniser` is for tasks that label words."""
        return cls([_without_spaces(name) for name in pieces.names], matrix, tokeniser=tokeniser, pieces=pieces)

    def __repr__(self) -> str:
        return f"Vectors({len(self):,} word pieces, {self.dim} dimensions)"

    def __getitem__(self, word: str) -> NDArray[np.float32]:
        return self.embed([word])[0]

    @property
    def composes(self) -> bool:
        return True

    def row(self, word: str) -> int:
        """The row of a word that is a single piece, or else -1."""
        ids = self.pieces.split([self.pieces.word_prefix + word]).ids
        return int(ids[0]) if len(ids) == 1 and ids[0] < len(self) and not self.pieces.is_mark[ids[0]] else -1

    def covers(self, words: Sequence[str]) -> NDArray[np.bool_]:
        """A word that the tokeniser can make nothing of has a vector of zeros."""
        ids, offsets = self.pieces.split(self._in_a_text(words)).among_first(len(self))
        return np.diff(np.r_[0, np.cumsum(~self.pieces.is_mark[ids])][offsets]) > 0

    def embed(self, words: Iterable[str]) -> NDArray[np.float32]:
        return self.encode(self._in_a_text(words))

    def encode(self, texts: Iterable[str]) -> NDArray[np.float32]:
        ids, offsets = self.pieces.split(texts_to_encode(texts)).among_first(len(self))
        if isinstance(self.matrix, MappedRows):  # only the rows that are used are read
            used, ids = np.unique(ids, return_inverse=True)
            return unit_rows(summed_rows(self.matrix[used], ids, offsets))
        return unit_rows(summed_rows(self.matrix, ids, offsets))

    def cut(self, dim: int | None = None, *, max_words: int | None = None) -> Self:
        """The other pieces leave the tokeniser too, so that their words fall back to shorter ones."""
        if max_words is None or max_words >= len(self):
            return super().cut(dim)
        ids = first_used(self.pieces, max_words)
        return self.with_only(ids[ids < len(self)]).cut(dim)

    def with_only(self, ids: NDArray[np.int64]) -> Self:
        return replace(self.of(with_only(self.pieces, ids), self.matrix[ids], self.tokeniser), learned=self.learned)

    def _in_a_text(self, words: Iterable[str]) -> list[str]:
        return [self.pieces.word_prefix + word for word in words]

    def companions(self) -> dict[str, str]:
        return {TOKENIZER_SUFFIX: self.pieces.spec}

    @property
    def packages(self) -> tuple[str, ...]:
        return ("tokenizers",)

    @classmethod
    def fields_from(cls, rules: Mapping[str, Any], subwords: Arrays, companion: Callable[[str], str]) -> dict[str, Any]:
        return super().fields_from(rules, subwords, companion) | {"pieces": PieceTokeniser(companion(TOKENIZER_SUFFIX))}


def _without_spaces(name: str) -> str:
    """A piece's name as a vector file can hold it. Rows are found by their number, so the name is only for people."""
    return "".join(char if char.isprintable() and char not in " \ufffd" else f"<U+{ord(char):04X}>" for char in name)
