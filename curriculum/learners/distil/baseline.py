"""The teacher itself in a model's place, so that a task can score it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from curriculum.files.arrays import Arrays
from curriculum.learners.distil.reading import within_limit
from curriculum.learners.distil.teacher import Teacher
from curriculum.runtime.workers import Pool
from curriculum.vectors.lookup import unit_rows
from curriculum.vectors.model import Model


@dataclass(frozen=True)
class TeacherModel(Model):
    """A text that is too long for it has the mean of its parts. A word is read as a text of its own."""

    kind: ClassVar[str] = "teacher"
    reads_raw_text: ClassVar[bool] = True

    teacher: Teacher
    pool: Pool
    change: Callable[[NDArray[np.float32]], NDArray[np.float32]] = np.asarray  # made to each of its vectors

    @property
    def dim(self) -> int:
        return self.change(np.zeros((1, self.teacher.dim), np.float32)).shape[1]

    def embed(self, words: Sequence[str]) -> NDArray[np.float32]:
        return self.encode(words)

    def encode(self, texts: Iterable[str]) -> NDArray[np.float32]:
        split = within_limit([text.strip() for text in texts], self.teacher.pieces, self.teacher.longest)
        parts = [part for parts in split for part in parts]
        self.teacher.read(parts, self.pool)
        owners = np.repeat(np.arange(len(split)), [len(parts) for parts in split])
        sums = np.zeros((len(split), self.teacher.dim), np.float32)
        np.add.at(sums, owners, self.teacher.vectors(parts))
        return unit_rows(self.change(sums))

    def mapped(self, change: Callable[[NDArray[np.float32]], NDArray[np.float32]]) -> Self:
        return replace(self, change=lambda rows: change(self.change(rows)))

    def arrays(self) -> Arrays:
        raise TypeError("A teacher is not stored as arrays.")

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        raise TypeError("A teacher is not stored as arrays.")
