"""A classifier on Banking77 with few labels, with stray texts, and with classes that it has never seen."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from statistics import fmean
from typing import Any
from unittest import mock

import numpy as np

from benchmarks.bench import Bench
from benchmarks.distilling import model2vec_model
from benchmarks.full_models import classifier_vectors
from curriculum.learners.distil.learner import Distil, DistilSettings
from curriculum.report.tables import Table, Value, signed_interval
from curriculum.serving.predictor import Predictor
from curriculum.stats.interval import paired_difference
from curriculum.stats.scores import Scores
from curriculum.tasks.classification import fitting
from curriculum.tasks.classification.self_training import self_labelled
from curriculum.tasks.classification.task import Classification
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.scoring.evaluator import Evaluated, Evaluator
from curriculum.tasks.splitting.splits import Splits, splitter_for
from curriculum.tasks.task import Origin
from curriculum.vectors.model import Model

_DRAWS = 3
_ORDER_DRAWS = 5
_UNSEEN_CLASSES = 15
_vectors = cache(lambda bench: classifier_vectors(bench, "banking77", "distil"))


def _teacher(bench: Bench) -> Model:
    return Distil.build("distil", DistilSettings(), bench.workspace).teacher.model()


@cache
def _data(bench: Bench) -> Splits:
    task: Any = bench.task(name="classification", dataset="banking77")
    data: Splits = task.data
    return data


def _drawn(bench: Bench, size: int, draw: int) -> tuple[list[Sentence], list[Sentence]]:
    """So many labelled texts of each class, and the rest of train."""
    train = _data(bench).train
    by_class: dict[str, list[Sentence]] = {}
    for place in np.random.default_rng(draw).permutation(len(train)):
        by_class.setdefault(train[place].labels[0], []).append(train[place])
    few, rest = (
        [each for texts in by_class.values() for each in texts[part]] for part in (slice(size), slice(size, None))
    )
    return few, rest


def _task(
    few: Sequence[Sentence], unlabelled: Sequence[Sentence], test: Sequence[Sentence], model: str
) -> Classification:
    """As `task=classification` makes it from a small table: no label outside that is used."""
    folds = splitter_for(few, str).folds(few, 5)
    splits = Splits(few, [each for fold in folds for each in fold], test, folds=folds)
    return Classification(splits, model, "classification", [replace(each, labels=[""]) for each in unlabelled])


def _tested(task: Classification, vectors: Model, teacher: Model | None) -> Evaluated:
    return Evaluator(task).evaluate(vectors, ["test"], 0, origin=Origin(teacher=teacher))


@cache
def _with_teachers_labels(bench: Bench, size: int, draw: int) -> Scores:
    task = _task(*_drawn(bench, size, draw), _data(bench).test, "full")
    return _tested(task, _vectors(bench), _teacher(bench)).scores["test"]


def scores(bench: Bench) -> Iterator[Table]:
    """The teacher has read all of train's texts, whose labels it never sees."""
    vectors, teacher, test = _vectors(bench), _teacher(bench), _data(bench).test
    for size in (5, 10):
        draws = [_drawn(bench, size, draw) for draw in range(_DRAWS)]
        conditions = {
            "labels alone": (vectors, False),
            "the teacher, labels alone": (teacher, False),
            "with unlabelled texts, labelled without the teacher": (vectors, True),
        }
        rows: list[list[Value]] = []
        for name, (model, is_grown) in conditions.items():
            tasks = (_task(few, rest if is_grown else [], test, "full") for few, rest in draws)
            rows.append([name, fmean(_tested(task, model, None).scores["test"].value for task in tasks)])
        rows.append(
            ["with unlabelled texts", fmean(_with_teachers_labels(bench, size, n).value for n in range(_DRAWS))]
        )
        rows.append(["model2vec's classifier", fmean(_model2vec_accuracy(few, test) for few, _ in draws)])
        yield Table(f"{size} labels a class, the mean of {_DRAWS} draws", ["", "test"], rows)
    everything = [*_data(bench).train, *_data(bench).dev]
    yield Table("All labels", ["", "test"], [["model2vec's classifier", _model2vec_accuracy(everything, test)]])


def _model2vec_accuracy(train: Sequence[Sentence], test: Sequence[Sentence]) -> float:
    from model2vec.train import StaticModelForClassification

    classifier = StaticModelForClassification.from_static_model(model=model2vec_model())
    held_out = max(0.1, len({each.labels[0] for each in train}) / len(train))  # it needs one text of each class
    classifier.fit([each.text for each in train], [each.labels[0] for each in train], test_size=held_out, device="cpu")
    return 100 * float(np.mean(classifier.predict([each.text for each in test]) == [each.labels[0] for each in test]))


def order(bench: Bench) -> Iterator[Table]:
    """Whether the rounds pay as a curriculum: the surest first, against a random choice of as many."""
    vectors, teacher, test = _vectors(bench), _teacher(bench), _data(bench).test

    def tested(draw: int, priority: Callable[[Any], Any]) -> Scores:
        with mock.patch.object(fitting, "self_labelled", partial(self_labelled, priority=priority)):
            return _tested(_task(*_drawn(bench, 5, draw), test, "full"), vectors, teacher).scores["test"]

    surest = [_with_teachers_labels(bench, 5, draw) for draw in range(_ORDER_DRAWS)]
    random = [tested(draw, np.random.default_rng(draw).permutation) for draw in range(_ORDER_DRAWS)]
    gain = paired_difference(surest, random, 0)
    row: list[Value] = [*gain.sides, signed_interval(gain.mean, gain.low, gain.high)]
    yield Table(f"5 labels a class, over {_ORDER_DRAWS} draws", ["surest first", "random", "difference"], [row])


def robustness(bench: Bench) -> Iterator[Table]:
    vectors, teacher, data = _vectors(bench), _teacher(bench), _data(bench)
    rng = np.random.default_rng(0)
    classes = rng.permutation(sorted({each.labels[0] for each in data.train})).tolist()

    def skewed(sentences: Sequence[Sentence]) -> list[Sentence]:
        return [each for each in sentences if rng.random() < 5 / (classes.index(each.labels[0]) + 5)]

    few, rest = _drawn(bench, 5, 0)
    reviews: Any = bench.task(name="sentiment")
    rest, test = skewed(rest), skewed(data.test)
    strays = reviews.data.train[: len(rest) // 4]
    found = [_tested(_task(few, more, test, "full"), vectors, teacher) for more in ([], [*rest, *strays])]
    row: list[Value] = [each.scores["test"].value for each in found]
    yield Table("Skewed classes, with a fifth of film reviews", ["labels alone", "with unlabelled texts"], [row])

    unseen = set(classes[:_UNSEEN_CLASSES])
    train, dev = ([each for each in part if each.labels[0] not in unseen] for part in (data.train, data.dev))
    known, strangers = (
        [each.text for each in data.test if (each.labels[0] in unseen) == is_new] for is_new in (False, True)
    )
    rows: list[list[Value]] = []
    for accuracy in (95, 99):
        task = Classification(replace(data, train=train, dev=dev), "full", "classification", min_accuracy=accuracy)
        model = Predictor(task.saved_model(_tested(task, vectors, None).fitted, vectors))
        rows.append(
            [accuracy, *(100 * fmean(each["sure"] for each in model.predict(texts)) for texts in (known, strangers))]
        )
    yield Table("Sure answers (%)", ["task.min_accuracy", "known classes", f"{_UNSEEN_CLASSES} unseen classes"], rows)

    codes = (f"{rng.integers(100, 1000)}-{rng.integers(10**6, 10**7)}-{rng.integers(10**6, 10**7)}" for _ in known)
    coded = model.predict(f"{text} {code}" for text, code in zip(known, codes, strict=True))
    changed = fmean(a["label"] != b["label"] for a, b in zip(model.predict(known), coded, strict=True))
    yield Table("Appending an order number", ["answers that change (%)"], [[100 * changed]])
