"""What every task on vectors must do. A new task needs its toy data in `data_of`."""

import pickle

import numpy as np
import pytest
import torch

import curriculum
from curriculum.corpus.tokeniser import Tokeniser
from curriculum.jobs.engine.running import run_job
from curriculum.learners.word2vec.settings import EmbeddingSettings
from curriculum.results.scores import scoring_files
from curriculum.tasks.loading import load_task
from curriculum.tasks.registry import TASKS
from curriculum.tasks.settings import TaskSettings
from curriculum.tasks.task import Predicts, Task
from tests.jobs.test_predict import tagged

NAMES = [*(name for name, kind in TASKS.items() if not kind.takes_plain_text), "odd_one_out"]
pytestmark = [pytest.mark.parametrize("name", NAMES), pytest.mark.usefixtures("manual")]


@pytest.fixture(scope="module")
def vectors(toy_corpus):
    return curriculum.train(toy_corpus, embedding=EmbeddingSettings(dim=16, sample=0, epochs=20))


@pytest.fixture
def data_of(toy, write):
    def data_of(name):
        if name == "neighbours":
            return {"dims": [8]}
        if name == "similarity":
            return {"dev": toy / "dev.tsv", "test": toy / "test.tsv"}
        if name == "odd_one_out":
            return {"dev": write("cata catb lawa\nsuna sunb cara\n", "dev"), "test": write("cara carb suna\n", "test")}
        if name == "retrieval":
            topics = {topic: " ".join(topic + letter for letter in "abcdef") for topic in ("cat", "car", "sun", "law")}
            queries = [(f"{topic}{letter} of", topic) for topic in topics for letter in "abcghi"]
            return {"documents": [{"id": name, "text": text} for name, text in topics.items()], "train": queries}
        if name in ("ner", "pos", "parse"):
            return {"train": write(tagged(toy, name, slice(32)), "train")} | {
                split: write(tagged(toy, name, slice(start, start + 8)), split)  # each has every topic
                for split, start in (("dev", 32), ("test", 40))
            }
        if name == "multilabel":
            return {"train": write((toy / "labels.tsv").read_text().replace("topic1", "topic1,cars"), "tags.tsv")}
        return {"train": toy / "labels.tsv"}

    return data_of


@pytest.fixture
def evaluator(name, data_of, workspace):
    return load_task(TaskSettings(name=name, **data_of(name)), Tokeniser(None), workspace, True).evaluator


def test_a_seed_fixes_its_statistics_by_item_also_in_another_process(evaluator, vectors):
    fitted, scores = evaluator.evaluate(vectors, evaluator.splits, 0)
    _, again = pickle.loads(pickle.dumps(evaluator)).evaluate(vectors, evaluator.splits, 0)
    assert all(isinstance(array, np.ndarray) and array.dtype != object for array in fitted.values())
    for split in evaluator.splits:
        np.testing.assert_array_equal(scores[split].items, again[split].items)
        assert scores[split].items.shape[1] == len(scores[split].groups) and 30 < scores[split].value <= 100


def test_fitting_leaves_the_vectors_and_the_callers_generators_alone(evaluator, vectors, monkeypatch):
    reseeded = []
    monkeypatch.setattr(torch.cuda, "manual_seed_all", reseeded.append)
    matrix, state = vectors.matrix.copy(), torch.get_rng_state()
    evaluator.evaluate(vectors, ["dev"], 0)
    assert np.array_equal(vectors.matrix, matrix) and torch.equal(torch.get_rng_state(), state) and not reseeded


def test_it_can_do_what_its_registry_entry_says(name, evaluator):
    kind, task = TASKS[name], evaluator.task
    assert bool(task.text().training) == kind.training_text
    assert (type(task).cross_validated is not Task.cross_validated) == hasattr(TaskSettings(name=name).own(), "folds")
    assert isinstance(task, Predicts) == bool(kind.answerer)


def test_a_job_scores_it_and_writes_the_files_that_it_announced(name, data_of, evaluator, vectors, tmp_path):
    found = run_job("evaluate", vectors=vectors, task={"name": name, **data_of(name)}, out=tmp_path / "run").fields
    assert found["dev"] == evaluator.evaluate(vectors, ["dev"], 0).scores["dev"].value
    written = {path.relative_to(tmp_path / "run").as_posix() for path in tmp_path.glob("run/[!f]*/*")}
    assert written == set(scoring_files(evaluator))
