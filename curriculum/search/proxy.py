"""A quick learner that scores many choices of text, so that the real one need only decide among the best."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from curriculum.learners.learner import Learner
from curriculum.runtime.progress import log
from curriculum.runtime.ranges import Point, Space
from curriculum.runtime.workers import Pool
from curriculum.search.loop import Candidate, Scorer, Search, optimise, winner_of
from curriculum.search.optimisers import QUICK
from curriculum.search.settings import SearchSettings
from curriculum.study.recipe import Recipe
from curriculum.study.study import Study

_BATCH = 8
_SPREAD = 3  # the real learner tries the proxy's ranks 0, 2, 8, 26 and so on, since its very best are much alike


@dataclass
class Proxy:
    learner: Learner[Any]
    task: str
    settings: SearchSettings
    seed: int
    history: list[Candidate] = field(default_factory=list)

    def shortlist(self, study: Study, space: Space[Recipe], name: str, count: int) -> list[Point]:
        """Searches a space, and gives its best points with the best of its starts."""
        log.info(f"Scoring {self.settings.proxy_trials} choices of text with search.proxy={self.learner.name}.")
        own_space = replace(space, build=lambda point: self._recipe(space.build(point)))
        optimiser = QUICK if self.settings.name == "botorch" else None
        search = Search(self._scorer, own_space, f"proxy of {name}", "proxy", seen=set(), optimiser_name=optimiser)
        optimise(self._quiet(study), [search])
        self.history = search.history
        ranked = sorted((each for each in self.history if each.dev is not None), key=lambda each: each.standing)[::-1]
        best, best_start = winner_of(self.history), search.leaders[0]
        others = [ranked[_SPREAD**power - 1] for power in range(1, count) if _SPREAD**power <= len(ranked)]
        points = [each.point for each in (best, best_start, *others)]
        return [point for number, point in enumerate(points) if point not in points[:number]][:count]

    def scored(self, study: Study, recipe: Recipe) -> Candidate:
        return self._scorer.candidate(self._quiet(study), self._scorer.repeats(self._recipe(recipe), "proxy"))

    @cached_property
    def _scorer(self) -> Scorer:
        settings = SearchSettings(name=self.settings.name, trials=self.settings.proxy_trials, batch=_BATCH)
        return Scorer(self.task, settings, self.seed, keeps=False)

    def _recipe(self, recipe: Recipe) -> Recipe:
        return replace(recipe, learner=self.learner)

    def _quiet(self, study: Study) -> Study:
        """Its trials are too quick to be worth sending to a worker, or showing."""
        return replace(study, pool=Pool(1), watch=lambda trial, outcome: None, on_trial=None)
