"""The values of `task.model`. Each is a choice of feature blocks, and of the options that are worth trying."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

from curriculum.tasks.classification.design import (
    ScaledTerms,
    ScaledVectors,
    Targets,
    short_means,
    standardised_means,
    token_ngrams,
    unit_means,
    words_and_runs,
)
from curriculum.vectors.lookup import Numbered
from curriculum.vectors.model import Model

_SHARES = (0.0, 0.2, 0.35, 0.6, 1.0)
_INVERSE_PENALTY = 0.5
_OTHER_PENALTIES = (0.2, 0.08), (1.25, 3.0)  # each way, for as long as dev gains


class Option(NamedTuple):
    solver: Literal["svm", "regression"]
    share: float  # the length of a text's vector, against that of its terms. An endless one leaves the terms out
    inverse_penalty: float


LossOf = Callable[[Option], float]


@dataclass(frozen=True)
class ModelKind:
    terms: Callable[[Numbered, Targets], ScaledTerms] | None
    vectors: Callable[[Model, Numbered, Targets], ScaledVectors]
    search: Callable[[LossOf], None]
    by_accuracy: bool = False  # whether options are judged by that, and not by the less noisy log loss
    iterations: int = 1000  # of a regression


def _grid(shares: Sequence[float], inverse_penalties: Sequence[float], loss_of: LossOf) -> None:
    for share, inverse_penalty in itertools.product(shares, inverse_penalties):
        loss_of(Option("regression", share, inverse_penalty))


def _share_and_then_penalty(loss_of: LossOf) -> None:
    losses = {share: loss_of(Option("svm", share, _INVERSE_PENALTY)) for share in _SHARES}
    share = min(losses, key=losses.__getitem__)
    least = losses[share]
    for one_way in _OTHER_PENALTIES:
        for inverse_penalty in one_way:
            if (loss := loss_of(Option("svm", share, inverse_penalty))) >= least:
                break
            least = loss
        if least < losses[share]:
            return


def _also_the_vectors_alone(loss_of: LossOf) -> None:
    """With five labels a class, a regression on them scored seven points above the best SVM on Banking77's dev."""
    _share_and_then_penalty(loss_of)
    _grid([math.inf], (3.0, 10.0, 30.0), loss_of)


MODEL_KINDS = {
    "mean": ModelKind(  # the paper's
        None, standardised_means, partial(_grid, [1.0], (0.001, 0.003, 0.01, 0.03, 0.1, 1.0, 10.0)), by_accuracy=True
    ),
    "ngrams": ModelKind(token_ngrams, short_means, partial(_grid, (0.1, 0.3), (3.0, 30.0, 300.0))),
    "full": ModelKind(words_and_runs, unit_means, _share_and_then_penalty),
}
FULL_FOR_FEW_LABELS = ModelKind(words_and_runs, unit_means, _also_the_vectors_alone, iterations=40)
