"""What the three classifiers share: each is fitted to one set of labelled texts, under one option after another."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from curriculum.vectors.lookup import Numbered
from curriculum.vectors.model import Arrays, Model

Ids = NDArray[np.int64]
Array = NDArray[np.floating]


class Labelled(NamedTuple):
    texts: Numbered
    labels: Ids  # -1 for a class that train lacks


class Option(NamedTuple):
    share: float  # the length of a text's vector, against that of its sparse features
    inverse_penalty: float


class Fitter(ABC):
    by_accuracy: ClassVar[bool] = False  # whether options are judged by that, and not by the less noisy log loss

    @abstractmethod
    def __init__(self, vectors: Model, train: Labelled, classes: int) -> None: ...

    @staticmethod
    @abstractmethod
    def search(loss_of: Callable[[Option], float]) -> None:
        """Tries the options that are worth trying."""

    @abstractmethod
    def scorer(self, texts: Numbered) -> Callable[[Option], Array]:
        """A function that fits under an option, and gives these texts' scores [N, classes]."""

    @abstractmethod
    def arrays(self, option: Option) -> Arrays:
        """The model as `Classifier` takes it."""
