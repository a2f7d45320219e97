"""Several labels, beside fastText and model2vec. Each rival gets one threshold from dev, as TF-IDF does."""

import itertools
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.bench import Bench
from benchmarks.distilling import model2vec_model
from curriculum.jobs.engine.running import run_job
from curriculum.report.tables import Table, Value
from curriculum.tasks.multilabel.scoring import micro_f1, named
from curriculum.tasks.multilabel.task import Multilabel
from curriculum.tasks.readers.label_lists import MARK, as_cell
from curriculum.tasks.readers.locating import SPLITS

_THRESHOLDS = np.linspace(0.05, 0.7, 14)
_FASTTEXT_GRID = {"lr": (0.1, 0.5), "epoch": (10, 50, 200), "wordNgrams": (1, 2)}
Probabilities = dict[str, NDArray[np.float64]]  # [texts, labels], by split


def _best(task: Multilabel, options: Iterable[Probabilities]) -> list[Value]:
    def f1(split: str, found: Probabilities, threshold: float) -> float:
        return micro_f1([each.labels for each in task.data[split]], named(found[split] > threshold, task.classes)).value

    best = max(itertools.product(options, _THRESHOLDS), key=lambda each: f1("dev", *each))
    return [f1("dev", *best), f1("test", *best)]


def _fasttext(task: Multilabel) -> Iterator[Probabilities]:
    """By its own program, which conda-forge has."""
    with tempfile.TemporaryDirectory() as folder:
        for split in SPLITS:
            lines = (
                f"{as_cell(each.labels, 'fasttext', None)} {' '.join(each.words).lower()}\n"
                for each in task.data[split]
            )
            Path(folder, split).write_text("".join(lines))

        def fasttext(*arguments: object) -> str:
            command = ["fasttext", *map(str, arguments)]
            return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout

        def probabilities(split: str) -> NDArray[np.float64]:
            lines = map(str.split, fasttext("predict-prob", "model.bin", split, -1).splitlines())
            rows = (dict(zip(line[::2], line[1::2], strict=True)) for line in lines)
            return np.array([[row.get(MARK + label, 0) for label in task.classes] for row in rows], float)

        for values in itertools.product(*_FASTTEXT_GRID.values()):
            options = [each for key, value in zip(_FASTTEXT_GRID, values, strict=True) for each in (f"-{key}", value)]
            fasttext(
                "supervised",
                "-input",
                "train",
                "-output",
                "model",
                "-loss",
                "ova",
                "-thread",
                1,
                "-bucket",
                200_000,
                *options,
            )
            yield {split: probabilities(split) for split in ("dev", "test")}


def _model2vec(task: Multilabel) -> Iterator[Probabilities]:
    from model2vec.train import StaticModelForClassification

    texts = {split: [each.text for each in task.data[split]] for split in SPLITS}
    labels = {split: [list(each.labels) for each in task.data[split]] for split in SPLITS}
    classifier = StaticModelForClassification.from_static_model(model=model2vec_model())
    classifier.fit(texts["train"], labels["train"], X_val=texts["dev"], y_val=labels["dev"], device="cpu")
    assert list(classifier.classes) == list(task.classes)
    yield {split: classifier.predict_proba(texts[split]) for split in ("dev", "test")}


def scores(bench: Bench) -> Iterator[Table]:
    for name in ("nlupp-banking", "goemotions"):
        folder = Path(f"{bench.workspace.data.given}/sentiment/{name}")
        files = {split: next(folder.glob(f"{split}.*")) for split in SPLITS}
        task: Any = bench.task(name="multilabel", **files)
        rows: list[list[Value]] = []
        for learner in ("cbow", "distil"):
            runs = [
                run_job(task={"name": "multilabel", **files}, learner=learner, seed=seed, **bench.places).data
                for seed in range(3)
            ]
            tests = [run.test or 0 for run in runs]
            rows.append([learner, fmean(run.dev or 0 for run in runs), fmean(tests), stdev(tests)])
        rows += [[label, each.dev, each.test, None] for label, each in runs[0].baselines.items()]
        rows.append(["fastText", *_best(task, _fasttext(task)), None])
        rows.append(["model2vec", *_best(task, _model2vec(task)), None])
        yield Table(name, ["", "dev", "test", "standard deviation"], rows)
