"""The cost of the features, from an empty cache."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.bench import Bench
from benchmarks.measuring import isolated, timed
from curriculum.api import compute_features
from curriculum.corpus.corpus import Corpus
from curriculum.features.settings import GROUPS, SYNTAX
from curriculum.report.tables import Table, Value
from curriculum.runtime.cache import Cache


def _afresh(corpus: Corpus, names: Sequence[str], **options: Any) -> dict[str, dict[str, float]]:
    with tempfile.TemporaryDirectory() as folder:
        corpus = replace(corpus, workspace=replace(corpus.workspace, cache=Cache(Path(folder))))
        return {name: dict(facts) for name, facts in compute_features(corpus, names, **options).facts.items()}


def cost(bench: Bench) -> Iterator[Table]:
    names = [name for name in GROUPS["all"] if name not in SYNTAX]
    runs = {
        "15 features, whole corpus": isolated(partial(_afresh, bench.corpus, names)),
    }
    rows: list[list[Value]] = [[name, r.seconds, r.gigabytes] for name, r in runs.items()]
    yield Table("Features that need no parser", ["", "CPU seconds", "private GB"], rows)


def annotation(bench: Bench) -> Iterator[Table]:
    corpus = bench.quarter()
    seconds = timed(partial(_afresh, corpus, SYNTAX, workers=1)).seconds
    row: list[Value] = [seconds, round(len(corpus.tokens) / seconds)]
    yield Table(f"Tagging and parsing {len(corpus.tokens):,} tokens", ["CPU seconds", "tokens a second"], [row])
