"""What a learner of vectors makes, and a task is fitted on."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from curriculum.files.models import Storable


class Model(Storable):
    """Static vectors for words and texts.

    If it `reads_raw_text`, a text's vector is a sum of rows whose lengths are their weights. Otherwise it is the mean
    of its words' vectors.
    """

    family = "vectors"

    @property
    def packages(self) -> tuple[str, ...]:
        """The packages that it needs to split a text."""
        return ()

    def having_learned(self, texts: Iterable[str]) -> Self:
        """The same model, which remembers that it was given the answers for these texts, if it can."""
        return self

    @property
    @abstractmethod
    def dim(self) -> int: ...

    @property
    def composes(self) -> bool:
        """Whether it makes a vector for any word, from the word's spelling."""
        return True

    @property
    def stand_in(self) -> str | None:
        """The entry that rare words were trained as."""
        return None

    def __contains__(self, word: str) -> bool:
        return True

    def has_own_row(self, word: str) -> bool:
        return word in self

    def covers(self, words: Sequence[str]) -> NDArray[np.bool_]:
        """Which of a task's words it learned something about."""
        return np.array([word in self for word in words], dtype=bool)

    @abstractmethod
    def embed(self, words: Sequence[str]) -> NDArray[np.float32]:
        """The words' vectors [words, dim], with zeros for a word that it can make nothing of."""

    @abstractmethod
    def encode(self, texts: Iterable[str]) -> NDArray[np.float32]:
        """The vectors [texts, dim] of raw texts, which it splits with its own tokeniser."""

    @abstractmethod
    def mapped(self, change: Callable[[NDArray[np.float32]], NDArray[np.float32]]) -> Self:
        """The same model with a change, such as a rotation, made to all its rows."""

    def cut(self, dim: int) -> Self:
        """The same model with only its first dimensions."""
        return self.mapped(lambda rows: rows[:, :dim])
