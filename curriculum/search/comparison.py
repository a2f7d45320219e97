"""The experiments behind Tables 2 to 5 of Tsvetkov et al. 2016, with an interval for each difference."""

import hashlib
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from curriculum.corpus.corpus import Corpus
from curriculum.features.settings import Group
from curriculum.runtime.seeds import derive_seed
from curriculum.runtime.settings import Settings
from curriculum.search.curricula import order_space
from curriculum.search.ladder import FIXED_ORDERS
from curriculum.search.loop import Candidate, Scorer, Search, optimise, winner_of
from curriculum.search.settings import SearchSettings
from curriculum.stats.correlation import rank_correlation
from curriculum.stats.interval import Difference, holm
from curriculum.study.confirmation import Replicates, contrast, fresh_seeds, replicate
from curriculum.study.recipe import Recipe
from curriculum.study.study import Study
from curriculum.study.trial import Trial
from curriculum.tasks.registry import TASKS

Weights = dict[str, float]
_SELECTED = 0.1
# Each contrast: the condition, and the one that it is measured against.
CONTRASTS = {
    "winner": "shuffled",
    **dict.fromkeys(map(str, FIXED_ORDERS), "shuffled"),
    "winner, weighted loss": "winner",
    "winner, top 10%": "random 10%",
    "winner reversed": "winner",
    "winner, constant rate": "shuffled, constant rate",
}


@dataclass(frozen=True, kw_only=True)
class CompareSettings(Settings):
    """The settings under `compare.`. Without `tasks` or `features`, those of `task=` and `features=` are used."""

    prefix = "compare."
    tasks: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    features: Annotated[tuple[Group, ...], Field(min_length=1)] | None = None
    shuffles: Annotated[int, Field(ge=1, le=1000)] = 10
    contrast_seeds: Annotated[int, Field(ge=2, le=1000)] | None = None
    controls: tuple[Literal["reversed", "constant_rate"], ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if set(self.tasks or ()) - set(TASKS):
            raise self.refusal("tasks", f"the tasks are {', '.join(TASKS)}")


@dataclass(frozen=True)
class Cell:
    dev: float
    test: float | None


@dataclass(frozen=True)
class TaskComparison:
    orders: dict[str, Cell]  # Table 2: on the search's seed
    weights: dict[str, Weights]  # by feature group
    trials: dict[str, list[Candidate]]  # by feature group
    length_correlations: dict[str, float]  # by feature group
    best_group: str
    correlations: dict[str, float]  # Table 4: by pair of groups
    conditions: dict[str, Cell]  # Tables 3 and 5 and the controls: means over the fresh seeds
    differences: dict[str, Difference]  # by the first condition of each contrast
    holm_p_value: float | None = None  # of the winner against shuffles, adjusted over the tasks


@dataclass(frozen=True)
class Comparison:
    tasks: Sequence[str]
    groups: Mapping[str, Sequence[str]]  # feature names
    recipe: Recipe
    search: SearchSettings
    settings: CompareSettings
    seed: int

    def workload(self) -> tuple[int, int]:
        """At most how many trainings there are, and how many fits of each task."""
        conditions = self._conditions(self.recipe.with_curriculum(order={"any": 1.0}))
        fresh = [recipe for label, recipe in conditions.items() for _ in self._seeds(label)]
        baselines = self.settings.shuffles + len(FIXED_ORDERS)
        shared = baselines + sum(isinstance(recipe.curriculum.order, str) for recipe in fresh)
        fits = baselines + len(fresh) + len(self.groups) * (self.search.trials or 0) * self.search.repeats
        return shared + len(self.tasks) * (fits - shared), fits

    def run(self, study: Study) -> dict[str, TaskComparison]:
        orders = self._baselines(study)
        histories = self._searches(study)
        for task in self.tasks:
            for group, history in histories[task].items():
                winner = winner_of(history)
                orders[task][group] = _cell(study, winner.trial, task, winner.dev or 0.0)
        best_groups = {task: max(self.groups, key=lambda group: orders[task][group].dev) for task in self.tasks}
        conditions = {}
        for task, group in best_groups.items():
            for label, recipe in self._conditions(winner_of(histories[task][group]).recipe).items():
                conditions[task, label] = recipe
        runs = replicate(study, conditions, {label: self._seeds(label) for _, label in conditions})
        distinct = distinct_paragraphs(study.corpus)
        results = {}
        for task in self.tasks:
            weights = {group: winner_of(history).weights for group, history in histories[task].items()}
            scores = {group: study.features.scores(weights[group])[distinct] for group in weights}
            lengths = study.corpus.lengths[distinct]
            its_runs = {label: run for (name, label), run in runs.items() if name == task}
            results[task] = TaskComparison(
                orders=orders[task],
                weights=weights,
                trials=histories[task],
                length_correlations={group: rank_correlation(scores[group], lengths) for group in scores},
                best_group=best_groups[task],
                correlations={
                    f"{a}, {b}": rank_correlation(scores[a], scores[b]) for a, b in itertools.combinations(scores, 2)
                },
                conditions={label: Cell(fmean(run.dev), run.mean_test) for label, run in its_runs.items()},
                differences=self._differences(its_runs),
            )
        if not self.search.confirm_seeds:
            return results
        adjusted = holm([result.differences["winner"].p_value for result in results.values()])
        return {task: replace(results[task], holm_p_value=p) for task, p in zip(results, adjusted, strict=True)}

    def _searches(self, study: Study) -> dict[str, dict[str, list[Candidate]]]:
        """The history of a search for each task and group of features."""
        searches = {}
        for task, group in itertools.product(self.tasks, self.groups):
            space = order_space(self.recipe, self.groups[group])
            scorer = Scorer(task, self.search, self.seed)
            searches[task, group] = Search(scorer, space, f"{task}, {group}, trial", f"{group}, trial")
        optimise(study, list(searches.values()))
        return {task: {group: searches[task, group].history for group in self.groups} for task in self.tasks}

    def _differences(self, runs: Mapping[str, Replicates]) -> dict[str, Difference]:
        if not self.search.confirm_seeds:
            return {}
        return {
            label: contrast(runs[label], runs[other], self.seed) for label, other in CONTRASTS.items() if label in runs
        }

    def _seeds(self, label: str) -> list[int]:
        """A condition's fresh seeds. Only the winner and the shuffles are sure to have them all."""
        seeds = fresh_seeds(self.seed, self.search.confirm_seeds or 1)
        return seeds if label in ("winner", "shuffled") else seeds[: self.settings.contrast_seeds]

    def _baselines(self, study: Study) -> dict[str, dict[str, Cell]]:
        """Trained once for all tasks. Test is scored only for the rows that the table shows."""
        tasks = tuple(self.tasks)
        shuffles = [
            Trial(self.recipe, derive_seed(self.seed, "baseline", n), tasks, f"shuffle {n + 1}", keep=True)
            for n in range(self.settings.shuffles)
        ]
        fixed = [
            Trial(self.recipe.with_curriculum(order=order), self.seed, tasks, order, test=True)
            for order in FIXED_ORDERS
        ]
        trials = [*shuffles, *fixed]
        outcomes = study.run(trials)
        cells = {}
        for task in tasks:
            dev = np.array([outcome.scores[task, "dev"].value for outcome in outcomes])
            shuffled = dev[: len(shuffles)]
            rows = {
                "shuffled, median": int(np.abs(shuffled - np.median(shuffled)).round(9).argmin()),
                "shuffled, best": int(shuffled.argmax()),
                **{trial.label: number for number, trial in enumerate(fixed, len(shuffles))},
            }
            cells[task] = {row: _cell(study, trials[number], task, float(dev[number])) for row, number in rows.items()}
        study.discard(shuffles)
        return cells

    def _conditions(self, winner: Recipe) -> dict[str, Recipe]:
        order = winner.curriculum.order
        assert not isinstance(order, str)
        conditions = {
            "winner": winner,
            "shuffled": winner.control(),
            **{str(fixed): winner.with_curriculum(order=fixed) for fixed in FIXED_ORDERS},
            "winner, weighted loss": winner.with_curriculum(weighted=True),
            "winner, top 10%": winner.with_curriculum(share=_SELECTED),
            "random 10%": winner.with_curriculum(order="shuffled", share=_SELECTED).control(),
        }
        if "reversed" in self.settings.controls:
            conditions["winner reversed"] = winner.with_curriculum(
                order={name: -weight for name, weight in order.items()}
            )
        if "constant_rate" in self.settings.controls:
            # Half the starting rate: the mean of the falling one, so that both learn as much in all.
            constant = winner.with_settings(lr_schedule="constant", lr=winner.values()["embedding.lr"] / 2)
            conditions |= {"winner, constant rate": constant, "shuffled, constant rate": constant.control()}
        return conditions


def _cell(study: Study, trial: Trial, task: str, dev: float) -> Cell:
    test = study.test(trial, task)
    return Cell(dev, test.value if test else None)


def distinct_paragraphs(corpus: Corpus) -> list[int]:
    """The first of each set of equal lines."""
    firsts: dict[bytes, int] = {}
    for paragraph in range(len(corpus)):
        firsts.setdefault(hashlib.blake2b(corpus.text(paragraph).encode(), digest_size=16).digest(), paragraph)
    return list(firsts.values())
