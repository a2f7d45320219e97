"""A user's own score as a task."""

import inspect
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from curriculum.runtime.errors import CurriculumError, blamed_on_recipe
from curriculum.runtime.own_code import import_function
from curriculum.runtime.progress import log
from curriculum.stats.scores import Scores
from curriculum.tasks.custom.texts import texts_held_by
from curriculum.tasks.task import Fitted, Split, Task, TaskText
from curriculum.vectors.model import Model

Score = Callable[[Any], Any]


def functions_of(reference: str, dev: Score | None, test: Score | None) -> tuple[Score, Score | None]:
    """Those that were given in Python, or else the one that is named. With a parameter `split`, one scores both."""
    function: Any = dev or import_function(reference, "task.custom")[1]
    if test is None and "split" in inspect.signature(function).parameters:
        return partial(function, split="dev"), partial(function, split="test")
    return function, test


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
        return TaskText(texts_held_by(list(self._functions.values())), is_observed=True)

    def score(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Scores:
        with blamed_on_recipe():
            items = np.asarray(self._functions[split](vectors), dtype=np.float64).reshape(1, -1, 1)
        if not (items.size and math.isfinite(items.sum())):
            raise CurriculumError(f"The {split} scoring function must return finite numbers, not {items.ravel()[:5]}.")
        return Scores("mean", items, np.arange(items.size))
