"""What every task offers, and two tasks made from other things."""

import math
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from curriculum.runtime.errors import CurriculumError, blamed_on_recipe
from curriculum.runtime.progress import log
from curriculum.runtime.workers import single_threaded
from curriculum.tasks.scores import Scores
from curriculum.tasks.standalone import Standalone
from curriculum.vectors.model import Model

Split = Literal["dev", "test"]
Fitted = dict[str, NDArray[Any]]  # plain arrays, so that a fitted model can be stored without pickling
Confusion = Counter[tuple[str | None, str | None]]  # by true and predicted label; None where one side has nothing


class Evaluated(NamedTuple):
    fitted: Fitted
    scores: dict[Split, Scores]


class Task(ABC):
    """Fits on vectors and a seed, and then scores a split."""

    name: str
    metric: str
    splits: tuple[Split, ...] = ("dev", "test")
    dev_sets: tuple[str, ...] = ()  # if dev is a mean over several sets, whose scores are then among its details

    def fit(self, vectors: Model, seed: int, device: str) -> Fitted:
        return {}

    @abstractmethod
    def score(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Scores: ...

    def evaluate(
        self, vectors: Model, splits: Sequence[Split], seed: int, device: str = "cpu", fitted: Fitted | None = None
    ) -> Evaluated:
        """Fits, unless that was done before, and scores."""
        with single_threaded():
            fitted = self.fit(vectors, seed, device) if fitted is None else fitted
            return Evaluated(fitted, {split: self.score(fitted, vectors, split, device) for split in splits})

    def predict(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> dict[str, str]:
        """The text of each of `prediction_files`."""
        return {}

    def prediction_files(self, split: Split) -> list[str]:
        return []

    def standalone(self, fitted: Fitted, vectors: Model) -> Standalone | None:
        """The fitted model, apart from this task's data. None if the task fits nothing."""
        return None

    def confusion(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Confusion:
        return Counter()

    def baselines(self) -> "dict[str, Task]":
        """The same items, scored by models that use no vectors."""
        return {}

    def relative_to(self, full: Model) -> "Task":
        """The task for vectors that are to be made from these, by rotating, cutting or rounding."""
        return self

    def estimate_seconds(self, vectors: Model, device: str) -> float:
        """How long it takes to fit and score dev."""
        start = time.perf_counter()
        self.evaluate(vectors, ["dev"], 0, device)
        return time.perf_counter() - start

    def training_text(self) -> list[Sequence[str]]:
        """The training sentences: all that a feature may see of the task."""
        return []

    def held_out_text(self) -> list[Sequence[str]]:
        """The sentences of dev and test, to be kept out of the corpus."""
        return []

    def cross_validated(self, folds: int, *, sparing: bool) -> "Task":
        """The task with a larger dev score, from folds. If `sparing`, its `training_text` is never scored."""
        raise CurriculumError(f"task.folds={folds}: task={self.name} has no training text to fold. Leave it out.")

    def checked_words(self) -> Counter[str]:
        """The words of train and dev, for warnings about coverage."""
        return Counter()

    def spellings(self, vectors: Model, words: Sequence[str]) -> Sequence[str]:
        """The form in which this task looks each word up."""
        return words

    def on_vocabulary(self, vocabulary: Model) -> "Task":
        """The task on the items that this vocabulary covers, whatever words a scored model has."""
        return self

    def check(self, vectors: Model) -> list[str]:
        """Remarks on how a vocabulary suits this task, or an error if it cannot be scored at all."""
        return []

    def dev_is_test(self) -> bool:
        return False

    def require_separate_test(self) -> None:
        if self.dev_is_test():
            raise CurriculumError(
                "task.dev and task.test hold identical data, so the winner would be tested on what chose it. "
                "Give a different test set, or only task.train to have it split."
            )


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


class PrefixTask(Task):
    """Another task's mean score over the first k dimensions, for several k."""

    def __init__(self, task: Task, dims: Sequence[int]) -> None:
        self._task, self._dims = task, dims
        self.name, self.splits = task.name, task.splits
        self.metric = f"{task.metric}, mean over the first {', '.join(map(str, dims))} dimensions"

    def fit(self, vectors: Model, seed: int, device: str) -> Fitted:
        fits = {k: self._task.fit(vectors.cut(k), seed, device) for k in self._dims}
        return {f"{k}:{name}": array for k, fitted in fits.items() for name, array in fitted.items()}

    def score(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Scores:
        task = self._task.relative_to(vectors)
        parts = [task.score(_part(fitted, k), vectors.cut(k), split, device) for k in self._dims]
        details = dict(parts[-1].details)
        for k, part in zip(self._dims, parts, strict=True):
            details |= prefix_details(part, k, self._task.dev_sets)
        return Scores(parts[0].reducer, np.concatenate([part.items for part in parts]), parts[0].groups, details)

    def predict(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> dict[str, str]:
        files = {k: self._task.predict(_part(fitted, k), vectors.cut(k), split, device) for k in self._dims}
        return {f"first_{k}.{name}": text for k in self._dims for name, text in files[k].items()}

    def standalone(self, fitted: Fitted, vectors: Model) -> Standalone | None:
        """That of the widest prefix."""
        return self._task.standalone(_part(fitted, self._dims[-1]), vectors.cut(self._dims[-1]))

    def confusion(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Confusion:
        return self._task.confusion(_part(fitted, self._dims[-1]), vectors.cut(self._dims[-1]), split, device)

    def baselines(self) -> dict[str, Task]:
        return self._task.baselines()

    def relative_to(self, full: Model) -> Task:
        return PrefixTask(self._task.relative_to(full), self._dims)

    def estimate_seconds(self, vectors: Model, device: str) -> float:
        return len(self._dims) * self._task.estimate_seconds(vectors, device)

    def prediction_files(self, split: Split) -> list[str]:
        return [f"first_{k}.{name}" for k in self._dims for name in self._task.prediction_files(split)]

    def training_text(self) -> list[Sequence[str]]:
        return self._task.training_text()

    def held_out_text(self) -> list[Sequence[str]]:
        return self._task.held_out_text()

    def cross_validated(self, folds: int, *, sparing: bool) -> Task:
        return PrefixTask(self._task.cross_validated(folds, sparing=sparing), self._dims)

    def checked_words(self) -> Counter[str]:
        return self._task.checked_words()

    def spellings(self, vectors: Model, words: Sequence[str]) -> Sequence[str]:
        return self._task.spellings(vectors, words)

    def on_vocabulary(self, vocabulary: Model) -> Task:
        return PrefixTask(self._task.on_vocabulary(vocabulary), self._dims)

    def check(self, vectors: Model) -> list[str]:
        return self._task.check(vectors)

    def dev_is_test(self) -> bool:
        return self._task.dev_is_test()


def prefix_key(k: int, dev_set: str | None = None) -> str:
    return f"first_{k}_{dev_set}" if dev_set else f"first_{k}"


def prefix_details(scores: Scores, k: int, dev_sets: Sequence[str]) -> dict[str, float]:
    """The scores of the first k dimensions, overall and by set."""
    by_set = {prefix_key(k, name): scores.details[name] for name in dev_sets if name in scores.details}
    return {prefix_key(k): scores.value} | by_set


def _part(fitted: Fitted, k: int) -> Fitted:
    return {name.removeprefix(f"{k}:"): array for name, array in fitted.items() if name.startswith(f"{k}:")}
