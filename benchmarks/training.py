"""Preparing and training, beside gensim and fastText."""

import math
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.bench import Bench
from benchmarks.limit import floors
from benchmarks.measuring import isolated, timed
from benchmarks.peers import fasttext_seconds, train_gensim
from curriculum.api import load_corpus, train
from curriculum.corpus.corpus import Corpus
from curriculum.files.runs import read_result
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
    """Our times are the `train` stage of `result.json`: all that a user waits for, by the clock on the wall."""
    tokens, gensim, rows = len(bench.corpus.tokens), bench.gensim, list[list[Value]]()

    def add(name: str, seconds: float, *scores: float) -> None:
        rows.append([name, seconds, tokens / seconds / 1e6, gensim.wall_seconds / seconds, *scores])

    add("gensim", gensim.wall_seconds, bench.men(gensim.result))
    with tempfile.TemporaryDirectory() as kernels:
        for name, runs in {
            "the first run, which compiles": ["seed=0"],
            "later runs": ["seed=1", "seed=2", "seed=3"],
            "negative_reuse=1": ["embedding.negative_reuse=1"],
            "negative_reuse=10": ["embedding.negative_reuse=10"],
        }.items():
            if runs[0].startswith("embedding."):
                _job(bench, kernels, runs[0])  # compiles that setting's kernel
            results = [_job(bench, kernels, override) for override in runs]
            add(name, fmean(each["seconds"]["train"] for each in results), fmean(each["dev"] for each in results))
    yield Table(f"One pass over {tokens:,} tokens", ["trainer", "seconds", "M tokens/s", "× gensim", "MEN"], rows)
    parts = floors(bench.corpus)
    floor = parts["drawing"] + max(parts["memory"], parts["arithmetic"])
    row: list[Value] = [*parts.values(), floor, 100 * floor / bench.fused.seconds]
    note = "The floor is drawing plus the larger of the other two, as if they overlapped perfectly."
    yield Table("The kernel's limit, in CPU seconds", [*parts, "floor", "% of the limit reached"], [row], note)


def _job(bench: Bench, kernels: str, override: str) -> dict[str, Any]:
    """In a process of its own, with compiled kernels kept in this folder."""
    places = {"CURRICULUM_DATA": bench.workspace.data.given or "", "CURRICULUM_CACHE": bench.workspace.cache.root}
    environment = os.environ | {name: str(place) for name, place in places.items()} | {"NUMBA_CACHE_DIR": kernels}
    with tempfile.TemporaryDirectory() as out:
        command = f"-m curriculum.run job=train corpus=enwiki2015 task.dev=men {override}".split()
        subprocess.run([sys.executable, *command, f"out={out}"], env=environment, check=True, capture_output=True)
        return read_result(Path(out))


def variants(bench: Bench) -> Iterator[Table]:
    corpus, default = bench.quarter(), EmbeddingSettings()
    gensim = train_gensim(corpus, default).seconds
    seconds = {"gensim": gensim, "torch backend": bench.trained(corpus, backend="torch").seconds}
    if shutil.which("fasttext"):
        seconds["fastText"] = fasttext_seconds(corpus, default)
    seconds["fused"] = bench.trained(corpus).seconds
    rows: list[list[Value]] = [[name, spent, gensim / spent] for name, spent in seconds.items()]
    wide, ours = train_gensim(corpus, EmbeddingSettings(dim=300)).seconds, bench.trained(corpus, dim=300).seconds
    reusing = bench.trained(corpus, dim=300, negative_reuse=10).seconds
    rows += [["gensim, width 300", wide, 1.0], ["fused, width 300", ours, wide / ours]]
    rows += [["the same with negative_reuse=10", reusing, wide / reusing]]
    yield Table("One pass over the first quarter", ["trainer", "CPU seconds", "× gensim"], rows)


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
