"""From a classifier's logits to one label, its probability, and whether it is sure.

Shapes: N texts, C classes.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from curriculum.files.arrays import Arrays
from curriculum.tasks.classification.blocks import Array, Ids
from curriculum.tasks.classification.linear import Decisions

_CONFIDENCE = 0.9  # one-sided, that the sure answers are as accurate as was asked
_UNFAMILIAR = 0.2  # the share of held-out texts that are too unlike their class to be sure of
_WORST_ERROR = 5  # times the rate that was asked for: the most that a single sure answer is expected to have


@dataclass(frozen=True, eq=False)
class OneLabel:
    class_shares: Array | None = None  # [C], in train
    threshold: float = 0.0  # that the confidence of a sure answer is above
    min_familiarity: float = -math.inf

    def probabilities(self, decisions: Decisions) -> Array:
        """[N, C]. The less it knows of a text, the nearer they come to the classes' shares."""
        odds = np.exp(decisions.scores - decisions.scores.max(axis=1, keepdims=True))
        probabilities = odds / odds.sum(axis=1, keepdims=True)
        if self.class_shares is None:
            return probabilities
        evidence = decisions.evidence[:, None]
        return evidence * probabilities + (1 - evidence) * self.class_shares

    def confidences(self, decisions: Decisions) -> Array:
        """[N]: the highest probability, or 0 for a text that may well belong to no class."""
        is_familiar = (decisions.evidence > 0) & (decisions.familiarity >= self.min_familiarity)
        return self.probabilities(decisions).max(axis=1) * is_familiar

    def are_sure(self, decisions: Decisions) -> NDArray[np.bool_]:
        return self.confidences(decisions) > self.threshold

    def tuned(self, held_out: Decisions, labels: Ids, groups: Ids, min_accuracy: float) -> Self:
        """With both limits set on held-out texts. A group of near copies counts as one text."""
        weights = 1 / np.bincount(groups)[groups]
        least = np.quantile(held_out.familiarity, _UNFAMILIAR, weights=weights, method="inverted_cdf")
        familiar = replace(self, min_familiarity=float(least) - 1e-6)
        are_right = self.probabilities(held_out).argmax(axis=1) == labels
        return replace(
            familiar, threshold=threshold_for(familiar.confidences(held_out), are_right, weights, min_accuracy)
        )

    def arrays(self) -> Arrays:
        return {name: np.asarray(value) for name, value in vars(self).items() if value is not None}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(arrays.get("class_shares"), float(arrays["threshold"]), float(arrays["min_familiarity"]))


def threshold_for(confidences: Array, are_right: NDArray[np.bool_], weights: Array, min_accuracy: float) -> float:
    """The least confidence at which Clopper and Pearson's lower bound on the accuracy is as high as was asked.

    It is never below that of a held-out text, since nothing is known of what lies there, and never that of a toss-up.
    """
    from scipy.special import betaincinv

    order = np.argsort(-confidences, kind="stable")
    falling = np.append(confidences[order], 0.0)
    right = np.cumsum((weights * are_right)[order])
    wrong = np.cumsum((weights * ~are_right)[order])
    bounds = 100 * betaincinv(np.maximum(right, 1e-9), wrong + 1, 1 - _CONFIDENCE)
    lowest = max(1 - _WORST_ERROR * (1 - min_accuracy / 100), 0.5)
    enough = np.flatnonzero((bounds >= min_accuracy) & (falling[:-1] > falling[1:]) & (falling[:-1] > lowest))
    return float(falling[enough[-1]]) - 1e-9 if len(enough) else math.inf
