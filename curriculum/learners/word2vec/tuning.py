"""Where a search over word2vec starts, and what each choice costs."""

import numpy as np
from numpy.typing import NDArray

from curriculum.learners.word2vec.settings import EmbeddingSettings
from curriculum.models.word2vec.draws import keep_probabilities
from curriculum.runtime.ranges import Point

_SMALL_VOCABULARY = {"corpus.lowercase": True, "corpus.min_count": 5}
_NARROW = {"embedding.subwords": "affixes", "embedding.window": 1, "embedding.sample": 1e-3, "embedding.lr": 0.1}

# What has won on English Wikipedia, by the family of tasks. "passes" multiplies the default number.
_STARTS: dict[str, list[Point]] = {
    "texts": [
        {**_SMALL_VOCABULARY, "embedding.dim": 300, "embedding.lr": 0.1},
        {**_SMALL_VOCABULARY, "embedding.dim": 600, "embedding.lr": 0.1, "embedding.negatives": 5},
    ],
    "words": [
        {**_SMALL_VOCABULARY, "learner": "skipgram"},
        {**_SMALL_VOCABULARY, "learner": "skipgram", "embedding.dim": 200, "embedding.sample": 3e-5, "passes": 1.6},
    ],
    "tokens": [
        _NARROW,
        {**_NARROW, "embedding.positions": True, "embedding.window": 2, "embedding.dim": 200, "corpus.min_count": 5},
    ],
}
_SUBWORDS = {"none": 0, "affixes": 4, "ngrams": 30}  # rows that a word is composed from
_ROW_OVERHEAD = 60  # the fixed work on a row, in dimensions
_CACHED = 0.55  # the cost of skip-gram's rows, which a window's pairs share, against fresh ones


def word2vec_starts(settings: EmbeddingSettings, family: str | None) -> list[Point]:
    """Both starts of the task's own family, and then the first of each other family."""
    chosen = [*_STARTS.get(family or "", []), *(starts[0] for name, starts in _STARTS.items() if name != family)]
    return [start | {"embedding.epochs": round(settings.passes * start.get("passes", 1))} for start in chosen]


def word2vec_cost(name: str, settings: EmbeddingSettings, counts: NDArray[np.int64]) -> float:
    """About how many numbers a training reads and writes, from how often each word occurs."""
    examples = float(counts @ keep_probabilities(counts, settings.sample))
    context = settings.window + 1  # on average, since the radius is drawn
    scored = 3 * (settings.negatives + 1)
    if name == "skipgram":
        rows = _CACHED * context * (scored + 2) + (1 - _CACHED) * scored
    else:
        rows = scored + context * (4 if settings.positions else 2)
    rows += 2 * _SUBWORDS[settings.subwords]
    return settings.passes * examples * rows * (settings.dim + _ROW_OVERHEAD)
