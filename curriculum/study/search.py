"""The search for a curriculum: Algorithm 1 of Tsvetkov et al. 2016."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from curriculum.errors import CurriculumError
from curriculum.features.matrix import unit_length
from curriculum.search.optimisers import OPTIMISERS, Weights
from curriculum.search.settings import SearchSettings
from curriculum.seeds import derive_seed
from curriculum.study.store import Store
from curriculum.study.study import Study
from curriculum.study.trial import Outcome, Training, Trial
from curriculum.training.settings import EmbeddingSettings


@dataclass(frozen=True)
class Candidate:
    """One point of a search."""

    weights: Weights  # at unit length
    dev: float | None  # the mean over the repeats; None if one failed
    error: str | None
    trial: Trial  # the first repeat, whose vectors are the ones kept


@dataclass(frozen=True)
class Search:
    task: str
    features: Sequence[str]
    embedding: EmbeddingSettings
    settings: SearchSettings
    seed: int
    name: str = "trial"  # its key in the store
    label: str = "trial"  # for people. Tasks may share a trial, so it names none

    @property
    def seeds(self) -> list[int]:
        """All candidates train on the same seeds, so that they differ in their order alone."""
        return [self.seed, *(derive_seed(self.seed, "repeat", repeat) for repeat in range(1, self.settings.repeats))]

    def run(self, study: Study) -> list[Candidate]:
        return search_together(study, [self])[0]


def trainings_a_round(settings: SearchSettings) -> int:
    return settings.batch * settings.repeats


class _Progress:
    """One search under way: ask, order, train, evaluate, tell."""

    def __init__(self, search: Search, store: Store) -> None:
        self._search, self._store = search, store
        self._optimiser = OPTIMISERS[search.settings.name](search.features, search.seed)
        self._asked: list[tuple[Weights, list[Trial]]] = []
        self.history: list[Candidate] = []

    def ask(self) -> list[Trial]:
        """The next round's trials, or none at the end. Rounds depend on neither the workers nor the trials in all."""
        search, done, self._asked = self._search, len(self.history), []
        if done < search.settings.trials:
            points = self._store.round(search.name, done) or self._store.add_round(
                search.name, done, self._optimiser.ask(search.settings.batch)
            )
            for number, point in enumerate(points[: search.settings.trials - done], done + 1):
                trainings = (Training(unit_length(point), search.embedding, seed) for seed in search.seeds)
                label = f"{search.label} {number}"
                repeats = [Trial(each, (search.task,), label, keep=each.seed == search.seed) for each in trainings]
                self._asked.append((point, repeats))
        return [trial for _, repeats in self._asked for trial in repeats]

    def tell(self, by_training: Mapping[str, Outcome]) -> None:
        for point, repeats in self._asked:
            outcomes = [by_training[trial.training.key] for trial in repeats]
            error = next((outcome.error for outcome in outcomes if outcome.error), None)
            dev = None if error else fmean(outcome.scores[self._search.task, "dev"].value for outcome in outcomes)
            self._optimiser.tell(point, dev)
            self.history.append(Candidate(unit_length(point), dev, error, repeats[0]))


def search_together(study: Study, searches: Sequence[Search]) -> list[list[Candidate]]:
    """Each search's history, as if it ran alone. Their rounds run side by side, and equal trials share a training."""
    running = [_Progress(search, study.store) for search in searches]
    histories = [search.history for search in running]
    while trials := [trial for search in running for trial in search.ask()]:
        outcomes = study.run(trials, may_fail=True)
        by_training = {trial.training.key: outcome for trial, outcome in zip(trials, outcomes, strict=True)}
        for search in running:
            search.tell(by_training)
        _discard_losers(study, histories)
    return histories


def winner_of(history: Sequence[Candidate]) -> Candidate:
    """The best on dev; of equals, the first."""
    scored = [candidate for candidate in history if candidate.dev is not None]
    if not scored:
        raise CurriculumError(f"All {len(history)} trials failed. The first: {history[0].error}")
    return max(scored, key=lambda candidate: candidate.dev or 0.0)


def _discard_losers(study: Study, histories: Sequence[Sequence[Candidate]]) -> None:
    scored = [history for history in histories if any(candidate.dev is not None for candidate in history)]
    leaders = [winner_of(history).trial.training for history in scored]
    trials = (candidate.trial for history in scored for candidate in history)
    study.discard(trial for trial in trials if trial.training not in leaders)
