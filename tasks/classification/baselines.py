"""What a classifier scores without any vectors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import quietly
from curriculum.stats.scores import Scores
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.scoring.baselines import item_scores
from curriculum.tasks.splitting.splits import Splits
from curriculum.tasks.task import Split

_INVERSE_PENALTIES = (1.0, 0.3, 0.1)
_MOST_GIGABYTES = 2.0


def tfidf_features() -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_union

    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    return make_union(words, TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True))


def tfidf(data: Splits) -> dict[Split, Scores]:
    """The usual lines of scikit-learn: word and character TF-IDF under `LinearSVC`, with its penalty chosen on dev.

    Like `task.model=full`, it learns from a dev that was cut from train before it is tested.
    """
    folds = [_Fold(train, held_out) for train, held_out in data.training_parts()]
    best = _INVERSE_PENALTIES[0]
    dev = np.zeros(0, bool)
    for inverse_penalty in _INVERSE_PENALTIES:
        correct = np.concatenate([fold.correct(inverse_penalty) for fold in folds])
        if len(dev) and correct.sum() <= dev.sum():
            break
        best = inverse_penalty
        dev = correct
    test = dev
    if not data.is_folded("test"):
        test = _Fold([*data.train, *data.dev] if data.dev_was_cut else data.train, data.test).correct(best)
    return {"dev": _accuracy(dev), "test": _accuracy(test)}


def _accuracy(correct: NDArray[np.bool_]) -> Scores:
    return item_scores("accuracy", [(right, 1) for right in correct])


class _Fold:
    def __init__(self, train: Sequence[Sentence], held_out: Sequence[Sentence]) -> None:
        features = tfidf_features()
        self._train = features.fit_transform(_texts(train)), _labels(train)
        gigabytes = 16 * self._train[0].shape[1] * len(set(_labels(train))) / 1e9  # doubles, which LIBLINEAR copies
        if gigabytes > _MOST_GIGABYTES:
            raise CurriculumError(f"its weights would take {gigabytes:.1f} GB")
        self._rows = features.transform(_texts(held_out))
        self._labels = _labels(held_out)

    def correct(self, inverse_penalty: float) -> Any:
        from sklearn.svm import LinearSVC

        with quietly():
            model = LinearSVC(C=inverse_penalty, dual=True, random_state=0).fit(*self._train)
        return model.predict(self._rows) == self._labels


def _texts(sentences: Sequence[Sentence]) -> list[str]:
    return [sentence.text for sentence in sentences]


def _labels(sentences: Sequence[Sentence]) -> list[str]:
    return [sentence.labels[0] for sentence in sentences]
