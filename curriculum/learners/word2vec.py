"""The built-in learner: word2vec, on either backend."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.corpus import Corpus
from curriculum.corpus.normalisation import UNKNOWN
from curriculum.learners.batched import train_batched
from curriculum.learners.collapse import warn_of_collapse
from curriculum.learners.fused import train_fused
from curriculum.learners.settings import EmbeddingSettings
from curriculum.models.cbow import CBOW
from curriculum.models.rotations import ROTATIONS
from curriculum.plans.plan import Plan
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import progress_bar
from curriculum.runtime.seeds import derive_seed
from curriculum.runtime.workers import single_threaded
from curriculum.vectors.vectors import Vectors

VERSION = 1  # raise it when the same inputs would give other vectors; a stored study then refuses to go on
BACKENDS = {"fused": train_fused, "torch": train_batched}
_LARGEST = 1e4  # healthy weights stay below about 20


@dataclass(frozen=True)
class Word2Vec:
    settings: EmbeddingSettings

    def train(self, corpus: Corpus, plan: Plan, seed: int) -> Vectors:
        settings, words = self.settings.resolved(corpus.epochs), plan.vocabulary.words
        with single_threaded(), progress_bar("Training", plan.tokens * settings.passes, " tokens") as bar:
            schedule = settings.dimensions.schedule(settings.dim)
            model = CBOW(len(words), settings.dim, schedule=schedule, seed=derive_seed(seed, "start"))
            for tokens in BACKENDS[settings.backend](model, plan, settings, seed):
                bar.update(tokens)
            matrix = model.inputs.detach().cpu().contiguous().numpy()
        if not np.abs(matrix).max() < _LARGEST:
            raise CurriculumError(
                f"Training diverged at embedding.lr={settings.lr}, so no vectors were kept. Lower it."
            )
        warn_of_collapse(matrix, plan.vocabulary.counts, settings.lr)
        return rotated(as_vectors(corpus, matrix, words), settings.dimensions.name)

    def arrays(self, model: Vectors) -> dict[str, NDArray[Any]]:
        return {"matrix": model.matrix}

    def load(self, corpus: Corpus, arrays: Mapping[str, NDArray[Any]]) -> Vectors:
        return as_vectors(corpus, arrays["matrix"])


def as_vectors(corpus: Corpus, matrix: NDArray[np.float32] | None = None, words: list[str] | None = None) -> Vectors:
    """A matrix with the corpus's words and lookup rules. Without one, zeros, to check coverage before training."""
    words = words or corpus.vocabulary.words
    matrix = np.zeros((len(words), 1), dtype=np.float32) if matrix is None else matrix
    return Vectors(words, matrix, corpus.normalisation, UNKNOWN if UNKNOWN in words else None, corpus.tokeniser)


def rotated(vectors: Vectors, method: str) -> Vectors:
    """Applies `method` if it is one that orders dimensions after training."""
    if method not in ROTATIONS:
        return vectors
    with single_threaded():
        return replace(vectors, matrix=ROTATIONS[method](vectors.matrix).apply(vectors.matrix))
