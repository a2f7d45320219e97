"""Cross-validation of a task that is fitted afresh for each fold, for searches that a small dev set would mislead."""

from collections.abc import Callable, Collection
from statistics import fmean

import numpy as np

from curriculum.files.arrays import json_array, json_value
from curriculum.stats.scores import Scores
from curriculum.tasks.splitting.splits import Splits, too_few_to_fold
from curriculum.tasks.task import NO_ORIGIN, Fitted, Origin, Split, Task, TaskText, TrainingRows
from curriculum.vectors.model import Model

_INNER = 7  # a fold tunes on one in this many of the sentences that it does not score


class CrossValidated(Task):
    """Its dev score joins those of the folds. Test is never touched."""

    splits = ("dev",)

    def __init__(self, data: Splits, task_on: Callable[[Splits], Task], *, tunes_on_dev: bool) -> None:
        self._data = data
        self._folds = []
        for train, scored in data.training_parts():
            dev = scored
            if tunes_on_dev:
                *rest, dev = data.folds_of(train, _INNER)
                train = [sentence for part in rest for sentence in part]
            if not dev:
                raise too_few_to_fold(len(data.folds))
            self._folds.append(task_on(Splits(train, dev, scored)))
        self.name = f"{self._folds[0].name}, {len(data.folds)} folds"
        self.metric = self._folds[0].metric

    def text(self) -> TaskText:
        return TaskText(held_out=[])  # each fold's is withheld from its own training

    def fit(self, model: Model, seed: int, device: str, origin: Origin = NO_ORIGIN) -> Fitted:
        """No fold's fit is of use once it has been scored, so only the scores are kept."""
        parts = []
        for task, scored in zip(self._folds, self._data.folds, strict=True):
            vectors = origin.without([sentence.text for sentence in scored]) if origin.without else model
            parts.append(task.score(task.fit(vectors, seed, device), vectors, "test", device))
        details = {"coverage": fmean(part.details["coverage"] for part in parts)}
        items = np.concatenate([part.items for part in parts], axis=1)
        return {"items": items, "reducer": json_array(parts[0].reducer), "details": json_array(details)}

    def score(self, fitted: Fitted, model: Model, split: Split, device: str) -> Scores:
        items = fitted["items"]
        return Scores(json_value(fitted["reducer"]), items, np.arange(items.shape[1]), json_value(fitted["details"]))

    def training_rows(self, vectors: Model, without: Collection[str] = ()) -> TrainingRows:
        scored = ({sentence.text for sentence in fold} for fold in self._data.folds)
        place = next((place for place, texts in enumerate(scored) if texts == without), 0)
        return self._folds[place].training_rows(vectors)

    def estimate_seconds(self, model: Model, device: str) -> float:
        return len(self._folds) * self._folds[0].estimate_seconds(model, device)
