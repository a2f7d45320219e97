import pickle
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from scipy.special import softmax
from sklearn.svm import LinearSVC

import curriculum
from curriculum import CurriculumError, TaskSettings, Vectors
from curriculum.files.runs import read_result
from curriculum.runtime.workers import Pool
from curriculum.tasks.classification import baselines, design
from curriculum.tasks.classification.blocks import character_runs, terms_of
from curriculum.tasks.classification.choosing import temperature_scaling
from curriculum.tasks.classification.fitter import Fitter, Labelled
from curriculum.tasks.classification.linear import LinearClassifier
from curriculum.tasks.classification.models import MODEL_KINDS, Option
from curriculum.tasks.classification.svm import Svm
from curriculum.text import words
from curriculum.vectors.lookup import numbered

_SET_UP = np.random.default_rng(0)  # for the constants below alone
WORDS = ["".join(_SET_UP.choice(list("bcdfgklmnprst"), 6)) for _ in range(600)]
NOISE = Vectors(WORDS, _SET_UP.normal(size=(600, 8)))
TELLING = Vectors(WORDS, np.c_[np.arange(600) % 2 - 0.5, 0.1 * NOISE.matrix])  # the first dimension gives the class
ONE_WORD = [(word, f"c{number % 2}") for number, word in enumerate(WORDS)]


def one_hot(labels, classes):
    return np.eye(classes, dtype=bool)[labels]


def evaluated(vectors, out=None, **task):
    return curriculum.run_job("evaluate", vectors=vectors, task={"name": "classification"} | task, out=out)


@pytest.mark.parametrize("classes", [2, 20])
def test_the_svm_finds_liblinears_weights_also_from_another_fit(classes):
    rng = np.random.default_rng(0)
    rows = sparse.csr_array(sparse.random(200, 50, 0.1, dtype=np.float32, random_state=0))
    dense, labels = rng.normal(size=(200, 4)).astype(np.float32), rng.integers(classes, size=200)
    svm = Svm(rows, dense, one_hot(labels, classes)[:, int(classes == 2) :])
    svm.fit(1.0, 2.0, 3)
    svm.fit(0.3, 0.5, 500, tolerance=1e-5)
    joined = np.c_[rows.toarray(), 0.3 * dense]
    peer = LinearSVC(C=0.5, intercept_scaling=0.5, tol=1e-8).fit(joined, labels)
    np.testing.assert_allclose(
        svm.model.scores(rows, dense), peer.decision_function(joined).reshape(200, -1), atol=1e-3
    )


def test_terms_are_distinct_words_and_pairs_in_any_script():
    go, hindi, cafe = terms_of(numbered([], ["Go go, GO!", "हिन्दी में।", "cafe\u0301"]), words.WORDS)
    assert go == ["go", ",", "!", "go go", "go ,", ", go", "go !"]
    assert hindi[:3] == ["हिन्दी", "में", "।"] and cafe == ["café"]
    assert character_runs("ab") == [" a", "ab", "b ", " ab", "ab ", " ab "] and character_runs("a b") == []


@pytest.mark.parametrize("most", [2**26, 900], ids=["all features", "the commonest"])
def test_the_saved_weights_give_the_svms_scores_also_for_new_words(monkeypatch, most):
    monkeypatch.setattr(design, "_MOST_WEIGHTS", most)
    rng = np.random.default_rng(most)  # the features of the same texts would be remembered from the other case

    def texts(vocabulary):
        raw = [" ".join(rng.choice(vocabulary, 5)) for _ in range(90)]
        return numbered([text.split() for text in raw], raw)

    train, new = texts(WORDS[:100]), texts([*WORDS[:200], "zzz"])
    fitter = Fitter(MODEL_KINDS["full"], NOISE, Labelled(train, one_hot(np.arange(90) % 3, 3)))
    option = Option("svm", 0.5, 1.0)
    expected = fitter.scorer(new)(option)
    classifier = LinearClassifier.from_arrays(fitter.classifier(option).arrays(), NOISE)
    assert classifier.coef_.size <= most + 3 * (NOISE.dim + 1)
    np.testing.assert_allclose(classifier.decide(new).scores, expected, atol=1e-4)
    alone = numbered([new.raw[0].split()], new.raw[:1])
    np.testing.assert_allclose(classifier.decide(alone).scores, expected[:1], atol=1e-4)


def test_calibration_finds_the_true_temperature_and_doubts_a_flawless_dev():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(20_000, 3))
    labels = (softmax(2.5 * scores, axis=1).cumsum(axis=1) < rng.random((20_000, 1))).sum(axis=1)
    assert temperature_scaling(scores, one_hot(labels, 3)).temperature == pytest.approx(1 / 2.5, rel=0.05)
    flawless = temperature_scaling(np.eye(2)[[0, 1] * 4], one_hot([0, 1] * 4, 2))
    assert softmax([1 / flawless.temperature, 0])[0] == pytest.approx(0.95, 0.01)


def test_dev_chooses_the_share_of_the_vectors_and_may_refuse_them():
    assert evaluated(TELLING, train=ONE_WORD).fields["test"] == 100  # no test word was seen, so only vectors can tell
    rows = [(f"{word} {'good' if number % 2 else 'bad'}", label) for number, (word, label) in enumerate(ONE_WORD)]
    misleading = [(f"{word} {'bad' if n % 2 else 'good'}", f"c{1 - n % 2}") for n, word in enumerate(WORDS[400:])]
    result = evaluated(TELLING, train=rows[:400], dev=misleading[:100], test=misleading[100:])
    assert result.fields["test"] == 100 and "did not help on dev" in result.summary


def test_a_dev_that_was_cut_from_train_is_learned_after_it_is_scored(tmp_path):
    blank = Vectors(["nothing"], np.ones((1, 2)))
    test = [(f"{word} please", label) for word, label in ONE_WORD]
    result = evaluated(blank, tmp_path, train=ONE_WORD, test=test, folds=0)
    assert result.fields["dev"] < 75 and "learned from dev too" in " ".join(result.page.summary)
    assert min(result.fields["test"], result.fields["baselines"]["tfidf"]["test"]) > 97  # train is only nine tenths
    answers = curriculum.load_model(tmp_path).predict(WORDS)
    assert np.mean([answer["label"] == label for answer, (_, label) in zip(answers, ONE_WORD, strict=True)]) > 0.97
    given = evaluated(blank, train=ONE_WORD[:300], dev=ONE_WORD[300:], test=ONE_WORD[300:500])
    assert given.fields["test"] < 75 and "learned from dev" not in " ".join(given.page.summary)


def baselines_with(**settings):
    task = {"name": "classification", "train": ONE_WORD[:500]}
    return curriculum.run_job("evaluate", vectors=TELLING, task=task, **settings).fields["baselines"]


def test_a_baseline_that_fails_is_reported_and_costs_nothing(monkeypatch, tmp_path, caplog):
    monkeypatch.setattr(baselines, "_MOST_GIGABYTES", 0)
    found = baselines_with(workers=1, cache_dir=tmp_path / "cache", out=tmp_path / "run")
    assert found["tfidf"] == {"dev": None, "test": None} and found["majority"]["dev"] > 0
    assert "tfidf was skipped: its weights would take" in caplog.text and curriculum.load_model(tmp_path / "run")


def test_a_spare_worker_scores_the_baselines_as_this_process_would(monkeypatch, tmp_path):
    alone = baselines_with(workers=1, cache_dir=tmp_path / "alone")
    submit = Pool._submit
    monkeypatch.setattr(Pool, "_submit", lambda *given: submit(*given).result())  # the worker always comes first
    monkeypatch.setattr(baselines, "_MOST_GIGABYTES", 0)  # and only it can score TF-IDF
    assert baselines_with(workers=2, cache_dir=tmp_path / "helped") == alone and alone["tfidf"]["dev"] > 0


def test_labels_alone_give_a_model_without_a_search(cli, toy, tmp_path):
    command = "task=classification", f"task.train={toy}/labels.tsv", "corpus=task", "workers=1"
    cli(*command, "out=model")
    assert read_result(tmp_path / "model")["job"] == "train"
    assert curriculum.load_model("model").predict(["lawa lawb"])[0]["label"] == "topic3"
    assert "job=search" in cli(*command, "search.trials=3", "dry_run=true").out
    with pytest.raises(CurriculumError, match="the models of task=ner are mean and full"):
        TaskSettings(name="ner", model="ngrams")


def test_the_report_has_the_worst_labels_first_and_examples_of_mistakes():
    train = [(f"{word} {label}", label) for word in WORDS[:30] for label in ("aaa", "bbb", "ccc")]
    held_out = [("aaa one", "aaa")] * 5 + [("bbb two", "bbb")] * 2 + [("bbb <three>", "ccc"), ("ccc four", "ccc")]
    result = evaluated(NOISE, train=train, dev=held_out, test=held_out)
    assert result.to_frame("Scores by label")["label"].tolist() == ["ccc", "bbb", "aaa"]
    assert result.to_frame("The commonest confusions").values.tolist() == [["ccc", "bbb", 1, "bbb <three>"]]


def test_a_distilled_classifier_serves_without_the_heavy_libraries_and_pickles(toy, toy_corpus, teacher, tmp_path):
    task, learner = {"name": "classification", "train": toy / "labels.tsv"}, {"name": "distil", "teacher": teacher}
    curriculum.run_job("train", corpus=toy_corpus, learner=learner, task=task, out=tmp_path)
    model = curriculum.load_model(tmp_path)
    assert pickle.loads(pickle.dumps(model)).predict(["suna sunb"]) == model.predict(["suna sunb"])
    program = (
        f"import sys, curriculum; print(curriculum.load_model({str(tmp_path)!r}).predict(['suna'])[0]['label'],"
        "*{'torch', 'spacy', 'numba', 'sklearn', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["topic2"]
