"""A classifier with few labels: unlabelled text, cross-validation, passing when unsure, codes and retraining."""

import html

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

import curriculum
from curriculum import CurriculumError, Vectors
from curriculum.tasks.classification import fitting, models
from curriculum.tasks.classification.linear import Decisions, KeptCodes
from curriculum.tasks.classification.one_label import _CONFIDENCE, threshold_for
from curriculum.tasks.classification.self_training import self_labelled
from curriculum.tasks.classification.task import Classification
from curriculum.text.codes import CODES
from tests.tasks.test_full_classifier import NOISE, ONE_WORD, TELLING, WORDS, evaluated

# Each class is a tight cluster of 100 words, in so many dimensions that a few labels fit the noise.
_CENTRES, _NOISE = np.split(np.random.default_rng(1).normal(size=(606, 60)), [6])
CLUSTERS = Vectors(WORDS, 0.55 * _CENTRES[np.arange(600) % 6] + _NOISE)
ROWS = [(word, f"c{number % 6}") for number, word in enumerate(WORDS)]


def test_rounds_keep_the_sizes_of_skewed_classes_and_leave_out_texts_without_vectors():
    labels = np.repeat([0, 1, 2], [300, 60, 30])
    rows = 3 * np.eye(8)[labels] + np.random.default_rng(0).normal(size=(390, 8)) / 2
    found = self_labelled(3 * np.eye(8)[:3], np.arange(3), np.r_[rows, np.zeros((5, 8))])
    assert np.bincount(found[found >= 0]) == pytest.approx([270, 54, 27], abs=12) and (found[-5:] == -1).all()
    assert (found[:390] == labels)[found[:390] >= 0].mean() > 0.98


def test_unlabelled_text_is_used_only_where_held_out_labels_show_a_gain(monkeypatch):
    task = {"train": ROWS[:18], "dev": ROWS[18:120], "test": ROWS[120:220], "model": "mean"}
    plain = evaluated(CLUSTERS, **task).fields
    grown = evaluated(CLUSTERS, **task, unlabelled=WORDS[100:]).fields
    assert grown["test"] > plain["test"] + 5 and 300 < grown["unlabelled"]["used"] <= 380  # none of dev or test
    monkeypatch.setattr(
        fitting, "self_labelled", lambda known, labels, unknown: np.random.default_rng(0).integers(6, size=len(unknown))
    )
    refused = evaluated(CLUSTERS, **task, unlabelled=WORDS[100:])
    assert refused.fields["test"] == plain["test"] and "no clear gain" in " ".join(refused.summary.split())


def test_a_small_table_is_cross_validated_and_the_model_learns_every_row(tmp_path):
    result = evaluated(NOISE, tmp_path, train=ONE_WORD[:200])
    interval = result.fields["cross_validation"]
    assert interval["low"] < result.fields["test"] < interval["high"] < 70 and "every row" in " ".join(
        result.page.summary
    )
    assert set(curriculum.load_model(tmp_path).answerer.classifier.blocks[0].terms) == set(WORDS[:200])


@given(st.lists(st.tuples(st.integers(91, 99), st.integers(0, 9)), min_size=1, max_size=99), st.sampled_from([50, 70]))
def test_the_threshold_answers_as_many_as_a_lower_bound_allows(answers, accuracy):
    confidences, right = np.array(answers).T[0] / 100, np.array(answers).T[1] > 0

    def bound(sure):
        return binomtest(int(right[sure].sum()), int(sure.sum()), alternative="greater").proportion_ci(_CONFIDENCE).low

    choices = [confidences >= least for least in set(confidences)]
    most = max((sure.sum() for sure in choices if 100 * bound(sure) >= accuracy), default=0)
    assert (confidences > threshold_for(confidences, right, np.ones(len(right)), accuracy)).sum() == most


def test_sure_answers_are_as_accurate_as_asked(tmp_path):
    vague = Vectors(WORDS, TELLING.matrix[:, :1] + 0.6 * NOISE.matrix[:, :1])
    task = {"train": ONE_WORD[:100], "dev": ONE_WORD[100:350], "test": ONE_WORD[350:], "model": "mean"}
    fields = evaluated(vague, tmp_path, **task, min_accuracy=92).fields
    answers = zip(curriculum.load_model(tmp_path).predict(WORDS[350:]), ONE_WORD[350:], strict=True)
    right = [answer["label"] == label for answer, (_, label) in answers if answer["sure"]]
    assert fields["test"] < 85 < 100 * np.mean(right) == pytest.approx(fields["sure"]["accuracy"])
    assert len(right) == round(2.5 * fields["sure"]["answered"]) > 50 and (tmp_path / "figures/abstaining.png").exists()


def test_under_cross_validation_no_text_sets_its_own_threshold(monkeypatch):
    """Only the first fold's answers are wrong, so a threshold from the others lets them through."""

    def decisions(task, *arguments):
        is_wrong = np.arange(len(task.data.dev)) < len(task.data.folds[0])
        scores = 9 * np.eye(2)[(task._labels("dev") + is_wrong) % 2]
        return Decisions(scores, np.ones(len(scores)), np.ones(len(scores)))

    monkeypatch.setattr(Classification, "decisions", decisions)
    sure = evaluated(TELLING, train=ONE_WORD[:200]).fields["sure"]
    assert (sure["answered"], sure["accuracy"]) == pytest.approx((20, 0), abs=1.5)


def test_mistakes_and_predictions_show_a_text_as_the_user_wrote_it(tmp_path):
    rows = [(f"{word} isn't (here).", label) for word, label in ONE_WORD[:100]]
    evaluated(NOISE, tmp_path, train=rows)
    assert (tmp_path / "predictions/dev.tsv").read_text().count(" isn't (here).") == 100
    assert " isn't (here)." in html.unescape((tmp_path / "report.html").read_text())


def test_only_the_parts_of_codes_that_tell_a_class_stay():
    texts = ["error E-5001", "got 5001!", "order 777-123", "order 777-456", "order 777-456", "order 777", "top 10"]
    assert KeptCodes.of(texts, "aabbccd").kept == {"5001"}
    assert (
        CODES.without_codes("order #112-4839201 or AB123X, E-5001, 5001-99887 in 24h", {"5001"})
        == "order  or , E-5001, 5001 in 24h"
    )


def test_an_order_number_changes_no_answer_while_an_error_code_counts(tmp_path):
    rows = [(f"{word} error {4040 + n % 2}", label) for n, (word, label) in enumerate(ONE_WORD[:60])]
    rows += [(f"{word} sum {10**6 + 7919 * n}", "sums") for n, word in enumerate(WORDS[60:90])]
    curriculum.run_job(task={"name": "classification", "train": rows}, embedding={"dim": 8}, workers=1, out=tmp_path)
    model = curriculum.load_model(tmp_path)
    assert "- corpus: the task's training text, with 90 paragraphs" in (tmp_path / "model/README.md").read_text()
    plain = model.predict(["error 4040", "error 4041"])
    assert [answer["label"] for answer in plain] == ["c0", "c1"]
    assert model.predict(["error 4040 112-4839201-5573846", "#99812 error 4041"]) == plain


def test_a_saved_model_is_scored_on_new_labels_without_those_that_it_learned(tmp_path):
    reported = evaluated(CLUSTERS, tmp_path, train=ROWS[:30], test=ROWS[300:]).fields["test"]
    new = [(text.upper(), label) for text, label in ROWS[:30]] + [(text, label.upper()) for text, label in ROWS[300:]]
    result = curriculum.run_job("evaluate", model=tmp_path, task={"test": new})
    assert (
        result.fields["test"] == pytest.approx(reported)
        and reported < 100
        and "leaves out 30 text(s)" in result.summary
    )
    with pytest.raises(CurriculumError, match=r"task\.train=.*leave it out"):
        curriculum.run_job("evaluate", model=tmp_path, task={"test": new, "train": new})


def test_the_card_has_the_data_scores_and_labels_as_text(tmp_path):
    result = evaluated(TELLING, tmp_path, train=[(word, f"<b>{label}") for word, label in ONE_WORD[:100]])
    card = (tmp_path / "model/README.md").read_text()
    assert r"\<b\>c0, \<b\>c1" in card and "100 items" in card and f"test {result.fields['test']:.2f}" in card
    assert not any(word in card for word in WORDS[:100])


def test_with_few_labels_the_full_model_may_choose_a_regression_on_the_vectors(monkeypatch, tmp_path):
    monkeypatch.setattr(models, "_SHARES", [0.0])  # the words alone
    result = evaluated(CLUSTERS, tmp_path, train=ROWS[:60], test=ROWS[300:])
    rows = normalize(CLUSTERS.matrix)
    peer = LogisticRegression(C=10).fit(rows[:60], np.arange(60) % 6).score(rows[300:], np.arange(300) % 6)
    assert result.fields["test"] == pytest.approx(100 * peer, abs=3) and "the vectors alone" in result.summary
    assert not curriculum.load_model(tmp_path).predict(["qqqq"])[0]["sure"]
