"""How near the kernel is to two floors: its own arithmetic with every row in the cache, and the processor's peak."""

import time
from collections.abc import Iterator

import numpy as np

from benchmarks.bench import Bench
from curriculum.features.matrix import Features
from curriculum.learners.word2vec.fused import FusedUpdate, drawn_examples
from curriculum.learners.word2vec.settings import EmbeddingSettings
from curriculum.models.word2vec.cbow import CBOW
from curriculum.plans.curriculum import Curriculum
from curriculum.plans.plan import Plan
from curriculum.report.tables import Table, Value
from curriculum.runtime.workers import single_threaded

_CACHED_WORDS = 32
_SIDE = 1024


def _peak() -> float:
    """Multiply-adds a second, in the best of some large matrix products by BLAS."""
    matrix, seconds = np.ones((_SIDE, _SIDE), np.float32), []
    with single_threaded():
        for _ in range(10):
            start = time.perf_counter()
            matrix @ matrix
            seconds.append(time.perf_counter() - start)
    return _SIDE**3 / min(seconds)


def _parts(plan: Plan, settings: EmbeddingSettings) -> dict[str, float]:
    """CPU seconds over one pass."""
    model = CBOW(len(plan.vocabulary.words), settings.dim)
    update, cached_update = FusedUpdate(model, settings), FusedUpdate(CBOW(_CACHED_WORDS, settings.dim), settings)
    seconds = dict.fromkeys(("drawing", "updating", "with cached rows", "at the peak"), 0.0)
    peak, mark = _peak(), time.process_time()

    def lap(part: str | None) -> None:
        nonlocal mark
        before, mark = mark, time.process_time()
        if part:
            seconds[part] += mark - before

    for examples, count, _ in drawn_examples(model, plan, settings, 0):
        lap("drawing")
        update(examples, count)
        lap("updating")
        contexts = int((examples.stops[:count] - examples.starts[:count] - 1).sum())
        seconds["at the peak"] += settings.dim * (2 * contexts + 3 * (settings.negatives + 1) * count) / peak
        examples.words[:] &= _CACHED_WORDS - 1
        examples.negatives[:] &= _CACHED_WORDS - 1
        lap(None)
        cached_update(examples, count)
        lap("with cached rows")
    return seconds


def table(bench: Bench) -> Iterator[Table]:
    corpus = bench.quarter()
    bench.trained(bench.tiny)  # compiles
    plan = Curriculum().plan(corpus, Features({}), 0)
    by_width = {dim: _parts(plan, EmbeddingSettings(dim=dim)) for dim in (100, 300)}
    rows: list[list[Value]] = [[dim, *parts.values()] for dim, parts in by_width.items()]
    note = "The last column is computed: word2vec's multiply-adds, at the speed of a large matrix product."
    yield Table("One pass over the first quarter, in CPU seconds", ["width", *by_width[100]], rows, note)
