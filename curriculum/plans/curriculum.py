"""A curriculum: which paragraphs are read, how often, and when."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.corpus import Corpus
from curriculum.plans.orders import Baseline, baseline_scores, loss_weights, sort_by, top_share
from curriculum.plans.pacing import Pacing, paced
from curriculum.plans.plan import Plan
from curriculum.plans.sampling import budgets, sampled_times
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.seeds import generator

Order = Baseline | Mapping[str, float]  # a baseline's name, or weights by feature


class Scorer(Protocol):
    def scores(self, weights: Mapping[str, float]) -> NDArray[np.float64]: ...


@dataclass(frozen=True)
class Curriculum:
    # What scores the paragraphs, and whether those scores weight the loss.
    order: Order = "shuffled"
    weighted: bool = False
    # Below 1, only the best-scoring share of the tokens is read, over a vocabulary of its own.
    share: float = 1.0
    pacing: Pacing = "sorted"  # this and the rest are the keys under `plan.`
    sampling: float = 0.0
    max_repeats: int = 8
    tokens: int | None = None
    sources: Mapping[str, float] | None = None

    def values(self) -> dict[str, Any]:
        """The curriculum's fields, by key."""
        own_keys = {"order": "order", "weighted": "embedding.weighted_loss", "share": "share"}
        return {own_keys.get(name, f"plan.{name}"): value for name, value in vars(self).items()}

    def scores(self, corpus: Corpus, features: Scorer, seed: int) -> NDArray[np.float64]:
        if isinstance(self.order, str):
            return baseline_scores(self.order, corpus.lengths, seed)
        return features.scores(self.order)

    def plan(self, corpus: Corpus, features: Scorer, seed: int) -> Plan:
        return self.plan_by(corpus, self.scores(corpus, features, seed), seed)

    def plan_by(self, corpus: Corpus, scores: NDArray[np.float64], seed: int) -> Plan:
        """The plan for given paragraph scores."""
        times = self._times(corpus, scores, seed)
        if not times.any():
            raise CurriculumError(f"plan.tokens={self.tokens} is less than a paragraph. Raise it.")
        weights = loss_weights(scores) if self.weighted else np.ones(len(corpus), dtype=np.float32)
        return Plan(corpus, times, weights, partial(paced, self.pacing, scores, times, seed), self.share < 1)

    def _times(self, corpus: Corpus, scores: NDArray[np.float64], seed: int) -> NDArray[np.int32]:
        times = corpus.readable.astype(np.int32)
        if self.share < 1:
            times *= np.bincount(top_share(sort_by(scores, seed), corpus.lengths, self.share), minlength=len(corpus))
        elif self.sampling or self.tokens or self.sources:
            uniform = generator(seed, "sampling").random(len(corpus))
            shares = self.sources or corpus.default_shares(self.tokens)
            for name, budget in budgets(corpus.sizes, shares, self.tokens).items():
                span = corpus.sources[name]
                ids = np.flatnonzero(corpus.readable[span]) + span.start
                lengths = corpus.lengths[ids]
                times[ids] = sampled_times(scores[ids], lengths, budget, self.sampling, self.max_repeats, uniform[ids])
        return times

    @property
    def chooses_text(self) -> bool:
        """Whether it reads or weights anything but an even share of each source."""
        return bool(self.sampling or self.sources or self.weighted or self.share < 1)

    def even(self) -> "Curriculum":
        """The same pacing and number of tokens, without any choice of text."""
        return Curriculum(self.order, pacing=self.pacing, tokens=self.tokens)

    def control(self) -> "Curriculum":
        """The same tokens and loss weights, shuffled anew for each pass. Scores that decide neither are forgotten."""
        scored = self.weighted or self.share < 1 or self.sampling
        return replace(self, pacing="shuffled", order=self.order if scored else "shuffled")
