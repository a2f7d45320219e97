"""A curriculum: which paragraphs are read, how often, and when."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.corpus import Corpus
from curriculum.plans.orders import Baseline, baseline_scores, loss_weights, sort_by, top_share
from curriculum.plans.plan import Plan

Order = Baseline | Mapping[str, float]  # a baseline's name, or weights by feature
Pacing = Literal["sorted", "shuffled"]


class Scorer(Protocol):
    def scores(self, weights: Mapping[str, float]) -> NDArray[np.float64]: ...


@dataclass(frozen=True)
class Curriculum:
    order: Order = "shuffled"  # what scores the paragraphs
    weighted: bool = False  # whether the scores weight the loss
    share: float = 1.0  # of the tokens: only the best-scoring are read, over a vocabulary of their own
    pacing: Pacing = "sorted"

    def scores(self, corpus: Corpus, features: Scorer, seed: int) -> NDArray[np.float64]:
        named = isinstance(self.order, str)
        return baseline_scores(self.order, corpus.lengths, seed) if named else features.scores(self.order)  # type: ignore[arg-type]

    def plan(self, corpus: Corpus, features: Scorer, seed: int) -> Plan:
        return self.plan_by(corpus, self.scores(corpus, features, seed), seed)

    def plan_by(self, corpus: Corpus, scores: NDArray[np.float64], seed: int) -> Plan:
        """The plan for given paragraph scores."""
        times = np.ones(len(corpus), dtype=np.int32)
        if self.share < 1:
            times[:] = np.bincount(top_share(sort_by(scores, seed), corpus.lengths, self.share), minlength=len(corpus))
        weights = loss_weights(scores) if self.weighted else np.ones(len(corpus), dtype=np.float32)
        return Plan(corpus, times, weights, partial(_paced, self.pacing, scores, times, seed), self.share < 1)

    def control(self) -> "Curriculum":
        """The same tokens and loss weights, shuffled anew for each pass. Scores that decide neither are forgotten."""
        return replace(self, pacing="shuffled", order=self.order if self.weighted or self.share < 1 else "shuffled")


def _paced(pacing: Pacing, scores: NDArray[np.float64], times: NDArray[np.int32], seed: int, number: int) -> np.ndarray:
    order = sort_by(scores if pacing == "sorted" else baseline_scores("shuffled", times, seed, number), seed)
    return order[times[order] > 0]
