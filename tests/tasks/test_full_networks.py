import numpy as np
import pytest

import curriculum
from curriculum import Vectors
from curriculum.corpus.tokeniser import Tokeniser
from curriculum.stats.scores import Scores
from curriculum.tasks.loading import load_task
from curriculum.tasks.settings import TaskSettings

NO_WORDS = Vectors(["nothing"], np.ones((1, 4)))


def sentences(count, seed):
    """Each word is new, and its ending gives its tag."""
    rng = np.random.default_rng(seed)
    tags = rng.choice(["ING", "ED"], (count, 5)).tolist()
    return [(["".join(rng.choice(list("bcfklm"), 4)) + tag.lower() for tag in row], row) for row in tags]


def test_characters_tag_words_that_have_no_vectors():
    task = {"name": "pos", "train": sentences(40, 0), "dev": sentences(20, 1), "test": sentences(20, 2), "epochs": 2}
    full, papers = (curriculum.evaluate(NO_WORDS, TaskSettings(**task, model=model)).test for model in ("full", None))
    assert full > 95 and papers < 70


def test_it_keeps_the_epoch_that_is_best_on_dev_and_stops_when_none_is_better(workspace, monkeypatch):
    settings = TaskSettings(name="pos", model="full", train=sentences(10, 0), epochs=20)
    task, seen, devs = load_task(settings, Tokeniser(None), workspace).task, [], iter([1, 5, 2, 3, 4, 9])

    def score(fitted, vectors, split, device):
        assert split == "dev"
        seen.append(fitted)
        return Scores("mean", np.array([[[next(devs)]]], float), np.arange(1))

    monkeypatch.setattr(task, "score", score)
    assert task.fit(NO_WORDS, 0, "cpu") is seen[1] and len(seen) == 5
    with pytest.raises(AssertionError):
        np.testing.assert_array_equal(seen[1]["encoder.filters.bias"], seen[4]["encoder.filters.bias"])
