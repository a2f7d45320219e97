"""What a plan reads: each source's share and repeats, and the paragraphs that come first, last, most and never."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.corpus import Corpus
from curriculum.fields.result import Fields
from curriculum.fields.training import NeverRead, PlanDetails, PlanRead, SourceRead
from curriculum.plans.curriculum import Curriculum
from curriculum.plans.plan import Plan

_SHOWN = 5
_FEW = 3
_SHOWN_CHARS = 240
_STRETCHES = 40


def order_fields(curriculum: Curriculum) -> Fields:
    order = curriculum.order
    fields = Fields(order=order) if isinstance(order, str) else Fields(weights=dict(order))
    return fields.update(Fields(order_weights=dict(curriculum.order_weights))) if curriculum.order_weights else fields


def plan_fields(plan: Plan, scores: NDArray[np.float64], curriculum: Curriculum) -> Fields:
    """A source's `repeats` is how often a pass reads it, on average."""
    corpus = plan.corpus
    order = plan.order(0)
    sources = {
        name: SourceRead(tokens=tokens, share=tokens / plan.tokens, repeats=tokens / max(corpus.sizes[name], 1))
        for name, tokens in plan.tokens_by_source.items()
    }
    reading = PlanDetails()
    if curriculum.pacing != "shuffled" and (curriculum.order != "shuffled" or curriculum.order_weights):
        reading.ends = ends_of(corpus, order)
    if len(sources) > 1:
        reading.sources = {
            name: [int(corpus.lengths[ids[(ids >= span.start) & (ids < span.stop)]].sum()) for ids in _stretches(order)]
            for name, span in corpus.sources.items()
        }
    if (plan.times != corpus.readable).any():
        reading.update(_choice(plan, scores, is_scored=bool(curriculum.sampling)))
    return Fields(plan=PlanRead(tokens=plan.tokens, sources=sources, withheld=len(corpus.withheld)), reading=reading)


def _choice(plan: Plan, scores: NDArray[np.float64], *, is_scored: bool) -> PlanDetails:
    corpus = plan.corpus
    ranked = np.lexsort((-scores, -plan.times))
    never = ranked[(plan.times[ranked] == 0) & corpus.readable[ranked]]
    by_times = np.bincount(plan.times, plan.times * corpus.lengths) / plan.tokens
    lengths = {"read": corpus.lengths.repeat(plan.times), "corpus": corpus.lengths[corpus.readable]}
    details = PlanDetails(
        times=[[int(plan.times[p]), _shown(corpus, p)] for p in (*ranked[:_SHOWN], *never[-_SHOWN:])],
        never=NeverRead(paragraphs=len(never), share=float(corpus.lengths[never].sum() / corpus.lengths.sum())),
        lengths={name: np.quantile(each, [0.25, 0.5, 0.75]).tolist() for name, each in lengths.items()},
        repeats={times: share for times, share in enumerate(by_times.tolist()) if share},
    )
    if is_scored:
        by_score = np.flatnonzero(corpus.readable)[np.argsort(-scores[corpus.readable], kind="stable")]
        parts = {"top": by_score[:_FEW], "middle": by_score[len(by_score) // 2 :][:_FEW], "bottom": by_score[-_FEW:]}
        details.ranked = [[place, int(plan.times[p]), _shown(corpus, p)] for place, ids in parts.items() for p in ids]
    return details


def ends_of(corpus: Corpus, order: NDArray[np.int64], count: int = _SHOWN) -> list[list[Any]]:
    """The place and the start of the text of an order's first and last paragraphs."""
    places = sorted({*range(len(order))[:count], *range(len(order))[-count:]})
    return [[place + 1, _shown(corpus, order[place])] for place in places]


def feature_profile(features: Mapping[str, NDArray[np.float64]], order: NDArray[np.int64]) -> dict[str, list[float]]:
    """Each feature's mean in each stretch of an order."""
    return {name: [float(values[ids].mean()) for ids in _stretches(order)] for name, values in features.items()}


def _stretches(order: NDArray[np.int64]) -> list[NDArray[np.int64]]:
    return np.array_split(order, min(_STRETCHES, len(order)))


def _shown(corpus: Corpus, paragraph: int) -> str:
    text = corpus.text(int(paragraph))
    return text if len(text) <= _SHOWN_CHARS else text[:_SHOWN_CHARS] + "…"
