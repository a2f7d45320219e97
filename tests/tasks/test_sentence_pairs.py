"""Rated pairs of sentences, the named data for texts, and the task's own text as a source."""

import csv
import io
import json

import numpy as np
import pytest

import curriculum
from curriculum.corpus.tokeniser import Tokeniser
from curriculum.files.workspace import Workspace
from curriculum.jobs.engine.running import checked_request, run_job
from curriculum.runtime.errors import CurriculumError
from curriculum.tasks.loading import load_task
from curriculum.tasks.readers.pairs import read_pairs
from curriculum.tasks.settings import TaskSettings
from curriculum.vectors.vectors import Vectors

PAIRS = [
    ("A man, tall, sings loudly", "A man is singing now", 4.5),
    ('She said "no" to it', "A dog runs far away", 0.25),
    ("The sun is very hot", "It is a hot day", 3.0),
    ("A dog is running now", "A dog runs far away", 3.75),
]


def table(rows, separator=",", header=()):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator).writerows([*([header] if header else []), *rows])
    return stream.getvalue()


def exported_text(out, **values):
    run_job("export", **values, out=out, workers=1)
    return (out / "corpus.txt").read_text().splitlines()


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (table(PAIRS), "a.csv"),
        (table(PAIRS, ";", ["Sentence 1", "Sentence 2", "Score"]), "a.csv"),
        (table([(n, r, a, b) for n, (a, b, r) in enumerate(PAIRS)], ",", ["id", "score", "text1", "text2"]), "a.csv"),
        ("".join(f"news\tMSRvid\t{r:.3f}\t{a}\t{b}\n" for a, b, r in PAIRS), "a.tsv"),
        ("".join(json.dumps({"sentence1": a, "sentence2": b, "score": r}) + "\n" for a, b, r in PAIRS), "a.jsonl"),
    ],
)
def test_each_form_gives_the_same_pairs(input_file, content, name):
    assert read_pairs(input_file(content, name)) == PAIRS


def test_a_comma_outside_quotes_is_no_silent_misread(input_file):
    for order in ("{0},{1},{2}\n", "{2},{0},{1}\n"):
        with pytest.raises(CurriculumError, match="line 4"):
            read_pairs(input_file("".join(order.format(*pair) for pair in PAIRS[::-1]), "a.csv"))


def test_the_score_is_scipys_rho_of_the_cosines_of_mean_vectors(write):
    from scipy.stats import spearmanr

    words = ["man", "dog", "is", "a", "hot", "it"]
    vectors = Vectors(words, np.random.default_rng(0).normal(size=(6, 5)))
    means = [[vectors.embed(text.replace(",", "").split()).sum(axis=0) for text in pair[:2]] for pair in PAIRS]
    expected = spearmanr([a @ b / np.linalg.norm(a) / np.linalg.norm(b) for a, b in means], [p[2] for p in PAIRS])
    found = curriculum.evaluate(vectors, {"dev": write(table(PAIRS), "dev.csv")})
    assert found.dev == pytest.approx(100 * expected.statistic)


def test_words_and_sentences_do_not_mix(write, toy, workspace):
    with pytest.raises(CurriculumError, match="pairs of words, and"):
        load_task(TaskSettings(dev=toy / "dev.tsv", test=write(table(PAIRS), "a.csv")), Tokeniser("en"), workspace)


def test_the_benchmarks_train_loses_what_it_shares_with_dev_and_test(data, tmp_path):
    def sentences(split):
        with (data / f"similarity/stsb/stsb-en-{split}.csv").open(newline="", encoding="utf-8") as stream:
            return {text for row in csv.reader(stream) for text in row[:2]}

    train, held_out = sentences("train"), sentences("dev") | sentences("test")
    read = set(exported_text(tmp_path, corpus="task", task={"dataset": "stsb"}, data_dir=data))
    assert len(train & held_out) > 400 and not read & held_out
    assert len(read & train) > 0.98 * len(train - held_out)


def test_the_guard_catches_a_short_sentence_of_a_pair_in_other_text(write, tmp_path):
    corpus = {"path": write("the sun is very hot .\nThe sun is here\nNothing else\n"), "add": ["task"], "min_count": 1}
    task = {"train": write(table([("Cats sleep all day long", *PAIRS[0][1:])] * 2), "train.csv")}
    task["dev"] = write(table(PAIRS), "dev.csv")
    read = exported_text(tmp_path / "run", corpus=corpus, task=task)
    assert sorted(read) == ["Cats sleep all day long", "Nothing else", "The sun is here"]


def test_banking77_has_its_published_sizes(data):
    settings = TaskSettings(name="sentiment", dataset="banking77")
    task = load_task(settings, Tokeniser("en"), Workspace.at(data, None)).task
    assert (len(task.classes), len(task.data.train) + len(task.data.dev), len(task.data.test)) == (77, 10_003, 3080)


def test_the_tasks_text_comes_as_written_without_labels_dev_or_test(write, tmp_path):
    train = write("yes\tGood, isn't it?\nno\tbad one\n" * 4 + "no\tIn DEV.\nyes\tin test\n", "train.tsv")
    task = {"name": "sentiment", "train": train, "dev": write("no\tin dev\n", "dev.tsv")}
    task["test"] = write("no\tin test\nyes\tanother one\n", "test.tsv")
    read = exported_text(tmp_path / "run", corpus={"name": "task", "min_count": 1}, task=task)
    assert sorted(set(read)) == ["Good, isn't it?", "bad one"]


@pytest.mark.parametrize(("tokens", "share"), [(2000, 0.5), (9000, None)])
def test_a_budget_reads_the_tasks_text_whole_up_to_half_of_itself(toy, tokens, share):
    corpus = {"path": toy / "corpus.txt", "add": ["task"], "tokenizer": "whitespace"}
    task = {"name": "sentiment", "train": toy / "labels.tsv"}
    found = run_job("export", corpus=corpus, task=task, plan={"tokens": tokens}, workers=1).fields["plan"]["sources"]
    assert found["task"]["share" if share else "repeats"] == pytest.approx(share or 1, abs=0.01)


def test_a_users_own_file_called_task_is_still_read(toy, monkeypatch, write, tmp_path):
    monkeypatch.chdir(write("my own words\n", "task").parent)
    assert "my own words" in exported_text(tmp_path / "run", corpus={"path": toy / "corpus.txt", "add": ["task"]})


def test_what_the_tasks_text_cannot_do_is_refused(toy):
    with pytest.raises(CurriculumError, match="no task with any"):
        run_job("train", corpus="task", task={"dev": toy / "dev.tsv"})


def test_a_search_on_the_tasks_text_has_no_folds_by_default(toy):
    task = {"name": "sentiment", "train": toy / "labels.tsv"}
    request = checked_request({"job": "search", "corpus": "task", "task": task, "search": {"space": "all"}})
    assert request.needs.folds == 0


@pytest.mark.parametrize("name", ["sentiment", "classification"])
def test_a_users_own_table_is_also_the_text_that_is_learned_from(toy, name):
    found = run_job("train", task={"name": name, "train": toy / "labels.tsv"}, workers=1).fields
    assert list(found["plan"]["sources"]) == ["task"] and found["settings"]["task.model"] == "full"
