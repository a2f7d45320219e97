"""Climbs a search's steps on dev. Each is adopted only if its lead there is more than noise.

default settings, shuffled → tuned settings → + chosen text → + order
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from curriculum.plans.curriculum import Curriculum
from curriculum.plans.orders import Baseline
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.ranges import Space
from curriculum.runtime.seeds import derive_seed
from curriculum.search.loop import Candidate, Scorer, Search, optimise, winner_of
from curriculum.search.proxy import Proxy
from curriculum.stats.interval import Lead, lead_of
from curriculum.study.keys import training_key
from curriculum.study.recipe import Recipe
from curriculum.study.study import Study
from curriculum.study.trial import Trial

FIXED_ORDERS: tuple[Baseline, ...] = ("long_first", "short_first", "original")
OTHER_RATES = (0.5, 2)  # times the search's
_SHORTLIST = 4  # of a proxy's trials that the learner tries, under `search.minutes`
_TRIALS_AHEAD = 3  # that a step leaves for the next, if the next can be afforded at all


@dataclass(frozen=True)
class Step:
    name: str
    history: list[Candidate]
    control: Candidate  # what it had to beat
    best: Candidate  # the one that it offers, adopted or not. That is the control, if it has no other
    lead: Lead | None = None  # None if it led on no seed
    adopted: bool = False


@dataclass
class Ladder:
    """The paper's search is the ladder with one step above the default: an order."""

    scorer: Scorer
    default: Recipe
    spaces: Mapping[str, Callable[[Recipe], Space[Recipe]]]  # each step's, given the recipe below it
    is_papers: bool = False
    proxy: Proxy | None = None
    rivals: Mapping[str, Mapping[str, Curriculum]] = field(default_factory=dict)  # the variants of each baseline
    steps: list[Step] = field(default_factory=list)

    def rival_trainings(self, seeds: int) -> int:
        """The paper's order is also set against shuffles at other rates, and with fresh seeds against fixed orders."""
        if self.is_papers:
            return len(OTHER_RATES) + (len(FIXED_ORDERS) + seeds if seeds else 0)
        choosing = len(self.rivals) + 1 if self.proxy else sum(map(len, self.rivals.values()))
        return choosing + len(self.rivals) * seeds if self.rivals else 0

    @property
    def winner(self) -> Recipe:
        return next((step.best.recipe for step in reversed(self.steps) if step.adopted), self.default)

    @property
    def best_curriculum(self) -> Step | None:
        """The last step of text or order that was adopted, or else the best of them on dev."""
        tried = [step for step in self.steps if step.name != "settings" and step.best is not step.control]
        adopted = [step for step in tried if step.adopted]
        return adopted[-1] if adopted else max(tried, key=lambda step: step.best.standing, default=None)

    def climb(self, study: Study) -> None:
        for name in self.spaces:
            control = self.winner if name == "settings" else self.winner.control()
            search = self._search(study, name, control)
            optimise(study, [search])
            if search.history and not self.steps:
                winner_of(search.history)  # raises if every trial failed
            if search.history:
                self.steps.append(self._judged(study, name, search, control))

    def scored(self, study: Study, recipe: Recipe, label: str) -> Candidate:
        return self.scorer.candidate(study, self.scorer.repeats(recipe, label))

    def closing_seconds(self, tops: Sequence[Recipe]) -> float:
        """The time that is needed after the search, should further steps offer these recipes."""
        assert self.scorer.budget
        offered = [self.default, *(step.best.recipe for step in self.steps), *tops]
        second_seeds = [self.winner, *tops, *tops]
        return self.scorer.budget.closing_seconds(
            offered, once=second_seeds + [tops[-1]] * self.rival_trainings(self.scorer.budget.seeds)
        )

    def _search(self, study: Study, name: str, control: Recipe) -> Search:
        """More trials may change where a step starts, so its rounds are stored under that too."""
        allows_repeats = self.is_papers and not self.scorer.budget
        seen = set() if name == "settings" else {training_key(control, 0)}
        label = "trial" if self.is_papers else f"{name}, trial"
        stored_as = f"{name} {training_key(control, 0)}"
        space = self.spaces[name](control)
        proxy = self.proxy if name == "text" else None
        if proxy:
            count = self.scorer.settings.trials or _SHORTLIST
            space = replace(space, starts=proxy.shortlist(study, space, stored_as, count))
        search = Search(self.scorer, space, stored_as, label, only_starts=bool(proxy), has_settings=not self.is_papers)
        search.seen = None if allows_repeats else seen
        search.fits = partial(self._fits, name, search) if self.scorer.budget else None
        return search

    def _judged(self, study: Study, name: str, search: Search, control: Recipe) -> Step:
        """The best of many trials leads by luck. So it must beat even the best starting point on a second seed."""
        others = [each for each in search.history if each.dev is not None and each.recipe != control]
        if name == "order" and others:  # the same text with the same loss weights
            control = winner_of(others).recipe.control()
        below = self.scored(study, control, "default" if control == self.default else f"control of {name}")
        if below.error:
            raise CurriculumError(f"The default recipe failed: {below.error}")
        step = Step(name, search.history, below, winner_of(others) if others else below)
        for leader in search.leaders:
            holder = step.best if step.adopted else below
            if leader.standing[:3] <= holder.standing[:3]:
                continue
            lead = self._lead(study, leader, holder)
            if lead.is_clear or holder.collapsed:
                step = replace(step, best=leader, lead=lead, adopted=True)
            elif not step.adopted:
                step = replace(step, lead=lead)
        if name == "settings" and not step.lead:  # unlike a curriculum, settings that lost on dev interest nobody
            return replace(step, best=below)
        return step

    def _lead(self, study: Study, candidate: Candidate, holder: Candidate) -> Lead:
        task = self.scorer.task
        seed = derive_seed(self.scorer.seed, "second seed")
        trials = [Trial(each.recipe, seed, (task,), f"{each.trial.label}, second seed") for each in (candidate, holder)]
        outcomes = study.run(trials, may_fail=True)
        if any(outcome.error for outcome in outcomes):
            return Lead(0.0, 0.0)
        ours, theirs = (outcome.scores[task, "dev"] for outcome in outcomes)
        return lead_of(ours, theirs, (candidate.dev or 0, holder.dev or 0), seed)

    def _fits(self, name: str, search: Search, recipe: Recipe) -> bool:
        """Whether there is time to try a recipe, to confirm the ladder whoever wins, and for the next step."""
        budget = self.scorer.budget
        assert budget
        if not budget.has_timings or recipe == self.default or not (self.steps or search.asked):
            return True
        best = search.leaders[-1].recipe if search.leaders else recipe
        left = budget.left - budget.trial_seconds(recipe)
        if left < max(self.closing_seconds([top]) for top in (recipe, best)):
            return False
        if name == list(self.spaces)[-1] or search.asked < _TRIALS_AHEAD:
            return True
        closing = self.closing_seconds([best, best])
        each = budget.trial_seconds(best)
        next_step_fits = closing + 1.5 * each <= budget.left
        return not next_step_fits or left >= closing + max(_TRIALS_AHEAD * each, (budget.total - closing) / 3)
