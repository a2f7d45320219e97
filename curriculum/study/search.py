"""The search for a recipe: Algorithm 1 of Tsvetkov et al. 2016."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from curriculum.features.matrix import PART
from curriculum.learners.collapse import COLLAPSED
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.seeds import derive_seed
from curriculum.search.optimisers import Optimiser
from curriculum.search.settings import SearchSettings
from curriculum.search.space import Point, Space
from curriculum.study.recipe import Recipe
from curriculum.study.store import Store
from curriculum.study.study import Study
from curriculum.study.trial import Trial


@dataclass(frozen=True)
class Candidate:
    """One point of a search."""

    trial: Trial  # the first repeat, whose model is the one kept
    dev: float | None  # the mean over the repeats; None if one failed
    error: str | None
    collapsed: bool = False

    @property
    def weights(self) -> dict[str, float]:
        order = self.trial.recipe.curriculum.order
        return {} if isinstance(order, str) else {name.removesuffix(PART): weight for name, weight in order.items()}

    @property
    def recipe(self) -> Recipe:
        """For use outside the search, where relevance sees all of train."""
        return self.trial.recipe.reading(order=self.weights) if self.weights else self.trial.recipe

    @property
    def standing(self) -> tuple[bool, bool, float]:
        """Higher is better. A collapsed training loses to any sound one."""
        return self.dev is not None, not self.collapsed, self.dev or 0.0


@dataclass(frozen=True)
class Search:
    task: str
    space: Space[Recipe]
    settings: SearchSettings
    seed: int
    name: str = "trial"  # its key in the store
    label: str = "trial"  # for people. Tasks may share a trial, so it names none

    def next_round(self, optimiser: Optimiser, done: int, store: Store) -> list[Point]:
        """Empty at the end. Rounds are stored before they run, and depend on neither the workers nor their number."""
        if done >= self.settings.trials:
            return []
        points = store.round(self.name, done) or store.add_round(self.name, done, optimiser.ask(self.settings.batch))
        return points[: self.settings.trials - done]

    def trials(self, recipe: Recipe, label: str) -> list[Trial]:
        """All candidates train on the same seeds, so that they differ in their recipe alone."""
        seeds = [self.seed, *(derive_seed(self.seed, "repeat", repeat) for repeat in range(1, self.settings.repeats))]
        return [Trial(recipe, seed, (self.task,), label, keep=seed == self.seed) for seed in seeds]


def search_together(study: Study, searches: Sequence[Search]) -> list[list[Candidate]]:
    """Each search's history, as if it ran alone. Their rounds run side by side, and equal trials share a training."""
    optimisers = [Optimiser(search.settings.name, search.space, search.seed) for search in searches]
    histories: list[list[Candidate]] = [[] for _ in searches]
    while asked := [
        (search, optimiser, history, point, search.trials(search.space.build(point), f"{search.label} {number}"))
        for search, optimiser, history in zip(searches, optimisers, histories, strict=True)
        for number, point in enumerate(search.next_round(optimiser, len(history), study.store), len(history) + 1)
    ]:
        candidates = scored(study, [repeats for *_, repeats in asked])  # plan, train and evaluate
        for (search, optimiser, history, point, _), candidate in zip(asked, candidates, strict=True):
            history.append(candidate)
            worst = min((each.dev for each in history if each.dev is not None), default=None)
            optimiser.tell(point, worst if candidate.collapsed and not search.settings.order_only else candidate.dev)
        _discard_losers(study, histories)
    return histories


def scored(study: Study, groups: Sequence[Sequence[Trial]]) -> list[Candidate]:
    """A candidate for each group of repeats."""
    outcomes, candidates = iter(study.run([trial for repeats in groups for trial in repeats], may_fail=True)), []
    for repeats in groups:
        its = [next(outcomes) for _ in repeats]
        error = next((outcome.error for outcome in its if outcome.error), None)
        dev = None if error else fmean(outcome.scores[repeats[0].tasks[0], "dev"].value for outcome in its)
        collapsed = any(warning.startswith(COLLAPSED) for outcome in its for warning in outcome.warnings)
        candidates.append(Candidate(repeats[0], dev, error, collapsed))
    return candidates


def winner_of(history: Sequence[Candidate]) -> Candidate:
    """The best on dev; of equals, the first."""
    finished = [candidate for candidate in history if candidate.dev is not None]
    if not finished:
        raise CurriculumError(f"All {len(history)} trials failed. The first: {history[0].error}")
    return max(finished, key=lambda candidate: candidate.standing)


def _discard_losers(study: Study, histories: Sequence[Sequence[Candidate]]) -> None:
    started = [history for history in histories if any(candidate.dev is not None for candidate in history)]
    leaders = {winner_of(history).trial.key for history in started}
    study.discard(each.trial for history in started for each in history if each.trial.key not in leaders)
