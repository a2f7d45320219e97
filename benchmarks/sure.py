"""Whether `sure` keeps its promise: on many small tables, and on a real bot's messages."""

import csv
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.bench import Bench
from curriculum.jobs.engine.running import run_job
from curriculum.report.tables import Table, Value
from curriculum.serving.loading import load_model
from curriculum.tasks.readers.locating import SPLITS
from curriculum.tasks.saving.answering import Answer

_TABLES = 40


def _answers(bench: Bench, train: Any, texts: Sequence[str], learner: str = "cbow") -> list[Answer]:
    with tempfile.TemporaryDirectory() as out:
        run_job(task={"name": "classification", "train": train}, learner=learner, out=out, workers=1, **bench.places)
        return load_model(out).predict(texts)


def small_tables(bench: Bench) -> Iterator[Table]:
    """Each has 100 to 300 rows in 3 to 8 of Banking77's classes, and is judged on the other texts of those classes."""
    task: Any = bench.task(name="classification", dataset="banking77")
    everything = [(each.text, each.labels[0]) for split in SPLITS for each in task.data[split]]
    rng = np.random.default_rng(0)
    found = []
    for _ in range(_TABLES):
        classes = set(rng.choice(task.classes, rng.integers(3, 9), replace=False))
        rows = [everything[place] for place in rng.permutation(len(everything)) if everything[place][1] in classes]
        size = min(int(rng.integers(100, 301)), len(rows) * 2 // 3)
        answers = _answers(bench, rows[:size], [text for text, _ in rows[size:]])
        sure = [each["label"] == row[1] for each, row in zip(answers, rows[size:], strict=True) if each["sure"]]
        found.append([len(answers), len(sure), sum(sure)])
    fresh, given, right = np.array(found).T
    row: list[Value] = [
        100 * given.sum() / fresh.sum(),
        100 * right.sum() / given.sum(),
        int((right < 0.95 * given).sum()),
    ]
    yield Table(f"{_TABLES} small tables", ["answered (%)", "right (%)", "tables under 95%"], [row])


def real_messages(bench: Bench) -> Iterator[Table]:
    """The test set's even rows chose the constants, so its odd rows are scored."""
    folder = f"{bench.workspace.data.given}/sentiment/hint3-curekart"
    with Path(folder, "test.csv").open(newline="") as file:
        messages = list(csv.DictReader(file))[1::2]
    is_stray = np.array([row["label"] == "NO_NODES_DETECTED" for row in messages])
    rows: list[list[Value]] = []
    for learner in ("cbow", "distil"):
        answers = _answers(bench, f"{folder}/train.csv", [row["sentence"] for row in messages], learner)
        sure = np.array([each["sure"] for each in answers])
        right = np.array([each["label"] == row["label"] for each, row in zip(answers, messages, strict=True)])
        rows.append(
            [
                learner,
                *(100 * float(each.mean()) for each in (sure[~is_stray], sure[is_stray], right[sure & ~is_stray])),
            ]
        )
    yield Table("Curekart", ["", "sure, in scope (%)", "sure, strays (%)", "right when sure and in scope (%)"], rows)
