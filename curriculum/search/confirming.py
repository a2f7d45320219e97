"""Confirms a climbed ladder on fresh seeds, which shows where its gain comes from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from curriculum.search.ladder import FIXED_ORDERS, OTHER_RATES, Ladder
from curriculum.stats.interval import Difference
from curriculum.study.confirmation import Replicates, contrast, fresh_seeds, replicate
from curriculum.study.recipe import Recipe
from curriculum.study.study import Study
from curriculum.study.trial import Trial


@dataclass(frozen=True)
class Confirmation:
    seeds: list[int]
    runs: dict[str, Replicates]  # by step, with the default, the winner, each step's control and any fixed order
    seed: int  # of the bootstrap
    fixed_dev: dict[str, float] = field(default_factory=dict)  # of the paper's fixed orders, on the search's seed

    def gain(self, name: str, control: str) -> Difference:
        return contrast(self.runs[name], self.runs[control], self.seed)


def tested_winner(study: Study, ladder: Ladder, task: str) -> Trial:
    """The recipe that the user gets, fitted to the task itself. It is frozen before any test data is scored."""
    winner = Trial(ladder.winner, ladder.scorer.seed, (task,), "winner", keep=True)
    tried = [each.trial for step in ladder.steps for each in (step.control, *step.history)]
    study.discard(trial for trial in tried if study.key(trial) != study.key(winner))
    study.run([winner])
    study.test(winner, task)
    return winner


def confirm(study: Study, ladder: Ladder, task: str, rivals: Mapping[str, Recipe]) -> Confirmation:
    """Trains each step's best recipe and its control again, whether the step was adopted or not."""
    seed = ladder.scorer.seed
    recipes = {"default": ladder.default} | {step.name: step.best.recipe for step in ladder.steps}
    recipes |= {f"control of {step.name}": step.control.recipe for step in ladder.steps}
    recipes["winner"] = ladder.winner
    recipes |= rivals
    fixed_dev = {}
    if ladder.is_papers:
        trials = [Trial(recipes["order"].with_curriculum(order=order), seed, (task,), order) for order in FIXED_ORDERS]
        for trial, outcome in zip(trials, study.run(trials), strict=True):
            fixed_dev[trial.label] = outcome.scores[task, "dev"].value
        best = max(trials, key=lambda trial: study.tasks[task].sign * fixed_dev[trial.label])
        recipes[best.label] = best.recipe
    seeds = fresh_seeds(seed, ladder.scorer.settings.confirm_seeds)
    runs = replicate(study, {(task, name): recipe for name, recipe in recipes.items()}, dict.fromkeys(recipes, seeds))
    return Confirmation(seeds, {name: run for (_, name), run in runs.items()}, seed, fixed_dev)


def other_rates(study: Study, ladder: Ladder, shuffle: Recipe) -> dict[float, float | None]:
    """The dev scores of shuffles at other learning rates, since an order can win just by making up for a bad one."""
    rate = shuffle.values().get("embedding.lr")
    groups = {}
    for other in (rate * factor for factor in OTHER_RATES) if rate else ():
        repeats = ladder.scorer.repeats(shuffle.with_settings(lr=other), f"shuffle at rate {other:g}")
        groups[other] = [replace(trial, keep=False) for trial in repeats]
    study.run([trial for repeats in groups.values() for trial in repeats], may_fail=True)
    return {other: ladder.scorer.candidate(study, repeats).dev for other, repeats in groups.items()}
