"""What a learner makes and a task is fitted on."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


class Model(ABC):
    """Static vectors for words and texts. A new kind needs a line in `vectors/registry.py` to be loaded again."""

    kind: ClassVar[str]  # its name in the registry
    # If so, it splits texts itself, and a text's vector is a sum of rows whose lengths are their weights. Otherwise a
    # text's vector is the mean of its words' vectors.
    reads_raw_text: ClassVar[bool] = False
    packages: ClassVar[tuple[str, ...]] = ("spacy",)  # that it needs to split a text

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

    @abstractmethod
    def arrays(self) -> Arrays:
        """The whole model as plain arrays, so that it is stored without pickling."""

    @classmethod
    @abstractmethod
    def from_arrays(cls, arrays: Arrays) -> Self: ...


def json_array(value: object) -> NDArray[np.uint8]:
    """A JSON value as an array of bytes, to be stored among other arrays."""
    return np.frombuffer(json.dumps(value).encode(), dtype=np.uint8)


def json_value(array: NDArray[np.uint8]) -> Any:
    return json.loads(array.tobytes())
