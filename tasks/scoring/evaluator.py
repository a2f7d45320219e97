"""Any task at work on a model: as the model is, or after rotating it and cutting it to its first k dimensions."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from curriculum.runtime.workers import single_threaded
from curriculum.stats.confusion import Confusion
from curriculum.stats.scores import Scores
from curriculum.tasks.saving.saved import SavedModel
from curriculum.tasks.scoring.axes import PREFIX_TASK, rotation_for
from curriculum.tasks.task import (
    ComparesWithFull,
    Fitted,
    HasRemarks,
    Origin,
    Predicts,
    SkipsUnknownWords,
    Split,
    Task,
    seconds_to_evaluate,
)
from curriculum.vectors.model import Model
from curriculum.vectors.rotation import Rotation


class Evaluated(NamedTuple):
    fitted: Fitted
    scores: dict[Split, Scores]


class Prefix(NamedTuple):
    """What the task itself sees at one width."""

    k: int | None  # None if nothing is cut
    fitted: Fitted
    vectors: Model


@dataclass(frozen=True)
class Evaluator:
    task: Task
    dims: Sequence[int] = ()  # if any, a score is the mean over the first k dimensions for each of these k
    rotation: str | None = None  # a method that is applied first, so that one training serves every rotation

    @property
    def name(self) -> str:
        return self.task.name

    @property
    def splits(self) -> tuple[Split, ...]:
        return self.task.splits

    @property
    def metric(self) -> str:
        if not self.dims:
            return self.task.metric
        return f"{self.task.metric}, mean over the first {', '.join(map(str, self.dims))} dimensions"

    def evaluate(
        self,
        vectors: Model,
        splits: Sequence[Split],
        seed: int,
        device: str = "cpu",
        fitted: Fitted | None = None,
        origin: Origin | None = None,
    ) -> Evaluated:
        """Fits, unless that was done before, and scores."""
        with single_threaded():
            if fitted is None:
                fitted = self._fit(vectors, seed, device, origin or Origin())
            return Evaluated(fitted, {split: self._score(fitted, vectors, split, device) for split in splits})

    def prefixes(self, fitted: Fitted, vectors: Model) -> list[Prefix]:
        """The task's own fit and vectors at each width, the widest last."""
        vectors = as_fitted(vectors, fitted)
        if not self.dims:
            return [Prefix(None, _part(fitted, vectors.dim) if "basis" in fitted else fitted, vectors)]
        return [Prefix(k, _part(fitted, k), vectors.cut(k)) for k in self.dims]

    def on_vocabulary(self, vocabulary: Model) -> Self:
        """Scores every model on the items that this vocabulary covers."""
        if isinstance(self.task, SkipsUnknownWords):
            return replace(self, task=self.task.on_vocabulary(vocabulary))
        return self

    def relative_to(self, full: Model) -> Self:
        """Scores models that are made from this one, by rotating, cutting or rounding."""
        if isinstance(self.task, ComparesWithFull):
            return replace(self, task=self.task.relative_to(full))
        return self

    def for_method(self, dimensions: str) -> Self:
        """The one method of ordering dimensions that a learner cannot apply, since it needs the task."""
        return replace(self, rotation=dimensions) if dimensions == PREFIX_TASK else self

    def estimate_seconds(self, vectors: Model, device: str) -> float:
        return max(len(self.dims), 1) * seconds_to_evaluate(self.task, vectors, device)

    def prediction_files(self) -> list[str]:
        if not isinstance(self.task, Predicts):
            return []
        names = [name for split in self.splits for name in self.task.prediction_files(split)]
        return [_file_name(k, name) for k in self.dims for name in names] if self.dims else names

    def predictions(self, fitted: Fitted, vectors: Model, device: str) -> Iterator[tuple[str, str]]:
        """The name and the text of each of `prediction_files`."""
        if not isinstance(self.task, Predicts):
            return
        for prefix, split in itertools.product(self.prefixes(fitted, vectors), self.splits):
            with single_threaded():
                files = self.task.predict(prefix.fitted, prefix.vectors, split, device)
            yield from ((_file_name(prefix.k, name), text) for name, text in files.items())

    def confusions(self, fitted: Fitted, vectors: Model, device: str) -> dict[Split, Confusion]:
        """Each split's true and predicted labels, at the greatest width."""
        if not isinstance(self.task, Predicts):
            return {}
        widest = self.prefixes(fitted, vectors)[-1]
        with single_threaded():
            return {split: self.task.confusion(widest.fitted, widest.vectors, split, device) for split in self.splits}

    def remarks(self, fitted: Fitted, vectors: Model) -> list[str]:
        return self.task.remarks(self.prefixes(fitted, vectors)[-1].fitted) if isinstance(self.task, HasRemarks) else []

    def fields(self, fitted: Fitted, vectors: Model) -> dict[str, Any]:
        if not isinstance(self.task, HasRemarks):
            return {}
        widest = self.prefixes(fitted, vectors)[-1]
        with single_threaded():
            return self.task.fields(widest.fitted, widest.vectors)

    def saved_model(self, fitted: Fitted, vectors: Model) -> SavedModel | None:
        """The model of the greatest width, or None if the task fits none."""
        if not isinstance(self.task, Predicts):
            return None
        widest = self.prefixes(fitted, vectors)[-1]
        return self.task.saved_model(widest.fitted, widest.vectors)

    def _fit(self, vectors: Model, seed: int, device: str, origin: Origin) -> Fitted:
        fitted: Fitted = {}
        if self.rotation:
            rotation = rotation_for(self.rotation, vectors, self.task)
            assert rotation is not None
            fitted |= rotation._asdict()
        vectors = as_fitted(vectors, fitted)
        if not (self.dims or self.rotation):
            return self.task.fit_with(origin, vectors, seed, device)
        for k in self.dims or [vectors.dim]:
            own = self.task.fit_with(_cut(origin, fitted, k), vectors.cut(k), seed, device)
            fitted |= {f"{k}:{name}": array for name, array in own.items()}
        return fitted

    def _score(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Scores:
        task = self.relative_to(vectors).task
        parts = [task.score(prefix.fitted, prefix.vectors, split, device) for prefix in self.prefixes(fitted, vectors)]
        if not self.dims:
            return parts[0]
        details = dict(parts[-1].details)
        for k, part in zip(self.dims, parts, strict=True):
            details |= prefix_details(part, k, task.dev_sets)
        return Scores(parts[0].reducer, np.concatenate([part.items for part in parts]), parts[0].groups, details)


def as_fitted(vectors: Any, fitted: Fitted) -> Any:
    """The vectors after any rotation that was made with this fit."""
    if "basis" not in fitted:
        return vectors
    with single_threaded():
        return vectors.mapped(Rotation(fitted["centre"], fitted["basis"]).apply)


def _cut(origin: Origin, fitted: Fitted, k: int) -> Origin:
    remake = origin.without
    return origin._replace(without=lambda *text: as_fitted(remake(*text), fitted).cut(k)) if remake else origin


def prefix_key(k: int, dev_set: str | None = None) -> str:
    return f"first_{k}_{dev_set}" if dev_set else f"first_{k}"


def prefix_details(scores: Scores, k: int, dev_sets: Sequence[str]) -> dict[str, float]:
    """The scores of the first k dimensions, overall and by set."""
    by_set = {prefix_key(k, name): scores.details[name] for name in dev_sets if name in scores.details}
    return {prefix_key(k): scores.value} | by_set


def _part(fitted: Fitted, k: int) -> Fitted:
    return {name.removeprefix(f"{k}:"): array for name, array in fitted.items() if name.startswith(f"{k}:")}


def _file_name(k: int | None, name: str) -> str:
    return f"first_{k}.{name}" if k else name
