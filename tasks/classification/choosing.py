"""Chooses a classifier's options and its temperature on held-out labels: a dev set, or folds."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from curriculum.tasks.classification.blocks import Array
from curriculum.tasks.classification.design import Targets
from curriculum.tasks.classification.fitter import Fitter, Labelled
from curriculum.tasks.classification.linear import Decisions, LinearClassifier
from curriculum.tasks.classification.models import ModelKind, Option


class Fold(NamedTuple):
    fitter: Fitter  # whose vectors have not read the held-out texts
    held_out: Labelled


class Calibration(NamedTuple):
    losses: Array  # of each held-out text
    temperature: float
    shift: float = 0.0  # of every logit

    def applied_to(self, classifier: LinearClassifier) -> LinearClassifier:
        intercept = classifier.intercept_ + self.shift * self.temperature
        return replace(classifier, intercept_=intercept, temperature=self.temperature)


Calibrate = Callable[[Array, Targets], Calibration]


class Choice(NamedTuple):
    option: Option
    calibration: Calibration
    classifier: LinearClassifier  # that of the last fold
    held_out: Decisions  # each from a classifier that did not learn the text


def choose(kind: ModelKind, folds: Sequence[Fold], calibrate: Calibrate) -> Choice:
    """Of several folds, each is answered under the option that is best on the others, so that the score is fair."""
    scorers = [fold.fitter.scorer(fold.held_out.texts) for fold in folds]
    targets = np.concatenate([fold.held_out.targets for fold in folds])
    fold_of = np.repeat(np.arange(len(folds)), [len(fold.held_out.targets) for fold in folds])
    tried: dict[Option, Calibration] = {}

    def loss_of(option: Option) -> float:
        scores = np.concatenate([scorer(option) for scorer in scorers])
        tried[option] = calibrate(scores, targets)
        if kind.by_accuracy:
            are_right = targets[np.arange(len(targets)), scores.argmax(axis=1)]
            tried[option] = tried[option]._replace(losses=1.0 - are_right)
        return float(tried[option].losses.sum())

    def best_on(texts: NDArray[np.bool_]) -> Option:
        return min(tried, key=lambda option: tried[option].losses[texts].sum())

    kind.search(loss_of)
    decisions = []
    for number, fold in enumerate(folds):
        option = best_on((fold_of != number) | (len(folds) == 1))
        classifier = tried[option].applied_to(fold.fitter.classifier(option))
        decisions.append(classifier.decide(fold.held_out.texts))
    option = best_on(fold_of >= 0)
    return Choice(option, tried[option], classifier, Decisions(*map(np.concatenate, zip(*decisions, strict=True))))


def temperature_scaling(scores: Array, targets: Targets) -> Calibration:
    """The temperature with the least cross-entropy (Guo et al. 2017).

    As in Platt's method, the labels are doubted as if one more were wrong, so that a flawless dev gives no certainty.
    """
    known = targets.any(axis=1)
    labels = targets.argmax(axis=1)
    doubt = 1 / (known.sum() + 2)
    scores = scores.astype(np.float64)

    def losses(log_temperature: float) -> Array:
        logs = log_softmax(scores / np.exp(log_temperature), axis=1)
        return known * (-(1 - doubt) * logs[np.arange(len(labels)), labels] - doubt * logs.mean(axis=1))

    found = minimize_scalar(lambda each: losses(each).sum(), bounds=(-5, 3), method="bounded", options={"xatol": 0.01})
    return Calibration(losses(found.x), float(np.exp(found.x)))
