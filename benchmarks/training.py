"""Preparing, and training with each schedule, size and backend."""

import math
from collections.abc import Iterator
from functools import partial

from benchmarks.bench import Bench
from benchmarks.measuring import isolated
from curriculum.api import train
from curriculum.corpus.corpus import Corpus
from curriculum.learners.settings import SCHEDULES, DimensionSettings
from curriculum.learners.word2vec.settings import EmbeddingSettings
from curriculum.report.tables import Table, Value


def schedules(bench: Bench) -> Iterator[Table]:
    corpus, seconds = bench.quarter(), dict.fromkeys(("plain", *SCHEDULES), math.inf)
    for method in [*seconds] * 5:  # in turns, since a machine's speed drifts
        run = bench.trained(corpus, dimensions=DimensionSettings(name=method))  # type: ignore[arg-type]
        seconds[method] = min(seconds[method], run.seconds)
    rows: list[list[Value]] = [[method, spent, seconds["plain"] / spent] for method, spent in seconds.items()]
    yield Table("The best of five passes over the first quarter", ["dimensions", "CPU seconds", "× plain"], rows)


def _trial(corpus: Corpus) -> None:
    train(corpus, embedding=EmbeddingSettings(epochs=1))


def scaling(bench: Bench) -> Iterator[Table]:
    rows: list[list[Value]] = []
    for corpus in (bench.tenth, bench.corpus):
        run, tokens = bench.fused if corpus is bench.corpus else bench.trained(corpus), len(corpus.tokens)
        memory = isolated(partial(_trial, corpus)).gigabytes
        rows.append([tokens, len(corpus), len(corpus.vocabulary.words), 1e9 * run.seconds / tokens, memory])
    yield Table("Scaling", ["tokens", "paragraphs", "words", "ns a token", "private GB"], rows)


def backends(bench: Bench) -> Iterator[Table]:
    corpus = bench.quarter()
    rows: list[list[Value]] = [
        [backend, bench.men(train(corpus, embedding=EmbeddingSettings(epochs=5, backend=backend)))]
        for backend in ("fused", "torch")
    ]
    yield Table("Five passes over the first quarter", ["backend", "MEN"], rows)
