"""Where a search over word2vec starts, and what each choice costs."""

from dataclasses import replace
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.corpus import Corpus
from curriculum.learners.tuner import Tuner
from curriculum.learners.word2vec.settings import Architecture, EmbeddingSettings
from curriculum.models.word2vec.draws import keep_probabilities
from curriculum.runtime.ranges import Choice, Point, Ranges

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
_MIN_COUNTS = (2, 5, 10, 20)
_SUBWORDS = {"none": 0, "affixes": 4, "ngrams": 30}  # rows that a word is composed from
_ROW_OVERHEAD = 60  # the fixed work on a row, in dimensions
_CACHED = 0.55  # the cost of skip-gram's rows, which a window's pairs share, against fresh ones


class Word2VecTuner(Tuner):
    def ranges(self, corpus: Corpus) -> Ranges:
        min_counts = [count for count in _MIN_COUNTS if count <= corpus.word_counts.max()]
        vocabulary = {"corpus.lowercase": Choice([False, True]), "corpus.min_count": Choice(min_counts, ordered=True)}
        return super().ranges(corpus) | vocabulary

    def variants(self) -> Ranges:
        if self.learner.settings.backend == "triton":
            return {}
        variants = super().variants() | {"learner": Choice(get_args(Architecture))}
        if self.learner.settings.positions:
            del variants["learner"]
        if self.learner.name == "skipgram":
            del variants["embedding.positions"]
        if self.learner.settings.add_outputs:
            del variants["embedding.subwords"]
        return variants

    def starts(self, family: str | None) -> list[Point]:
        """Both starts of the task's own family, and then the first of each other family."""
        chosen = [*_STARTS.get(family or "", []), *(starts[0] for name, starts in _STARTS.items() if name != family)]
        passes = self.learner.settings.passes
        return [start | {"embedding.epochs": round(passes * start.get("passes", 1))} for start in chosen]

    def with_values(self, values: Point) -> Any:
        """A switch that the chosen variant cannot have is turned off."""
        values = dict(values)
        name = values.pop("learner") if values.get("learner") in get_args(Architecture) else self.learner.name
        if name == "skipgram" and "embedding.positions" in values:
            values["embedding.positions"] = False
        if values.get("embedding.subwords", "none") != "none" and "embedding.add_outputs" in values:
            values["embedding.add_outputs"] = False
        return replace(super().with_values(values), name=name)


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
