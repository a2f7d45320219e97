"""Whether the optimisers beat random search over settings, by replaying them on recipes that were scored once.

A replay is told one seed's scores, and its choice is judged by the mean of both seeds.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.bench import Bench
from curriculum.files.models import MODELS
from curriculum.report.tables import Table, Value
from curriculum.runtime.ranges import Point, Space
from curriculum.search.optimisers import Optimiser, uniform_point
from curriculum.search.settings import SearchSettings
from curriculum.search.tuning import Tuning
from curriculum.study.recipe import Recipe
from curriculum.study.trial import Trial
from curriculum.tasks.registry import TASKS
from experiments.studies import study_of

_RECIPES = 150
_REPLAYS = 50  # one of Ax takes half a minute
_TRIALS = 20
PROBLEMS: dict[str, dict[str, Any]] = {
    "MEN": {"corpus": {"name": "enwiki2015", "max_tokens": 400_000}, "task": {"name": "similarity", "dev": "men"}},
    "STS-B": {"corpus": "task", "task": {"name": "similarity", "dataset": "stsb"}},
    "SST": {"corpus": "task", "task": {"name": "sentiment"}},
}


@dataclass(frozen=True)
class Recorded(Space[Recipe]):
    """A space in which any coordinates stand for the nearest recorded point that has not been tried."""

    points: list[Point] = field(default_factory=list)
    tried: list[int] = field(default_factory=list)

    def point(self, coordinates: Mapping[str, float]) -> Point:
        wanted = np.array([coordinates[name] for name in self.ranges])
        distances = np.square([list(self.coordinates(point).values()) for point in self.points] - wanted).sum(axis=1)
        distances[self.tried] = np.inf
        return self.points[distances.argmin()]

    def take(self, point: Point) -> bool:
        is_new = self.points.index(point) not in self.tried
        if is_new:
            self.tried.append(self.points.index(point))
        return is_new


def record(bench: Bench, name: str) -> tuple[Space[Recipe], list[Point], NDArray[np.float64]]:
    """The space, its starts and then uniform points, and their dev scores [points, seeds]. They stay in the cache."""
    config: dict[str, Any] = PROBLEMS[name] | bench.places | {"job": "train", "embedding": {"dim": 50}, "workers": 1}
    with study_of(config, bench.workspace.cache.root / "replays" / name) as (study, recipe):
        (task,) = study.tasks
        space = Tuning(recipe, study.corpus, ["settings"], fixed=["embedding.dim"], family=TASKS[task].family).space
        assert space
        drawn = (uniform_point(space, np.random.default_rng(number)) for number in range(_RECIPES - len(space.starts)))
        points = [*space.starts, *drawn]
        trials = [Trial(space.build(point), seed, (task,), "recorded") for point in points for seed in (0, 1)]
        outcomes = study.run(trials, may_fail=True)
    scores = np.array([np.nan if each.error else each.scores[task, "dev"].value for each in outcomes])
    return space, points, np.nan_to_num(scores, nan=np.nanmin(scores)).reshape(-1, 2)


def regret(optimiser: str, space: Space[Recipe], points: list[Point], scores: NDArray[np.float64], seed: int) -> float:
    """How far the choice falls short of the best recipe."""
    told, judged = scores[:, seed % 2], scores.mean(axis=1)
    recorded = Recorded(space.ranges, space.build, space.starts, points)
    search = Optimiser(optimiser, recorded, seed)
    while len(recorded.tried) < _TRIALS:
        for point in search.ask(SearchSettings.batch, recorded.take):
            search.tell(point, told[points.index(point)])
    return float(judged.max() - judged[max(recorded.tried[:_TRIALS], key=told.__getitem__)])


def against_random(bench: Bench) -> Iterator[Table]:
    for name in PROBLEMS:
        space, points, scores = record(bench, name)
        best_start = scores[: len(space.starts)].mean(axis=1).max()
        note = f"The best start scores {best_start:.2f}, and the best recipe {scores.mean(axis=1).max():.2f}."
        rows: list[list[Value]] = []
        for optimiser in MODELS:
            regrets = np.array([regret(optimiser, space, points, scores, seed) for seed in range(_REPLAYS)])
            rows.append([optimiser, regrets.mean(), regrets.std(ddof=1) / _REPLAYS**0.5])
        yield Table(f"{name}: regret after {_TRIALS} trials", ["", "mean", "standard error"], rows, note)
