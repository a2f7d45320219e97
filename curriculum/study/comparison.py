"""The experiments behind Tables 2 to 5 of Tsvetkov et al. 2016, with an interval for each difference."""

import hashlib
import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from curriculum.corpus.corpus import Corpus
from curriculum.features.settings import Group
from curriculum.runtime.seeds import derive_seed
from curriculum.runtime.settings import Settings
from curriculum.search.settings import SearchSettings
from curriculum.study.confirmation import contrast, fresh_seeds, replicate
from curriculum.study.finding import FIXED_ORDERS, rank_correlation
from curriculum.study.interval import Difference, holm
from curriculum.study.recipe import Recipe
from curriculum.study.search import Candidate, Search, search_together, winner_of
from curriculum.study.spaces import order_space
from curriculum.study.study import Study
from curriculum.study.trial import Trial
from curriculum.tasks.settings import TaskName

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
    tasks: Annotated[tuple[TaskName, ...], Field(min_length=1)] | None = None
    features: Annotated[tuple[Group, ...], Field(min_length=1)] | None = None
    shuffles: Annotated[int, Field(ge=1, le=1000)] = 10
    contrast_seeds: Annotated[int, Field(ge=2, le=1000)] | None = None
    controls: tuple[Literal["reversed", "constant_rate"], ...] = ()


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
        conditions = self._conditions(self.recipe.reading(order={"any": 1.0}), Recipe.control)
        fresh = [recipe for label, recipe in conditions.items() for _ in self._seeds(label)]
        baselines = self.settings.shuffles + len(FIXED_ORDERS)
        shared = baselines + sum(isinstance(recipe.curriculum.order, str) for recipe in fresh)
        fits = baselines + len(fresh) + len(self.groups) * self.search.trials * self.search.repeats
        return shared + len(self.tasks) * (fits - shared), fits

    def run(self, study: Study) -> dict[str, TaskComparison]:
        orders = self._baselines(study)
        weights: dict[str, dict[str, Weights]] = {task: {} for task in self.tasks}
        searches = {
            (task, group): Search(
                task,
                order_space(self.recipe, names),
                self.search,
                self.seed,
                f"{task}, {group}, trial",
                f"{group}, trial",
            )
            for task, (group, names) in itertools.product(self.tasks, self.groups.items())
        }
        histories = dict(zip(searches, search_together(study, list(searches.values())), strict=True))
        for (task, group), history in histories.items():
            winner = winner_of(history)
            weights[task][group] = winner.weights
            orders[task][group] = _cell(study, winner.trial, task, winner.dev or 0.0)
        best = {task: max(self.groups, key=lambda group: orders[task][group].dev) for task in self.tasks}
        conditions = {
            (task, label): recipe
            for task in self.tasks
            for label, recipe in self._conditions(
                self.recipe.reading(order=weights[task][best[task]]), study.control
            ).items()
        }
        runs = replicate(study, conditions, {label: self._seeds(label) for _, label in conditions})
        distinct = distinct_paragraphs(study.corpus)
        results = {}
        for task in self.tasks:
            scores = {group: study.features.scores(chosen)[distinct] for group, chosen in weights[task].items()}
            mine = {label: run for (name, label), run in runs.items() if name == task}
            results[task] = TaskComparison(
                orders=orders[task],
                weights=weights[task],
                trials={group: histories[task, group] for group in scores},
                length_correlations={
                    group: rank_correlation(scores[group], study.corpus.lengths[distinct]) for group in scores
                },
                best_group=best[task],
                correlations={
                    f"{a}, {b}": rank_correlation(scores[a], scores[b]) for a, b in itertools.combinations(scores, 2)
                },
                conditions={
                    label: Cell(fmean(run.dev), fmean(test.value for test in run.test)) for label, run in mine.items()
                },
                differences={
                    label: contrast(mine[label], mine[other], self.seed)
                    for label, other in CONTRASTS.items()
                    if label in mine and self.search.confirm_seeds
                },
            )
        if not self.search.confirm_seeds:
            return results
        adjusted = holm([result.differences["winner"].p_value for result in results.values()])
        return {task: replace(results[task], holm_p_value=p) for task, p in zip(results, adjusted, strict=True)}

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
        fixed = [Trial(self.recipe.reading(order=order), self.seed, tasks, order, test=True) for order in FIXED_ORDERS]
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

    def _conditions(self, winner: Recipe, control: Callable[[Recipe], Recipe]) -> dict[str, Recipe]:
        order = winner.curriculum.order
        assert not isinstance(order, str)
        conditions = {
            "winner": winner,
            "shuffled": control(winner),
            **{str(fixed): winner.reading(order=fixed) for fixed in FIXED_ORDERS},
            "winner, weighted loss": winner.reading(weighted=True),
            "winner, top 10%": winner.reading(share=_SELECTED),
            "random 10%": control(winner.reading(order="shuffled", share=_SELECTED)),
        }
        if "reversed" in self.settings.controls:
            conditions["winner reversed"] = winner.reading(order={name: -weight for name, weight in order.items()})
        if "constant_rate" in self.settings.controls:
            # Half the starting rate: the mean of the falling one, so that both learn as much in all.
            constant = winner.tuned(lr_schedule="constant", lr=winner.learner.settings.lr / 2)
            conditions |= {"winner, constant rate": constant, "shuffled, constant rate": control(constant)}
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
