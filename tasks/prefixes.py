"""Any task, scored on the first k dimensions."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from curriculum.tasks.scores import Scores
from curriculum.tasks.standalone import Standalone
from curriculum.tasks.task import Confusion, Fitted, Split, Task
from curriculum.vectors.model import Model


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
