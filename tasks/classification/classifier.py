"""A fitted classifier at work: the paper's on mean vectors, `ngrams` or `full`. It needs only NumPy and SciPy.

Shapes: N texts, T terms, C classes (one column serves two).
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from curriculum.tasks.classification.ngrams import ngram_logits
from curriculum.tasks.classification.terms import runs_of, terms_of
from curriculum.vectors.lookup import Numbered, mean_vectors, numbered, summed_rows, unit_rows
from curriculum.vectors.model import Arrays, Model, json_value

Array = NDArray[np.floating]


class Classifier:
    def __init__(self, fitted: Arrays, vectors: Model) -> None:
        self._fitted = fitted
        self._vectors = vectors
        self._is_full = "terms" in fitted
        self._uses_vectors = bool(fitted["weights"].any())
        # Whether it reads the words of `texts`, and not only their raw text.
        self.needs_words = "ngrams" in fitted or (self._uses_vectors and not vectors.reads_raw_text)

    def logits(self, texts: Numbered) -> Array:
        """[N, classes]"""
        fitted = self._fitted
        logits = np.tile(fitted["bias"], (len(texts.raw), 1))
        if self._uses_vectors:
            means = mean_vectors(self._vectors, texts)
            logits += (unit_rows(means).astype(np.float32) if self._is_full else means) @ fitted["weights"].T
        if self._is_full:
            logits += self._term_logits(numbered(list(map(terms_of, texts.raw))))
        if "ngrams" in fitted:
            logits += ngram_logits(fitted, self._numbers["words"], texts)
        return for_each_class(logits)

    def probabilities(self, texts: Numbered) -> Array:
        logits = self.logits(texts).astype(np.float64)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def _term_logits(self, texts: Numbered) -> Array:
        """A term's row holds its share of each logit, and then the square of its features' length."""
        known = self._numbers["terms"]
        runs = self._numbers["runs"]
        rows = np.array([known.get(term, -1) for term in texts.types], dtype=np.int64)
        table = self._fitted["term_rows"][rows]
        if len(new := np.flatnonzero(rows < 0)):
            found = [[runs[run] for run in runs_of(texts.types[place]) if run in runs] for place in new.tolist()]
            ids = np.array([number for numbers in found for number in numbers], dtype=np.int64)
            table[new] = summed_rows(self._fitted["run_rows"], ids, np.cumsum([0, *map(len, found)]))
        sums = summed_rows(table, texts.ids, texts.offsets)
        return sums[:, :-1] / np.sqrt(np.maximum(sums[:, -1:], 1e-12))

    @cached_property
    def _numbers(self) -> dict[str, dict[str, int]]:
        lists = {name: json_value(self._fitted[name]) for name in ("words", "terms", "runs") if name in self._fitted}
        return {name: {entry: number for number, entry in enumerate(entries)} for name, entries in lists.items()}


def for_each_class(logits: Array) -> Array:
    """Two classes share one column, which is the second's lead."""
    return logits if logits.shape[1] > 1 else np.hstack([np.zeros_like(logits), logits])
