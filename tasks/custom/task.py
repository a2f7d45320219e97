"""A user's own score as a task."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from curriculum.runtime.errors import CurriculumError, blamed_on_recipe
from curriculum.runtime.progress import log
from curriculum.stats.scores import Scores
from curriculum.tasks.task import Fitted, Split, Task
from curriculum.vectors.model import Model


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

    def score(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Scores:
        with blamed_on_recipe():
            items = np.asarray(self._functions[split](vectors), dtype=np.float64).reshape(1, -1, 1)
        if not (items.size and math.isfinite(items.sum())):
            raise CurriculumError(f"The {split} scoring function must return finite numbers, not {items.ravel()[:5]}.")
        return Scores("mean", items, np.arange(items.size))
