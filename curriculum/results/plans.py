"""What a plan reads: each source's share and repeats, and the paragraphs that come first, last, most and never."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.corpus import Corpus
from curriculum.plans.curriculum import Curriculum
from curriculum.plans.plan import Plan

_SHOWN = 5
_SHOWN_CHARS = 240
_STRETCHES = 40


def order_fields(curriculum: Curriculum) -> dict[str, Any]:
    return {"order": curriculum.order} if isinstance(curriculum.order, str) else {"weights": curriculum.order}


def plan_fields(plan: Plan, scores: NDArray[np.float64], curriculum: Curriculum) -> dict[str, Any]:
    """A source's `repeats` is how often a pass reads it, on average."""
    corpus = plan.corpus
    order = plan.order(0)
    sources = {
        name: {"tokens": tokens, "share": tokens / plan.tokens, "repeats": tokens / max(corpus.sizes[name], 1)}
        for name, tokens in plan.tokens_by_source.items()
    }
    reading: dict[str, Any] = {}
    if "shuffled" not in (curriculum.order, curriculum.pacing):
        reading["ends"] = ends_of(corpus, order)
    if len(sources) > 1:
        reading["sources"] = {
            name: [int(corpus.lengths[ids[(ids >= span.start) & (ids < span.stop)]].sum()) for ids in _stretches(order)]
            for name, span in corpus.sources.items()
        }
    if (plan.times != corpus.readable).any():
        ranked = np.lexsort((-scores, -plan.times))
        never = ranked[(plan.times[ranked] == 0) & corpus.readable[ranked]]
        reading["times"] = [[int(plan.times[p]), _shown(corpus, p)] for p in (*ranked[:_SHOWN], *never[-_SHOWN:])]
        reading["never"] = {
            "paragraphs": len(never),
            "share": float(corpus.lengths[never].sum() / corpus.lengths.sum()),
        }
    return {"plan": {"tokens": plan.tokens, "sources": sources, "withheld": len(corpus.withheld)}, "reading": reading}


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
