"""Subwords and skip-gram: their speed, beside gensim's."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from benchmarks.bench import Bench
from benchmarks.measuring import isolated
from benchmarks.peers import train_gensim
from curriculum.api import train
from curriculum.corpus.corpus import Corpus
from curriculum.learners.word2vec.settings import Architecture, EmbeddingSettings
from curriculum.report.tables import Table, Value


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
    train(corpus, embedding=EmbeddingSettings(subwords="ngrams", epochs=1))
