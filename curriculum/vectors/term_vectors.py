"""Vectors for the terms of a collection, which `learner=contrastive` makes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from curriculum.files.arrays import Arrays
from curriculum.text.terms import Analyser
from curriculum.vectors.lookup import unit_rows
from curriculum.vectors.texts import texts_to_encode
from curriculum.vectors.vectors import Vectors


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TermVectors(Vectors):
    """A text's vector is the sum of its terms' rows, each times the root of its count, at unit length."""

    kind: ClassVar[str] = "terms"
    reads_raw_text: ClassVar[bool] = True

    analyser: Analyser

    def __repr__(self) -> str:
        return f"Vectors({len(self):,} terms, {self.dim} dimensions)"

    def __contains__(self, word: str) -> bool:
        return any(term in self._index for term in self.analyser.full_terms(word))

    def row(self, word: str) -> int:
        """The row of a word that is a single term, or else -1."""
        terms = self.analyser.full_terms(word)
        return self._index.get(terms[0], -1) if len(terms) == 1 else -1

    def covers(self, words: Sequence[str]) -> NDArray[np.bool_]:
        return np.diff(self.analyser.counts(words, self._index).indptr) > 0

    def embed(self, words: Iterable[str]) -> NDArray[np.float32]:
        return self.encode(words)

    def encode(self, texts: Iterable[str]) -> NDArray[np.float32]:
        bags = self.analyser.counts(texts_to_encode(texts), self._index).sqrt()
        if isinstance(self.matrix, np.ndarray) and self.matrix.flags.c_contiguous:
            return unit_rows(bags @ self.matrix)
        used = np.unique(bags.indices)  # of rows on disk, or cut ones, only these are copied
        return unit_rows(bags[:, used] @ self.matrix[used])

    def lookup_rules(self) -> dict[str, Any]:
        return super().lookup_rules() | {"analyser": asdict(self.analyser)}

    @property
    def packages(self) -> tuple[str, ...]:
        return ("pystemmer",)

    @classmethod
    def fields_from(cls, rules: Mapping[str, Any], subwords: Arrays, companion: Callable[[str], str]) -> dict[str, Any]:
        return super().fields_from(rules, subwords, companion) | {"analyser": Analyser.from_json(rules["analyser"])}
