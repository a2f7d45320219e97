"""Fits a classifier to one set of labelled texts, under one option after another. Each fit goes on from the last.

Shapes: N texts, F sparse features, D dense ones, C classes.
"""

import math
import warnings
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from curriculum.tasks.classification.blocks import Array, Block
from curriculum.tasks.classification.design import ScaledTerms, Targets
from curriculum.tasks.classification.linear import LinearClassifier, for_each_class
from curriculum.tasks.classification.models import ModelKind, Option
from curriculum.tasks.classification.svm import Linear, Svm
from curriculum.vectors.lookup import Numbered
from curriculum.vectors.model import Model

_FIRST_EPOCHS = 12
_FURTHER_EPOCHS = 5
_NEVER = -50.0  # the logit of a class that a fold lacks


class Labelled(NamedTuple):
    texts: Numbered
    targets: Targets

    def __hash__(self) -> int:
        return hash(tuple(self.texts.raw))

    def __eq__(self, other: Any) -> bool:
        same_texts = self.texts.raw == other.texts.raw and self.texts.types == other.texts.types
        return same_texts and np.array_equal(self.targets, other.targets)


@lru_cache(maxsize=2)
def _terms_of(kind: ModelKind, train: Labelled) -> tuple[ScaledTerms | None, sparse.csr_array]:
    """They depend on no vectors, so a baseline and the trials of a search share them."""
    terms = kind.terms(*train) if kind.terms else None
    return terms, _term_rows(terms, train.texts)


def _term_rows(terms: ScaledTerms | None, texts: Numbered) -> sparse.csr_array:
    return terms.block.features(texts) @ terms.scaling if terms else sparse.csr_array((len(texts.raw), 0))


class Fitter:
    def __init__(self, kind: ModelKind, vectors: Model, train: Labelled, *, exclusive: bool = True) -> None:
        """The classes are `exclusive` if each text has exactly one."""
        self._kind = kind
        self._terms, self._rows = _terms_of(kind, train)
        self._vectors = kind.vectors(vectors, *train)
        self._dense = self._dense_rows(train.texts)
        self._targets = train.targets
        self._shares_a_column = exclusive and train.targets.shape[1] == 2
        self._svm_option: Option | None = None
        self._regressions: dict[Option, Linear] = {}

    def scorer(self, texts: Numbered) -> Callable[[Option], Array]:
        """A function that fits under an option, and gives these texts' scores [N, C]."""
        features = _term_rows(self._terms, texts), self._dense_rows(texts)
        return lambda option: for_each_class(self._fit(option, _FURTHER_EPOCHS).scores(*features))

    def classifier(self, option: Option) -> LinearClassifier:
        """The solver's scaling is folded into its weights, and a block without any weight is left out."""
        linear = self._fit(option, _FIRST_EPOCHS)
        blocks: list[Block] = []
        weights = []
        intercept = linear.bias
        if self._terms:
            blocks.append(self._terms.block)
            weights.append(self._terms.scaling @ linear.weights)
        if option.share:
            blocks.append(self._vectors.block)
            weights.append((linear.dense_weights.T / self._vectors.spread).T)
            intercept = intercept - self._vectors.centre @ weights[-1]
        return LinearClassifier(blocks, np.concatenate(weights).T, intercept)

    def _dense_rows(self, texts: Numbered) -> Array:
        return (self._vectors.block.features(texts) - self._vectors.centre) / self._vectors.spread

    def _fit(self, option: Option, epochs: int) -> Linear:
        if option.solver == "regression":
            if option not in self._regressions:
                self._regressions[option] = self._regressed(option)
            return self._regressions[option]
        if option != self._svm_option:
            self._svm.fit(option.share, option.inverse_penalty, epochs if self._svm_option else _FIRST_EPOCHS)
            self._svm_option = option
        return self._svm.model

    @cached_property
    def _svm(self) -> Svm:
        return Svm(self._rows, self._dense, self._targets[:, 1:] if self._shares_a_column else self._targets)

    @cached_property
    def _regression(self) -> Any:
        from sklearn.linear_model import LogisticRegression

        return LogisticRegression(max_iter=self._kind.iterations, warm_start=True)

    def _regressed(self, option: Option) -> Linear:
        from sklearn.exceptions import ConvergenceWarning

        has_terms = self._terms is not None and option.share < math.inf
        share = option.share if has_terms else 1.0
        features = sparse.hstack([self._rows, share * self._dense], format="csr") if has_terms else self._dense
        model = self._regression.set_params(C=option.inverse_penalty)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # each fit is judged as it is
            model.fit(features, self._targets.argmax(axis=1))
        coef, bias = model.coef_.T.copy(), model.intercept_.copy()
        if len(model.classes_) < (classes := self._targets.shape[1]):
            coef = np.zeros((len(coef), classes))
            bias = np.full(classes, _NEVER)
            coef[:, model.classes_] = for_each_class(model.coef_.T)
            bias[model.classes_] = for_each_class(model.intercept_[None])[0]
        of_terms, of_vectors = np.split(coef, [len(coef) - self._dense.shape[1]])
        if not has_terms:
            of_terms = np.zeros((self._rows.shape[1], coef.shape[1]), coef.dtype)
        return Linear(of_terms, share * of_vectors, bias)
