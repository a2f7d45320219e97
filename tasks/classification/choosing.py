"""Chooses a classifier's options, its temperature and its threshold on held-out labels: a dev set, or folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from curriculum.tasks.classification.classifier import Classifier
from curriculum.tasks.classification.fitter import Array, Fitter, Ids, Labelled, Option
from curriculum.vectors.model import Arrays, Model


class Fold(NamedTuple):
    vectors: Model  # which have not read the held-out texts
    train: Labelled
    held_out: Labelled


class Tried(NamedTuple):
    losses: Array  # of each held-out text
    temperature: float


@dataclass(frozen=True)
class Choice:
    option: Option
    temperature: float
    fitted: Arrays  # the model of the last fold
    # For each held-out text, from a model that did not learn it:
    guesses: Ids
    confidences: Array


def choose(kind: type[Fitter], folds: Sequence[Fold], classes: int) -> Choice:
    """Of several folds, each is answered under the option that is best on the others, so that the score is fair."""
    fitters = [kind(fold.vectors, fold.train, classes) for fold in folds]
    scorers = [fitter.scorer(fold.held_out.texts) for fitter, fold in zip(fitters, folds, strict=True)]
    labels = np.concatenate([fold.held_out.labels for fold in folds])
    fold_of = np.repeat(np.arange(len(folds)), [len(fold.held_out.labels) for fold in folds])
    tried: dict[Option, Tried] = {}

    def loss_of(option: Option) -> float:
        scores = np.concatenate([scorer(option) for scorer in scorers])
        tried[option] = calibrated(scores, labels)
        if kind.by_accuracy:
            tried[option] = tried[option]._replace(losses=(scores.argmax(axis=1) != labels).astype(float))
        return float(tried[option].losses.sum())

    def best_on(texts: NDArray[np.bool_]) -> Option:
        return min(tried, key=lambda option: tried[option].losses[texts].sum())

    kind.search(loss_of)
    answers = []
    for number, (fitter, fold) in enumerate(zip(fitters, folds, strict=True)):
        option = best_on((fold_of != number) | (len(folds) == 1))
        fitted = with_calibration(fitter.arrays(option), tried[option].temperature, fold.train.labels, classes)
        answers.append(Classifier(fitted, fold.vectors).answers(fold.held_out.texts))
    option = best_on(fold_of >= 0)
    guesses = np.concatenate([each.probabilities.argmax(axis=1) for each in answers])
    confidences = np.concatenate([each.confidences for each in answers])
    return Choice(option, tried[option].temperature, fitted, guesses, confidences)


def with_calibration(fitted: Arrays, temperature: float, labels: Ids, classes: int) -> Arrays:
    shares = (np.bincount(labels, minlength=classes) + 0.5) / (len(labels) + 0.5 * classes)
    return fitted | {"temperature": np.array(temperature), "class_shares": shares}


def calibrated(scores: Array, labels: Ids) -> Tried:
    """Temperature scaling (Guo et al. 2017): the temperature with the least cross-entropy, and each text's.

    As in Platt's method, the labels are doubted as if one more were wrong, so that a flawless dev gives no certainty.
    """
    known = labels >= 0
    doubt = 1 / (known.sum() + 2)
    scores = scores.astype(np.float64)

    def losses(log_temperature: float) -> Array:
        logs = log_softmax(scores / np.exp(log_temperature), axis=1)
        return known * (-(1 - doubt) * logs[np.arange(len(labels)), labels] - doubt * logs.mean(axis=1))

    found = minimize_scalar(lambda each: losses(each).sum(), bounds=(-5, 3), method="bounded", options={"xatol": 0.01})
    return Tried(losses(found.x), float(np.exp(found.x)))


def threshold_for(confidences: Array, are_right: NDArray[np.bool_], min_accuracy: float) -> float:
    """The least confidence above which the answers are as accurate as asked, even if one more were wrong."""
    order = np.argsort(-confidences, kind="stable")
    falling = np.append(confidences[order], 0.0)
    accuracies = 100 * np.cumsum(are_right[order]) / np.arange(2, len(order) + 2)
    enough = np.flatnonzero((accuracies >= min_accuracy) & (falling[:-1] > falling[1:]))
    return float(falling[enough[-1] + 1]) if len(enough) else np.inf
