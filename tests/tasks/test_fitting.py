"""What a task is fitted on: no sentence that a fold scores, and the trial's own seed at every width."""

from unittest.mock import Mock

import numpy as np
import pytest

from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.scoring.evaluator import Evaluator
from curriculum.tasks.splitting.folds import CrossValidated
from curriculum.tasks.splitting.splits import Splits
from curriculum.tasks.task import Task, TaskText
from curriculum.vectors.vectors import Vectors


@pytest.mark.parametrize("reserve_text", [False, True])
def test_no_fold_trains_or_tunes_on_a_sentence_that_it_scores(reserve_text):
    sentences = [Sentence([f"word{number}"], ["label"]) for number in range(90)]
    data = Splits(sentences[:70], sentences[70:80], sentences[80:])
    data, reserved = data.in_folds(3, reserve_text=reserve_text)
    folds = []
    CrossValidated(data, lambda fold: folds.append(fold) or Mock(), tunes_on_dev=True)
    assert len(folds) == 3
    for fold in folds:
        assert sorted([*fold.train, *fold.dev, *fold.test], key=sentences.index) == sentences[:80]
    scored = [sentence for fold in folds for sentence in fold.test]
    assert sorted([*reserved, *scored], key=sentences.index) == sentences[:80]


def test_each_width_is_fitted_with_the_trials_seed():
    class Recording(Task):
        def text(self):
            return TaskText([])

        def fit(self, vectors, seed, device, origin):
            return {"seen": np.array([vectors.dim, seed])}

        def score(self, fitted, vectors, split, device):
            raise AssertionError("no split was asked for")

    fitted = Evaluator(Recording(), dims=[1, 3]).evaluate(Vectors(["a"], np.ones((1, 4))), [], 7).fitted
    assert [array.tolist() for array in fitted.values()] == [[1, 7], [3, 7]]
