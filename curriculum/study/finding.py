"""The paper's search for an order, with its winner set against shuffles and the fixed orders."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from curriculum.learners.word2vec import Word2Vec
from curriculum.plans.orders import Baseline
from curriculum.search.settings import SearchSettings
from curriculum.study.confirmation import Replicates, contrast, fresh_seeds, replicate
from curriculum.study.interval import Difference
from curriculum.study.recipe import Recipe
from curriculum.study.search import Candidate, Search, scored, search_together, winner_of
from curriculum.study.study import Study
from curriculum.study.trial import Trial
from curriculum.tasks.scores import Scores

FIXED_ORDERS: tuple[Baseline, ...] = ("long_first", "short_first", "original")


@dataclass(frozen=True)
class Confirmation:
    seeds: list[int]
    winner: Replicates
    shuffled: Replicates
    against_shuffles: Difference
    fixed_dev: dict[str, float]  # on the search's seed
    best_fixed: str
    against_best_fixed: Difference


@dataclass(frozen=True)
class Finding:
    """All that a search found."""

    history: list[Candidate]
    winner: Candidate
    trial: Trial  # the winner's, on the task itself
    test: Scores | None
    other_rates: dict[float, float | None]  # the dev score of a shuffle at half and at twice the rate
    length_correlation: float
    confirmation: Confirmation | None

    @property
    def verdict(self) -> str:
        return self.confirmation.against_shuffles.verdict if self.confirmation else "unconfirmed"


def trainings_in(settings: SearchSettings, *, confirming: bool) -> tuple[int, int]:
    """Those that are scored as trials are, and those of `_confirm`."""
    confirming = confirming and settings.confirm_seeds > 0
    return (settings.trials + 2) * settings.repeats, confirming * (len(FIXED_ORDERS) + 3 * settings.confirm_seeds)


def search_and_confirm(study: Study, search: Search, task: str) -> Finding:
    """The paper's search. Its trials may be scored by the task's folds."""
    (history,) = search_together(study, [search])
    winner = winner_of(history)  # frozen here, before any test data is scored
    trial = replace(winner.trial, recipe=winner.recipe, tasks=(task,))
    study.run([trial])
    test = study.test(trial, task)
    confirmation = (
        _confirm(study, replace(search, task=task), winner.recipe) if test and search.settings.confirm_seeds else None
    )
    correlation = rank_correlation(study.features.scores(winner.weights), study.corpus.lengths)
    return Finding(
        history, winner, trial, test, _other_rates(study, search, winner.trial.recipe), correlation, confirmation
    )


def _other_rates(study: Study, search: Search, winner: Recipe) -> dict[float, float | None]:
    """An order can win just by making up for a bad rate. Studies that began in format 1 did not look."""
    rates = [
        winner.learner.settings.lr * factor
        for factor in (0.5, 2)
        if study.store.began > 1 and isinstance(winner.learner, Word2Vec)
    ]
    groups = [search.trials(winner.control().tuned(lr=rate), f"shuffle at rate {rate:g}") for rate in rates]
    groups = [[replace(trial, keep=False) for trial in repeats] for repeats in groups]
    return {rate: candidate.dev for rate, candidate in zip(rates, scored(study, groups), strict=True)}


def _confirm(study: Study, search: Search, winner: Recipe) -> Confirmation:
    task, seeds = search.task, fresh_seeds(search.seed, search.settings.confirm_seeds)
    outcomes = study.run([Trial(winner.reading(order=order), search.seed, (task,), order) for order in FIXED_ORDERS])
    fixed = {order: outcome.scores[task, "dev"].value for order, outcome in zip(FIXED_ORDERS, outcomes, strict=True)}
    best = max(fixed, key=lambda order: fixed[order])
    conditions = {"winner": winner, "shuffled": study.control(winner), best: winner.reading(order=best)}
    on_task = {(task, label): recipe for label, recipe in conditions.items()}
    runs = replicate(study, on_task, dict.fromkeys(conditions, seeds))
    won, shuffled = runs[task, "winner"], runs[task, "shuffled"]
    return Confirmation(
        seeds=seeds,
        winner=won,
        shuffled=shuffled,
        against_shuffles=contrast(won, shuffled, search.seed),
        fixed_dev={str(order): dev for order, dev in fixed.items()},
        best_fixed=best,
        against_best_fixed=contrast(won, runs[task, best], search.seed),
    )


def rank_correlation(first: NDArray[np.number], second: NDArray[np.number]) -> float:
    """Spearman's rho, or 0 if either side is constant."""
    a, b = (ranks - ranks.mean() for ranks in map(rankdata, (first, second)))
    spread = float(np.sqrt(np.sum(a * a) * np.sum(b * b)))
    return float(np.sum(a * b)) / spread if spread else 0.0
