"""The paper's search for an order, with its winner set against shuffles and the fixed orders."""

from dataclasses import dataclass, replace

from curriculum.plans.orders import Baseline
from curriculum.search.budget import Budget
from curriculum.search.loop import Candidate, Search, repeats_of, search_together, train_and_score, winner_of
from curriculum.search.settings import SearchSettings
from curriculum.search.timed import TimedSearch
from curriculum.stats.correlation import rank_correlation
from curriculum.stats.interval import Difference
from curriculum.stats.scores import Scores
from curriculum.study.confirmation import Replicates, contrast, fresh_seeds, replicate
from curriculum.study.recipe import Recipe
from curriculum.study.study import Study
from curriculum.study.trial import Trial

FIXED_ORDERS: tuple[Baseline, ...] = ("long_first", "short_first", "original")
_OTHER_RATES = (0.5, 2)  # times the search's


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
    """How many trainings are scored as the search's trials are, and how many confirm the winner."""
    searching = (settings.trials + len(_OTHER_RATES)) * settings.repeats
    if not (confirming and settings.confirm_seeds):
        return searching, 0
    return searching, len(FIXED_ORDERS) + 3 * settings.confirm_seeds


def seconds_to_confirm(budget: Budget, recipe: Recipe, settings: SearchSettings) -> float:
    """The time that `search_and_confirm` needs after its last trial."""
    once = len(FIXED_ORDERS) + len(_OTHER_RATES) * settings.repeats if settings.confirm_seeds else len(_OTHER_RATES)
    return budget.closing_seconds([recipe] * 3, once=[recipe] * once)


def _timed_history(study: Study, search: Search, budget: Budget) -> list[Candidate]:
    timed_search = TimedSearch(study, search, budget, set())

    def fits(recipe: Recipe) -> bool:
        if not (budget.has_timings and timed_search.has_begun):
            return True
        return budget.trial_seconds(recipe) + seconds_to_confirm(budget, recipe, search.settings) <= budget.left

    timed_search.run("first turn", fits)
    best = winner_of(timed_search.history).recipe
    if len(timed_search.history) == 1 and not budget.is_resumed and not fits(best):
        raise budget.too_small(
            budget.spent + budget.trial_seconds(best) + seconds_to_confirm(budget, best, search.settings)
        )
    return timed_search.history


def search_and_confirm(study: Study, search: Search, task: str, budget: Budget | None = None) -> Finding:
    """The paper's search. Its trials may be scored by the task's folds."""
    history = _timed_history(study, search, budget) if budget else search_together(study, [search])[0]
    winner = winner_of(history)  # frozen here, before any test data is scored
    trial = replace(winner.trial, tasks=(task,))
    study.run([trial])
    test = study.test(trial, task)
    confirmation = None
    if test and search.settings.confirm_seeds:
        confirmation = _confirm(study, replace(search, task=task), winner.recipe)
    return Finding(
        history=history,
        winner=winner,
        trial=trial,
        test=test,
        other_rates=_other_rates(study, search, winner.recipe),
        length_correlation=rank_correlation(study.features.scores(winner.weights), study.corpus.lengths),
        confirmation=confirmation,
    )


def _other_rates(study: Study, search: Search, winner: Recipe) -> dict[float, float | None]:
    """The dev scores of shuffles at other learning rates, since an order can win just by making up for a bad one."""
    if not (study.conventions.tries_other_rates and "lr" in winner.learner.uses):
        return {}
    rates = [winner.learner.settings.lr * factor for factor in _OTHER_RATES]
    groups = []
    for rate in rates:
        shuffle = winner.control().with_settings(lr=rate)
        repeats = repeats_of(shuffle, search.task, search.seed, search.settings.repeats, f"shuffle at rate {rate:g}")
        groups.append([replace(trial, keep=False) for trial in repeats])
    return {rate: candidate.dev for rate, candidate in zip(rates, train_and_score(study, groups), strict=True)}


def _confirm(study: Study, search: Search, winner: Recipe) -> Confirmation:
    task = search.task
    seeds = fresh_seeds(search.seed, search.settings.confirm_seeds)
    outcomes = study.run(
        [Trial(winner.with_curriculum(order=order), search.seed, (task,), order) for order in FIXED_ORDERS]
    )
    fixed = {order: outcome.scores[task, "dev"].value for order, outcome in zip(FIXED_ORDERS, outcomes, strict=True)}
    best = max(fixed, key=lambda order: fixed[order])
    conditions = {"winner": winner, "shuffled": study.control(winner), best: winner.with_curriculum(order=best)}
    on_task = {(task, label): recipe for label, recipe in conditions.items()}
    runs = replicate(study, on_task, dict.fromkeys(conditions, seeds))
    won = runs[task, "winner"]
    shuffled = runs[task, "shuffled"]
    return Confirmation(
        seeds=seeds,
        winner=won,
        shuffled=shuffled,
        against_shuffles=contrast(won, shuffled, search.seed),
        fixed_dev={str(order): dev for order, dev in fixed.items()},
        best_fixed=best,
        against_best_fixed=contrast(won, runs[task, best], search.seed),
    )
