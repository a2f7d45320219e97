"""The search loop under a budget: a free worker gets a new trial at once, for as long as the time allows one.

Its decisions depend on the clock, so each is stored before it runs, and a resumed search replays them.
"""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from curriculum.runtime.ranges import Point
from curriculum.runtime.seeds import derive_seed, generator
from curriculum.search.acquisition import Evidence, ranked_points
from curriculum.search.budget import Budget, Timing
from curriculum.search.loop import Candidate, Search, candidate_of, repeats_of, winner_of
from curriculum.search.optimisers import uniform_point
from curriculum.stats.interval import leads_detectably
from curriculum.study.keys import training_key
from curriculum.study.recipe import Recipe
from curriculum.study.study import Study
from curriculum.study.trial import Trial


class TimedSearch:
    """One stage's search, which may be taken up again when time is left over."""

    def __init__(
        self, study: Study, search: Search, budget: Budget, seen: set[str], *, trusts_starts: bool = False
    ) -> None:
        """`seen` holds the keys of the recipes that any stage of the job has tried.

        The best of many trials leads by luck, or by what is peculiar to dev. So where the starting points have won on
        other data, the search `trusts_starts`: only a detectable lead displaces the best of them.
        """
        self._trusts_starts = trusts_starts
        self._leads: dict[tuple[str, str], bool] = {}  # by the labels of a trial and a start
        self._study = study
        self._search = search
        self._budget = budget
        self._seen = seen
        self._asked: list[tuple[Point, list[Trial]]] = []
        self._candidates: dict[int, Candidate] = {}  # by their place among those asked
        self._queue: deque[Trial] = deque()
        self.best: Candidate | None = None  # its model is still on disk

    @property
    def history(self) -> list[Candidate]:
        return [self._candidates[place] for place in sorted(self._candidates)]

    @property
    def has_begun(self) -> bool:
        return bool(self._asked)

    def run(self, turn: str, fits: Callable[[Recipe], bool]) -> None:
        """Runs trials until no new recipe `fits` in the time. `turn` names this call among the stage's."""
        store = self._study.store
        log_name = f"{self._search.name}, {turn}"
        end_name = f"{log_name}, ended at {self._search.settings.minutes:g} minutes"
        decisions = 0
        while stored := store.round(log_name, decisions):
            decisions += 1
            self._add(stored[0])
        replayed = list(self._queue)
        self._queue = deque()
        self._study.run(replayed, may_fail=True)
        self._collect()
        if store.round(end_name, 0) is not None:
            return

        def supply() -> Trial | None:
            nonlocal decisions
            if not self._queue and (point := self._next_point(fits)) is not None:
                store.add_round(log_name, decisions, [point])
                decisions += 1
                self._add(point)
            return self._queue.popleft() if self._queue else None

        for _ in self._study.run_as_supplied(supply):
            self._collect()
        store.add_round(end_name, 0, [])

    def _add(self, point: Point) -> None:
        search = self._search
        recipe = search.space.build(point)
        if training_key(recipe, 0) in self._seen:  # a study with more minutes may have come to it sooner
            return
        self._seen.add(training_key(recipe, 0))
        label = f"{search.label} {len(self._asked) + 1}"
        repeats = repeats_of(recipe, search.task, search.seed, search.settings.repeats, label)
        self._asked.append((point, repeats))
        self._queue += repeats

    def _collect(self) -> None:
        """Takes in the recipes whose repeats have all finished."""
        study = self._study
        contenders = [self.best] if self.best else []
        for place, (point, repeats) in enumerate(self._asked):
            if place in self._candidates:
                continue
            outcomes = [study.outcome(trial) for trial in repeats]
            if not all(outcome.error or (self._search.task, "dev") in outcome.scores for outcome in outcomes):
                continue
            self._candidates[place] = replace(candidate_of(study, repeats), point=point)
            contenders.append(self._candidates[place])
            if not outcomes[0].error:
                seconds = outcomes[0].seconds
                self._budget.record(Timing(repeats[0].recipe, seconds["train"], seconds["evaluate"]))
        self.best = self._winner()
        study.discard(candidate.trial for candidate in contenders if candidate is not self.best)

    def _winner(self) -> Candidate | None:
        finished = [candidate for candidate in self.history if candidate.dev is not None]
        if not finished:
            return None
        starts = [each for each in finished if each.point in self._search.space.starts and not each.collapsed]
        if not (self._trusts_starts and starts):
            return winner_of(finished)
        start = winner_of(starts)
        ahead = [each for each in finished if each.standing > start.standing]
        return winner_of([start, *(each for each in ahead if each.dev == start.dev or self._lead(each, start))])

    def _lead(self, candidate: Candidate, start: Candidate) -> bool:
        pair = candidate.trial.label, start.trial.label
        if pair not in self._leads:
            ours, theirs = (
                self._study.outcome(each.trial).scores[self._search.task, "dev"] for each in (candidate, start)
            )
            self._leads[pair] = leads_detectably(ours, theirs, self._search.seed)
        return self._leads[pair]

    def _next_point(self, fits: Callable[[Recipe], bool]) -> Point | None:
        search = self._search
        budget = self._budget
        if len(self._asked) >= search.settings.most_trials:
            return None
        points: Iterable[Point] = search.space.starts
        if budget.has_timings:
            points = itertools.chain(points, self._ranked_points())
        elif not points:  # with nothing timed yet, each worker takes one point at random
            points = [uniform_point(search.space, generator(search.seed, "point", len(self._asked)))]
        for point in points:
            recipe = search.space.build(point)
            if training_key(recipe, 0) not in self._seen and fits(recipe):
                return point
        return None

    def _ranked_points(self) -> Iterator[Point]:
        search = self._search
        budget = self._budget
        finished = [candidate for candidate in self.history if candidate.dev is not None]
        worst = min((candidate.dev or 0.0 for candidate in finished), default=0.0)
        evidence = Evidence(
            space=search.space,
            # A trial that failed counts as the worst, or the model would keep proposing its like.
            scored=[(each.point, worst if each.collapsed or each.dev is None else each.dev) for each in self.history],
            running=[point for place, (point, _) in enumerate(self._asked) if place not in self._candidates],
            seconds=lambda point: budget.trial_seconds(search.space.build(point)),
            cost_exponent=max(budget.left / budget.total, 0),  # cheap trials first, and then the best (Lee et al. 2020)
        )
        yield from ranked_points(
            search.settings.name, evidence, derive_seed(search.seed, search.name, len(self._asked))
        )
