"""`task.model=full` on each labelled task: its test scores, and how a classifier's fit scales."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.bench import Bench
from benchmarks.measuring import isolated, timed
from curriculum.features.matrix import Features
from curriculum.jobs.engine.running import checked_request, load, run_job
from curriculum.report.tables import Table, Value
from curriculum.runtime.workers import Pool
from curriculum.tasks.classification.task import Classification
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.scoring.evaluator import Evaluator
from curriculum.tasks.splitting.splits import Splits
from curriculum.vectors.vectors import Vectors

NETWORKS = {"CoNLL-2003": ("ner", None), "POS": ("pos", None), "BC5CDR": ("ner", "bc5cdr"), "UAS": ("parse", None)}
_CLASSES = 500


def networks(bench: Bench) -> Iterator[Table]:
    vectors = bench.for_networks
    for label, (name, dataset) in NETWORKS.items():
        rows: list[list[Value]] = []
        for model in ("mean", "full"):
            evaluator = Evaluator(bench.task(name=name, dataset=dataset, model=model))
            run = timed(partial(evaluator.evaluate, vectors, ["dev", "test"], 0))
            rows.append([model, *(scores.value for scores in run.result.scores.values()), run.seconds])
        yield Table(label, ["task.model", "dev", "test", "CPU seconds"], rows)


def classifier_vectors(bench: Bench, dataset: str, learner: str) -> Vectors:
    """Those of `task=classification` by default, which read only the task's own text."""
    task = {"name": "classification", "dataset": dataset}
    request = checked_request({"job": "train", "learner": learner, "task": task, **bench.places})
    with Pool(1) as pool:
        text = load(request, pool).text
    vectors: Vectors = text.recipe.learner.train(text.recipe.curriculum.plan(text.corpus, Features({}), 0), 0).model
    return vectors


def classifiers(bench: Bench) -> Iterator[Table]:
    """Whole runs, so that each score is that of its command."""
    for dataset in ("banking77", "sst"):
        for learner in ("cbow", "distil"):
            task = {"name": "classification", "dataset": dataset}
            fields = run_job(task=task, learner=learner, workers=1, **bench.places).fields
            rows: list[list[Value]] = [["this run", fields["dev"], fields["test"]]]
            rows += [[name, scores["dev"], scores["test"]] for name, scores in fields["baselines"].items()]
            yield Table(f"{dataset}, learner={learner}", ["", "dev", "test"], rows)


def _fit_generated(words: list[str], rows: int) -> float:
    """Texts of twelve words by Zipf's law, of which three are among their class's own twenty."""
    rng = np.random.default_rng(0)
    odds = 1 / np.arange(1, len(words) + 1)
    labels = rng.integers(_CLASSES, size=rows)
    ids = rng.choice(len(words), (rows, 12), p=odds / odds.sum())
    ids[:, :3] = rng.integers(len(words), size=(_CLASSES, 20))[labels[:, None], rng.integers(20, size=(rows, 3))]
    sentences = [
        Sentence([words[n] for n in row], [str(label)])
        for row, label in zip(rng.permuted(ids, axis=1), labels, strict=True)
    ]
    dev, test = sentences[: rows // 10], sentences[rows // 10 : rows // 5]
    task = Classification(Splits(sentences[rows // 5 :], dev, test, dev_was_cut=True), "full")
    vectors = Vectors(words, rng.standard_normal((len(words), 100), np.float32))
    return Evaluator(task).evaluate(vectors, ["test"], 0).scores["test"].value


def scale(bench: Bench) -> Iterator[Table]:
    words = bench.tenth.vocabulary.words[:30_000]
    runs = {rows: isolated(partial(_fit_generated, words, rows)) for rows in (10_000, 100_000)}
    table: list[list[Value]] = [[rows, run.seconds, run.gigabytes, run.result] for rows, run in runs.items()]
    yield Table(f"Generated texts in {_CLASSES} classes", ["rows", "CPU seconds", "private GB", "test"], table)
