"""Subwords and skip-gram: their speed and their task scores, beside gensim's."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from statistics import fmean, stdev
from typing import Any

from benchmarks.bench import WHOLE, Bench
from benchmarks.measuring import isolated
from benchmarks.peers import train_gensim
from curriculum.api import train
from curriculum.corpus.corpus import Corpus
from curriculum.learners.settings import Architecture, EmbeddingSettings
from curriculum.report.tables import Table, Value
from curriculum.study.confirmation import fresh_seeds

_TASKS = ("ner", "pos", "parse")
_NARROW: dict[str, Any] = {"window": 2, "sample": 1e-3, "lr": 0.1}
_CANDIDATES: list[dict[str, Any]] = [
    {"subwords": "affixes", "lr": 0.1},
    {"subwords": "affixes", **_NARROW},
    {"subwords": "affixes", "positions": True, **_NARROW},
    {"subwords": "affixes", "positions": True, **_NARROW, "window": 5},
    {"subwords": "ngrams", "positions": True, **_NARROW},
]


def speed(bench: Bench) -> Iterator[Table]:
    corpus, rows = bench.quarter(), list[list[Value]]()
    kinds: list[tuple[Architecture, Any]] = [("cbow", "affixes"), ("cbow", "ngrams"), ("skipgram", "none")]
    plain = bench.trained(corpus)
    for learner, subwords in kinds:
        ours, beside = bench.trained(corpus, learner=learner, subwords=subwords), list[Value]([None] * 3)
        if subwords != "affixes":
            theirs = train_gensim(corpus, EmbeddingSettings(subwords=subwords), learner)
            beside = [theirs.seconds, theirs.seconds / ours.seconds, bench.men(theirs.result)]
        rows.append(
            [f"{learner}, {subwords}", ours.seconds, ours.seconds / plain.seconds, bench.men(ours.result), *beside]
        )
    header = [
        "learner, subwords",
        "CPU seconds",
        "× plain CBOW's",
        "MEN",
        "gensim's seconds",
        "× gensim",
        "gensim's MEN",
    ]
    note = f"Plain CBOW takes {plain.seconds:.1f} s, and has MEN {bench.men(plain.result):.1f}."
    yield Table("One pass over the first quarter", header, rows, note)
    memory = isolated(partial(_ngram_trial, bench.corpus)).gigabytes
    yield Table("A training with n-grams on the whole corpus", ["private GB"], [[memory]])


def _ngram_trial(corpus: Corpus) -> None:
    train(corpus, embedding=EmbeddingSettings(subwords="ngrams"))


def scores(bench: Bench) -> Iterator[Table]:
    """Each task takes the candidate that is best on dev, and is then tested on fresh seeds."""
    tasks, dev = {name: bench.task(name=name) for name in _TASKS}, []
    for options in _CANDIDATES:
        vectors = train(bench.corpus, embedding=EmbeddingSettings(**options))
        dev.append({name: task.evaluate(vectors, ["dev"], 0).scores["dev"].value for name, task in tasks.items()})
    rows: list[list[Value]] = [
        [_shown(options), *found.values()] for options, found in zip(_CANDIDATES, dev, strict=True)
    ]
    yield Table("Dev, on one seed", ["settings", *tasks], rows)
    best = {name: max(range(len(dev)), key=lambda number: dev[number][name]) for name in tasks}
    tests: dict[str, list[float]] = {name: [] for name in tasks}
    for seed, number in itertools.product(fresh_seeds(0, 5), set(best.values())):
        vectors = train(bench.corpus, embedding=EmbeddingSettings(**_CANDIDATES[number]), seed=seed)
        for name in (name for name in tasks if best[name] == number):
            tests[name].append(tasks[name].evaluate(vectors, ["test"], seed).scores["test"].value)
    rows = [[name, _shown(_CANDIDATES[best[name]]), fmean(found), stdev(found)] for name, found in tests.items()]
    yield Table("Test, on five fresh seeds", ["task", "settings", "mean", "standard deviation"], rows)


def fasttext(bench: Bench) -> Iterator[Table]:
    """gensim's FastText is so slow that it is tuned on a tenth of the corpus, and tested on one seed."""
    tasks, rows = {name: bench.task(name=name) for name in _TASKS}, list[list[Any]]()
    for rate, window in itertools.product((0.05, 0.1), (2, 5)):
        vectors = train_gensim(bench.tenth, EmbeddingSettings(subwords="ngrams", lr=rate, window=window)).result
        rows.append(
            [rate, window, *(tasks[name].evaluate(vectors, ["dev"], 0).scores["dev"].value for name in _TASKS[:2])]
        )
    yield Table("Dev, on a tenth of the corpus", ["rate", "window", *_TASKS[:2]], rows)
    rate, window, *_ = max(rows, key=lambda row: sum(row[2:]))
    settings, data = EmbeddingSettings(subwords="ngrams", lr=rate, window=window), bench.workspace.data.given
    files = {
        split: f"{data}/ner/bc5cdr/{name}.tsv.gz"
        for split, name in zip(("train", "dev", "test"), ("train", "devel", "test"), strict=True)
    }
    clinical = bench.prepared(replace(WHOLE, add=(f"{data}/corpora/clinical-trials/trials.txt.xz",)))
    for corpus, its_tasks in ((bench.corpus, tasks), (clinical, {"bc5cdr": bench.task(name="ner", **files)})):
        vectors = train_gensim(corpus, settings).result
        row: list[Value] = [task.evaluate(vectors, ["test"], 0).scores["test"].value for task in its_tasks.values()]
        yield Table(f"Test, at rate {rate} and window {window}", list(its_tasks), [row])


def _shown(options: dict[str, Any]) -> str:
    return " ".join(f"{name}={value}" for name, value in options.items())
