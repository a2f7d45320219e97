"""What a plan reads: each source's share and repeats, and the paragraphs that are read most often and never."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.corpus import Corpus
from curriculum.plans.curriculum import Curriculum
from curriculum.plans.plan import Plan
from curriculum.report.plots import Plot, shares_plot
from curriculum.report.tables import Table, Value

_SHOWN = 5
_SHOWN_CHARS = 240
_STRETCHES = 40


def _shown(corpus: Corpus, paragraph: int) -> str:
    text = corpus.text(int(paragraph))
    return text if len(text) <= _SHOWN_CHARS else text[:_SHOWN_CHARS] + "…"


def ends_of(corpus: Corpus, order: NDArray[np.int64], count: int = _SHOWN) -> list[list[Value]]:
    """The place and the start of the text of an order's first and last paragraphs."""
    places = sorted({*range(len(order))[:count], *range(len(order))[-count:]})
    return [[place + 1, _shown(corpus, order[place])] for place in places]


def order_fields(curriculum: Curriculum) -> dict[str, Any]:
    return {"order": curriculum.order} if isinstance(curriculum.order, str) else {"weights": curriculum.order}


def plan_fields(plan: Plan) -> dict[str, Any]:
    """`repeats` is how often a pass reads the source, on average."""
    sizes = plan.corpus.sizes
    sources = {
        name: {"tokens": tokens, "share": tokens / plan.tokens, "repeats": tokens / max(sizes[name], 1)}
        for name, tokens in plan.tokens_by_source.items()
    }
    return {"plan": {"tokens": plan.tokens, "sources": sources, "withheld": len(plan.corpus.withheld)}}


def plan_blocks(plan: Plan, scores: NDArray[np.float64], curriculum: Curriculum) -> list[Table | Plot]:
    corpus = plan.corpus
    order = plan.order(0)
    blocks: list[Table | Plot] = []
    if "shuffled" not in (curriculum.order, curriculum.pacing):
        blocks.append(Table("First and last paragraphs", ["place", "text"], ends_of(corpus, order)))
    if len(corpus.sources) > 1:
        rows: list[list[Value]] = [
            [name, source["tokens"], 100 * source["share"], source["repeats"]]
            for name, source in plan_fields(plan)["plan"]["sources"].items()
        ]
        stretches = np.array_split(order, min(_STRETCHES, len(order)))
        tokens = {
            name: [int(corpus.lengths[ids[(ids >= span.start) & (ids < span.stop)]].sum()) for ids in stretches]
            for name, span in corpus.sources.items()
        }
        header = ["source", "tokens", "share (%)", "repeats"]
        table = Table("Sources in an epoch", header, rows, printed=True, released_as=("Sources in a pass", header))
        blocks += [table, shares_plot(tokens)]
    if (plan.times != corpus.readable).any():
        ranked = np.lexsort((-scores, -plan.times))
        never = ranked[(plan.times[ranked] == 0) & corpus.readable[ranked]]
        share = 100 * corpus.lengths[never].sum() / corpus.lengths.sum()
        rows = [[int(plan.times[p]), _shown(corpus, p)] for p in (*ranked[:_SHOWN], *never[-_SHOWN:])]
        note = f"{len(never):,} paragraphs, with {share:.0f}% of the corpus's tokens, are never read."
        blocks.append(Table("Paragraphs read most often, and never", ["times", "text"], rows, note))
    return blocks
