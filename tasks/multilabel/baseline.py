"""What several labels score without any vectors."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curriculum.runtime.progress import quietly
from curriculum.stats.scores import Scores
from curriculum.tasks.classification.baselines import Tfidf
from curriculum.tasks.classification.fitting import Fitting
from curriculum.tasks.multilabel.scoring import micro_f1, named
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.task import Split

_INVERSE_PENALTIES = (1.0, 0.3, 0.1)
_THRESHOLDS = np.linspace(-1, 0.5, 31)


def tfidf_with_threshold(fitting: Fitting) -> dict[Split, Scores]:
    """scikit-learn's TF-IDF under a `LinearSVC` for each label, with the penalty and one threshold chosen on dev.

    Like our model, it learns from a dev that was cut from train before it is tested.
    """
    data = fitting.data
    counted = Tfidf(data)
    folds = [_scorer(fitting, counted, train, held_out) for train, held_out in data.training_parts()]
    targets = fitting.targets_of(data.dev)
    best = -1.0, _INVERSE_PENALTIES[0], 0.0, targets
    for inverse_penalty in _INVERSE_PENALTIES:
        scores = np.concatenate([fold(inverse_penalty) for fold in folds])
        f1, threshold = max((_f1(scores > each, targets), each) for each in _THRESHOLDS)
        if f1 <= best[0]:
            break
        best = f1, inverse_penalty, threshold, scores > threshold
    _, inverse_penalty, threshold, dev = best
    test = dev
    if not data.is_folded("test"):
        train = [*data.train, *data.dev] if data.dev_was_cut else data.train
        test = _scorer(fitting, counted, train, data.test)(inverse_penalty) > threshold
    chosen: dict[Split, NDArray[np.bool_]] = {"dev": dev, "test": test}
    return {
        split: micro_f1([sentence.labels for sentence in data[split]], named(each, fitting.classes))
        for split, each in chosen.items()
    }


def _f1(chosen: NDArray[np.bool_], targets: NDArray[np.bool_]) -> float:
    return float(2 * (chosen & targets).sum() / max(chosen.sum() + targets.sum(), 1))


def _scorer(
    fitting: Fitting, counted: Tfidf, train: Sequence[Sentence], held_out: Sequence[Sentence]
) -> Callable[[float], Any]:
    from sklearn.svm import LinearSVC

    rows, scored = counted.features(train, held_out)

    def of_label(has_it: NDArray[np.bool_], inverse_penalty: float) -> Any:
        if has_it.all() or not has_it.any():
            return np.full(len(held_out), 2.0 if has_it.any() else -2.0)
        with quietly():
            return LinearSVC(C=inverse_penalty, dual=True, random_state=0).fit(rows, has_it).decision_function(scored)

    targets = fitting.targets_of(train)
    return lambda inverse_penalty: np.stack([of_label(column, inverse_penalty) for column in targets.T], axis=1)
