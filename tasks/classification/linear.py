"""Linear classifiers of sentences: the paper's, on mean vectors, and a stronger one that adds word n-grams.

Shapes: N sentences, T word types, D dimensions, G n-grams, C classes (one row serves two).
"""

import warnings
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import softmax

from curriculum.tasks.task import Fitted
from curriculum.vectors.lookup import Numbered, mean_vectors
from curriculum.vectors.model import Model, SplitsIntoPieces, json_array, json_value

Array = NDArray[np.float64]
Ids = NDArray[np.int64]
Labelled = tuple[Numbered, Ids]
_INVERSE_PENALTIES = (0.001, 0.003, 0.01, 0.03, 0.1, 1.0, 10.0)
_NGRAM_PENALTIES, _VECTOR_SHARES = (3.0, 30.0, 300.0), (0.1, 0.3)


class Classifier:
    def __init__(self, fitted: Fitted, vectors: Model) -> None:
        self._fitted, self._vectors = fitted, vectors

    def logits(self, texts: Numbered) -> Array:
        """[N, classes]"""
        fitted = self._fitted
        logits = mean_vectors(self._vectors, texts) @ fitted["weights"].T + fitted["bias"]
        if "ngrams" in fitted:
            present = _present(_ngrams(texts, self._words), fitted["ngrams"])
            logits += _unit_rows(present, fitted["scales"]) @ fitted["ngram_weights"]
        return logits if logits.shape[1] > 1 else np.c_[np.zeros(len(logits)), logits]

    def probabilities(self, texts: Numbered) -> Array:
        return softmax(self.logits(texts), axis=1)

    @cached_property
    def _words(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(json_value(self._fitted["words"]))}


def fit_means(vectors: Model, train: Labelled, dev: Labelled) -> Fitted:
    """L2 logistic regression on standardised mean vectors, with the penalty that is best on dev."""
    means, dev_means = mean_vectors(vectors, train[0]), mean_vectors(vectors, dev[0])
    centre, spread = means.mean(axis=0), _spread(means, vectors)
    candidates = []
    for model in regressions((means - centre) / spread, train[1], _INVERSE_PENALTIES):
        weights = model.coef_ / spread
        candidates.append({"weights": weights, "bias": model.intercept_ - weights @ centre})

    def correct(fitted: Fitted) -> int:
        logits = dev_means @ fitted["weights"].T + fitted["bias"]
        return int(np.sum((logits.argmax(axis=1) if logits.shape[1] > 1 else logits[:, 0] > 0) == dev[1]))

    return max(candidates, key=correct)


def fit_ngrams(vectors: Model, train: Labelled, dev: Labelled) -> Fitted:
    """Mean vectors beside words and word pairs, each scaled by how far it leans to a class (Wang and Manning 2012).

    Dev chooses the penalty and the vectors' share by its log likelihood, which is less noisy than its accuracy.
    """
    words = {word: n for n, word in enumerate(dict.fromkeys(word.lower() for word in train[0].types))}
    found = _ngrams(train[0], words)
    ngrams = np.unique(found[1])
    present = _present(found, ngrams)
    scales = _leanings(present, train[1])
    means, rows = mean_vectors(vectors, train[0]), _unit_rows(present, scales)
    centre, spread = means.mean(axis=0), _spread(means, vectors) * vectors.dim**0.5
    dev_parts = _unit_rows(_present(_ngrams(dev[0], words), ngrams), scales), mean_vectors(vectors, dev[0]) - centre
    best_likelihood, best = -np.inf, Fitted()
    scored = dev[1] >= 0
    for share in _VECTOR_SHARES:
        joined = sparse.hstack([rows, (means - centre) * share / spread], format="csr")
        dev_joined = sparse.hstack([dev_parts[0], dev_parts[1] * share / spread], format="csr")
        for model in regressions(joined, train[1], _NGRAM_PENALTIES):
            likelihood = np.log(model.predict_proba(dev_joined)[scored, dev[1][scored]] + 1e-12).sum()
            if likelihood > best_likelihood:
                of_ngrams, weights = np.split(model.coef_, [len(ngrams)], axis=1)
                weights = weights * share / spread
                bias = model.intercept_ - weights @ centre
                best_likelihood = likelihood
                best = {"weights": weights, "bias": bias, "ngram_weights": of_ngrams.T.copy()}
    return best | {"words": json_array(list(words)), "ngrams": ngrams, "scales": scales}


FITS: dict[str, Callable[[Model, Labelled, Labelled], Fitted]] = {"mean": fit_means, "ngrams": fit_ngrams}


def _spread(means: Array, vectors: Model) -> Array:
    """[D]. A distilled model's faint dimensions are mostly noise, so all its dimensions share one scale."""
    variances = means.var(axis=0)
    if isinstance(vectors, SplitsIntoPieces):
        variances = np.full_like(variances, variances.mean())
    return np.maximum(np.sqrt(variances), 1e-12)


def regressions(features: Any, labels: Ids, inverse_penalties: tuple[float, ...]) -> Iterator[Any]:
    """One model, fitted again for each penalty from where the last left it."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(max_iter=1000, warm_start=True)
    for inverse_penalty in inverse_penalties:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # dev judges each fit as it is
            model.set_params(C=inverse_penalty).fit(features, labels)
        yield model


def _ngrams(texts: Numbered, words: dict[str, int]) -> tuple[Ids, Ids, int]:
    """The sentence and the key of each word and word pair whose words are known, and the number of sentences."""
    ids = np.array([words.get(word.lower(), -1) for word in texts.types], dtype=np.int64)[texts.ids]
    sentences = np.repeat(np.arange(len(texts.offsets) - 1), np.diff(texts.offsets))
    known = ids >= 0
    paired = known[:-1] & known[1:] & (sentences[:-1] == sentences[1:])
    pairs = (ids[:-1] + 1) * len(words) + ids[1:]
    return np.r_[sentences[known], sentences[1:][paired]], np.r_[ids[known], pairs[paired]], len(texts.offsets) - 1


def _present(found: tuple[Ids, Ids, int], ngrams: Ids) -> sparse.csr_array:
    """[N, G]: 1 where a sentence holds an n-gram."""
    sentences, keys, count = found
    columns = np.minimum(np.searchsorted(ngrams, keys), len(ngrams) - 1)
    seen = ngrams[columns] == keys
    return sparse.csr_array((np.ones(seen.sum()), (sentences[seen], columns[seen])), (count, len(ngrams))).sign()


def _leanings(present: sparse.csr_array, labels: Ids) -> Array:
    """[G]: the largest log ratio, over the classes, of an n-gram's smoothed share inside and outside the class."""
    total, leanings = present.sum(axis=0), np.zeros(present.shape[1])
    for label in np.unique(labels):
        inside = present[labels == label].sum(axis=0) + 1
        outside = total - inside + 2
        leanings = np.maximum(leanings, np.abs(np.log(inside / inside.sum() * outside.sum() / outside)))
    return leanings


def _unit_rows(present: sparse.csr_array, scales: Array) -> sparse.csr_array:
    scaled = present @ sparse.diags_array(scales)
    return sparse.diags_array(1 / np.maximum(np.sqrt(scaled.power(2).sum(axis=1)), 1e-12)) @ scaled
