"""What a learner makes and a task is fitted on."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray


class Model(Protocol):
    @property
    def dim(self) -> int: ...

    @property
    def unknown(self) -> str | None:
        """The entry that rare words were trained as."""

    @property
    def composes(self) -> bool:
        """Whether it makes a vector for any word, from the word's spelling."""

    def __contains__(self, word: str) -> bool: ...

    def embed(self, words: Sequence[str]) -> NDArray[np.float32]:
        """[words, dim], with zeros for a word that it can make nothing of."""

    def cut(self, dim: int) -> Self: ...

    def save(self, path: Path) -> None: ...
