"""The search for a curriculum: Algorithm 1 of Tsvetkov et al. 2016."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from curriculum.errors import CurriculumError
from curriculum.features.matrix import unit_length
from curriculum.search.optimisers import OPTIMISERS, Weights
from curriculum.search.settings import SearchSettings
from curriculum.seeds import derive_seed
from curriculum.study.study import Study
from curriculum.study.trial import Training, Trial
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
    name: str = "trial"

    @property
    def seeds(self) -> list[int]:
        """All candidates train on the same seeds, so that they differ in their order alone."""
        return [self.seed, *(derive_seed(self.seed, "repeat", repeat) for repeat in range(1, self.settings.repeats))]

    def run(self, study: Study) -> list[Candidate]:
        """Ask, order, train, evaluate, tell. Rounds depend on neither the workers nor the number of trials."""
        optimiser = OPTIMISERS[self.settings.name](self.features, self.seed)
        history: list[Candidate] = []
        while (done := len(history)) < self.settings.trials:
            points = study.store.round(self.name, done) or study.store.add_round(
                self.name, done, optimiser.ask(self.settings.batch)
            )
            points = points[: self.settings.trials - done]
            for point, candidate in zip(points, self._evaluate(study, points, done), strict=True):
                optimiser.tell(point, candidate.dev)
                history.append(candidate)
            _discard_losers(study, history)
        return history

    def _evaluate(self, study: Study, points: list[Weights], done: int) -> list[Candidate]:
        directions, repeats = [unit_length(point) for point in points], self.settings.repeats
        trials = [
            Trial(
                Training(weights, self.embedding, seed), (self.task,), f"{self.name} {number}", keep=seed == self.seed
            )
            for number, weights in enumerate(directions, done + 1)
            for seed in self.seeds
        ]
        outcomes = study.run(trials, may_fail=True)
        candidates = []
        for number, weights in enumerate(directions):
            mine = outcomes[number * repeats : (number + 1) * repeats]
            error = next((outcome.error for outcome in mine if outcome.error), None)
            dev = None if error else fmean(outcome.scores[self.task, "dev"].value for outcome in mine)
            candidates.append(Candidate(weights, dev, error, trials[number * repeats]))
        return candidates


def winner_of(history: Sequence[Candidate]) -> Candidate:
    """The best on dev; of equals, the first."""
    scored = [candidate for candidate in history if candidate.dev is not None]
    if not scored:
        raise CurriculumError(f"All {len(history)} trials failed. The first: {history[0].error}")
    return max(scored, key=lambda candidate: candidate.dev or 0.0)


def _discard_losers(study: Study, history: Sequence[Candidate]) -> None:
    if any(candidate.dev is not None for candidate in history):
        best = winner_of(history).trial.training
        study.discard(candidate.trial for candidate in history if candidate.trial.training != best)
