"""Fits `task.model=full`: a linear SVM on a text's words, word pairs, runs of characters and vector together.

A text's sparse features are the sum of its distinct terms' own, where a word brings its runs. They are divided by the
root of the terms' summed squares, rather than by the length of their sum. So each term has one row of scores in the
saved model, and serving only adds rows.

Shapes: N texts, T terms, G features (the terms that are kept, and then the runs), C classes (one column serves two).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from curriculum.runtime.progress import progress_bar
from curriculum.tasks.classification.classifier import for_each_class
from curriculum.tasks.classification.ngrams import leanings
from curriculum.tasks.classification.svm import Matrix, Svm
from curriculum.tasks.classification.terms import runs_of, terms_of
from curriculum.vectors.lookup import Numbered, mean_vectors, numbered, unit_rows
from curriculum.vectors.model import Arrays, Model, json_array

Ids = NDArray[np.int64]
_MOST_WEIGHTS = 2**26  # past this, the rarest features are left out
# These two were chosen by cross-validation over the train and dev of Banking77 and SST.
_RUN_WEIGHT = 0.4  # of a run of characters, against a word
_LEANING_POWER = 0.75
_SHARES = (0.0, 0.2, 0.35, 0.6, 1.0)  # the length of the vector, against that of the sparse features
_INVERSE_PENALTY = 0.5
_OTHER_PENALTIES = (0.2, 0.08), (1.25, 3.0)  # each way, for as long as dev gains
_FIRST_EPOCHS = 12
_FURTHER_EPOCHS = 5


class Examples(NamedTuple):
    terms: list[tuple[str, ...]]
    vectors: Matrix  # [N, D], at unit length
    labels: Ids  # -1 for a class that train lacks

    @classmethod
    def of(cls, vectors: Model, texts: Numbered, labels: Ids) -> Self:
        return cls(list(map(terms_of, texts.raw)), unit_rows(mean_vectors(vectors, texts)).astype(np.float32), labels)

    def joined(self, other: "Examples") -> "Examples":
        kept = np.flatnonzero(other.labels >= 0)
        terms = self.terms + [other.terms[place] for place in kept]
        return Examples(terms, np.r_[self.vectors, other.vectors[kept]], np.r_[self.labels, other.labels[kept]])


@dataclass(frozen=True)
class Features:
    terms: dict[str, int]
    runs: dict[str, int]
    scales: Matrix  # [G]
    centre: Matrix  # [D]: of the training vectors
    spread: float  # their root mean square distance from it

    @classmethod
    def of(cls, train: Examples, classes: int) -> Self:
        """Each feature is scaled by its inverse document frequency, and by how far it leans to a class."""
        texts = numbered(train.terms)
        runs = numbered(list(map(runs_of, texts.types)))
        has_term = _counts(texts)
        present = sparse.hstack([has_term, (has_term @ _counts(runs)).sign()], format="csr")
        frequencies = np.bincount(present.indices, minlength=present.shape[1])
        kept = np.sort(np.argsort(-frequencies, kind="stable")[: _MOST_WEIGHTS // classes])
        idf = 1 + np.log((1 + len(train.terms)) / (1 + frequencies))
        scales = idf * leanings(present, train.labels) ** _LEANING_POWER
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
        """Their features [T, G], and the sums of those features' squares [T]."""
        found = [[self.runs[run] for run in runs_of(term) if run in self.runs] for term in terms]
        for term, features in zip(terms, found, strict=True):
            if term in self.terms:
                features.append(self.terms[term])
        ids = np.array([feature for features in found for feature in features], dtype=np.int32)
        entries = ids, np.cumsum([0, *map(len, found)], dtype=np.int32)
        rows = sparse.csr_array((self.scales[ids], *entries), (len(terms), len(self.scales)))
        return rows, sparse.csr_array((self.scales[ids] ** 2, *entries), rows.shape) @ np.ones_like(self.scales)

    def of_texts(self, examples: Examples) -> tuple[sparse.csr_array, Matrix]:
        """Their sparse features [N, G] and their dense ones [N, D]."""
        texts = numbered(examples.terms)
        has_term = _counts(texts)
        rows, squares = self.of_terms(texts.types)
        lengths = np.sqrt(np.maximum(has_term @ squares, 1e-12))
        return sparse.diags_array(1 / lengths) @ has_term @ rows, (examples.vectors - self.centre) / self.spread

    def classifier(self, svm: Svm, sharpness: float) -> Arrays:
        """The arrays that `Classifier` takes."""
        rows, squares = self.of_terms(list(self.terms))
        runs = slice(len(self.terms), None)
        weights = sharpness / self.spread * svm.dense_weights.T
        return {
            "terms": json_array(list(self.terms)),
            "runs": json_array(list(self.runs)),
            "term_rows": np.c_[rows * np.float32(sharpness) @ svm.weights, squares],
            "run_rows": np.c_[sharpness * self.scales[runs, None] * svm.weights[runs], self.scales[runs] ** 2],
            "weights": weights,
            "bias": sharpness * svm.bias - weights @ self.centre,
        }


class Choice(NamedTuple):
    loss: float  # on dev, once calibrated
    share: float
    inverse_penalty: float
    sharpness: float  # the factor that turns the scores into logits
    guesses: Ids  # for dev


def fit_full(train: Examples, dev: Examples, classes: int, *, learns_dev: bool) -> Arrays:
    """Dev chooses the vectors' share, which may be zero, and the penalty, and calibrates the probabilities.

    With `learns_dev`, the model then learns from dev too. `dev_guesses` are always those of a model that did not.
    """
    features = Features.of(train, classes)
    svm = Svm(*features.of_texts(train), train.labels, classes)
    dev_features = features.of_texts(dev)
    choices: list[Choice] = []
    with progress_bar("Fitting the classifier", None, " fits") as bar:

        def tried(share: float, inverse_penalty: float) -> None:
            svm.fit(share, inverse_penalty, _FURTHER_EPOCHS if choices else _FIRST_EPOCHS)
            scores = for_each_class(svm.scores(*dev_features))
            loss, sharpness = calibration(scores, dev.labels)
            choices.append(Choice(loss, share, inverse_penalty, sharpness, scores.argmax(axis=1)))
            bar.update()

        for share in _SHARES:
            tried(share, _INVERSE_PENALTY)
        best = min(choices, key=lambda choice: choice.loss)
        for one_way in _OTHER_PENALTIES:
            for inverse_penalty in one_way:
                tried(best.share, inverse_penalty)
                if choices[-1].loss >= best.loss:
                    break
                best = choices[-1]
            if best.inverse_penalty != _INVERSE_PENALTY:
                break
        if learns_dev:
            del svm  # its weights may be large
            train = train.joined(dev)
            features = Features.of(train, classes)
            svm = Svm(*features.of_texts(train), train.labels, classes)
        svm.fit(best.share, best.inverse_penalty, _FIRST_EPOCHS)
    fitted = features.classifier(svm, best.sharpness)
    fitted["chosen"] = np.array([best.share, best.inverse_penalty])
    return fitted | {"dev_guesses": best.guesses} if learns_dev else fitted


def calibration(scores: NDArray[np.floating], labels: Ids) -> tuple[float, float]:
    """Temperature scaling (Guo et al. 2017): the least cross-entropy, and the factor on the scores that gives it.

    As in Platt's method, the labels are doubted as if one more were wrong, so that a flawless dev gives no certainty.
    """
    known = np.flatnonzero(labels >= 0)
    if not len(known):
        return 0.0, 1.0
    scores = scores[known].astype(np.float64)
    doubt = 1 / (len(known) + 2)

    def loss(log_factor: float) -> float:
        logs = log_softmax(np.exp(log_factor) * scores, axis=1)
        return float(-(1 - doubt) * logs[np.arange(len(known)), labels[known]].mean() - doubt * logs.mean())

    found = minimize_scalar(loss, bounds=(-3, 5), method="bounded", options={"xatol": 0.01})
    return float(found.fun), float(np.exp(found.x))


def _counts(items: Numbered) -> sparse.csr_array:
    entries = np.ones(len(items.ids), np.float32), items.ids.astype(np.int32), items.offsets.astype(np.int32)
    return sparse.csr_array(entries, (len(items.offsets) - 1, len(items.types)))
