"""A fitted classifier at work: the paper's on mean vectors, `ngrams` or `full`. It needs only NumPy and SciPy.

Shapes: N texts, T terms, C classes (one column serves two).
"""

import hashlib
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.normalisation import copy_key
from curriculum.tasks.classification.ngrams import ngram_logits
from curriculum.tasks.classification.terms import runs_of, terms_of, words_of
from curriculum.vectors.lookup import Numbered, mean_vectors, numbered, summed_rows, unit_rows
from curriculum.vectors.model import Arrays, Model, json_value

Array = NDArray[np.floating]
_TELLING_BYTES = 4  # a shorter run of characters is found in any string of letters
_TELLING_RUNS = 3  # known ones, which count as much as a known word
_REMEMBERED_WORDS = 2**16


class Answers(NamedTuple):
    probabilities: Array  # [N, classes]
    confidences: Array  # [N]: the highest probability, or 0 for a text of which the model knows nothing


class Classifier:
    def __init__(self, fitted: Arrays, vectors: Model) -> None:
        self._fitted = fitted
        self._vectors = vectors
        self._is_full = "terms" in fitted
        self._uses_vectors = bool(fitted["weights"].any())
        self._knows = lru_cache(_REMEMBERED_WORDS)(self._is_known)
        self.codes = set(json_value(fitted["codes"])) if "codes" in fitted else None  # those that a text may keep
        # Whether it reads the words of `texts`, and not only their raw text.
        self.needs_words = "ngrams" in fitted or (self._uses_vectors and not vectors.reads_raw_text)

    def answers(self, texts: Numbered) -> Answers:
        """The less it knows of a text, the nearer its probabilities come to the classes' shares in train."""
        logits = self._logits(texts).astype(np.float64) / self._fitted.get("temperature", 1)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        probabilities = odds / odds.sum(axis=1, keepdims=True)
        evidence = np.array([self._evidence(text) for text in texts.raw])[:, None]
        if "class_shares" in self._fitted:
            probabilities = evidence * probabilities + (1 - evidence) * self._fitted["class_shares"]
        return Answers(probabilities, probabilities.max(axis=1) * (evidence[:, 0] > 0))

    def are_sure(self, answers: Answers) -> NDArray[np.bool_]:
        return answers.confidences > self._fitted.get("threshold", 0)

    def has_learned(self, texts: Iterable[str]) -> NDArray[np.bool_]:
        """Which of the texts it was given the label of, in some spelling."""
        return np.isin(text_hashes(texts), self._fitted.get("learned_texts", []))

    def _logits(self, texts: Numbered) -> Array:
        fitted = self._fitted
        logits = np.tile(fitted["bias"], (len(texts.raw), 1))
        if self._uses_vectors:
            means = mean_vectors(self._vectors, texts)
            if self._is_full:
                means = unit_rows(means).astype(np.float32)
                means[~means.any(axis=1)] = fitted.get("mean_vector", 0)
            logits += means @ fitted["weights"].T
        if self._is_full:
            logits += self._term_logits(numbered(list(map(terms_of, texts.raw))))
        if "ngrams" in fitted:
            logits += ngram_logits(fitted, self._numbers["words"], texts)
        return for_each_class(logits)

    def _evidence(self, text: str) -> float:
        """1 if it knows a word of the text. Otherwise a misspelt word is told from gibberish by its known runs."""
        if any(map(self._knows, words_of(text))):
            return 1.0
        runs = {run for word in words_of(text) for run in runs_of(word.lower()) if run in self._numbers.get("runs", ())}
        return min(sum(len(run.strip().encode()) >= _TELLING_BYTES for run in runs) / _TELLING_RUNS, 1.0)

    def _is_known(self, word: str) -> bool:
        if word.lower() in self._numbers.get("terms", self._numbers.get("words", ())):
            return True
        if not self._uses_vectors:
            return False
        if self._is_full and self._vectors.composes:  # any string then has a vector, and the runs can judge better
            return len(word) > 1 and self._vectors.has_own_row(word)
        return bool(self._vectors.encode([word]).any())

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


def text_hashes(texts: Iterable[str]) -> NDArray[np.int64]:
    return np.frombuffer(b"".join(hashlib.blake2b(copy_key(text), digest_size=8).digest() for text in texts), "<i8")
