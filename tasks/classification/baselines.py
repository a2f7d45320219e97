"""What a classifier scores without any vectors."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import quietly
from curriculum.stats.scores import Scores
from curriculum.tasks.baselines import item_scores
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.splits import Splits
from curriculum.tasks.task import Fitted, Split, Task
from curriculum.vectors.model import Model

_INVERSE_PENALTIES = (1.0, 0.3, 0.1)
_MOST_GIGABYTES = 2.0


def tfidf_features() -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_union

    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    return make_union(words, TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True))


class TfIdf(Task):
    """The usual lines of scikit-learn: word and character TF-IDF under `LinearSVC`, with its penalty chosen on dev.

    Like `task.model=full`, it learns from a dev that was cut from train before it is tested.
    """

    def __init__(self, data: Splits) -> None:
        self._data = data

    def fit(self, vectors: Model, seed: int, device: str) -> Fitted:
        data = self._data
        features = tfidf_features()
        rows = features.fit_transform(_texts(data.train))
        gigabytes = 16 * rows.shape[1] * len(set(_labels(data.train))) / 1e9  # doubles, which LIBLINEAR copies
        if gigabytes > _MOST_GIGABYTES:
            raise CurriculumError(f"its weights would take {gigabytes:.1f} GB")
        dev_rows = features.transform(_texts(data.dev))
        best = None
        dev = np.zeros(0, bool)
        for inverse_penalty in _INVERSE_PENALTIES:
            model = _fitted(rows, data.train, inverse_penalty)
            correct = model.predict(dev_rows) == _labels(data.dev)
            if best and correct.sum() <= dev.sum():
                break
            best = model
            dev = correct
        assert best
        if data.dev_was_cut:
            both = [*data.train, *data.dev]
            best = _fitted(features.fit_transform(_texts(both)), both, best.C)
        return {"dev": dev, "test": best.predict(features.transform(_texts(data.test))) == _labels(data.test)}

    def score(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Scores:
        return item_scores("accuracy", [(right, 1) for right in fitted[split]])


def _fitted(rows: Any, sentences: Sequence[Sentence], inverse_penalty: float) -> Any:
    from sklearn.svm import LinearSVC

    with quietly():
        return LinearSVC(C=inverse_penalty, dual=True, random_state=0).fit(rows, _labels(sentences))


def _texts(sentences: Sequence[Sentence]) -> list[str]:
    return [sentence.text for sentence in sentences]


def _labels(sentences: Sequence[Sentence]) -> list[str]:
    return [sentence.labels[0] for sentence in sentences]
