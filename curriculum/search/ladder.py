"""The ladder, which shows where the gain of a search's winner comes from.

default settings, shuffled → tuned settings → + chosen text → + order
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from curriculum.search.loop import Candidate
from curriculum.stats.interval import Difference
from curriculum.stats.scores import Scores
from curriculum.study.confirmation import Replicates, contrast, fresh_seeds, replicate
from curriculum.study.study import Study
from curriculum.study.trial import Trial


@dataclass(frozen=True)
class Choices:
    """What a search chose on dev. It is frozen before any test data is scored."""

    histories: dict[str, list[Candidate]]  # by stage
    rungs: dict[str, Candidate]  # from the bottom. One that gained nothing on dev repeats the one below
    skipped: Sequence[str] = ()  # the rungs for which the budget had no time

    @property
    def top(self) -> Candidate:
        return list(self.rungs.values())[-1]

    @property
    def control(self) -> str:
        """The rung that the top one must beat: the tuned settings, if anything was searched above them."""
        return "settings" if "settings" in list(self.rungs)[:-1] else "default"

    @property
    def dropped(self) -> list[str]:
        return [name for below, name in itertools.pairwise(self.rungs) if self.rungs[name] is self.rungs[below]]


def add_rung(rungs: dict[str, Candidate], name: str, candidate: Candidate | None) -> bool:
    """Adds a rung: the candidate if it beats the rung below on dev, and otherwise that one again."""
    below = list(rungs.values())[-1]
    rungs[name] = candidate if candidate and candidate.standing > below.standing else below
    return rungs[name] is not below


class Cost(NamedTuple):
    train_seconds: float  # of one training, as a mean over the seeds
    bytes: int | None  # of the model as plain arrays


@dataclass(frozen=True)
class Ladder:
    choices: Choices
    winner: Trial
    test: Scores | None
    costs: dict[str, Cost]  # by rung
    seeds: list[int] = field(default_factory=list)
    runs: dict[str, Replicates] = field(default_factory=dict)  # by rung
    gains: dict[str, Difference] = field(default_factory=dict)  # of each rung over the one below, and in total
    decisive: Difference | None = None  # the top rung against the control

    @property
    def verdict(self) -> str:
        return self.decisive.verdict if self.decisive else "unconfirmed"


def confirm_ladder(study: Study, choices: Choices, task: str, seed: int, seed_count: int) -> Ladder:
    """Tests the winner once, and then each rung on seeds that the search never saw."""
    winner = Trial(choices.top.recipe, seed, (task,), "winner", keep=True)
    tried = (candidate.trial for candidate in itertools.chain(choices.rungs.values(), *choices.histories.values()))
    study.discard(trial for trial in tried if study.key(trial) != study.key(winner))
    study.run([winner])
    test = study.test(winner, task)
    if not (test and seed_count):
        return Ladder(choices, winner, test, {name: _cost(study, [rung.trial]) for name, rung in choices.rungs.items()})

    seeds = fresh_seeds(seed, seed_count)
    conditions = {(task, name): rung.recipe for name, rung in choices.rungs.items()}
    runs = {name: run for (_, name), run in replicate(study, conditions, dict.fromkeys(choices.rungs, seeds)).items()}
    top = list(runs.values())[-1]
    gains = {name: contrast(runs[name], runs[below], seed) for below, name in itertools.pairwise(runs)}
    gains["total"] = contrast(top, runs["default"], seed)
    costs = {
        name: _cost(study, [Trial(recipe, fresh, (task,), name) for fresh in seeds])
        for (_, name), recipe in conditions.items()
    }
    return Ladder(choices, winner, test, costs, seeds, runs, gains, contrast(top, runs[choices.control], seed))


def _cost(study: Study, trials: Sequence[Trial]) -> Cost:
    outcomes = [study.outcome(trial) for trial in trials]
    return Cost(fmean(outcome.seconds["train"] for outcome in outcomes), outcomes[0].bytes)
