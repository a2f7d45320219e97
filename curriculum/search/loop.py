"""The search for a recipe: Algorithm 1 of Tsvetkov et al. 2016."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import NamedTuple

from curriculum.learners.learner import Status
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.ranges import Point, Space
from curriculum.runtime.seeds import derive_seed
from curriculum.search.optimisers import Optimiser
from curriculum.search.settings import SearchSettings
from curriculum.study.keys import training_key
from curriculum.study.recipe import Recipe
from curriculum.study.store import Store
from curriculum.study.study import Study
from curriculum.study.trial import Trial


@dataclass(frozen=True)
class Candidate:
    """A recipe that a search has scored."""

    trial: Trial  # the first repeat, whose model is the one kept
    dev: float | None  # the mean over the repeats; None if one failed
    error: str | None
    collapsed: bool = False
    cost: float = 0.0  # the learner's, which breaks a tie
    seconds: float = 0.0  # that its trainings and fits took
    point: Point = field(default_factory=dict)  # in its search's space

    @property
    def recipe(self) -> Recipe:
        return self.trial.recipe

    @property
    def weights(self) -> dict[str, float]:
        order = self.recipe.curriculum.order
        return {} if isinstance(order, str) else dict(order)

    @property
    def standing(self) -> tuple[bool, bool, float, float]:
        """Higher is better. A collapsed training loses to any sound one, and of equals on dev the cheaper wins."""
        return self.dev is not None, not self.collapsed, round(self.dev or 0.0, 12), -self.cost


@dataclass(frozen=True)
class Search:
    task: str
    space: Space[Recipe]
    settings: SearchSettings
    seed: int
    name: str = "trial"  # its key in the store
    label: str = "trial"  # for people. Tasks may share a trial, so it names none


class _Proposal(NamedTuple):
    asker: "_Asker"
    point: Point
    repeats: list[Trial]


class _Asker:
    """One search under way: its optimiser and its history."""

    def __init__(self, search: Search, seen: set[str] | None) -> None:
        if seen is not None:
            search = replace(search, space=_with_new_starts(search.space, seen))
        self._search = search
        self._seen = seen
        self._exhausted = False
        self._optimiser = Optimiser(search.settings.name, search.space, search.seed)
        self.history: list[Candidate] = []

    def ask(self, store: Store) -> list[_Proposal]:
        """The next round, or nothing at the end. It is stored before it runs, and does not depend on the workers."""
        search = self._search
        done = len(self.history)
        if done >= search.settings.trials or self._exhausted:
            return []
        points = store.round(search.name, done)
        if points is None:
            points = self._optimiser.ask(search.settings.batch, self._is_new)
            store.add_round(search.name, done, points)
        self._exhausted = len(points) < search.settings.batch
        proposals = []
        for number, point in enumerate(points[: search.settings.trials - done], done + 1):
            self._is_new(point)  # a replayed round counts as seen too
            recipe = search.space.build(point)
            trials = repeats_of(recipe, search.task, search.seed, search.settings.repeats, f"{search.label} {number}")
            proposals.append(_Proposal(self, point, trials))
        return proposals

    def _is_new(self, point: Point) -> bool:
        """Whether no trial has had a point's recipe yet. From now on one has."""
        if self._seen is None:
            return True
        key = training_key(self._search.space.build(point), 0)
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new

    def tell(self, point: Point, candidate: Candidate) -> None:
        self.history.append(replace(candidate, point=point))
        score = candidate.dev
        if candidate.collapsed and not self._search.settings.order_only:  # steer the rate away from there
            score = min((each.dev for each in self.history if each.dev is not None), default=None)
        self._optimiser.tell(point, score)


def _with_new_starts(space: Space[Recipe], seen: set[str]) -> Space[Recipe]:
    by_key: dict[str, Point] = {}
    for start in space.starts:
        by_key.setdefault(training_key(space.build(start), 0), start)
    return replace(space, starts=[start for key, start in by_key.items() if key not in seen])


def search_together(study: Study, searches: Sequence[Search], seen: set[str] | None = None) -> list[list[Candidate]]:
    """Each search's history. Their rounds run side by side, and equal trials share a training.

    Given `seen`, the keys of the recipes that have been tried, no recipe is proposed twice.
    """
    askers = [_Asker(search, seen) for search in searches]
    histories = [asker.history for asker in askers]
    while True:
        proposals = [proposal for asker in askers for proposal in asker.ask(study.store)]
        if not proposals:
            return histories
        candidates = train_and_score(study, [proposal.repeats for proposal in proposals])
        for proposal, candidate in zip(proposals, candidates, strict=True):
            proposal.asker.tell(proposal.point, candidate)
        _discard_losers(study, histories)


def repeats_of(recipe: Recipe, task: str, seed: int, count: int, label: str) -> list[Trial]:
    """All candidates train on the same seeds, so that they differ in their recipe alone."""
    first = Trial(recipe, seed, (task,), label, keep=True)
    return [first, *(replace(first, seed=derive_seed(seed, "repeat", n), keep=False) for n in range(1, count))]


def train_and_score(study: Study, groups: Sequence[Sequence[Trial]]) -> list[Candidate]:
    """Orders the text, trains and evaluates, giving a candidate for each group of repeats."""
    study.run([trial for repeats in groups for trial in repeats], may_fail=True)
    return [candidate_of(study, repeats) for repeats in groups]


def candidate_of(study: Study, repeats: Sequence[Trial]) -> Candidate:
    """What is stored about a recipe's finished repeats."""
    outcomes = [study.outcome(trial) for trial in repeats]
    (task,) = repeats[0].tasks
    error = next((outcome.error for outcome in outcomes if outcome.error), None)
    dev = None if error else fmean(outcome.scores[task, "dev"].value for outcome in outcomes)
    collapsed = any(outcome.status == Status.COLLAPSED for outcome in outcomes)
    cost = repeats[0].recipe.learner.cost(study.corpus) if study.conventions.wide_search else 0.0
    return Candidate(
        repeats[0], dev, error, collapsed, cost, sum(sum(outcome.seconds.values()) for outcome in outcomes)
    )


def winner_of(history: Sequence[Candidate]) -> Candidate:
    """The best on dev; of equals, the cheapest and then the first."""
    finished = [candidate for candidate in history if candidate.dev is not None]
    if not finished:
        raise CurriculumError(f"All {len(history)} trials failed. The first: {history[0].error}")
    return max(finished, key=lambda candidate: candidate.standing)


def _discard_losers(study: Study, histories: Sequence[Sequence[Candidate]]) -> None:
    started = [history for history in histories if any(candidate.dev is not None for candidate in history)]
    leaders = {study.key(winner_of(history).trial) for history in started}
    study.discard(each.trial for history in started for each in history if study.key(each.trial) not in leaders)
