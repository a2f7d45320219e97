"""The clock of a search with `search.minutes`, and what its trainings will cost on this machine."""

import math
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from curriculum.corpus.corpus import Corpus
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.ranges import Point
from curriculum.search.settings import SearchSettings
from curriculum.study.recipe import Recipe
from curriculum.study.trial import Outcome, Trial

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


@dataclass
class Budget:
    """All its times are wall-clock seconds."""

    settings: SearchSettings
    corpus: Corpus
    workers: int
    folds: int
    seeds: int  # fresh ones
    zero: float  # when the study would have begun, by `time.perf_counter`, had it never been stopped
    estimate: Timing | None = None  # from a short sample. It stands only until a whole trial has been timed
    new_text_seconds: float = 0.0  # that a teacher needs to read a plan which it has not seen
    _timings: deque[Timing] = field(default_factory=lambda: deque(maxlen=_REMEMBERED))
    _described: dict[str, tuple[Point, float]] = field(default_factory=dict)  # each recipe's values and cost
    _predicted: dict[str, Timing] = field(default_factory=dict)

    @property
    def total(self) -> float:
        return 60 * (self.settings.minutes or 0)

    @property
    def spent(self) -> float:
        return time.perf_counter() - self.zero

    @property
    def left(self) -> float:
        return self.total - self.spent

    @property
    def has_timings(self) -> bool:
        return bool(self._timings or self.estimate)

    def record(self, trial: Trial, outcome: Outcome) -> None:
        """Learns from a trial that the search has scored."""
        if not outcome.error and "train" in outcome.seconds:
            self._timings.append(Timing(trial.recipe, outcome.seconds["train"], outcome.seconds["evaluate"]))
            self._predicted.clear()

    def predicted(self, recipe: Recipe) -> Timing:
        if (key := repr(recipe)) not in self._predicted:
            self._predicted[key] = self._scaled(recipe)
        return self._predicted[key]

    def trial_seconds(self, recipe: Recipe) -> float:
        timing = self.predicted(recipe)
        reading = self.new_text_seconds if recipe.curriculum.chooses_text else 0.0
        return (timing.train + timing.evaluate) * math.ceil(self.settings.repeats / self.workers) + reading

    def closing_seconds(self, confirmed: Sequence[Recipe], once: Sequence[Recipe] = ()) -> float:
        """The time to train some recipes on every fresh seed and others once, and to write the last one's results."""
        timings = [self.predicted(recipe) for recipe in confirmed]
        runs = [timing.train + self._fit_seconds(timing) for timing in timings] * self.seeds
        runs += [timing.train + timing.evaluate for timing in map(self.predicted, once)]
        # The last run starts when the workers have shared the others.
        side_by_side = (sum(runs) + (self.workers - 1) * max(runs) / 2) / self.workers if runs else 0.0
        plans = len({repr(recipe.curriculum) for recipe in confirmed}) * (self.seeds + 1)
        winner = timings[-1]
        writing = _CLOSING_SECONDS + _CLOSING_FITS * self._fit_seconds(winner) + _CLOSING_TRAININGS * winner.train
        return max([side_by_side, *runs]) + plans * self.new_text_seconds + writing

    def too_small(self, least_seconds: float) -> CurriculumError:
        minutes = math.ceil(_MARGIN * least_seconds / 6) / 10
        return self.settings.refusal(
            "minutes",
            f"that is too little to try two recipes and confirm the winner. The least would be about "
            f"search.minutes={minutes:g}. More workers, fewer search.confirm_seeds or less text would need less",
        )

    def _scaled(self, recipe: Recipe) -> Timing:
        """A recipe's times, scaled by the learner's cost from those of the measured recipes that are most like it."""
        values, cost = self._describe(recipe)
        guesses = []
        for timing in self._timings or filter(None, [self.estimate]):
            its_values, its_cost = self._describe(timing.recipe)
            differing = sum(value != values.get(key) for key, value in its_values.items())
            distance = abs(math.log(cost / its_cost)) + 0.2 * differing
            evaluate = timing.evaluate * _width(recipe) / _width(timing.recipe)
            guesses.append((1 / (0.1 + distance) ** 2, timing.train * cost / its_cost, evaluate))
        weights, train, evaluation = zip(*sorted(guesses, reverse=True)[:_NEAREST], strict=True)
        return Timing(recipe, fmean(train, weights), fmean(evaluation, weights))

    def _describe(self, recipe: Recipe) -> tuple[Point, float]:
        if (key := repr(recipe)) not in self._described:
            self._described[key] = recipe.values(), recipe.learner.cost(self.corpus)
        return self._described[key]

    def _fit_seconds(self, timing: Timing) -> float:
        """The time to fit the task itself, and to score both dev and test."""
        return 1.2 * timing.evaluate / max(self.folds, 1)


def _width(recipe: Recipe) -> float:
    """A task's time is about in proportion to this."""
    return recipe.learner.settings.dim + 200
