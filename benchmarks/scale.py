"""Memory and time where the text is large."""

import logging
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.bench import WHOLE, Bench
from benchmarks.measuring import isolated
from curriculum.api import compute_features, load_corpus
from curriculum.corpus.corpus import Corpus
from curriculum.corpus.sources import corpus_files
from curriculum.features import kneser_ney
from curriculum.features.settings import FeatureSettings
from curriculum.features.simplicity import character_model, word_model
from curriculum.jobs.engine.running import run_job
from curriculum.report.tables import Table, Value
from curriculum.stats.correlation import rank_correlation
from curriculum.tasks.parsing.task import Parsing
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.scoring.evaluator import Evaluator
from curriculum.tasks.splitting.splits import Splits
from curriculum.vectors.vectors import Vectors

_COPIES = 13
_MODELS = {"word_lm": word_model, "char_lm": character_model}


def _language_model(corpus: Corpus, name: str, memory: float | None) -> Any:
    model = _MODELS[name](corpus, getattr(FeatureSettings(), f"{name}_order"))
    return memory and replace(model, memory=memory).mean_log_probabilities()


def language_models(bench: Bench) -> Iterator[Table]:
    """With the bound scaled down from a billion tokens to this corpus, against no bound."""
    bound, rows = kneser_ney.MEMORY * len(bench.corpus.tokens) / 1e9, list[list[Value]]()
    for name in _MODELS:
        idle, exact, bounded = (isolated(partial(_language_model, bench.corpus, name, m)) for m in (None, 1e12, bound))
        costs = [part for run in (exact, bounded) for part in (run.seconds, run.gigabytes - idle.gigabytes)]
        equal = np.array_equal(exact.result, bounded.result)
        rows.append([name, *costs, rank_correlation(exact.result, bounded.result), str(equal), idle.gigabytes])
    header = ["", "CPU seconds", "GB", "bounded: CPU seconds", "GB", "rank correlation", "equal bits", "GB before"]
    yield Table(f"Language models within {bound / 1e9:.2f} GB", header, rows)


def _parse_one(heads: list[int]) -> None:
    """Fits on a sentence with this tree, and parses it among short ones."""
    sentences = [Sentence(words=["a"] * len(tree), labels=["dep"] * len(tree), heads=tree) for tree in (heads, [-1, 0])]
    splits, vectors = [sentences[0], *[sentences[1]] * 500], Vectors(["a"], np.ones((1, 100), np.float32))
    Evaluator(Parsing(Splits(splits, splits, splits), 1)).evaluate(vectors, ["dev"], 0)


def long_sentences(bench: Bench) -> Iterator[Table]:
    def tangled(length: int) -> list[int]:
        rng = np.random.default_rng(0)
        order = rng.permutation(length)
        return np.append(-1, order[rng.integers(np.arange(1, length))])[np.argsort(order)].tolist()

    shapes = {"a chain": lambda length: list(range(-1, length - 1)), "a random tree": tangled}
    lengths = (2, 500, 1000, 2000)
    rows: list[list[Value]] = [
        [name, *(isolated(partial(_parse_one, shape(length))).gigabytes for length in lengths)]
        for name, shape in shapes.items()
    ]
    yield Table("The parser's private GB, by the tokens of one sentence", ["", *map(str, lengths)], rows)


def _prepare(folder: Path) -> Corpus:
    return load_corpus(folder / "text", cache_dir=folder / "cache", workers=1)


def _features(corpus: Corpus, names: list[str]) -> None:
    compute_features(corpus, names, workers=1)


def _trial(folder: Path, data: Any) -> Any:
    logging.disable(logging.WARNING)
    given = {"corpus": {"path": folder / "text"}, "task": "sentiment", "weights": {"types": 1.0}, "workers": 1}
    return run_job("train", **given, data_dir=data, cache_dir=folder / "cache", out=folder / "run").fields  # type: ignore[arg-type]


def billion(bench: Bench) -> Iterator[Table]:
    """From an empty cache. Every word then passes `min_count`, so the vocabulary is larger than a real corpus's."""
    with tempfile.TemporaryDirectory() as name:
        (text := Path(name, "text")).mkdir()
        for number, file in enumerate(corpus_files(WHOLE, bench.workspace).files * _COPIES):
            (text / f"{number}-{file.name}").write_bytes(file.read_bytes())
        runs: dict[str, Any] = {"preparing": isolated(partial(_prepare, Path(name)))}
        corpus = runs["preparing"].result
        disk = sum(file.stat().st_size for file in Path(name, "cache").rglob("*")) / 1e9
        for feature in ("types", "word_lm"):
            runs[feature] = isolated(partial(_features, corpus, [feature]))
        runs["job=train"] = trial = isolated(partial(_trial, Path(name), bench.workspace.data.given))
        rows: list[list[Value]] = [[work, run.seconds, run.wall_seconds, run.gigabytes] for work, run in runs.items()]
        title = f"{len(corpus.tokens):,} tokens, {len(corpus):,} paragraphs and {len(corpus.vocabulary.words):,} words"
    note = (
        f"The cache takes {disk:.1f} GB. The job's stages: {trial.result['seconds']}. Dev: {trial.result['dev']:.1f}."
    )
    yield Table(title, ["", "CPU seconds", "seconds", "private GB"], rows, note)
