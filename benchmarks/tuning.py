"""Whether a search under a budget beats random search, and whether cheap trials could stand in for full ones.

Both use small text. Their two sets are among the test sets of the similarity ladder, so tune nothing on them.
"""

from collections.abc import Iterator
from statistics import fmean
from typing import Any

import numpy as np
from scipy.stats import spearmanr

from benchmarks.bench import Bench
from curriculum.api import train
from curriculum.corpus.settings import CorpusSettings
from curriculum.jobs.engine import run_job
from curriculum.learners.settings import RANGE
from curriculum.learners.word2vec.settings import EmbeddingSettings
from curriculum.report.tables import Table, Value
from curriculum.runtime.ranges import Space
from curriculum.search.optimisers import uniform_point

_TEXT = CorpusSettings(name="enwiki2015", max_tokens=400_000, lowercase=True, min_count=3)
_TASK = {"dev": "mturk771", "test": "mturk287"}
_FIXED: dict[str, Any] = {"dim": 50, "negatives": 5}
_MINUTES = 0.75
_SEEDS = 3
_POINTS = 14


def against_random(bench: Bench) -> Iterator[Table]:
    """The starting points are the same on both sides. Each winner is scored by the dev score that chose it."""
    corpus = bench.prepared(_TEXT)
    rows: list[list[Value]] = []
    for name in ("botorch", "random"):
        search = {"name": name, "space": ["settings"], "minutes": _MINUTES, "confirm_seeds": 0}
        given: dict[str, Any] = {"task": _TASK, "embedding": _FIXED, "search": search, "workers": 1}
        found = [
            run_job(corpus=corpus, seed=seed, data_dir=bench.workspace.data.given, **given).fields
            for seed in range(_SEEDS)
        ]
        by_seed = ", ".join(f"{each['dev']:.1f}" for each in found)
        means = [fmean(each[split] for each in found) for split in ("dev", "test")]
        rows.append([name, fmean(len(each["trials"]) for each in found), by_seed, *means])
    yield Table(f"Searches of {_MINUTES} minutes", ["search", "trials", "dev by seed", "dev", "test"], rows)


def cheap_trials(bench: Bench) -> Iterator[Table]:
    corpus, task = bench.prepared(_TEXT), bench.task(**_TASK)
    usual = EmbeddingSettings().ranges(RANGE)
    space = Space({name: usual[f"embedding.{name}"] for name in ("lr", "window", "sample")}, dict)
    points = [uniform_point(space, np.random.default_rng(number)) for number in range(_POINTS)]

    def scores(passes: int, seed: int) -> list[float]:
        every = (EmbeddingSettings(epochs=passes, **_FIXED | point) for point in points)
        return [task.score({}, train(corpus, embedding=each, seed=seed), "dev", "cpu").value for each in every]

    full = scores(corpus.epochs, 0)
    rows: list[list[Value]] = []
    for passes in (corpus.epochs // 10, corpus.epochs // 4, corpus.epochs):
        cheap = scores(passes, 1)
        rows.append([passes, float(spearmanr(cheap, full).statistic), max(full) - full[int(np.argmax(cheap))]])
    header = ["passes", "rank correlation", "dev lost by taking its best"]
    yield Table(f"{_POINTS} random settings, against {corpus.epochs} passes on another seed", header, rows)
