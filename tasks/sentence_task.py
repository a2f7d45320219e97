"""What the tasks on sentences share: their splits as word numbers, and how those words find vectors."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from curriculum.runtime import limits
from curriculum.runtime.errors import CurriculumError
from curriculum.tasks.folds import CrossValidated, folded
from curriculum.tasks.lookup import numbered, spellings
from curriculum.tasks.scores import Scores
from curriculum.tasks.splits import Splits, groups_of
from curriculum.tasks.task import Split, Task
from curriculum.vectors.model import Model


class SentenceTask(Task):
    tunes_on_dev = False

    def __init__(self, splits: Splits) -> None:
        self.data = splits
        whole = numbered([sentence.words for sentence in (*splits.train, *splits.dev, *splits.test)])
        self.types, sentences = whole.types, iter(whole.sentences())
        self.ids = {split: [next(sentences) for _ in splits[split]] for split in ("train", "dev", "test")}

    def spellings(self, vectors: Model, words: Sequence[str]) -> list[str]:
        return spellings(vectors, words)

    def known(self, vectors: Model, words: Sequence[str]) -> NDArray[np.bool_]:
        return np.array([form in vectors for form in self.spellings(vectors, words)], dtype=bool)

    def training_text(self) -> list[Sequence[str]]:
        return [sentence.words for sentence in self.data.train]

    def held_out_text(self) -> list[Sequence[str]]:
        return [sentence.words for sentence in (*self.data.dev, *self.data.test)]

    @abstractmethod
    def on_splits(self, splits: Splits) -> "SentenceTask": ...

    def cross_validated(self, folds: int, *, sparing: bool) -> Task:
        spared, parts = folded(self.data, folds, sparing=sparing, inner_dev=self.tunes_on_dev)
        return CrossValidated([self.on_splits(part) for part in parts], [sentence.words for sentence in spared])

    def checked_words(self) -> Counter[str]:
        return Counter(word for sentence in (*self.data.train, *self.data.dev) for word in sentence.words)

    def dev_is_test(self) -> bool:
        dev, test = (sorted(tuple(sentence.words) for sentence in split) for split in (self.data.dev, self.data.test))
        return dev == test

    def scores(
        self, reducer: str, items: Sequence[Sequence[float]], vectors: Model, split: Split, **details: float
    ) -> Scores:
        """One row of `items` for each sentence of the split."""
        types, tokens = np.unique(np.concatenate(self.ids[split]), return_inverse=True)
        details["coverage"] = 100 * float(self.known(vectors, [self.types[n] for n in types])[tokens].mean())
        groups = groups_of([sentence.document for sentence in self.data[split]])
        return Scores(reducer, np.array([items], dtype=np.float64), groups, details)


def label_set(labels: set[str]) -> list[str]:
    if len(labels) > limits.LABELS:
        raise CurriculumError(
            f"task.train has {len(labels):,} different labels, such as {sorted(labels)[:3]}; the limit is "
            f"{limits.LABELS:,}. Set task.label_column to the right column."
        )
    return sorted(labels)
