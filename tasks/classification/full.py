"""Fits `task.model=full`: a linear SVM on a text's words, word pairs, runs of characters and vector together.

A text's sparse features are the sum of its distinct terms' own, where a word brings its runs. They are divided by the
root of the terms' summed squares, rather than by the length of their sum. So each term has one row of scores in the
saved model, and serving only adds rows.

Shapes: N texts, T terms, G features (the terms that are kept, and then the runs), C classes (one column serves two).
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from curriculum.tasks.classification.classifier import for_each_class
from curriculum.tasks.classification.fitter import Array, Fitter, Ids, Labelled, Option
from curriculum.tasks.classification.linear import regression_weights
from curriculum.tasks.classification.ngrams import log_count_ratios
from curriculum.tasks.classification.svm import Linear, Matrix, Svm
from curriculum.tasks.classification.terms import runs_of, terms_of
from curriculum.vectors.lookup import Numbered, mean_vectors, numbered, unit_rows
from curriculum.vectors.model import Arrays, Model, json_array

_MOST_WEIGHTS = 2**26  # past this, the rarest features are left out
# These two were chosen by cross-validation over the train and dev of Banking77 and SST.
_RUN_WEIGHT = 0.4  # of a run of characters, against a word
_RATIO_POWER = 0.75
_SHARES = (0.0, 0.2, 0.35, 0.6, 1.0)  # the length of the vector, against that of the sparse features
_INVERSE_PENALTY = 0.5
_OTHER_PENALTIES = (0.2, 0.08), (1.25, 3.0)  # each way, for as long as dev gains
_REGRESSION_PENALTIES = (3.0, 10.0, 30.0)
_ITERATIONS = 40
_FIRST_EPOCHS = 12
_FURTHER_EPOCHS = 5


class Examples(NamedTuple):
    terms: list[tuple[str, ...]]
    vectors: Matrix  # [N, D], at unit length

    @classmethod
    def of(cls, vectors: Model, texts: Numbered) -> Self:
        return cls(list(map(terms_of, texts.raw)), unit_rows(mean_vectors(vectors, texts)).astype(np.float32))


@dataclass(frozen=True)
class Features:
    terms: dict[str, int]
    runs: dict[str, int]
    scales: Matrix  # [G]
    centre: Matrix  # [D]: of the training vectors
    spread: float  # their root mean square distance from it

    @classmethod
    def of(cls, train: Examples, labels: Ids, classes: int) -> Self:
        """Each feature is scaled by its inverse document frequency, and by its log-count ratio."""
        texts = numbered(train.terms)
        runs = numbered(list(map(runs_of, texts.types)))
        has_term = _counts(texts)
        present = sparse.hstack([has_term, (has_term @ _counts(runs)).sign()], format="csr")
        frequencies = np.bincount(present.indices, minlength=present.shape[1])
        kept = np.sort(np.argsort(-frequencies, kind="stable")[: _MOST_WEIGHTS // classes])
        idf = 1 + np.log((1 + len(train.terms)) / (1 + frequencies))
        scales = idf * log_count_ratios(present, labels) ** _RATIO_POWER
        scales[len(texts.types) :] *= _RUN_WEIGHT
        names = [*texts.types, *runs.types]
        terms = int(kept.searchsorted(len(texts.types)))
        centre = train.vectors.mean(axis=0)
        return cls(
            terms={names[feature]: number for number, feature in enumerate(kept[:terms])},
            runs={names[feature]: number for number, feature in enumerate(kept[terms:], terms)},
            scales=scales[kept].astype(np.float32),
            centre=centre,
            spread=max(float(np.square(train.vectors - centre).sum(axis=1).mean()) ** 0.5, 1e-6),
        )

    def of_terms(self, terms: Sequence[str]) -> tuple[sparse.csr_array, Matrix]:
        """The terms' features [T, G], and the sums of those features' squares [T]."""
        found = [[self.runs[run] for run in runs_of(term) if run in self.runs] for term in terms]
        for term, features in zip(terms, found, strict=True):
            if term in self.terms:
                features.append(self.terms[term])
        ids = np.array([feature for features in found for feature in features], dtype=np.int32)
        entries = ids, np.cumsum([0, *map(len, found)], dtype=np.int32)
        rows = sparse.csr_array((self.scales[ids], *entries), (len(terms), len(self.scales)))
        return rows, sparse.csr_array((self.scales[ids] ** 2, *entries), rows.shape) @ np.ones_like(self.scales)

    def of_texts(self, examples: Examples) -> tuple[sparse.csr_array, Matrix]:
        """The texts' sparse features [N, G] and dense ones [N, D]. A text without a vector lies at the centre."""
        texts = numbered(examples.terms)
        has_term = _counts(texts)
        rows, squares = self.of_terms(texts.types)
        lengths = np.sqrt(np.maximum(has_term @ squares, 1e-12))
        dense = (examples.vectors - self.centre) / self.spread * examples.vectors.any(axis=1, keepdims=True)
        return sparse.diags_array(1 / lengths) @ has_term @ rows, dense

    def classifier(self, model: Linear) -> Arrays:
        """The arrays that `Classifier` takes."""
        rows, squares = self.of_terms(list(self.terms))
        runs = slice(len(self.terms), None)
        weights = model.dense_weights.T / self.spread
        return {
            "terms": json_array(list(self.terms)),
            "runs": json_array(list(self.runs)),
            "term_rows": np.c_[rows @ model.weights, squares],
            "run_rows": np.c_[self.scales[runs, None] * model.weights[runs], self.scales[runs] ** 2],
            "weights": weights,
            "bias": model.bias - weights @ self.centre,
            "mean_vector": self.centre,
        }


class FullFitter(Fitter):
    """The vectors' share may be zero. Each fit goes on from the last."""

    def __init__(self, vectors: Model, train: Labelled, classes: int) -> None:
        examples = Examples.of(vectors, train.texts)
        self._vectors = vectors
        self._features = Features.of(examples, train.labels, classes)
        rows, self._dense = self._features.of_texts(examples)
        self._svm = Svm(rows, self._dense, train.labels, classes)
        self._fitted: Option | None = None

    @staticmethod
    def search(loss_of: Callable[[Option], float]) -> None:
        losses = {share: loss_of(Option(share, _INVERSE_PENALTY)) for share in _SHARES}
        share = min(losses, key=losses.__getitem__)
        least = losses[share]
        for one_way in _OTHER_PENALTIES:
            for inverse_penalty in one_way:
                if (loss := loss_of(Option(share, inverse_penalty))) >= least:
                    break
                least = loss
            if least < losses[share]:
                return

    def scorer(self, texts: Numbered) -> Callable[[Option], Array]:
        features = self._features.of_texts(Examples.of(self._vectors, texts))
        return lambda option: for_each_class(self._fit(option, _FURTHER_EPOCHS).scores(*features))

    def arrays(self, option: Option) -> Arrays:
        return self._features.classifier(self._fit(option, _FIRST_EPOCHS))

    def _fit(self, option: Option, epochs: int) -> Linear:
        if option != self._fitted:
            self._svm.fit(*option, epochs if self._fitted else _FIRST_EPOCHS)
            self._fitted = option
        return self._svm.model


class FewLabelsFitter(FullFitter):
    """It also tries logistic regression on the vectors alone, as an endless share.

    With five labels a class, that scored seven points above the best SVM on the dev part of Banking77.
    """

    def __init__(self, vectors: Model, train: Labelled, classes: int) -> None:
        from sklearn.linear_model import LogisticRegression

        super().__init__(vectors, train, classes)
        self._labels = train.labels
        self._classes = classes
        self._regression = LogisticRegression(max_iter=_ITERATIONS, warm_start=True)
        self._fits: dict[Option, Linear] = {}

    @staticmethod
    def search(loss_of: Callable[[Option], float]) -> None:
        FullFitter.search(loss_of)
        for inverse_penalty in _REGRESSION_PENALTIES:
            loss_of(Option(math.inf, inverse_penalty))

    def _fit(self, option: Option, epochs: int) -> Linear:
        if option.share < math.inf:
            return super()._fit(option, epochs)
        if option not in self._fits:
            self._regression.set_params(C=option.inverse_penalty)
            weights, bias = regression_weights(self._regression, self._dense, self._labels, self._classes)
            self._fits[option] = Linear(
                np.zeros_like(self._svm.weights), weights.T.astype(np.float32), bias.astype(np.float32)
            )
        return self._fits[option]


def _counts(items: Numbered) -> sparse.csr_array:
    entries = np.ones(len(items.ids), np.float32), items.ids.astype(np.int32), items.offsets.astype(np.int32)
    return sparse.csr_array(entries, (len(items.offsets) - 1, len(items.types)))
