"""The clock of a search with `search.minutes`, and what its trainings will cost on this machine."""

import math
import time
from collections import deque
from collections.abc import Sequence
from statistics import fmean
from typing import Any, NamedTuple

from curriculum.corpus.corpus import Corpus
from curriculum.runtime.errors import CurriculumError
from curriculum.search.settings import SearchSettings
from curriculum.study.recipe import Recipe

_CLOSING_SECONDS = 6.0  # for the intervals, the figures and the report
_CLOSING_FITS = 2.5  # for the baselines, the predictions and the saved model
_CLOSING_TRAININGS = 0.1  # writing the vectors takes about this share of a training
_NEAREST = 3  # measured recipes, from which another's time is scaled
_REMEMBERED = 40  # timings, the latest, since a machine's speed drifts
_MARGIN = 1.25  # on the least budget that is advised


class Timing(NamedTuple):
    """The seconds of one recipe on one seed."""

    recipe: Recipe
    train: float
    evaluate: float  # by what scores the search's trials


class _Measured(NamedTuple):
    timing: Timing
    cost: float  # by the learner's own account
    values: dict[str, Any]


class Budget:
    """All its times are wall-clock seconds."""

    def __init__(
        self,
        settings: SearchSettings,
        corpus: Corpus,
        *,
        workers: int,
        folds: int,
        confirming: bool,
        started: float,
        spent_before: float = 0.0,
    ) -> None:
        """`started` is by `time.perf_counter`, and `spent_before` is what earlier runs of the study took."""
        assert settings.minutes
        self.total = 60 * settings.minutes
        self._settings = settings
        self._corpus = corpus
        self._workers = workers
        self._folds = folds
        self._seeds = settings.confirm_seeds if confirming else 0
        self._zero = started - spent_before
        self.is_resumed = spent_before > 0
        self._is_estimated = False
        self._slowest = 0.0  # training, which is the best guess at one that finds nothing in the cache
        self._timings: deque[_Measured] = deque(maxlen=_REMEMBERED)

    @property
    def spent(self) -> float:
        return time.perf_counter() - self._zero

    @property
    def left(self) -> float:
        return self.total - self.spent

    @property
    def has_timings(self) -> bool:
        return bool(self._timings)

    def record(self, timing: Timing, *, estimated: bool = False) -> None:
        """An estimate from a short sample stands only until a whole trial has been timed."""
        if self._is_estimated:
            self._timings.clear()
        self._is_estimated = estimated
        self._slowest = max(self._slowest, timing.train)
        self._timings.append(_Measured(timing, timing.recipe.learner.cost(self._corpus), timing.recipe.values()))

    def predicted(self, recipe: Recipe) -> Timing:
        """A recipe's times, scaled by the learner's cost from those of the measured recipes that are most like it."""
        cost = recipe.learner.cost(self._corpus)
        values = recipe.values()

        def distance(measured: _Measured) -> float:
            differing = sum(value != values[key] for key, value in measured.values.items())
            return abs(math.log(measured.cost / cost)) + 0.2 * differing

        nearest = sorted(self._timings, key=distance)[:_NEAREST]
        weights = [1 / (0.1 + distance(measured)) ** 2 for measured in nearest]
        train = [timing.train * cost / its_cost for timing, its_cost, _ in nearest]
        evaluate = [timing.evaluate * _width(recipe) / _width(timing.recipe) for timing, *_ in nearest]
        if recipe.learner.caches_work:
            return Timing(recipe, self._slowest, fmean(evaluate, weights))
        return Timing(recipe, fmean(train, weights), fmean(evaluate, weights))

    def trial_seconds(self, recipe: Recipe) -> float:
        timing = self.predicted(recipe)
        return (timing.train + timing.evaluate) * math.ceil(self._settings.repeats / self._workers)

    def closing_seconds(self, confirmed: Sequence[Recipe], once: Sequence[Recipe] = ()) -> float:
        """The time to train some recipes on every fresh seed and others once, and to write the last one's results."""
        timings = [self.predicted(recipe) for recipe in confirmed]
        runs = [self._run_seconds(timing) for timing in timings] * self._seeds
        runs += [self._run_seconds(self.predicted(recipe)) for recipe in once]
        # The last run starts when the workers have shared the others.
        side_by_side = (sum(runs) + (self._workers - 1) * max(runs) / 2) / self._workers if runs else 0.0
        winner = timings[-1]
        writing = _CLOSING_SECONDS + _CLOSING_FITS * self._fit_seconds(winner) + _CLOSING_TRAININGS * winner.train
        return max([side_by_side, *runs]) + writing

    def too_small(self, least_seconds: float) -> CurriculumError:
        minutes = math.ceil(_MARGIN * least_seconds / 6) / 10
        return self._settings.refusal(
            "minutes",
            f"that is too little to try two recipes and confirm the winner. The least would be about "
            f"search.minutes={minutes:g}. More workers, fewer search.confirm_seeds or less text would need less",
        )

    def _run_seconds(self, timing: Timing) -> float:
        return timing.train + self._fit_seconds(timing)

    def _fit_seconds(self, timing: Timing) -> float:
        """The time to fit the task itself, and to score both dev and test."""
        return 1.2 * timing.evaluate / max(self._folds, 1)


def _width(recipe: Recipe) -> float:
    """A task's time is about in proportion to this."""
    return recipe.learner.settings.dim + 200
