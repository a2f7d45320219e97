"""Cross-validation over train and dev, for searches that a small dev set would mislead. Test is never touched."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from curriculum.runtime.errors import CurriculumError
from curriculum.stats.scores import Scores
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.splitting.parts import dealt, without_copies
from curriculum.tasks.splitting.splits import Splits
from curriculum.tasks.task import Examples, Fitted, HasExamples, Split, Task, seconds_to_evaluate
from curriculum.vectors.model import Model

_INNER = 7  # a fold tunes on one in this many of the sentences that it does not score


def folded(data: Splits, folds: int, *, reserve_text: bool, inner_dev: bool) -> tuple[list[Sentence], list[Splits]]:
    """The half of train that is reserved for features, if any, and splits whose test parts cover the rest once."""
    reserved, pool = dealt(data.train, 2, data.class_of) if reserve_text else ([], list(data.train))
    parts = dealt([*pool, *data.dev], folds, data.class_of)
    splits = []
    for scored in parts:
        others = [*reserved, *(sentence for part in parts if part is not scored for sentence in part)]
        train = without_copies(others, scored)
        dev = scored
        if inner_dev:
            *rest, dev = dealt(train, _INNER, data.class_of)
            train = [sentence for part in rest for sentence in part]
        if not (scored and dev):
            raise CurriculumError(f"task.folds={folds}: there are too few sentences or documents. Lower it, or give 0.")
        splits.append(Splits(train, dev, scored))
    return reserved, splits


class CrossValidated(Task):
    """A task whose dev score joins the test scores of several tasks, each fitted afresh."""

    splits = ("dev",)

    def __init__(self, folds: Sequence[Task]) -> None:
        self._folds = folds
        self.name = f"{folds[0].name}, {len(folds)} folds"
        self.metric = folds[0].metric

    def fit(self, vectors: Model, seed: int, device: str) -> Fitted:
        return {"seed": np.array(seed)}  # no fold's model is of use once it has been scored

    def score(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Scores:
        seed = int(fitted["seed"])
        parts = [fold.score(fold.fit(vectors, seed, device), vectors, "test", device) for fold in self._folds]
        items = np.concatenate([part.items for part in parts], axis=1)
        details = {"coverage": fmean(part.details["coverage"] for part in parts)}
        return Scores(parts[0].reducer, items, np.arange(items.shape[1]), details)

    def examples(self, vectors: Model) -> Examples:
        """Without labels, since every one of them is scored by some fold."""
        assert isinstance(self._folds[0], HasExamples)
        return Examples(self._folds[0].examples(vectors).rows)

    def estimate_seconds(self, vectors: Model, device: str) -> float:
        return len(self._folds) * seconds_to_evaluate(self._folds[0], vectors, device)
