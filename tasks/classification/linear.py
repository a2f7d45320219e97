"""Fits the paper's classifier, on mean vectors, and `task.model=ngrams`, which adds words and word pairs.

Shapes: N sentences, T word types, D dimensions, G n-grams, C classes (one row serves two).
"""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from curriculum.tasks.classification.ngrams import leanings, ngrams_of, presence, scaled_rows
from curriculum.tasks.task import Fitted
from curriculum.vectors.lookup import Numbered, mean_vectors
from curriculum.vectors.model import Model, json_array

Array = NDArray[np.float64]
Ids = NDArray[np.int64]
Labelled = tuple[Numbered, Ids]
_INVERSE_PENALTIES = (0.001, 0.003, 0.01, 0.03, 0.1, 1.0, 10.0)
_NGRAM_PENALTIES = (3.0, 30.0, 300.0)
_VECTOR_SHARES = (0.1, 0.3)


def fit_means(vectors: Model, train: Labelled, dev: Labelled) -> Fitted:
    """L2 logistic regression on standardised mean vectors, with the penalty that is best on dev."""
    means = mean_vectors(vectors, train[0])
    dev_means = mean_vectors(vectors, dev[0])
    centre = means.mean(axis=0)
    spread = _spread(means, vectors)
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
    found = ngrams_of(train[0], words)
    ngrams = np.unique(found[1])
    present = presence(found, ngrams)
    scales = leanings(present, train[1])
    means = mean_vectors(vectors, train[0])
    rows = scaled_rows(present, scales)
    centre = means.mean(axis=0)
    spread = _spread(means, vectors) * vectors.dim**0.5
    dev_parts = scaled_rows(presence(ngrams_of(dev[0], words), ngrams), scales), mean_vectors(vectors, dev[0]) - centre
    best_likelihood = -np.inf
    best = Fitted()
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
    if vectors.reads_raw_text:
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
