"""`dimensions=prefix_task`."""

from functools import partial

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import curriculum
from curriculum.jobs.engine.running import run_job
from curriculum.learners.settings import DimensionSettings
from curriculum.learners.word2vec.settings import EmbeddingSettings
from curriculum.runtime.errors import CurriculumError
from curriculum.tasks.scoring import axes
from curriculum.tasks.scoring.axes import task_axes
from curriculum.tasks.task import TrainingRows
from curriculum.vectors.lookup import unit_rows
from curriculum.vectors.vectors import Vectors


@pytest.fixture
def hidden(toy):
    """Vectors whose topics lie in three faint directions, among loud noise that is alike in every topic."""
    rng = np.random.default_rng(0)
    words = sorted(set((toy / "corpus.txt").read_text().split()))
    topics = np.array([[word.startswith(topic) for topic in ("cat", "car", "sun")] for word in words])
    noise = rng.normal(size=(26, 13))[[ord(word[-1]) - ord("a") for word in words]]
    return Vectors(words, np.c_[8 * noise, 2 * topics] @ np.linalg.qr(rng.normal(size=(16, 16))).Q)


@pytest.fixture
def task(toy):
    return {"name": "sentiment", "train": toy / "labels.tsv"}


def test_without_labels_the_axes_are_those_of_scikit_learns_pca():
    from sklearn.decomposition import PCA

    rows = np.random.default_rng(0).normal(3, [1, 5, 2, 4], size=(200, 4))
    np.testing.assert_allclose(
        np.abs(PCA().fit(rows).components_ @ task_axes(TrainingRows(rows))), np.eye(4), atol=1e-5
    )


def test_with_two_classes_the_first_axis_is_scikit_learns_shrunk_discriminant():
    from sklearn.covariance import ShrunkCovariance
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    from curriculum.tasks.scoring.axes import _SHRINKAGE

    labels = np.arange(400) % 2
    rows = np.random.default_rng(0).normal(0, [1, 5, 2, 4], size=(400, 4)) + labels[:, None]
    peer = LinearDiscriminantAnalysis("lsqr", covariance_estimator=ShrunkCovariance(shrinkage=_SHRINKAGE))
    axes = task_axes(TrainingRows(rows, labels))
    assert abs(unit_rows(peer.fit(rows, labels).coef_) @ axes[:, 0]).item() == pytest.approx(1, abs=1e-5)
    np.testing.assert_allclose(axes.T @ axes, np.eye(4), atol=1e-6)


def test_it_finds_what_the_task_needs_and_keeps_it_in_the_smallest_file(hidden, task, tmp_path):
    found = run_job("truncate", vectors=hidden, task=task, truncate={"k": [3, 16], "keep": 0.95}, out=tmp_path).fields
    assert found["curves"]["prefix_task"][3] > 90 > 60 > found["curves"]["pca"][3]
    assert found["smallest"]["method"] == "prefix_task" and found["smallest"]["dim"] <= 3
    assert curriculum.evaluate(curriculum.load_vectors(tmp_path), task).test == found["smallest"]["test"]


def test_it_sees_neither_dev_nor_test(hidden, task, write):
    def exported(held_out):
        given = task | dict.fromkeys(["dev", "test"], write(held_out, "held.tsv"))
        return run_job("export", vectors=hidden, task=given, dimensions="prefix_task").vectors.matrix

    np.testing.assert_array_equal(exported("topic0\tcata\ntopic1\tcarb\n"), exported("topic3\tsunc\ntopic2\tlawd of\n"))


def test_a_folds_rotation_never_sees_its_labels(tmp_path):
    """In 200 dimensions, a rotation that had seen them would put even coin tosses on its first axis."""
    rng = np.random.default_rng(0)
    words = [f"word{a}{b}" for a in "abcdefghijklmno" for b in "abcdefghij"]
    noise = curriculum.Vectors(words, rng.normal(size=(150, 200)).astype(np.float32))
    task = {
        "name": "classification",
        "model": "mean",
        "dims": [1],
        "train": [(w, rng.choice(["a", "b"])) for w in words],
    }
    assert curriculum.run_job("evaluate", vectors=noise, task=task, dimensions="prefix_task").fields["test"] < 65


@pytest.mark.parametrize("kind", ["sentiment", "pos"])
def test_a_training_leaves_rotated_vectors_with_the_same_cosines_and_a_model_on_them(
    kind, task, toy, toy_corpus, write, tmp_path
):
    if kind == "pos":
        lines = (toy / "corpus.txt").read_text().splitlines()[:100]
        tagged = "".join("".join(f"{word}\t{word[:3].upper()}\n" for word in line.split()) + "\n" for line in lines)
        task = {"name": "pos", "train": write(tagged), "epochs": 2}
    out = tmp_path / "run"
    run = partial(run_job, "train", corpus=toy_corpus, embedding={"dim": 8, "sample": 0}, workers=1)
    plain, turned = run(task=task).vectors.matrix, run(task=task, dimensions="prefix_task", out=out)
    stored = curriculum.load_vectors(out).matrix
    np.testing.assert_allclose(stored @ stored.T, plain @ plain.T, atol=1e-4)
    assert np.abs(stored - plain).max() > 0.1
    np.testing.assert_array_equal(stored, turned.vectors.matrix)
    np.testing.assert_array_equal(stored, curriculum.load_model(out).vectors.matrix)
    assert curriculum.evaluate(turned.vectors, task).test == turned.fields["test"]


def test_it_is_refused_without_training_text(hidden, toy, toy_corpus):
    for task in ("none", {"dev": toy / "dev.tsv"}):
        with pytest.raises(CurriculumError, match="training text, and there is none"):
            run_job("export", vectors=hidden, task=task, dimensions="prefix_task")
    with pytest.raises(CurriculumError, match="has no task"):
        curriculum.train(toy_corpus, embedding=EmbeddingSettings(dimensions=DimensionSettings(name="prefix_task")))


def test_with_many_classes_the_first_axes_part_them_better_than_fishers(monkeypatch):
    """Eight directions part a few easy classes, and eight weaker ones all the others."""
    rng = np.random.default_rng(0)
    means = np.zeros((40, 24))
    means[:8, :8], means[8:, 8:16] = 40 * np.eye(8), 2.5 * rng.normal(size=(32, 8))
    classes = np.arange(4000) % 40
    rows = means[classes] + rng.normal(size=(4000, 24))

    def accuracy():
        short = rows @ task_axes(TrainingRows(rows[:2000], list(map(str, classes[:2000]))))[:, :8]
        return LinearDiscriminantAnalysis().fit(short[:2000], classes[:2000]).score(short[2000:], classes[2000:])

    learned = accuracy()
    monkeypatch.setattr(axes, "_LEARNED_WIDTHS", ())
    assert learned > accuracy() + 0.2
