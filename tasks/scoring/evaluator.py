"""Any task at work on a model: as the model is, or after rotating it and cutting it to its first k dimensions."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any, NamedTuple, Self

import numpy as np

from curriculum.files.arrays import arrays_under, prefixed_arrays
from curriculum.runtime.workers import single_threaded
from curriculum.stats.scores import Scores
from curriculum.tasks.saving.saved import SavedModel
from curriculum.tasks.scoring.axes import PREFIX_TASK, rotated_for, rotation_for
from curriculum.tasks.task import NO_ORIGIN, Fitted, Origin, Outputs, Predicts, Split, Task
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
    may_leave_gpu: bool = False  # whether it fits on the CPU where a timing finds that quicker
    _is_quicker: dict[str, bool] = field(default_factory=dict, compare=False)  # than the CPU, by device
    retrains: bool = True  # whether a fold gets a model that has not read its text

    @property
    def name(self) -> str:
        return self.task.name

    @property
    def splits(self) -> tuple[Split, ...]:
        return self.task.splits

    @property
    def sign(self) -> int:
        """A score times this is higher where it is better."""
        return 1 if self.task.higher_is_better else -1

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
        origin: Origin = NO_ORIGIN,
    ) -> Evaluated:
        """Fits, unless that was done before, and scores."""
        with single_threaded():
            device = self._quicker(vectors, device)
            if fitted is None:
                fitted = self._fit(vectors, seed, device, origin if self.retrains else origin._replace(without=None))
            return Evaluated(fitted, {split: self._score(fitted, vectors, split, device) for split in splits})

    def prefixes(self, fitted: Fitted, vectors: Model) -> list[Prefix]:
        """The task's own fit and vectors at each width, the widest last."""
        vectors = as_fitted(vectors, fitted)
        if not self.dims:
            return [Prefix(None, arrays_under(f"{vectors.dim}:", fitted) if "basis" in fitted else fitted, vectors)]
        return [Prefix(k, arrays_under(f"{k}:", fitted), vectors.cut(k)) for k in self.dims]

    def relative_to(self, full: Any) -> Self:
        """Scores models that are made from this one, by training, rotating, cutting or rounding."""
        return replace(self, task=self.task.relative_to(full))

    def for_method(self, dimensions: str) -> Self:
        """The one method of ordering dimensions that a learner cannot apply, since it needs the task."""
        return replace(self, rotation=dimensions) if dimensions == PREFIX_TASK else self

    def estimate_seconds(self, vectors: Model, device: str) -> float:
        return max(len(self.dims), 1) * self.task.estimate_seconds(vectors, device)

    def prediction_files(self) -> list[str]:
        if not isinstance(self.task, Predicts):
            return []
        names = [name for split in self.splits for name in self.task.prediction_files(split)]
        return [_file_name(k, name) for k in self.dims for name in names] if self.dims else names

    def outputs(self, fitted: Fitted, vectors: Model, device: str) -> Outputs:
        """The files of every width, with the rest from the greatest."""
        outputs = Outputs({})
        if not isinstance(self.task, Predicts):
            return outputs
        for prefix in self.prefixes(fitted, vectors):
            with single_threaded():
                own = self.task.outputs(prefix.fitted, prefix.vectors, device)
            files = {_file_name(prefix.k, name): text for name, text in own.files.items()}
            outputs = replace(own, files=outputs.files | files)
        return outputs

    def final_vectors(self, fitted: Fitted, vectors: Any) -> Any:
        """The vectors that the user gets."""
        return rotated_for(self.rotation or "", vectors, _rotation_in(fitted), self.task)

    def saved_model(self, fitted: Fitted, vectors: Model) -> SavedModel | None:
        """The model of the greatest width, or None if the task fits none."""
        if not isinstance(self.task, Predicts):
            return None
        widest = self.prefixes(fitted, vectors)[-1]
        return self.task.saved_model(widest.fitted, widest.vectors)

    def _quicker(self, vectors: Model, device: str) -> str:
        if device == "cpu" or not self.may_leave_gpu:
            return device
        if device not in self._is_quicker:
            on_gpu, on_cpu = (self.task.estimate_seconds(vectors, each) for each in (device, "cpu"))
            self._is_quicker[device] = on_gpu < on_cpu
        return device if self._is_quicker[device] else "cpu"

    def _fit(self, vectors: Model, seed: int, device: str, origin: Origin) -> Fitted:
        if not (self.dims or self.rotation):
            return self.task.fit(vectors, seed, device, origin)

        @cache
        def of_fold(held_out: tuple[str, ...]) -> Any:
            remade = origin.without(held_out) if origin.without else vectors
            rotation = rotation_for(self.rotation or "", remade, self.task, held_out)
            return remade.mapped(rotation.apply) if rotation else remade

        def cut_for_fold(k: int, held_out: Sequence[str]) -> Any:
            return of_fold(tuple(held_out)).cut(k)

        rotation = rotation_for(self.rotation or "", vectors, self.task)
        fitted: Fitted = rotation._asdict() if rotation else {}
        rotated = as_fitted(vectors, fitted)
        for k in self.dims or [vectors.dim]:
            own = self.task.fit(rotated.cut(k), seed, device, origin._replace(without=partial(cut_for_fold, k)))
            fitted |= prefixed_arrays(f"{k}:", own)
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
    return rotated_for("", vectors, _rotation_in(fitted), None)


def _rotation_in(fitted: Fitted) -> Rotation | None:
    return Rotation(fitted["centre"], fitted["basis"]) if "basis" in fitted else None


def prefix_key(k: int, dev_set: str | None = None) -> str:
    return f"first_{k}_{dev_set}" if dev_set else f"first_{k}"


def prefix_details(scores: Scores, k: int, dev_sets: Sequence[str]) -> dict[str, float]:
    """The scores of the first k dimensions, overall and by set."""
    by_set = {prefix_key(k, name): scores.details[name] for name in dev_sets if name in scores.details}
    return {prefix_key(k): scores.value} | by_set


def _file_name(k: int | None, name: str) -> str:
    return f"first_{k}.{name}" if k else name
