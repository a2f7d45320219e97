"""Confirming a winner: training it and its rivals again on seeds that the search never saw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from curriculum.runtime.seeds import derive_seed
from curriculum.runtime.workers import single_threaded
from curriculum.stats.interval import Difference, paired_difference
from curriculum.stats.scores import Scores
from curriculum.study.recipe import Recipe
from curriculum.study.study import Study
from curriculum.study.trial import Trial


@dataclass(frozen=True)
class Replicates:
    """One condition's scores on the fresh seeds."""

    dev: list[float]
    test: list[Scores]

    @property
    def mean_test(self) -> float:
        return fmean(scores.value for scores in self.test)


def fresh_seeds(seed: int, count: int) -> list[int]:
    return [derive_seed(seed, "confirm", number) for number in range(count)]


def fresh_label(condition: str, number: int) -> str:
    """The label of a condition's trial on a fresh seed, counted from 1."""
    return f"{condition}, fresh seed {number}"


def replicate(
    study: Study, conditions: Mapping[tuple[str, str], Recipe], seeds: Mapping[str, Sequence[int]]
) -> dict[tuple[str, str], Replicates]:
    """Runs conditions, by task and label, on their labels' seeds. Tasks share the vectors of equal conditions."""
    trials = {}
    for number in range(max(map(len, seeds.values()))):  # seed by seed, so that a stopped run has whole pairs
        for (task, label), recipe in conditions.items():
            if number < len(seeds[label]):
                seed = seeds[label][number]
                trial = Trial(recipe, seed, (task,), fresh_label(label, number + 1), test=True, curve=True)
                trials[task, label, seed] = trial
    outcomes = dict(zip(trials, study.run(list(trials.values())), strict=True))
    return {
        (task, label): Replicates(
            [outcomes[task, label, seed].scores[task, "dev"].value for seed in seeds[label]],
            [outcomes[task, label, seed].scores[task, "test"] for seed in seeds[label]],
        )
        for task, label in conditions
    }


def contrast(first: Replicates, second: Replicates, seed: int) -> Difference:
    """The first's test score minus the second's, over the seeds that both have."""
    count = min(len(first.test), len(second.test))
    with single_threaded():
        return paired_difference(first.test[:count], second.test[:count], seed)
