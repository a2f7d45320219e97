"""A user's own score as a task."""

import inspect
import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curriculum.runtime.errors import CurriculumError, blamed_on_recipe
from curriculum.runtime.own_code import import_function
from curriculum.runtime.progress import log, quietly
from curriculum.runtime.seeds import generator
from curriculum.stats.scores import Scores
from curriculum.tasks.task import Fitted, Split, Task, TaskText
from curriculum.vectors.model import Model
from curriculum.vectors.texts import texts_to_encode
from curriculum.vectors.vectors import Vectors

_OBSERVED_WIDTH = 100

Score = Callable[[Any], Any]


def functions_of(reference: str, dev: Score | None, test: Score | None) -> tuple[Score, Score | None]:
    """Those that were given in Python, or else the one that is named. With a parameter `split`, one scores both."""
    function: Any = dev or import_function(reference, "task.custom")[1]
    if test is None and "split" in inspect.signature(function).parameters:
        return partial(function, split="dev"), partial(function, split="test")
    return function, test


class _Observer(Vectors):
    """Random vectors for any word, which note the texts that they are asked to encode."""

    def __init__(self) -> None:
        super().__init__(["the"], np.ones((1, _OBSERVED_WIDTH), np.float32))
        vars(self)["seen"] = []

    @property
    def composes(self) -> bool:
        return True

    def embed(self, words: Iterable[str]) -> NDArray[np.float32]:
        words = list(words)
        vars(self)["seen"] += [" ".join(words)] if len(words) > 1 else []
        return self._random(words)

    def encode(self, texts: Iterable[str]) -> NDArray[np.float32]:
        texts = texts_to_encode(texts)
        vars(self)["seen"] += texts
        return self._random(texts)

    def __call__(self, texts: Iterable[str]) -> NDArray[np.float32]:
        """As a language model's negative log likelihoods."""
        return np.abs(self.encode(texts)[:, 0])

    def _random(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return generator(len(texts), "observer").standard_normal((len(texts), self.dim), np.float32)


class FunctionTask(Task):
    """A user's own function of the vectors, higher being better. It may return one score, or one for each item."""

    name = "custom"
    metric = "score"

    def __init__(self, dev: Callable[[Any], Any], test: Callable[[Any], Any] | None = None) -> None:
        self._functions = {"dev": dev} | ({"test": test} if test else {})
        self.splits = ("dev", "test") if test else ("dev",)
        if dev == test:
            log.warning(
                "One function is both dev and test, so the winner is tested on what chose it. Give another test=."
            )

    def text(self) -> TaskText:
        """Unless the user names the held-out text, it is whatever the functions ask a stand-in model about."""
        observer = _Observer()
        for function in self._functions.values():
            with suppress(Exception), quietly():  # a function for another kind of model may fail in any way
                function(observer)
        return TaskText(list(dict.fromkeys(vars(observer)["seen"])), is_observed=True)

    def score(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Scores:
        with blamed_on_recipe():
            items = np.asarray(self._functions[split](vectors), dtype=np.float64).reshape(1, -1, 1)
        if not (items.size and math.isfinite(items.sum())):
            raise CurriculumError(f"The {split} scoring function must return finite numbers, not {items.ravel()[:5]}.")
        return Scores("mean", items, np.arange(items.size))
