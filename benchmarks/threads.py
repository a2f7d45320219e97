"""`embedding.threads`: the gain on this machine's cores, a model of the gain on more, and the scores with many."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from unittest.mock import patch

import numpy as np
from numpy.typing import NDArray

from benchmarks.bench import Bench
from benchmarks.measuring import timed
from curriculum.api import train
from curriculum.corpus.corpus import Corpus
from curriculum.features.matrix import Features
from curriculum.learners.word2vec import threaded
from curriculum.learners.word2vec.fused import drawn_examples
from curriculum.learners.word2vec.settings import EmbeddingSettings
from curriculum.models.word2vec.cbow import CBOW
from curriculum.plans.curriculum import Curriculum
from curriculum.plans.plan import Plan
from curriculum.report.tables import Table, Value

_PRIVATE_CACHE = 2**19  # bytes of a core's second-level cache
_MODELLED = (8, 32)
_KINDS: dict[str, dict[str, Any]] = {
    "CBOW, five passes": {"epochs": 5},
    "CBOW at rate 0.1, two passes": {"epochs": 2, "lr": 0.1},
    "skip-gram, one pass": {"learner": "skipgram"},
    "affixes and positions, two passes": {"subwords": "affixes", "positions": True, "epochs": 2},
}


def _writes(plan: Plan) -> NDArray[np.float64]:
    """How often the kernel's blocks write each input and output row, [2, V], counted on real draws."""
    settings, words = EmbeddingSettings(), len(plan.vocabulary.words)
    counts = np.zeros((2, words))
    for examples, count, _ in drawn_examples(CBOW(words, 1), plan, settings, 0):
        counts += np.bincount(examples.words[:count], minlength=words)
        counts[1] += np.bincount(examples.negatives[: count // settings.negative_reuse].ravel(), minlength=words)
    return counts


def _conflicts(writes: NDArray[np.float64], threads: int, copied: int, dim: int) -> float:
    """The share of writes whose row is shared, and is still in the cache of another core that wrote it."""
    shares = np.sort(writes / writes.sum(), axis=1)[:, ::-1][:, copied:]
    is_cached = -np.expm1(-shares * threads * _PRIVATE_CACHE / (4 * dim))
    return float((shares * is_cached).sum() * (threads - 1) / threads)


def _seconds_side_by_side(corpus: Corpus, settings: EmbeddingSettings) -> float:
    """The time for two trainings that share nothing, which is the most that this machine's two cores can give."""

    def run() -> None:
        with ThreadPoolExecutor(2) as executor:
            list(executor.map(lambda seed: train(corpus, embedding=settings, seed=seed), range(2)))

    return timed(run).wall_seconds


def speed(bench: Bench) -> Iterator[Table]:
    corpus = bench.quarter()
    writes, rows = _writes(Curriculum().plan(corpus, Features({}), 0)), list[list[Value]]()
    for dim in (100, 300):
        one, two = (bench.trained(corpus, dim=dim, epochs=3, threads=threads).wall_seconds for threads in (1, 2))
        with patch.object(threaded, "COPIED_ROWS", 1):
            shared = bench.trained(corpus, dim=dim, epochs=3, threads=2).wall_seconds
        conflicts = {threads: _conflicts(writes, threads, threaded.COPIED_ROWS, dim) for threads in (2, *_MODELLED)}
        price = max(2 * (shared - two) / one, 0) / (_conflicts(writes, 2, 1, dim) - conflicts[2])
        modelled = [threads / (2 * two / one + price * (conflicts[threads] - conflicts[2])) for threads in _MODELLED]
        apart = _seconds_side_by_side(corpus, EmbeddingSettings(dim=dim, epochs=3)) / 2
        rows.append([dim, one, one / shared, one / two, one / apart, *modelled])
    measured = ["seconds on one", "two, without copies", "two", "two, with a model each"]
    header = ["width", *measured, *(f"{n}, computed" for n in _MODELLED)]
    note = (
        "The computed gains price each conflict as the two measured ones do. They leave out the limits of the memory's "
        "bandwidth and of Python's lock, so they are upper bounds."
    )
    yield Table("Three passes over the first quarter, as gains over one thread", header, rows, note)


def scores(bench: Bench) -> Iterator[Table]:
    """On fewer cores the threads take turns, but each still holds its copies for a whole slice."""
    corpus, counts = bench.quarter(), (1, 32)
    rows: list[list[Value]] = [
        [name, *(bench.men(bench.trained(corpus, threads=threads, **options).result) for threads in counts)]
        for name, options in _KINDS.items()
    ]
    yield Table("MEN, on the first quarter", ["", *(f"{threads} thread(s)" for threads in counts)], rows)
