"""What a classifier scores without any vectors."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import quietly
from curriculum.stats.scores import Scores
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.scoring.baselines import item_scores
from curriculum.tasks.splitting.splits import Splits
from curriculum.tasks.task import Split

_INVERSE_PENALTIES = (1.0, 0.3, 0.1)
_MOST_GIGABYTES = 2.0


class Tfidf:
    """scikit-learn's `TfidfVectorizer`, of words and pairs and of runs of characters. Each text is counted only once,
    whatever the folds, and the runs of each distinct chunk only once."""

    def __init__(self, data: Splits) -> None:
        from sklearn.feature_extraction.text import CountVectorizer

        texts = list(dict.fromkeys(sentence.text for sentence in (*data.train, *data.dev, *data.test)))
        self._places = dict(zip(texts, itertools.count()))
        chunks = CountVectorizer(analyzer=str.split)
        by_chunk = chunks.fit_transform(texts)
        runs = CountVectorizer(analyzer="char_wb", ngram_range=(2, 5)).fit_transform(chunks.get_feature_names_out())
        self._counts = CountVectorizer(ngram_range=(1, 2)).fit_transform(texts), by_chunk @ runs

    def features(self, train: Sequence[Sentence], held_out: Sequence[Sentence]) -> tuple[Any, Any]:
        """The rows of both, with the terms and the frequencies of train alone."""
        from sklearn.feature_extraction.text import TfidfTransformer

        blocks = []
        for counts in self._counts:
            rows = [counts[[self._places[sentence.text] for sentence in part]] for part in (train, held_out)]
            seen = np.flatnonzero(rows[0].getnnz(axis=0))
            rows = [each[:, seen] for each in rows]
            blocks.append(list(map(TfidfTransformer(sublinear_tf=True).fit(rows[0]).transform, rows)))
        learned, scored = (sparse.hstack(parts, format="csr") for parts in zip(*blocks, strict=True))
        return learned, scored


def tfidf(data: Splits) -> dict[Split, Scores]:
    """The usual lines of scikit-learn: word and character TF-IDF under `LinearSVC`, with its penalty chosen on dev.

    Like `task.model=full`, it learns from a dev that was cut from train before it is tested.
    """
    counted = Tfidf(data)
    folds = [_Fold(counted, train, held_out) for train, held_out in data.training_parts()]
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
        test = _Fold(counted, [*data.train, *data.dev] if data.dev_was_cut else data.train, data.test).correct(best)
    return {"dev": _accuracy(dev), "test": _accuracy(test)}


def _accuracy(correct: NDArray[np.bool_]) -> Scores:
    return item_scores("accuracy", [(right, 1) for right in correct])


class _Fold:
    def __init__(self, counted: Tfidf, train: Sequence[Sentence], held_out: Sequence[Sentence]) -> None:
        rows, self._rows = counted.features(train, held_out)
        self._train = rows, _labels(train)
        gigabytes = 16 * self._train[0].shape[1] * len(set(_labels(train))) / 1e9  # doubles, which LIBLINEAR copies
        if gigabytes > _MOST_GIGABYTES:
            raise CurriculumError(f"its weights would take {gigabytes:.1f} GB")
        self._labels = _labels(held_out)

    def correct(self, inverse_penalty: float) -> Any:
        from sklearn.svm import LinearSVC

        with quietly():
            model = LinearSVC(C=inverse_penalty, dual=True, random_state=0).fit(*self._train)
        return model.predict(self._rows) == self._labels


def _labels(sentences: Sequence[Sentence]) -> list[str]:
    return [sentence.labels[0] for sentence in sentences]
