"""Fits the paper's classifier, on mean vectors, and `task.model=ngrams`, which adds words and word pairs.

Shapes: N sentences, T word types, D dimensions, G n-grams, C classes (one row serves two).
"""

import itertools
import warnings
from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from curriculum.tasks.classification.classifier import for_each_class
from curriculum.tasks.classification.fitter import Array, Fitter, Ids, Labelled, Option
from curriculum.tasks.classification.ngrams import log_count_ratios, ngrams_of, presence, scaled_rows
from curriculum.vectors.lookup import Numbered, mean_vectors
from curriculum.vectors.model import Arrays, Model, json_array

_INVERSE_PENALTIES = (0.001, 0.003, 0.01, 0.03, 0.1, 1.0, 10.0)
_NGRAM_PENALTIES = (3.0, 30.0, 300.0)
_VECTOR_SHARES = (0.1, 0.3)
_NEVER = -50.0  # the logit of a class that a fold lacks


class _Regression(Fitter):
    """L2 logistic regression. Each fit goes on from the last."""

    def __init__(self, vectors: Model, train: Labelled, classes: int) -> None:
        from sklearn.linear_model import LogisticRegression

        self._vectors = vectors
        self._train = train
        self._classes = classes
        self._means = mean_vectors(vectors, train.texts)
        self._centre = self._means.mean(axis=0)
        self._spread = _spread(self._means, vectors)
        self._model = LogisticRegression(max_iter=1000, warm_start=True)
        self._fits: dict[Option, tuple[Array, Array]] = {}

    @abstractmethod
    def _features(self, texts: Numbered, means: Array, share: float) -> Any: ...

    def scorer(self, texts: Numbered) -> Callable[[Option], Array]:
        means = mean_vectors(self._vectors, texts)

        def scores(option: Option) -> Array:
            weights, bias = self._fit(option)
            return for_each_class(self._features(texts, means, option.share) @ weights.T + bias)

        return scores

    def _fit(self, option: Option) -> tuple[Array, Array]:
        if option not in self._fits:
            features = self._features(self._train.texts, self._means, option.share)
            self._model.set_params(C=option.inverse_penalty)
            self._fits[option] = regression_weights(self._model, features, self._train.labels, self._classes)
        return self._fits[option]


class MeanFitter(_Regression):
    """The paper's classifier, on standardised mean vectors."""

    by_accuracy = True

    @staticmethod
    def search(loss_of: Callable[[Option], float]) -> None:
        for inverse_penalty in _INVERSE_PENALTIES:
            loss_of(Option(1.0, inverse_penalty))

    def arrays(self, option: Option) -> Arrays:
        weights, bias = self._fit(option)
        weights = weights / self._spread
        return {"weights": weights, "bias": bias - weights @ self._centre}

    def _features(self, texts: Numbered, means: Array, share: float) -> Array:
        return (means - self._centre) / self._spread


class NgramFitter(_Regression):
    """Mean vectors beside words and word pairs, each scaled by its log-count ratio (Wang and Manning 2012)."""

    def __init__(self, vectors: Model, train: Labelled, classes: int) -> None:
        super().__init__(vectors, train, classes)
        self._spread = self._spread * vectors.dim**0.5
        self._words = {word: n for n, word in enumerate(dict.fromkeys(word.lower() for word in train.texts.types))}
        found = ngrams_of(train.texts, self._words)
        self._ngrams = np.unique(found[1])
        self._scales = log_count_ratios(presence(found, self._ngrams), train.labels)

    @staticmethod
    def search(loss_of: Callable[[Option], float]) -> None:
        for option in itertools.product(_VECTOR_SHARES, _NGRAM_PENALTIES):
            loss_of(Option(*option))

    def arrays(self, option: Option) -> Arrays:
        joined, bias = self._fit(option)
        of_ngrams, weights = np.split(joined, [len(self._ngrams)], axis=1)
        weights = weights * option.share / self._spread
        dense: Arrays = {"weights": weights, "bias": bias - weights @ self._centre}
        names: Arrays = {"words": json_array(list(self._words)), "ngrams": self._ngrams}
        return dense | names | {"ngram_weights": of_ngrams.T.copy(), "scales": self._scales}

    def _features(self, texts: Numbered, means: Array, share: float) -> sparse.csr_array:
        rows = scaled_rows(presence(ngrams_of(texts, self._words), self._ngrams), self._scales)
        return sparse.hstack([rows, (means - self._centre) * share / self._spread], format="csr")


def regression_weights(model: Any, features: Any, labels: Ids, classes: int) -> tuple[Array, Array]:
    """Fits scikit-learn's logistic regression, and gives its weights and biases for all the classes."""
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # each fit is judged as it is
        model.fit(features, labels)
    if len(model.classes_) == classes:
        return model.coef_.copy(), model.intercept_.copy()
    weights, bias = np.zeros((classes, model.coef_.shape[1])), np.full(classes, _NEVER)
    weights[model.classes_] = for_each_class(model.coef_.T).T
    bias[model.classes_] = for_each_class(model.intercept_[None])[0]
    return weights, bias


def _spread(means: Array, vectors: Model) -> Array:
    """[D]. A distilled model's faint dimensions are mostly noise, so all its dimensions share one scale."""
    variances = means.var(axis=0)
    if vectors.reads_raw_text:
        variances = np.full_like(variances, variances.mean())
    return np.maximum(np.sqrt(variances), 1e-12)
