"""What a task's items score without any vectors."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from curriculum.stats.scores import Scores
from curriculum.tasks.readers.schemes import to_spans
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.splitting.splits import Splits
from curriculum.tasks.task import Split


def item_scores(reducer: str, items: Sequence[Sequence[float]]) -> Scores:
    return Scores(reducer, np.array([items], dtype=np.float64), np.arange(len(items)))


def majority(data: Splits, *, spans: bool = False) -> dict[Split, Scores]:
    """The commonest class or tag of train, everywhere."""
    label = Counter(label for sentence in data.train for label in sentence.labels).most_common(1)[0][0]

    def scores(sentences: Sequence[Sentence]) -> Scores:
        answers = [([label] * len(sentence.labels), sentence.labels) for sentence in sentences]
        if not spans:
            return item_scores("accuracy", [(sum(map(str.__eq__, guess, gold)), len(gold)) for guess, gold in answers])
        found = [(set(to_spans(guess)), set(to_spans(gold))) for guess, gold in answers]
        return item_scores("f1", [(len(guess & gold), len(guess), len(gold)) for guess, gold in found])

    return {"dev": scores(data.dev), "test": scores(data.test)}


def majority_head(data: Splits) -> dict[Split, Scores]:
    """Every word's head lies at the distance that is commonest in train."""
    distances = Counter(head - word for sentence in data.train for word, head in enumerate(sentence.heads))
    distance = distances.most_common(1)[0][0]

    def scores(sentences: Sequence[Sentence]) -> Scores:
        trees = (np.array(sentence.heads) for sentence in sentences)
        return item_scores(
            "accuracy", [(sum(heads - np.arange(len(heads)) == distance), len(heads)) for heads in trees]
        )

    return {"dev": scores(data.dev), "test": scores(data.test)}
