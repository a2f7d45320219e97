"""What a task's items score without any vectors."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from curriculum.stats.scores import Scores
from curriculum.tasks.readers.schemes import to_spans
from curriculum.tasks.splitting.splits import Splits
from curriculum.tasks.task import Fitted, Split, Task
from curriculum.vectors.model import Model


def item_scores(reducer: str, items: Sequence[Sequence[float]]) -> Scores:
    return Scores(reducer, np.array([items], dtype=np.float64), np.arange(len(items)))


class Majority(Task):
    """The commonest class or tag of train, everywhere."""

    def __init__(self, data: Splits, *, spans: bool = False) -> None:
        self._data = data
        self._spans = spans
        self._label = Counter(label for sentence in data.train for label in sentence.labels).most_common(1)[0][0]

    def score(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Scores:
        answers = [([self._label] * len(sentence.labels), sentence.labels) for sentence in self._data[split]]
        if not self._spans:
            return item_scores("accuracy", [(sum(map(str.__eq__, guess, gold)), len(gold)) for guess, gold in answers])
        spans = [(set(to_spans(guess)), set(to_spans(gold))) for guess, gold in answers]
        return item_scores("f1", [(len(guess & gold), len(guess), len(gold)) for guess, gold in spans])


class MajorityHead(Task):
    """Every word's head lies at the distance that is commonest in train."""

    def __init__(self, data: Splits) -> None:
        self._data = data
        distances = Counter(head - word for sentence in data.train for word, head in enumerate(sentence.heads))
        self._distance = distances.most_common(1)[0][0]

    def score(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Scores:
        trees = (np.array(sentence.heads) for sentence in self._data[split])
        return item_scores(
            "accuracy", [(sum(heads - np.arange(len(heads)) == self._distance), len(heads)) for heads in trees]
        )
