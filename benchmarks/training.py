"""Preparing and training, beside gensim and fastText."""

import math
import shutil
import tempfile
from collections.abc import Iterator
from functools import partial

from benchmarks.bench import Bench
from benchmarks.limit import floors
from benchmarks.measuring import isolated, timed
from benchmarks.peers import fasttext_seconds, train_gensim
from curriculum.api import load_corpus, train
from curriculum.corpus.corpus import Corpus
from curriculum.learners.settings import SCHEDULES, DimensionSettings, EmbeddingSettings
from curriculum.report.tables import Table, Value


def preparing(bench: Bench) -> Iterator[Table]:
    with tempfile.TemporaryDirectory() as cache:
        load = partial(load_corpus, name="enwiki2015", data_dir=bench.workspace.data.given, cache_dir=cache)
        runs = {"first run": timed(load), "later run": timed(load)}
    rows: list[list[Value]] = [
        [name, run.wall_seconds, run.seconds, bench.passes(run.seconds)] for name, run in runs.items()
    ]
    yield Table("Preparing the whole corpus", ["", "seconds", "CPU seconds", "passes"], rows)


def speed(bench: Bench) -> Iterator[Table]:
    tokens, sentiment = len(bench.corpus.tokens), bench.task(name="sentiment")
    runs = {"gensim": bench.gensim, "fused": bench.fused}
    runs["fused, negative_reuse=1"] = bench.trained(bench.corpus, negative_reuse=1)
    rows: list[list[Value]] = []
    for name, run in runs.items():
        accuracy = sentiment.evaluate(run.result, ["dev"], 0).scores["dev"].value
        pace = [run.seconds, tokens / run.seconds / 1e6, 1 / bench.passes(run.seconds)]
        rows.append([name, *pace, bench.men(run.result), accuracy])
    header = ["trainer", "CPU seconds", "M tokens/s", "× gensim", "MEN", "sentiment dev"]
    yield Table(f"One pass over {tokens:,} tokens", header, rows)
    parts = floors(bench.corpus)
    floor = parts["drawing"] + max(parts["memory"], parts["arithmetic"])
    row: list[Value] = [*parts.values(), floor, 100 * floor / bench.fused.seconds]
    note = "The floor is drawing plus the larger of the other two, as if they overlapped perfectly."
    yield Table("The kernel's limit, in CPU seconds", [*parts, "floor", "% of the limit reached"], [row], note)


def variants(bench: Bench) -> Iterator[Table]:
    corpus, default = bench.quarter(), EmbeddingSettings()
    gensim = train_gensim(corpus, default).seconds
    seconds = {"gensim": gensim, "torch backend": bench.trained(corpus, backend="torch").seconds}
    if shutil.which("fasttext"):
        seconds["fastText"] = fasttext_seconds(corpus, default)
    seconds["fused"] = bench.trained(corpus).seconds
    rows: list[list[Value]] = [[name, spent, gensim / spent] for name, spent in seconds.items()]
    wide, ours = train_gensim(corpus, EmbeddingSettings(dim=300)).seconds, bench.trained(corpus, dim=300).seconds
    rows += [["gensim, width 300", wide, 1.0], ["fused, width 300", ours, wide / ours]]
    yield Table("One pass over the first quarter", ["trainer", "CPU seconds", "× gensim"], rows)


def schedules(bench: Bench) -> Iterator[Table]:
    corpus, seconds = bench.quarter(), dict.fromkeys(("plain", *SCHEDULES), math.inf)
    for method in [*seconds] * 5:  # in turns, since a machine's speed drifts
        run = bench.trained(corpus, dimensions=DimensionSettings(name=method))  # type: ignore[arg-type]
        seconds[method] = min(seconds[method], run.seconds)
    rows: list[list[Value]] = [[method, spent, seconds["plain"] / spent] for method, spent in seconds.items()]
    yield Table("The best of five passes over the first quarter", ["dimensions", "CPU seconds", "× plain"], rows)


def _trial(corpus: Corpus) -> None:
    train(corpus)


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
