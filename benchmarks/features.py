"""The cost of the features, from an empty cache."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.bench import Bench
from benchmarks.measuring import isolated, timed
from curriculum.api import compute_features
from curriculum.corpus.corpus import Corpus
from curriculum.corpus.settings import CorpusSettings
from curriculum.features.settings import GROUPS, SYNTAX
from curriculum.report.tables import Table, Value
from curriculum.runtime.cache import Cache

_TITLES = 17_000_000


def _afresh(corpus: Corpus, names: Sequence[str], **options: Any) -> dict[str, dict[str, float]]:
    with tempfile.TemporaryDirectory() as folder:
        corpus = replace(corpus, workspace=replace(corpus.workspace, cache=Cache(Path(folder))))
        return {name: dict(facts) for name, facts in compute_features(corpus, names, **options).facts.items()}


def _write_titles(path: Path, corpus: Corpus) -> None:
    """Harder than the real list: every word is in the corpus, so no title can be skipped."""
    rng, words = np.random.default_rng(0), np.array([word for word in corpus.words if word.isalpha()], dtype=object)
    with path.open("w", encoding="utf-8") as stream:
        for length in (2, 3, 3, 4):
            stream.writelines("_".join(title) + "\n" for title in rng.choice(words, (_TITLES // 4, length)).tolist())


def cost(bench: Bench) -> Iterator[Table]:
    names = [name for name in GROUPS["all"] if name not in SYNTAX]
    runs = {
        "15 features, a tenth": isolated(partial(_afresh, bench.tenth, names)),
        "15 features, whole corpus": (whole := isolated(partial(_afresh, bench.corpus, names))),
    }
    with tempfile.TemporaryDirectory() as folder:
        _write_titles(titles := Path(folder) / "titles", bench.corpus)
        work = partial(_afresh, bench.corpus, ["conventionalisation"], titles=titles)
        runs[f"{_TITLES:,} generated titles, whole corpus"] = isolated(work)
    rows: list[list[Value]] = [[name, r.seconds, bench.passes(r.seconds), r.gigabytes] for name, r in runs.items()]
    yield Table("Features that need no parser", ["", "CPU seconds", "passes", "private GB"], rows)
    rows = [[name, fact, value] for name, facts in whole.result.items() for fact, value in facts.items()]
    yield Table("Lexicons on the whole corpus", ["feature", "measure", "%"], rows)


def annotation(bench: Bench) -> Iterator[Table]:
    corpus = bench.prepared(CorpusSettings(name="enwiki2015", max_tokens=2_400_000))
    seconds = [timed(partial(_afresh, corpus, SYNTAX, workers=workers)).wall_seconds for workers in (1, 2)]
    rows: list[list[Value]] = [
        [workers, spent, round(len(corpus.tokens) / spent), seconds[0] / spent]
        for workers, spent in enumerate(seconds, 1)
    ]
    yield Table(f"Tagging and parsing {len(corpus.tokens):,} tokens", ["workers", "seconds", "tokens/s", "speed"], rows)
