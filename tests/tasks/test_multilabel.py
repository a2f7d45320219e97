"""Several labels: each is told by words of its own, and a text has any number of them."""

import csv
import io
import json
import subprocess
import sys

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

import curriculum
from curriculum import CurriculumError, TaskSettings
from curriculum.corpus.tokeniser import Tokeniser
from curriculum.files.reading import InputFile
from curriculum.tasks.classification.linear import Decisions
from curriculum.tasks.multilabel.decisions import ManyLabels, logistic_curves
from curriculum.tasks.readers.labelled import read_labelled_files
from tests.tasks.test_full_classifier import NOISE, WORDS

NAMES = ["billing", "outage", "refund", "urgent"]


def rows(count, seed=0):
    rng = np.random.default_rng(seed)
    for has in rng.random((count, 4)) < 0.35:
        telling = [WORDS[3 * label + rng.integers(3)] for label in np.flatnonzero(has) if rng.random() < 0.9]
        yield " ".join([*telling, *rng.choice(WORDS[20:], 5)]), [NAMES[label] for label in np.flatnonzero(has)]


def table(cell, header=("text", "labels")):
    def written(rows):
        stream = io.StringIO()
        csv.writer(stream).writerows([header, *((text, *cell(labels)) for text, labels in rows)])
        return stream.getvalue()

    return written


FORMS = {
    "json.jsonl": lambda rows: "".join(json.dumps({"text": text, "tags": labels}) + "\n" for text, labels in rows),
    "python.csv": table(lambda labels: [repr(labels)]),
    "numpy.csv": table(lambda labels: [str(np.array(labels))]),
    "numpy2.csv": table(lambda labels: [repr(list(np.array(labels)))]),
    "columns.csv": table(lambda labels: [int(name in labels) for name in NAMES], ["text", *NAMES]),
    "fasttext.txt": lambda rows: "".join(f"{''.join(f'__label__{x} ' for x in own)}{text}\n" for text, own in rows),
    **{
        f"joined{n}.csv": table(lambda own, sign=sign: [sign.join(own)])
        for n, sign in enumerate([*",;|+/& ", ", ", " :: "])
    },
}


def read(path, name, **task):
    return read_labelled_files([InputFile(path)], TaskSettings(name=name, **task), Tokeniser(None))


def fitted(out=None, **task):
    return curriculum.run_job("evaluate", vectors=NOISE, task={"name": "multilabel"} | task, out=out)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_is_read_alike_and_refused_for_one_label(form, write):
    given = list(rows(60))
    assert [(each.text, each.labels) for each in read(write(FORMS[form](given), form), "multilabel")] == given
    labelled = [row for row in given if row[1]]
    with pytest.raises(CurriculumError, match="task=multilabel"):
        read(write(FORMS[form](labelled).replace('"tags"', '"labels"'), form), "classification")


@pytest.mark.parametrize(
    "classes",
    [
        ["positive", "very positive", "negative", "very negative"],
        ["card/lost", "card/new", "loan/new"],
        ["1", "2", "1.2"],
    ],
)
def test_a_class_whose_name_has_a_sign_stays_one_class(classes, write):
    given = [(text, [classes[n % len(classes)]]) for n, (text, _) in enumerate(rows(40))]
    assert [each.labels for each in read(write(FORMS["joined0.csv"](given), "a.csv"), "classification")] == [
        labels for _, labels in given
    ]


def test_a_given_separator_is_the_only_one(write):
    path = write('text,labels\nfirst text,"food, drink#home"\nsecond text,home\n', "a.csv")
    assert [each.labels for each in read(path, "multilabel", label_separator="#")] == [
        ["food, drink", "home"],
        ["home"],
    ]


@pytest.mark.parametrize(
    ("form", "cells"),
    [
        ("python.csv", ["['billing']", "[]"]),
        ("joined2.csv", ["billing", ""]),
        ("fasttext.txt", ["__label__billing", ""]),
        ("columns.csv", ["1", "0"]),
    ],
)
def test_the_score_is_scikit_learns_on_the_models_answers_which_are_written_as_given(form, cells, write, tmp_path):
    test = list(rows(150, 1))
    files = {
        split: write(FORMS[form](each), f"{split}-{form}") for split, each in (("train", rows(300)), ("test", test))
    }
    fields = fitted(tmp_path / "run", **files).fields
    answers = curriculum.load_model(tmp_path / "run").predict(text for text, _ in test)
    true, guessed = (
        [[name in own for name in NAMES] for own in each]
        for each in (dict(test).values(), [a["labels"] for a in answers])
    )
    assert 85 < fields["test"] == pytest.approx(100 * f1_score(true, guessed, average="micro"))
    assert fields["by_label"]["test"]["macro_f1"] == pytest.approx(100 * f1_score(true, guessed, average="macro"))
    assert fields["baselines"]["tfidf"]["test"] > 80 and list(answers[0]["probabilities"]) == NAMES
    again = curriculum.run_job("evaluate", model=tmp_path / "run", task={"test": files["test"]})
    assert again.fields["test"] == pytest.approx(fields["test"])
    curriculum.run_job(
        "predict", model=tmp_path / "run", input=write(f"{WORDS[0]} {WORDS[1]}\nqqq\n"), out=tmp_path / "new"
    )
    assert [line.split("\t")[0] for line in (tmp_path / "new/predictions.tsv").read_text().splitlines()[1:]] == cells


def test_it_serves_without_pytorch(tmp_path):
    train = [{"text": text, "labels": labels} for text, labels in rows(200)]
    curriculum.run_job(task={"name": "multilabel", "train": train}, out=tmp_path, workers=1)
    program = (
        f"import sys, curriculum; print(*curriculum.load_model({str(tmp_path)!r}).predict([{WORDS[0]!r}])[0]['labels'],"
        "*{'torch', 'spacy', 'numba', 'sklearn', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["billing"]


def test_the_curves_are_logistic_regressions_and_a_rare_label_keeps_the_common_one():
    rng = np.random.default_rng(0)
    scores = np.c_[rng.normal(size=3000), np.r_[1.0, rng.normal(-9, 1, 2999)]]
    targets = np.c_[rng.logistic(size=3000) < 2 * scores[:, 0] - 1, np.arange(3000) == 0]
    peer = LogisticRegression(C=1e9).fit(scores[:, :1], targets[:, 0])
    (slope,), (shift,) = logistic_curves(scores[:, :1], targets[:, :1], 1e-6)
    assert (slope, shift) == pytest.approx((peer.coef_.item(), peer.intercept_.item()), abs=0.01)
    rule = ManyLabels.tuned(Decisions(scores, np.ones(3000), np.ones(3000)), targets)
    assert rule.shifts[0] < -0.8 and abs(rule.shifts[1]) < 0.2 and 0.3 < rule.threshold < 0.45
