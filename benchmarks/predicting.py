"""`job=predict` on raw text, once its model has loaded."""

import itertools
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.measuring import isolated
from curriculum.jobs.engine import run_job
from curriculum.report.tables import Table, Value

_TASKS = {
    "sentiment": ({"name": "sentiment"}, 100_000),
    "sentiment, ngrams": ({"name": "sentiment", "model": "ngrams"}, 100_000),
    "ner": ({"name": "ner", "epochs": 1}, 10_000),
    "pos": ({"name": "pos"}, 10_000),
    "parse": ({"name": "parse", "epochs": 1}, 5_000),
}


def _predict(model: Path, lines: Path, out: Path) -> float:
    return float(run_job("predict", model=model, input=lines, out=out).fields["predictions"]["seconds"])


def speed(bench: Bench) -> Iterator[Table]:
    """On sentences of Wikipedia that are all different, from reading the file to writing the predictions."""
    corpus, data, rows = bench.corpus, bench.workspace.data.given, list[list[Value]]()
    parts = (part for paragraph in range(len(corpus)) for part in corpus.text(paragraph).split(". "))
    sentences = list(itertools.islice((f"{part}." for part in parts if 5 < len(part.split()) < 30), 1_000_000))
    with tempfile.TemporaryDirectory() as name:

        def written(count: int) -> Path:
            (path := Path(name, f"{count}.txt")).write_text("\n".join(sentences[:count]), encoding="utf-8")
            return path

        for label, (task, count) in _TASKS.items():
            run_job("evaluate", vectors=bench.fused.result, task=task, data_dir=data, out=(model := Path(name, label)))
            seconds = _predict(model, written(count), model / "speed")
            tokens = sum(len(corpus.tokeniser(sentence)) for sentence in sentences[:2000]) / 2000 * count
            rows.append([label, count, round(count / seconds), round(tokens / seconds)])
        yield Table("Predicting", ["model", "sentences", "sentences a second", "tokens a second"], rows)
        runs = {
            count: isolated(partial(_predict, Path(name, "sentiment"), written(count), Path(name, f"memory{count}")))
            for count in (100_000, 1_000_000)
        }
        rows = [[count, round(count / run.result), run.gigabytes] for count, run in runs.items()]
        yield Table("Classifying more", ["sentences", "sentences a second", "private GB"], rows)
