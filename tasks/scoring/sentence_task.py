"""What the tasks on sentences share: their splits as word numbers, and how those words find vectors."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curriculum.runtime import limits
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.errors import CurriculumError
from curriculum.stats.scores import Scores
from curriculum.tasks.saving.saved import SavedModel
from curriculum.tasks.scoring.coverage import warn_of_coverage
from curriculum.tasks.splitting.splits import Splits
from curriculum.tasks.splitting.splitter import document_numbers
from curriculum.tasks.task import Fitted, Split, Task, TaskText, TrainingRows
from curriculum.text.copies import Learned
from curriculum.vectors.lookup import looked_up, numbered, spellings
from curriculum.vectors.model import Model
from curriculum.vectors.vectors import Vectors

_MOST_EXAMPLES = 100_000


class SentenceTask(Task):
    def __init__(self, splits: Splits) -> None:
        self.data = splits
        whole = numbered([sentence.words for sentence in (*splits.train, *splits.dev, *splits.test)])
        self.types = whole.types
        sentences = iter(whole.sentences())
        self.ids = {split: [next(sentences) for _ in splits[split]] for split in ("train", "dev", "test")}
        dev, test = (sorted(tuple(sentence.words) for sentence in split) for split in (splits.dev, splits.test))
        self.dev_is_test = dev == test

    def text(self) -> TaskText:
        """The text of folds is withheld from one training at a time. Labels may come from the names of folders."""
        data = self.data
        training = [sentence.text for sentence in data.train]
        return TaskText(
            held_out=[each.text for split in self.splits if not data.is_folded(split) for each in data[split]],
            training=training,
            labelled=training,
            target=[sentence.words for sentence in data.train],
            is_published=data.is_published,
            key=fingerprint([[list(sentence.labels) for sentence in data[split]] for split in self.ids]),
        )

    def unknown_to(self, learned: Learned) -> Task:
        return self.on_splits(self.data.unknown_to(learned))

    def training_rows(self, vectors: Model, without: Collection[str] = ()) -> TrainingRows:
        """Words with their labels, which a task that labels whole sentences replaces."""
        sentences = range(0, len(self.data.train), sum(map(len, self.ids["train"])) // _MOST_EXAMPLES + 1)
        table, _ = looked_up(vectors, self.types, unknown=True)
        rows = table[np.concatenate([self.ids["train"][number] for number in sentences])]
        labels = [label for number in sentences for label in self.data.train[number].labels]
        return TrainingRows(rows, labels if len(labels) == len(rows) else None)

    @abstractmethod
    def on_splits(self, splits: Splits) -> "SentenceTask": ...

    def check_words(self, vectors: Vectors) -> list[str]:
        counts = Counter(word for sentence in (*self.data.train, *self.data.dev) for word in sentence.words)
        warn_of_coverage(self.name, counts, vectors, partial(spellings, vectors))
        return []

    def _saved(self, vectors: Model, weights: Fitted, facts: dict[str, Any]) -> SavedModel:
        return SavedModel(self.name, vectors, weights, facts, self.data.tokeniser, dict(self.data.columns))

    def scores(
        self, reducer: str, items: Sequence[Sequence[float]], vectors: Model, split: Split, **details: float
    ) -> Scores:
        """One row of `items` for each sentence of the split."""
        types, tokens = np.unique(np.concatenate(self.ids[split]), return_inverse=True)
        details["coverage"] = 100 * float(vectors.covers([self.types[n] for n in types])[tokens].mean())
        return Scores(reducer, np.array([items], dtype=np.float64), self.groups_of(split), details)

    def groups_of(self, split: Split) -> NDArray[np.int64]:
        """Which sentences an interval resamples together."""
        return document_numbers([sentence.document for sentence in self.data[split]])


def label_set(labels: set[str]) -> list[str]:
    if len(labels) > limits.LABELS:
        raise CurriculumError(
            f"task.train has {len(labels):,} different labels, such as {sorted(labels)[:3]}; the limit is "
            f"{limits.LABELS:,}. Set task.label_column to the right column."
        )
    return sorted(labels)
