"""What a learner makes and a task is fitted on."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.tokeniser import Tokeniser
from curriculum.vectors.pieces import PieceTokeniser

Arrays = dict[str, NDArray[Any]]


@runtime_checkable
class Model(Protocol):
    """Static vectors for words and texts. A new kind needs a line in `vectors/registry.py` to be loaded again."""

    kind: ClassVar[str]  # its name in the registry

    @property
    def dim(self) -> int: ...

    @property
    def tokeniser(self) -> Tokeniser | None:
        """How its text was split into words, if that is known."""

    @property
    def unknown(self) -> str | None:
        """The entry that rare words were trained as."""

    @property
    def composes(self) -> bool:
        """Whether it makes a vector for any word, from the word's spelling."""

    def __contains__(self, word: str) -> bool: ...

    def embed(self, words: Sequence[str]) -> NDArray[np.float32]:
        """The words' vectors [words, dim], with zeros for a word that it can make nothing of."""

    def encode(self, texts: Iterable[str]) -> NDArray[np.float32]:
        """The vectors [texts, dim] of raw texts, which it splits with its own tokeniser."""

    def cut(self, dim: int) -> Self:
        """The same model with only its first dimensions."""

    def arrays(self) -> Arrays:
        """The whole model as plain arrays, so that it is stored without pickling."""

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self: ...


@runtime_checkable
class SplitsIntoPieces(Protocol):
    """A model whose vector for a text is not the mean of its words' vectors, so that a task gives it raw text."""

    @property
    def pieces(self) -> PieceTokeniser: ...


def json_array(value: object) -> NDArray[np.uint8]:
    """A JSON value as an array of bytes, to be stored among other arrays."""
    return np.frombuffer(json.dumps(value).encode(), dtype=np.uint8)


def json_value(array: NDArray[np.uint8]) -> Any:
    return json.loads(array.tobytes())
