"""What the tasks on sentences share: their splits as word numbers, and how those words find vectors."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from curriculum.runtime import limits
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.errors import CurriculumError
from curriculum.stats.scores import Scores
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.saving.saved import SavedModel
from curriculum.tasks.scoring.coverage import warn_of_coverage
from curriculum.tasks.splitting.folds import CrossValidated, folded
from curriculum.tasks.splitting.parts import groups_of
from curriculum.tasks.splitting.splits import Splits
from curriculum.tasks.task import Examples, Fitted, Split, Task
from curriculum.vectors.lookup import looked_up, numbered, spellings
from curriculum.vectors.model import Model
from curriculum.vectors.vectors import Vectors

_MOST_EXAMPLES = 100_000


class SentenceTask(Task):
    tunes_on_dev = False

    def __init__(self, splits: Splits) -> None:
        self.data = splits
        whole = numbered([sentence.words for sentence in (*splits.train, *splits.dev, *splits.test)])
        self.types = whole.types
        sentences = iter(whole.sentences())
        self.ids = {split: [next(sentences) for _ in splits[split]] for split in ("train", "dev", "test")}
        dev, test = (sorted(tuple(sentence.words) for sentence in split) for split in (splits.dev, splits.test))
        self.dev_is_test = dev == test

    def training_text(self) -> list[Sequence[str]]:
        return [sentence.words for sentence in self.data.train]

    def held_out_text(self) -> list[Sequence[str]]:
        return [sentence.words for sentence in self._held_out]

    def held_out_items(self) -> list[str]:
        return [] if self.data.is_published else [sentence.text for sentence in self._held_out]

    @property
    def _held_out(self) -> list[Sentence]:
        """The text of folds is withheld from one training at a time."""
        return [each for split in self.splits if not self.data.is_folded(split) for each in self.data[split]]

    def labels_key(self) -> str:
        """Labels may come from the names of folders, which no file's checksum covers."""
        return fingerprint([[list(sentence.labels) for sentence in self.data[split]] for split in self.ids])

    def training_lines(self) -> list[str]:
        return [sentence.text for sentence in self.data.train]

    def examples(self, vectors: Model) -> Examples:
        """Words with their labels, which a task with one label for a sentence replaces."""
        sentences = range(0, len(self.data.train), sum(map(len, self.ids["train"])) // _MOST_EXAMPLES + 1)
        table, _ = looked_up(vectors, self.types, unknown=True)
        rows = table[np.concatenate([self.ids["train"][number] for number in sentences])]
        labels = [label for number in sentences for label in self.data.train[number].labels]
        return Examples(rows, labels if len(labels) == len(rows) else None)

    @abstractmethod
    def on_splits(self, splits: Splits) -> "SentenceTask": ...

    def cross_validated(self, folds: int, *, reserve_text: bool) -> tuple[Task, list[Sequence[str]]]:
        reserved, parts = folded(self.data, folds, reserve_text=reserve_text, inner_dev=self.tunes_on_dev)
        return CrossValidated([self.on_splits(part) for part in parts]), [sentence.words for sentence in reserved]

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
        groups = groups_of([sentence.document for sentence in self.data[split]])
        return Scores(reducer, np.array([items], dtype=np.float64), groups, details)


def label_set(labels: set[str]) -> list[str]:
    if len(labels) > limits.LABELS:
        raise CurriculumError(
            f"task.train has {len(labels):,} different labels, such as {sorted(labels)[:3]}; the limit is "
            f"{limits.LABELS:,}. Set task.label_column to the right column."
        )
    return sorted(labels)
