"""Trains vectors on a corpus in the order that paragraph scores give."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.corpus import Corpus
from curriculum.corpus.vocabulary import Vocabulary
from curriculum.errors import DivergedError
from curriculum.models.cbow import CBOW
from curriculum.models.rotations import ROTATIONS
from curriculum.normalisation import UNKNOWN
from curriculum.parallel import single_threaded
from curriculum.progress import progress_bar
from curriculum.seeds import derive_seed
from curriculum.training.batched import train_batched
from curriculum.training.fused import train_fused
from curriculum.training.orders import loss_weights, sort_by, top_share
from curriculum.training.settings import EmbeddingSettings
from curriculum.training.text import OrderedText
from curriculum.vectors.vectors import Vectors

VERSION = 1  # raise it when the same inputs would give other vectors; a stored study then refuses to go on
BACKENDS = {"fused": train_fused, "torch": train_batched}
_LARGEST = 1e4  # healthy weights stay below about 20


def train_vectors(
    corpus: Corpus, scores: NDArray[np.float64], settings: EmbeddingSettings, seed: int, *, share: float = 1.0
) -> Vectors:
    """CBOW from the highest score [paragraphs] to the lowest. With `share`, only that first share of the tokens."""
    settings = settings.resolved(corpus.epochs)
    order, vocabulary = sort_by(scores, seed), corpus.vocabulary
    if share < 1:
        order = top_share(order, corpus.lengths, share)
        vocabulary = _vocabulary_of(corpus, order)
    weights = loss_weights(scores) if settings.weighted_loss else np.ones(len(corpus), dtype=np.float32)
    text = OrderedText(corpus, vocabulary, order, weights, settings.epochs or 1)
    with single_threaded(), progress_bar("Training", text.total, " tokens") as bar:
        schedule = settings.dimensions.schedule(settings.dim)
        model = CBOW(len(vocabulary.words), settings.dim, schedule=schedule, seed=derive_seed(seed, "start"))
        for tokens in BACKENDS[settings.backend](model, text, settings, seed):
            bar.update(tokens)
        matrix = model.inputs.detach().cpu().contiguous().numpy()
    if not np.abs(matrix).max() < _LARGEST:
        raise DivergedError(f"Training diverged at embedding.lr={settings.lr}, so no vectors were kept. Lower it.")
    return rotated(as_vectors(corpus, matrix, vocabulary), settings.dimensions.name)


def as_vectors(
    corpus: Corpus, matrix: NDArray[np.float32] | None = None, vocabulary: Vocabulary | None = None
) -> Vectors:
    """A matrix with the corpus's words and lookup rules. Without one, zeros, to check coverage before training."""
    words = (vocabulary or corpus.vocabulary).words
    matrix = np.zeros((len(words), 1), dtype=np.float32) if matrix is None else matrix
    return Vectors(words, matrix, corpus.normalisation, UNKNOWN if UNKNOWN in words else None, corpus.tokeniser)


def rotated(vectors: Vectors, method: str) -> Vectors:
    """Applies `method` if it is one that orders dimensions after training."""
    if method not in ROTATIONS:
        return vectors
    with single_threaded():
        return replace(vectors, matrix=ROTATIONS[method](vectors.matrix).apply(vectors.matrix))


def _vocabulary_of(corpus: Corpus, paragraphs: NDArray[np.int64]) -> Vocabulary:
    chosen = np.zeros(len(corpus), dtype=bool)
    chosen[paragraphs] = True
    counts, first = np.zeros(len(corpus.words), dtype=np.int64), 0
    for tokens, offsets in corpus.blocks():
        lengths = np.diff(offsets)
        counts += np.bincount(tokens[np.repeat(chosen[first : first + len(lengths)], lengths)], minlength=len(counts))
        first += len(lengths)
    return Vocabulary.count(corpus.words, counts, corpus.normalisation, corpus.min_count)
