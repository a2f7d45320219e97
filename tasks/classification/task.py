"""Sentence classification, into any number of classes."""

from collections import Counter
from functools import partial

import numpy as np

from curriculum.corpus.tokeniser import Tokeniser
from curriculum.files.reading import InputFile
from curriculum.files.workspace import Workspace
from curriculum.runtime.cells import tsv
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import log
from curriculum.stats.scores import Scores
from curriculum.tasks.baselines import Majority
from curriculum.tasks.classification.baselines import TfIdf
from curriculum.tasks.classification.linear import FITS, Classifier
from curriculum.tasks.locating import Files, split_files
from curriculum.tasks.readers.labelled import read_class_folders, read_labelled
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.saved import SavedModel
from curriculum.tasks.sentence_task import SentenceTask, label_set
from curriculum.tasks.settings import TaskSettings
from curriculum.tasks.splits import Splits, read_each, read_splits
from curriculum.tasks.task import Confusion, Examples, Fitted, Split, Task
from curriculum.vectors.lookup import mean_vectors, numbered
from curriculum.vectors.model import Model


def load(settings: TaskSettings, tokeniser: Tokeniser, workspace: Workspace) -> tuple[Task, Files]:
    def read(files: list[InputFile]) -> list[Sentence]:
        by_folder = read_class_folders(files, settings, tokeniser)
        if by_folder is not None:
            return by_folder
        return read_each(partial(read_labelled, settings=settings, tokeniser=tokeniser), files)

    files = split_files(settings, workspace.data)
    return Classification(read_splits(files, read, settings, tokeniser, workspace), settings.model), files


class Classification(SentenceTask):
    name = "sentiment"
    metric = "accuracy"
    tunes_on_dev = True

    def __init__(self, splits: Splits, model: str = "mean") -> None:
        super().__init__(splits)
        self._model = model
        self.classes = label_set({sentence.labels[0] for sentence in splits.train})
        if len(self.classes) < 2:
            raise CurriculumError(f"task.train has only the label {self.classes[0]!r}. Give two or more classes.")
        if len({label.casefold() for label in self.classes}) < len(self.classes):
            log.warning(f"Some labels differ only in case, and count as different classes: {self.classes[:20]}.")
        number = {label: index for index, label in enumerate(self.classes)}
        self._labelled = {
            split: (
                numbered([s.words for s in splits[split]], [s.text for s in splits[split]]),
                np.array([number.get(s.labels[0], -1) for s in splits[split]]),
            )
            for split in self.ids
        }

    def on_splits(self, splits: Splits) -> "Classification":
        return Classification(splits, self._model)

    def examples(self, vectors: Model) -> Examples:
        labels = [sentence.labels[0] for sentence in self.data.train]
        return Examples(mean_vectors(vectors, self._labelled["train"][0]), labels)

    def fit(self, vectors: Model, seed: int, device: str) -> Fitted:
        return FITS[self._model](vectors, self._labelled["train"], self._labelled["dev"])

    def score(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Scores:
        items = [(guess == label, 1) for label, guess in self._answers(fitted, vectors, split)]
        return self.scores("accuracy", items, vectors, split)

    def confusion(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Confusion:
        return Counter(self._answers(fitted, vectors, split))

    def predict(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> dict[str, str]:
        rows = zip(self._answers(fitted, vectors, split), self.data[split], strict=True)
        lines = ((guess, label, " ".join(sentence.words)) for (label, guess), sentence in rows)
        return {f"{split}.tsv": tsv([("predicted", "label", "text"), *lines])}

    def prediction_files(self, split: Split) -> list[str]:
        return [f"{split}.tsv"]

    def saved_model(self, fitted: Fitted, vectors: Model) -> SavedModel:
        return self._saved(vectors, fitted, {"classes": self.classes})

    def baselines(self) -> dict[str, Task]:
        return {"majority": Majority(self.data), "tfidf": TfIdf(self.data)}

    def _answers(self, fitted: Fitted, vectors: Model, split: Split) -> list[tuple[str, str]]:
        """Each sentence's true and predicted label."""
        guesses = Classifier(fitted, vectors).logits(self._labelled[split][0]).argmax(axis=1)
        return [(s.labels[0], self.classes[guess]) for s, guess in zip(self.data[split], guesses, strict=True)]
