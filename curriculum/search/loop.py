"""The search loop: Algorithm 1 of Tsvetkov et al. 2016, until the trials or the minutes run out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from curriculum.learners.learner import Status
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.ranges import Point, Space
from curriculum.runtime.seeds import derive_seed
from curriculum.search.budget import Budget
from curriculum.search.optimisers import Optimiser
from curriculum.search.settings import SearchSettings
from curriculum.study.keys import training_key
from curriculum.study.recipe import Recipe
from curriculum.study.study import Study
from curriculum.study.trial import Trial


def optimise(study: Study, searches: Sequence["Search"]) -> None:
    """Runs searches side by side. Equal trials share a training."""

    on_disk: list[Candidate] = []

    def next_trials() -> list[Trial]:
        nonlocal on_disk
        on_disk += [candidate for search in searches for candidate in search.tell(study)]
        needed = {study.key(each.trial) for search in searches for each in (*search.leaders, *search.tried_starts)}
        study.discard(each.trial for each in on_disk if study.key(each.trial) not in needed)
        on_disk = [each for each in on_disk if study.key(each.trial) in needed]
        if any(search.is_waiting for search in searches):
            return []
        return [trial for search in searches for trial in search.ask(study)]

    study.run_as_supplied(next_trials)  # orders the text, trains and evaluates
    for search in searches:
        search.end(study)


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
    sign: int = 1  # `dev` times this is higher where it is better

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
        return self.dev is not None, not self.collapsed, round(self.sign * (self.dev or 0.0), 12), -self.cost


@dataclass(frozen=True)
class Scorer:
    """How a search scores a recipe. All candidates train on the same seeds, so only their recipes differ."""

    task: str  # or its folds
    settings: SearchSettings
    seed: int
    budget: Budget | None = None
    keeps: bool = True  # whether a winner's model will be needed

    def repeats(self, recipe: Recipe, label: str) -> list[Trial]:
        first = Trial(recipe, self.seed, (self.task,), label, keep=self.keeps)
        seeds = (derive_seed(self.seed, "repeat", number) for number in range(1, self.settings.repeats))
        return [first, *(replace(first, seed=seed, keep=False) for seed in seeds)]

    def candidate(self, study: Study, repeats: Sequence[Trial]) -> Candidate:
        outcomes = study.run(repeats, may_fail=True)
        if self.budget:
            self.budget.record(repeats[0], outcomes[0])
        error = next((outcome.error for outcome in outcomes if outcome.error), None)
        return Candidate(
            trial=repeats[0],
            dev=None if error else fmean(outcome.scores[self.task, "dev"].value for outcome in outcomes),
            error=error,
            collapsed=any(outcome.status == Status.COLLAPSED for outcome in outcomes),
            cost=repeats[0].recipe.learner.cost(study.corpus),
            seconds=sum(sum(outcome.seconds.values()) for outcome in outcomes),
            sign=study.evaluators[self.task].sign,
        )


@dataclass
class Search:
    """The trials of one space. Each proposal is stored before it runs, and a resumed search replays them."""

    scorer: Scorer
    space: Space[Recipe]
    name: str = "trial"  # its key in the store
    label: str = "trial"  # for people. Tasks may share a trial, so it names none
    seen: set[str] | None = None  # the keys of recipes that are not to be tried. None allows repeats
    fits: Callable[[Recipe], bool] | None = None  # under a budget: whether there is time to try a recipe
    optimiser_name: str | None = None  # in the place of the settings'
    only_starts: bool = False  # whether it tries nothing but its space's starts
    has_settings: bool = False  # if so, a collapse is the point's own fault

    def __post_init__(self) -> None:
        self.optimiser = Optimiser(self.optimiser_name or self.scorer.settings.name, self.space, self.scorer.seed)
        self.asked = 0
        self._running: dict[int, tuple[Point, list[Trial]]] = {}  # by their place among those asked
        self._finished: dict[int, Candidate] = {}

    @property
    def history(self) -> list[Candidate]:
        return [self._finished[place] for place in sorted(self._finished)]

    @property
    def tried_starts(self) -> list[Candidate]:
        return [each for each in self.history if each.point in self.space.starts]

    @property
    def leaders(self) -> list[Candidate]:
        """The best of the starting points, and then the best of all if that is another."""
        scored = [each for each in self.history if each.dev is not None]
        starts = [each for each in self.tried_starts if each.dev is not None]
        return list({id(best): best for best in map(winner_of, filter(None, [starts, scored]))}.values())

    @property
    def is_waiting(self) -> bool:
        """Without a budget, a round ends before the next is asked for. So the result does not depend on the workers."""
        return bool(self._running) and not self.fits

    def ask(self, study: Study) -> list[Trial]:
        settings = self.scorer.settings
        left = settings.trials - self.asked if settings.trials else 1
        if self.only_starts:
            left = min(left, len(self.space.starts) - self.asked)
        points = study.store.round(self.name, self.asked) if left else []
        for point in points or ():
            self.optimiser.resume(point)
        if points is None and study.store.round(self._end_mark, 0) is None and self._has_time():
            count = 1 if self.fits else settings.batch
            points = self.optimiser.ask(count, self._accepts, only_starts=self.only_starts)
            if points:
                study.store.add_round(self.name, self.asked, points)
        trials = []
        for point in (points or [])[:left]:
            recipe = self.space.build(point)
            self._see(recipe)
            self.asked += 1
            self._running[self.asked] = point, self.scorer.repeats(recipe, f"{self.label} {self.asked}")
            trials += self._running[self.asked][1]
        return trials

    def tell(self, study: Study) -> list[Candidate]:
        """Takes in the candidates that have finished, and returns them."""
        finished = [place for place, (_, repeats) in self._running.items() if all(map(study.is_finished, repeats))]
        if len(finished) < len(self._running) and not self.fits:
            return []
        for place in finished:
            point, repeats = self._running.pop(place)
            candidate = self._finished[place] = replace(self.scorer.candidate(study, repeats), point=point)
            is_ruined = candidate.collapsed and self.has_settings
            self.optimiser.tell(point, None if is_ruined or candidate.dev is None else candidate.sign * candidate.dev)
        return [self._finished[place] for place in finished]

    def end(self, study: Study) -> None:
        """Marks where the clock stopped it, so that it stops there again unless it is given more."""
        if self.fits and study.store.round(self._end_mark, 0) is None:
            study.store.add_round(self._end_mark, 0, [])

    @property
    def _end_mark(self) -> str:
        return f"{self.name}, ended at {self.scorer.settings.minutes} minutes or {self.scorer.settings.trials} trials"

    def _has_time(self) -> bool:
        """Whether even the quickest recipe so far would fit. If not, the optimiser need not be asked."""
        if not (self.fits and self._finished):
            return True
        return self.fits(min(self.history, key=lambda each: each.cost).recipe)

    def _accepts(self, point: Point) -> bool:
        recipe = self.space.build(point)
        if training_key(recipe, 0) in (self.seen or ()) or (self.fits and not self.fits(recipe)):
            return False
        self._see(recipe)
        return True

    def _see(self, recipe: Recipe) -> None:
        if self.seen is not None:
            self.seen.add(training_key(recipe, 0))


def winner_of(history: Sequence[Candidate]) -> Candidate:
    """The best on dev; of equals, the cheapest and then the first."""
    finished = [candidate for candidate in history if candidate.dev is not None]
    if not finished:
        raise CurriculumError(f"All {len(history)} trials failed. The first: {history[0].error}")
    return max(finished, key=lambda candidate: candidate.standing)
