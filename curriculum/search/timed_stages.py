"""Chooses a ladder's rungs on dev, within `search.minutes`.

The rungs are searched from the bottom, since settings matter most. A trial is started only if the time would still
suffice to confirm the ladder, should that trial win. The later stages leave the learner as it was tuned, so they gain
nothing from a better rate. Time that is left in the end goes back to the highest rung that gained.
"""

from dataclasses import replace
from functools import partial

from curriculum.runtime.errors import CurriculumError
from curriculum.search.budget import Budget, Timing
from curriculum.search.ladder import Choices, add_rung
from curriculum.search.loop import Candidate
from curriculum.search.stages import RecipeSearch
from curriculum.search.timed import TimedSearch
from curriculum.study.keys import training_key
from curriculum.study.recipe import Recipe
from curriculum.study.study import Study

_TRIALS_AHEAD = 3  # that a stage leaves for the next, if the next can be afforded at all
_FEWEST_TRIALS = 1.5  # for which a stage is begun


class TimedLadder:
    def __init__(self, search: RecipeSearch, study: Study, budget: Budget) -> None:
        self._search = search
        self._study = study
        self._budget = budget
        self._default = search.spaces.first_step
        self._seen: set[str] = set()
        self._stages: dict[str, TimedSearch] = {}  # by rung, from the bottom

    def choose(self) -> Choices:
        _, *names = self._search.rung_names
        space = self._search.spaces.settings
        if not (space and self._default in map(space.build, space.starts)):  # otherwise it is one of the first trials
            self._score_default()
        skipped = []
        for name in names:
            self._stages[name] = self._stage(name)
            self._stages[name].run("first turn", partial(self._fits, name, leaves_time=name != names[-1]))
            if not self._stages[name].history:
                skipped.append(name)
                del self._stages[name]
        if len(self._seen) == 1:
            self._refuse_too_small_a_budget()
        if self._stages:
            dropped = Choices({}, self._rungs()).dropped
            gained = [name for name in self._stages if name not in dropped]
            name = gained[-1] if gained else next(iter(self._stages))
            self._stages[name].run("second turn", partial(self._fits, name, leaves_time=False))
        rungs = self._rungs()
        if len(rungs) == 1:  # a ladder needs a step, if only a dropped one
            add_rung(rungs, names[0], None)
        return Choices({name: stage.history for name, stage in self._stages.items()}, rungs, skipped)

    def _refuse_too_small_a_budget(self) -> None:
        """This catches what could not be timed beforehand, such as a user's own learner."""
        budget = self._budget
        least = budget.spent + budget.trial_seconds(self._default) + budget.closing_seconds([self._default] * 2)
        if least > budget.total and not budget.is_resumed:
            raise budget.too_small(least)

    def _score_default(self) -> Candidate:
        default = self._search.scored(self._study, self._default, "default")
        if default.error:
            raise CurriculumError(f"The default recipe failed: {default.error}")
        if training_key(self._default, 0) not in self._seen:
            seconds = self._study.outcome(default.trial).seconds
            self._budget.record(Timing(self._default, seconds["train"], seconds["evaluate"]))
            self._seen.add(training_key(self._default, 0))
        return default

    def _rungs(self) -> dict[str, Candidate]:
        rungs = {"default": self._score_default()}
        for name, stage in self._stages.items():
            add_rung(rungs, name, stage.best)
        return rungs

    def _stage(self, name: str) -> TimedSearch:
        search = self._search
        spaces = self._search.spaces
        given = self._search.curriculum
        if name == "settings":
            assert spaces.settings
            space = spaces.settings
            below = self._default
        else:
            below = list(self._rungs().values())[-1].recipe
        if name == "text":
            parts = {"sampling", "sources"} & set(spaces.parts)
            scores_matter = "sampling" in parts or bool(given.sampling) or given.weighted
            shuffled = replace(below, curriculum=replace(given, pacing="shuffled"))
            space = spaces.curriculum(shuffled, parts, weights=scores_matter)
        if name == "order":  # weights that chose the text stay as they are
            paced = below.with_curriculum(pacing=given.pacing)
            space = spaces.curriculum(
                paced, {"order"} & set(spaces.parts), weights=isinstance(below.curriculum.order, str)
            )
        stage = search.stage(name, space, below)
        return TimedSearch(self._study, stage, self._budget, self._seen, trusts_starts=name == "settings")

    def _fits(self, name: str, recipe: Recipe, *, leaves_time: bool) -> bool:
        """Whether there is time to try a recipe for a rung, and to confirm the ladder whether it wins or not."""
        budget = self._budget
        if not budget.has_timings or recipe == self._default:
            return True
        below = self._recipes_below(name)
        best = self._stages[name].best
        tops = [recipe, best.recipe] if best else [recipe]
        trial = budget.trial_seconds(recipe)
        needed = trial * (1 if best else _FEWEST_TRIALS) + max(budget.closing_seconds([*below, top]) for top in tops)
        if needed > budget.left:
            return False
        if not (leaves_time and best) or len(self._stages[name].history) < _TRIALS_AHEAD:
            return True
        closing = budget.closing_seconds([*below, best.recipe, best.recipe])
        each = budget.trial_seconds(best.recipe)
        next_stage_cannot_fit = closing + _FEWEST_TRIALS * each > budget.left
        return next_stage_cannot_fit or trial + closing + self._kept_for_next_stage(closing, each) <= budget.left

    def _recipes_below(self, name: str) -> list[Recipe]:
        """The distinct recipes of the rungs under this one, each of which will have to be confirmed."""
        below = [self._default]
        standing = None
        for lower, stage in self._stages.items():
            if lower == name:
                break
            if stage.best and stage.best.recipe != below[-1] and (standing is None or stage.best.standing > standing):
                below.append(stage.best.recipe)
                standing = stage.best.standing
        return below

    def _kept_for_next_stage(self, closing: float, each: float) -> float:
        """A few trials, or a third of the time for searching if that is more."""
        return max(_TRIALS_AHEAD * each, (self._budget.total - closing) / 3)
