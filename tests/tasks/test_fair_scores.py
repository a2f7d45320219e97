"""The score that a run reports is the one that its model gets, on text that it has not seen."""

import json
import zlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import curriculum
from curriculum import CurriculumError, Vectors
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.splitting.splits import splitter_for
from tests.jobs.test_predict import tagged
from tests.tasks.test_full_classifier import NOISE, WORDS, evaluated

TEXTS = list(map(" ".join, np.random.default_rng(0).choice(WORDS, (200, 5))))
COPIES = (str, str.upper, lambda text: f"{text.replace(' ', ',  ')}! #{zlib.crc32(text.encode())}")


@pytest.mark.parametrize("folds", [None, 0])
def test_copies_with_coin_toss_labels_score_as_chance(folds):
    rng = np.random.default_rng(0)
    rows = [
        (copy(text), label) for text, label in zip(TEXTS, rng.choice(["a", "b"], 200), strict=True) for copy in COPIES
    ]
    fields = curriculum.run_job(
        task={"name": "classification", "train": rows, "folds": folds}, embedding={"dim": 8}, workers=1
    ).fields
    assert max(fields["dev"], fields["test"], fields["baselines"]["tfidf"]["test"]) < 80


def test_train_loses_the_rows_that_test_repeats_or_is_refused(caplog):
    rows = [(text, "ab"[number % 2]) for number, text in enumerate(TEXTS)]
    recased = [(text.title(), label) for text, label in rows]
    assert evaluated(NOISE, train=rows, test=recased[:40]).fields["test"] < 80 and "Left 40 item(s) out" in caplog.text
    with pytest.raises(CurriculumError, match="occur in train too"):
        evaluated(NOISE, train=rows, test=recased)


@given(st.lists(st.integers(1, 12), min_size=2, max_size=20), st.integers(0, 9))
def test_every_class_stays_in_train_and_folds_are_stratified(sizes, seed):
    sizes = [30, *sizes]
    sentences = [Sentence([f"w{label}x{n}"], [str(label)]) for label, size in enumerate(sizes) for n in range(size)]
    splitter = splitter_for(sentences, str)
    train = splitter.hold_out(sentences, ["dev", "test"], 0.1, seed, "")["train"]
    assert {each.labels[0] for each in train} == set(map(str, range(len(sizes))))
    counts = np.array(
        [
            np.bincount([int(each.labels[0]) for each in fold], minlength=len(sizes))
            for fold in splitter.folds(sentences, 5, seed)
        ]
    )
    assert np.ptp(counts, axis=0).max() <= 1


@pytest.mark.parametrize("kind", ["classification", "sentiment", "ner", "pos", "parse"])
def test_scoring_predicts_answers_from_outside_gives_the_reported_score(kind, toy, toy_corpus, write, tmp_path):
    rng = np.random.default_rng(0)
    vectors = Vectors(
        toy_corpus.vocabulary.words, rng.normal(size=(len(toy_corpus.vocabulary.words), 16 if kind == "ner" else 2))
    )
    lines = (toy / "corpus.txt").read_text().splitlines()[:80]
    if kind in ("pos", "parse"):
        task = {
            "train": write(tagged(toy, kind, slice(50)), "a.conllu"),
            "test": write(tagged(toy, kind, slice(50, 80)), "b.conllu"),
        }
    elif kind == "ner":
        lines = [f"{line} of {'Cat Intl.' if n % 3 else 'X'}-based law" for n, line in enumerate(lines)]
        spans = [[[line.rindex(" of ") + 4, line.index("-based"), "ORG"]] * (n % 7 > 0) for n, line in enumerate(lines)]
        records = [{"text": line, "label": each} for line, each in zip(lines, spans, strict=True)]
        task = {"train": records[:50], "test": records[50:], "epochs": 60}
    else:
        rows = [(f"{line} #{rng.integers(10**6)}", f"c{n % 4 if n % 7 else 0}") for n, line in enumerate(lines)]
        task = {"train": rows[:50], "test": rows[50:]}
    reported = curriculum.run_job("evaluate", vectors=vectors, task={"name": kind} | task, out=tmp_path / "run").fields[
        "test"
    ]
    model = curriculum.load_model(tmp_path / "run")
    if kind == "ner":
        found = {
            (n, each["start"], each["end"])
            for n, answer in enumerate(model.predict(lines[50:]))
            for each in answer["entities"]
        }
        gold = {(n, start, end) for n, each in enumerate(spans[50:]) for start, end, _ in each}
        right = [2 * len(found & gold) / (len(found) + len(gold))]
        assert right[0] > 0.8
    elif kind in ("pos", "parse"):
        answers = model.predict(line.split() for line in lines[50:])
        tokens = [(n, word, answer) for answer in answers for n, word in enumerate(answer["tokens"])]
        right = [
            answer["heads"][n] == n if kind == "parse" else answer["tags"][n] == word[:2] for n, word, answer in tokens
        ]
    else:
        right = [
            answer["label"] == label
            for answer, (_, label) in zip(model.predict(text for text, _ in rows[50:]), rows[50:], strict=True)
        ]
    assert reported == pytest.approx(100 * np.mean(right))


@pytest.fixture(scope="module")
def classifier(toy, tmp_path_factory):
    out = tmp_path_factory.mktemp("classifier")
    curriculum.run_job(
        task={"name": "classification", "train": toy / "labels.tsv"}, embedding={"dim": 8}, workers=1, out=out
    )
    return out


def test_unknown_text_gets_the_classes_shares_and_is_never_sure(classifier):
    *unknown, known = curriculum.load_model(classifier).predict(["qwxzjk", "12345678", "你好世界", "cata catb catc"])
    assert all(max(each["probabilities"].values()) < 0.3 and not each["sure"] for each in unknown) and known["sure"]


@settings(max_examples=20)
@given(
    st.lists(st.sampled_from(["cata catb", "suna, sunb", "", "# lawa lawb", "12 cara"]), max_size=25),
    st.sampled_from(["indented", "table", "unlabelled at first", "records"]),
)
def test_predict_gives_one_answer_for_each_row(classifier, tmp_path_factory, texts, form):
    folder = tmp_path_factory.mktemp("rows")
    texts = [*texts, "lawa lawb", "lawc lawd"]
    labels = [""] * (len(texts) - 1) + ["topic3"]
    name, content = {
        "indented": ("a.txt", "".join(f"\t{text}\n" for text in texts)),
        "table": ("a.csv", pd.DataFrame({"id": range(len(texts)), "text": texts}).to_csv(index=False)),
        "unlabelled at first": ("a.csv", pd.DataFrame({"text": texts, "label": labels}).to_csv(index=False)),
        "records": ("a.jsonl", "".join(json.dumps({"text": text}) + "\n" for text in texts)),
    }[form]
    (folder / name).write_text(content)
    curriculum.run_job("predict", model=classifier, input=folder / name, out=folder / "out")
    found = pd.read_csv(folder / "out/predictions.tsv", sep="\t", keep_default_na=False, dtype=str)
    assert [text.strip("' ") for text in found["text"]] == texts


def test_words_that_differ_in_a_digit_have_their_own_vectors_unless_rare(corpus_of):
    corpus = corpus_of("BRCA1 binds p53\nBRCA2 binds p53\n" * 20 + "BRCA7 binds\nBRCA8 binds\n", min_count=2)
    vectors = curriculum.train(corpus, embedding=curriculum.EmbeddingSettings(dim=4, sample=0))
    assert [vectors.words[vectors.row(f"BRCA{digit}")] for digit in "1279"] == ["BRCA1", "BRCA2", "BRCADG", "BRCADG"]


def test_a_class_that_was_split_into_folders_is_another_run(write, tmp_path):
    for number, text in enumerate(TEXTS[:60]):
        write(text, f"classes/{'ab'[number // 30]}/{number:02}.txt")
    evaluated(NOISE, tmp_path / "run", train=tmp_path / "classes")
    for number in range(45, 60):
        (tmp_path / f"classes/b/{number}.txt").rename(write("", f"classes/c/{number}.txt"))
    with pytest.raises(CurriculumError, match="other inputs"):
        evaluated(NOISE, tmp_path / "run", train=tmp_path / "classes")


def test_a_users_learner_whose_global_has_changed_does_not_resume(toy, toy_corpus, tmp_path):
    hidden = {"seed": 0}

    def learn(paragraphs, seed):
        rng = np.random.default_rng(hidden["seed"])
        return {word: rng.normal(size=4) for word in toy_corpus.vocabulary.words}

    values = {
        "corpus": toy_corpus,
        "learner": learn,
        "task": {"dev": toy / "dev.tsv", "test": toy / "test.tsv"},
        "workers": 1,
    }
    first = curriculum.run_job("train", **values, out=tmp_path).fields["dev"]
    assert curriculum.run_job("train", **values, out=tmp_path).fields["dev"] == first
    hidden["seed"] = 1
    with pytest.raises(CurriculumError, match="no longer repeats"):
        curriculum.run_job("train", **values, out=tmp_path)


def test_with_several_widths_the_saved_models_own_score_is_shown():
    rows = [(word, f"c{int(vector[-1] > 0)}") for word, vector in zip(WORDS, NOISE.matrix, strict=True)]
    result = evaluated(NOISE, train=rows[:400], test=rows[400:], model="mean", dims=[1, 8])
    whole = evaluated(NOISE, train=rows[:400], test=rows[400:], model="mean").fields["test"]
    assert result.fields["test"] + 10 < result.fields["saved_model"]["test"] == whole
    assert f"{whole:.2f} on test" in " ".join(result.page.summary)
