"""A curriculum: which paragraphs are read, how often, and when."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.corpus import Corpus
from curriculum.plans.orders import Baseline, baseline_scores, loss_weights, sort_by, top_share, z_normalise
from curriculum.plans.pacing import Pacing, paced
from curriculum.plans.plan import Plan
from curriculum.plans.sampling import budgets, sampled_times
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.seeds import generator

Order = Baseline | Mapping[str, float]  # a baseline's name, or weights by feature


class Scorer(Protocol):
    @property
    def values(self) -> Mapping[str, NDArray[np.float64]]: ...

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
    order_weights: Mapping[str, float] | None = None
    pooled: bool = False
    # If given, the text is drawn as DSIR draws it: without repeats, from the paragraphs of at least so many tokens, by
    # the one feature of `order` as a log weight.
    shortest: int | None = None

    def values(self) -> dict[str, Any]:
        """The curriculum's fields, by key."""
        own_keys = {"order": "order", "weighted": "embedding.weighted_loss", "share": "share", "shortest": "shortest"}
        return {own_keys.get(name, f"plan.{name}"): value for name, value in vars(self).items()}

    def scores(self, corpus: Corpus, features: Scorer, seed: int) -> NDArray[np.float64]:
        if isinstance(self.order, str):
            return baseline_scores(self.order, corpus.lengths, seed)
        if self.shortest is not None:  # the Gumbel top-k trick
            (log_weights,) = (features.values[name] for name in self.order)
            return log_weights + generator(seed, "sampling").gumbel(size=len(corpus))
        return features.scores(self.order)

    @property
    def features(self) -> list[str]:
        """The features that it weighs."""
        return list(dict.fromkeys([*(() if isinstance(self.order, str) else self.order), *(self.order_weights or ())]))

    def plan(self, corpus: Corpus, features: Scorer, seed: int) -> Plan:
        for_order = features.scores(self.order_weights) if self.order_weights else None
        return self.plan_by(corpus, self.scores(corpus, features, seed), seed, for_order)

    def plan_by(
        self, corpus: Corpus, scores: NDArray[np.float64], seed: int, for_order: NDArray[np.float64] | None = None
    ) -> Plan:
        """The plan for given paragraph scores. They decide the order too, unless there are others `for_order`."""
        times = self._times(corpus, scores, seed)
        if not times.any():
            raise CurriculumError(f"plan.tokens={self.tokens} is less than a paragraph. Raise it.")
        weights = loss_weights(scores) if self.weighted else np.ones(len(corpus), dtype=np.float32)
        order = partial(paced, self.pacing, scores if for_order is None else for_order, times, seed)
        return Plan(corpus, times, weights, order, self.share < 1)

    def _times(self, corpus: Corpus, scores: NDArray[np.float64], seed: int) -> NDArray[np.int32]:
        times = corpus.readable.astype(np.int32)
        if self.share < 1:
            times *= np.bincount(top_share(sort_by(scores, seed), corpus.lengths, self.share), minlength=len(corpus))
        elif self.shortest is not None:
            ranked = np.argsort(-scores)
            ranked = ranked[(corpus.readable & (corpus.lengths >= self.shortest))[ranked]]
            times[:] = 0
            times[ranked[np.cumsum(corpus.lengths[ranked]) <= (self.tokens or np.inf)]] = 1
        elif self.sampling or self.tokens or self.sources:
            uniform = generator(seed, "sampling").random(len(corpus))
            pooled = np.zeros(len(corpus))
            pooled[corpus.readable] = z_normalise(scores[corpus.readable]) if self.pooled else 0
            for span, budget in self._budgets(corpus):
                ids = np.flatnonzero(corpus.readable[span]) + span.start
                if len(ids):
                    log_odds = self.sampling * (pooled[ids] if self.pooled else z_normalise(scores[ids]))
                    times[ids] = sampled_times(log_odds, corpus.lengths[ids], budget, self.max_repeats, uniform[ids])
        return times

    def _budgets(self, corpus: Corpus) -> list[tuple[slice, int]]:
        """The tokens to read from each stretch of the corpus. Pooled sources without shares are one stretch."""
        shares = self.sources or corpus.default_shares(self.tokens)
        by_source = budgets(corpus.sizes, shares, self.tokens)
        if self.pooled and not shares:
            return [(slice(0, len(corpus)), self.tokens or sum(by_source.values()))]
        return [(corpus.sources[name], budget) for name, budget in by_source.items()]

    @property
    def chooses_text(self) -> bool:
        """Whether it reads or weights anything but an even share of each source."""
        return bool(self.sampling or self.sources or self.weighted or self.share < 1 or self.shortest is not None)

    def even(self) -> "Curriculum":
        """The same pacing and number of tokens, without any choice of text."""
        return Curriculum(self.order, pacing=self.pacing, tokens=self.tokens, pooled=self.pooled)

    def unsearched(self) -> "Curriculum":
        """What stands without any scores: the budget and any shares, shuffled."""
        limit = self.max_repeats if self.pooled else Curriculum.max_repeats
        return Curriculum(
            pacing="shuffled", tokens=self.tokens, sources=self.sources, pooled=self.pooled, max_repeats=limit
        )

    def control(self) -> "Curriculum":
        """The same tokens and loss weights, shuffled anew for each pass. Scores that decide neither are forgotten."""
        scored = self.weighted or self.share < 1 or self.sampling or self.shortest is not None
        return replace(self, pacing="shuffled", order=self.order if scored else "shuffled", order_weights=None)
