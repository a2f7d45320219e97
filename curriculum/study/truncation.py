"""How well each way of ordering dimensions survives being cut to its first k."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Annotated, Literal

from pydantic import Field

from curriculum.learners.settings import SCHEDULES, DimensionSettings, Method
from curriculum.models.rotations import ROTATIONS
from curriculum.runtime.settings import Count, Settings
from curriculum.study.recipe import Recipe
from curriculum.study.trial import Trial
from curriculum.tasks.prefixes import PrefixTask, prefix_key
from curriculum.tasks.scores import Scores
from curriculum.tasks.standalone import Standalone
from curriculum.tasks.task import Fitted, Split, Task
from curriculum.vectors.model import Model
from curriculum.vectors.rotation import Rotation
from curriculum.vectors.vectors import Vectors

Curves = dict[str, dict[int, float]]  # dev scores by method and k
Details = dict[str, dict[str, float]]  # dev scores by method and `prefix_key`
DIRECT = "direct"  # plain vectors trained at width k
_WIDTHS = (5, 10, 20, 50, 100, 200)


@dataclass(frozen=True, kw_only=True)
class TruncateSettings(Settings):
    """The settings under `truncate.`. Plain vectors and their PCA are always shown."""

    prefix = "truncate."
    methods: tuple[Method | Literal["direct"], ...] | None = None
    k: Annotated[tuple[Count, ...], Field(min_length=1)] | None = None
    keep: Annotated[float, Field(gt=0, le=1)] | None = None

    def widths(self, dim: int) -> list[int]:
        if self.k and max(self.k) > dim:
            raise self.refusal("k", f"the vectors have only {dim} dimensions")
        return sorted(set(self.k or (*(k for k in _WIDTHS if k < dim), dim)))

    def chosen(self, *, training: bool, neighbours: bool) -> list[str]:
        """The methods to show. Without `training`, only those that work on finished vectors are possible."""
        direct = [DIRECT] * (training and not neighbours)
        if neighbours and DIRECT in (self.methods or ()):
            raise self.refusal("methods", "vectors trained at width k have no wider ones whose neighbours to keep")
        possible = ["plain", *ROTATIONS, *direct, *(SCHEDULES if training else ())]
        if needy := [method for method in self.methods or () if method not in possible]:
            raise self.refusal("methods", f"{needy[0]} acts during training, so it cannot be applied to vectors=FILE")
        usual = [method for method in possible if neighbours or method != "prefix_neighbours"]
        return list(dict.fromkeys(["plain", "pca", *direct, *(usual if self.methods is None else self.methods)]))


class RotatedTask(Task):
    """A task that first rotates the vectors, so that one plain training serves every rotation."""

    def __init__(self, task: Task, method: str) -> None:
        self._task, self._method = task, method
        self.name, self.metric, self.splits = task.name, task.metric, task.splits

    def fit(self, vectors: Model, seed: int, device: str) -> Fitted:
        assert isinstance(vectors, Vectors)
        rotation = dict(ROTATIONS[self._method](vectors.matrix[:])._asdict())
        return rotation | self._task.fit(_rotated(vectors, rotation), seed, device)

    def score(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Scores:
        return self._task.relative_to(vectors).score(fitted, _rotated(vectors, fitted), split, device)

    def standalone(self, fitted: Fitted, vectors: Model) -> Standalone | None:
        return self._task.standalone(fitted, _rotated(vectors, fitted))


def _rotated(vectors: Model, fitted: Fitted) -> Vectors:
    assert isinstance(vectors, Vectors)
    return vectors.mapped(Rotation(fitted["centre"], fitted["basis"]).apply)


def truncation_tasks(task: Task, methods: Sequence[str], widths: Sequence[int]) -> dict[str, Task]:
    """For each method, the task that scores its prefixes."""
    prefixes = PrefixTask(task, widths)
    return {
        method: task if method == DIRECT else RotatedTask(prefixes, method) if method in ROTATIONS else prefixes
        for method in methods
    }


def truncation_trials(recipe: Recipe, seed: int, methods: Sequence[str], widths: Sequence[int]) -> list[Trial]:
    """A trial for each method, and for direct training one for each width. The recipe's method keeps its β and γ."""
    given, plain, trials = recipe.learner.settings.dimensions, recipe.tuned(dimensions=DimensionSettings()), []
    for method in methods:
        if method == DIRECT:
            trials += [Trial(plain.tuned(dim=k), seed, (method,), f"width {k}") for k in widths]
        elif method in SCHEDULES:
            dimensions = given if given.name == method else replace(given, name=method, beta=None, gamma=None)  # type: ignore[arg-type]
            trials.append(Trial(plain.tuned(dimensions=dimensions), seed, (method,), method, keep=True))
        else:
            trials.append(Trial(plain, seed, (method,), "plain", keep=True))
    return trials


def curves_of(details: Details, widths: Sequence[int], dev_set: str | None = None) -> Curves:
    return {method: {k: scores[prefix_key(k, dev_set)] for k in widths} for method, scores in details.items()}


def best_overall(curves: Curves) -> str:
    """The best single set of vectors, by its mean over k."""
    return max((method for method in curves if method != DIRECT), key=lambda method: fmean(curves[method].values()))


def best_methods(curves: Curves) -> dict[int, str]:
    """For each k, the best on dev; of equals, the first."""
    return {k: max(curves, key=lambda method: curves[method][k]) for k in curves["plain"]}
