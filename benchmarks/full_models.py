"""`task.model=full` on each labelled task: its test scores, and how a classifier's fit scales."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from benchmarks.bench import Bench
from benchmarks.measuring import isolated, timed
from curriculum.features.matrix import Features
from curriculum.jobs.engine import checked_request, load
from curriculum.report.tables import Table, Value
from curriculum.runtime.workers import Pool, single_threaded
from curriculum.tasks.classification.baselines import tfidf_features
from curriculum.tasks.classification.classifier import Classifier
from curriculum.tasks.classification.task import Classification
from curriculum.tasks.evaluator import Evaluator
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.splits import Splits
from curriculum.vectors.lookup import numbered
from curriculum.vectors.vectors import Vectors

NETWORKS = {"CoNLL-2003": ("ner", None), "POS": ("pos", None), "UAS": ("parse", None), "BC5CDR": ("ner", "bc5cdr")}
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
    """Word2vec reads only the task's text. The teacher reads film reviews too for SST, and Wikipedia for Banking77."""
    corpus: dict[str, Any] = {"name": "task"}
    if learner == "distil" and dataset == "sst":
        corpus = {"path": f"{bench.workspace.data.given}/corpora/movie_reviews.zip", "add": ["task"]}
    elif learner == "distil":
        corpus = {"name": "enwiki2015", "max_tokens": 19_000_000, "add": ["task"]}
    task = {"name": "classification", "dataset": dataset}
    places: dict[str, Any] = {"data_dir": bench.workspace.data.given, "cache_dir": bench.workspace.cache.root}
    request = checked_request({"job": "train", "learner": learner, "corpus": corpus, "task": task, **places})
    with Pool(1) as pool:
        text = load(request, pool).text
    vectors: Vectors = text.recipe.learner.train(text.recipe.curriculum.plan(text.corpus, Features({}), 0), 0).model
    return vectors


def _ten_lines(data: Splits) -> float:
    """scikit-learn as people write it, on all the labels that they were given. Returns its test accuracy."""
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    labelled = [*data.train, *data.dev] if data.dev_was_cut else data.train
    texts, labels = ([sentence.text for sentence in labelled], [sentence.labels[0] for sentence in labelled])
    model = make_pipeline(tfidf_features(), LinearSVC()).fit(texts, labels)
    return 100 * float(model.score([each.text for each in data.test], [each.labels[0] for each in data.test]))


def classifiers(bench: Bench) -> Iterator[Table]:
    rows: list[list[Value]] = []
    for dataset in ("banking77", "sst"):
        task: Any = bench.task(name="classification", dataset=dataset)
        with single_threaded():
            plain = timed(partial(_ten_lines, task.data))
        rows.append([dataset, "scikit-learn", None, plain.result, None, None, plain.seconds])
        for learner in ("cbow", "distil"):
            vectors = classifier_vectors(bench, dataset, learner)
            run = timed(partial(Evaluator(task).evaluate, vectors, ["dev", "test"], 0))
            (fitted, scores), error = run.result, _calibration_error(task, run.result.fitted, vectors)
            share = float(fitted["chosen"][0])
            rows.append([dataset, learner, scores["dev"].value, scores["test"].value, share, error, run.seconds])
        tuned = Evaluator(task.baselines()["tfidf"]).evaluate(vectors, ["dev", "test"], 0).scores
        rows.append([dataset, "the tfidf baseline", tuned["dev"].value, tuned["test"].value, None, None, None])
    header = ["data", "model", "dev", "test", "vectors' share", "calibration error", "CPU seconds"]
    yield Table("Classifiers", header, rows)


def _calibration_error(task: Classification, fitted: Any, vectors: Vectors) -> float:
    """On test, the mean gap in points between confidence and accuracy, over ten equal groups by confidence."""
    test = task.data.test
    probabilities = Classifier(fitted, vectors).answers(numbered([s.words for s in test], [s.text for s in test]))[0]
    right = np.array(task.classes)[probabilities.argmax(axis=1)] == [sentence.labels[0] for sentence in test]
    confidence = probabilities.max(axis=1)
    groups = np.array_split(np.argsort(confidence), 10)
    return 100 * float(np.mean([abs(confidence[group].mean() - right[group].mean()) for group in groups]))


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
