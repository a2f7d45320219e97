"""How well each way of ordering dimensions survives being cut to its first k."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Annotated, Any, Literal

from pydantic import Field

from curriculum.learners.settings import OWN_SCHEDULE, SCHEDULES, DimensionSettings, Method
from curriculum.runtime.settings import Count, Name, Settings
from curriculum.study.recipe import Recipe
from curriculum.study.trial import Trial
from curriculum.tasks.scoring.axes import AFTER_TRAINING, PREFIX_TASK
from curriculum.tasks.scoring.evaluator import Evaluator, prefix_key
from curriculum.tasks.task import Task

Curves = dict[str, dict[int, float]]  # dev scores by method and k
Details = dict[str, dict[str, float]]  # dev scores by method and `prefix_key`
DIRECT = "direct"  # plain vectors trained at width k
_WIDTHS = (5, 10, 20, 50, 100, 200)


@dataclass(frozen=True, kw_only=True)
class TruncateSettings(Settings):
    """The settings under `truncate.`. Plain vectors and their PCA are always shown."""

    prefix = "truncate."
    methods: tuple[Method | Literal["direct"] | Annotated[Name, Field(pattern=":")], ...] | None = None
    k: Annotated[tuple[Count, ...], Field(min_length=1)] | None = None
    keep: Annotated[float, Field(gt=0, le=1)] | None = None

    @property
    def own(self) -> dict[str, str]:
        """The entries of `methods` that are a user's schedules, by the names of their functions."""
        entries = [method for method in self.methods or () if ":" in method]
        found = {entry.rpartition(":")[2]: entry for entry in entries}
        if len(found) < len(entries) or found.keys() & {DIRECT, OWN_SCHEDULE, *SCHEDULES, *AFTER_TRAINING, "plain"}:
            raise self.refusal("methods", "two of them have one name, so rename your function")
        return found

    def widths(self, dim: int) -> list[int]:
        if self.k and max(self.k) > dim:
            raise self.refusal("k", f"the vectors have only {dim} dimensions")
        return sorted(set(self.k or (*(k for k in _WIDTHS if k < dim), dim)))

    def chosen(self, *, training: bool, methods: Sequence[str], neighbours: bool, task_text: bool = False) -> list[str]:
        """The methods to show, for vectors that are trained here or not, of the `methods` that they can have."""
        if neighbours and DIRECT in (self.methods or ()):
            raise self.refusal("methods", "vectors trained at width k have no wider ones whose neighbours to keep")
        direct = [DIRECT] if training and not neighbours else []
        possible = ["plain", *direct, *methods, *(self.own if OWN_SCHEDULE in methods else ())]
        asked = None if self.methods is None else [method.rpartition(":")[2] for method in self.methods]
        if needy := [method for method in asked or () if method not in possible]:
            raise self.refusal("methods", f"{needy[0]} acts during training, and this job's vectors cannot have it")
        is_usual = {"prefix_neighbours": neighbours, PREFIX_TASK: task_text, OWN_SCHEDULE: False}
        usual = [method for method in possible if is_usual.get(method, True)]
        return list(dict.fromkeys(["plain", "pca", *direct, *(usual if asked is None else asked)]))


def truncation_evaluators(task: Task, methods: Sequence[str], widths: Sequence[int]) -> dict[str, Evaluator]:
    """For each method, what scores its prefixes."""
    evaluators = {method: Evaluator(task, widths, method if method in AFTER_TRAINING else None) for method in methods}
    if DIRECT in methods:
        evaluators[DIRECT] = Evaluator(task)
    return evaluators


def truncation_trials(
    recipe: Recipe, seed: int, methods: Sequence[str], widths: Sequence[int], own: Mapping[str, str]
) -> list[Trial]:
    """A trial for each method, and for direct training one for each width. The recipe's method keeps its β and γ."""
    given = recipe.learner.settings.dimensions
    plain = recipe.with_settings(dimensions=DimensionSettings())
    trials = []
    for method in methods:
        if method == DIRECT:
            trials += [Trial(plain.with_settings(dim=k), seed, (method,), f"width {k}") for k in widths]
        elif method not in ("plain", *AFTER_TRAINING):
            other: dict[str, Any] = {"custom": own[method]} if method in own else {"name": method}
            dimensions = given if given.name == method else DimensionSettings(outputs=given.outputs, **other)
            trials.append(Trial(plain.with_settings(dimensions=dimensions), seed, (method,), method, keep=True))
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


def narrowest_method(curves: Curves, needed: float, dim: int) -> str:
    """The method whose single set of vectors reaches a score in the fewest dimensions; of equals, the higher."""

    def first_success(method: str) -> tuple[int, float]:
        return min(((k, -score) for k, score in curves[method].items() if score >= needed), default=(dim, 0))

    return min((method for method in curves if method != DIRECT), key=first_success)
