"""From a classifier's logits to a probability and a decision for each label. Using them needs only NumPy and SciPy.

Shapes: N texts, C labels.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from curriculum.files.arrays import Arrays
from curriculum.tasks.classification.blocks import Array
from curriculum.tasks.classification.linear import Decisions

_PRIOR = 3.0  # how firmly a label's own curve is held to the common one
_NEWTON_STEPS = 25


@dataclass(frozen=True, eq=False)
class ManyLabels:
    """Each label has its own curve from logit to probability, and so its own threshold on the logit."""

    slopes: Array  # [C]
    shifts: Array  # [C]
    threshold: float  # on the probability

    def probabilities(self, decisions: Decisions) -> Array:
        """[N, C]. They are 0 for a text of which nothing is known."""
        return expit(decisions.scores * self.slopes + self.shifts) * (decisions.evidence > 0)[:, None]

    def chosen(self, decisions: Decisions) -> NDArray[np.bool_]:
        return self.probabilities(decisions) > self.threshold

    @classmethod
    def tuned(cls, held_out: Decisions, targets: NDArray[np.bool_]) -> Self:
        """A rare label has little to move its curve by, so it keeps about the common threshold.

        For true probabilities, the threshold with the best F1 is half of that F1 (Lipton et al. 2014).
        """
        rule = cls(*logistic_curves(held_out.scores, targets, _PRIOR), threshold=0.5)
        for _ in range(3):
            chosen = rule.chosen(held_out)
            half_f1 = (chosen & targets).sum() / max(chosen.sum() + targets.sum(), 1)
            rule = replace(rule, threshold=max(float(half_f1), 0.1))
        return rule

    def arrays(self) -> Arrays:
        return {name: np.asarray(value) for name, value in vars(self).items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(arrays["slopes"], arrays["shifts"], float(arrays["threshold"]))


def logistic_curves(scores: Array, targets: NDArray[np.bool_], prior: float) -> tuple[Array, Array]:
    """Platt's slope and shift [C] for each column, with a Gaussian prior at a slope of 1 and a shift of 0."""
    inputs = np.stack([scores.T, np.ones(scores.T.shape)], axis=1)  # [C, 2, N]
    start = np.tile([[1.0], [0.0]], (len(inputs), 1, 1))
    weights = start.copy()
    for _ in range(_NEWTON_STEPS):
        probabilities = expit(weights.mT @ inputs)
        gradients = inputs @ (probabilities - targets.T[:, None]).mT + prior * (weights - start)
        hessians = inputs * probabilities * (1 - probabilities) @ inputs.mT + prior * np.eye(2)
        steps = np.linalg.solve(hessians, gradients)
        weights -= steps / np.maximum(np.abs(steps).max(axis=1, keepdims=True), 1)  # a long step may overshoot
        if np.abs(steps).max() < 1e-3:
            break
    return np.maximum(weights[:, 0, 0], 1e-3), weights[:, 1, 0]
