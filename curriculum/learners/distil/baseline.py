"""The teacher itself in a model's place, so that a task can score it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from curriculum.learners.distil.reading import within_limit
from curriculum.learners.distil.teacher import Teacher
from curriculum.runtime.workers import Pool
from curriculum.vectors.lookup import unit_rows
from curriculum.vectors.model import Arrays
from curriculum.vectors.pieces import PieceTokeniser


@dataclass(frozen=True)
class TeacherModel:
    """A text that is too long for it has the mean of its parts. A word is read as a text of its own."""

    kind: ClassVar[str] = "teacher"
    tokeniser: ClassVar[None] = None
    unknown: ClassVar[None] = None
    composes: ClassVar[bool] = True

    teacher: Teacher
    pool: Pool
    dim: int

    @property
    def pieces(self) -> PieceTokeniser:
        return self.teacher.pieces

    def __contains__(self, word: str) -> bool:
        return True

    def embed(self, words: Sequence[str]) -> NDArray[np.float32]:
        return self.encode(words)

    def encode(self, texts: Iterable[str]) -> NDArray[np.float32]:
        split = within_limit([text.strip() for text in texts], self.pieces, self.teacher.longest)
        parts = [part for parts in split for part in parts]
        self.teacher.read(parts, self.pool)
        owners = np.repeat(np.arange(len(split)), [len(parts) for parts in split])
        sums = np.zeros((len(split), self.teacher.dim), np.float32)
        np.add.at(sums, owners, self.teacher.vectors(parts))
        return unit_rows(sums[:, : self.dim])

    def cut(self, dim: int) -> Self:
        return replace(self, dim=dim)

    def arrays(self) -> Arrays:
        raise TypeError("A teacher is not stored as arrays.")

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        raise TypeError("A teacher is not stored as arrays.")
