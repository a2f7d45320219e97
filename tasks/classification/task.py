"""Sentence classification, into any number of classes."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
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
from curriculum.tasks.classification import full
from curriculum.tasks.classification.baselines import TfIdf
from curriculum.tasks.classification.classifier import Classifier
from curriculum.tasks.classification.linear import FITS
from curriculum.tasks.confusion import Confusion
from curriculum.tasks.locating import Files, split_files
from curriculum.tasks.readers.labelled import read_class_folders, read_labelled, refuse_a_file_of_labels
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.saved import SavedModel
from curriculum.tasks.sentence_task import SentenceTask, label_set
from curriculum.tasks.settings import LabelSettings
from curriculum.tasks.splits import Splits, read_each, read_splits
from curriculum.tasks.task import Examples, Fitted, Split, Task
from curriculum.vectors.lookup import mean_vectors, numbered
from curriculum.vectors.model import Model

_TIMED_TEXTS = 600


def load(settings: LabelSettings, tokeniser: Tokeniser, workspace: Workspace) -> tuple[Task, Files]:
    def read(files: list[InputFile]) -> list[Sentence]:
        by_folder = read_class_folders(files, settings, tokeniser)
        if by_folder is not None:
            return by_folder
        refuse_a_file_of_labels(files)
        return read_each(partial(read_labelled, settings=settings, tokeniser=tokeniser), files)

    files = split_files(settings, workspace)
    splits = read_splits(files, read, settings, tokeniser, workspace)
    return Classification(splits, settings.chosen_model, settings.name), files


def _sample(sentences: Sequence[Sentence], step: int) -> list[Sentence]:
    """Every `step`-th sentence of each class."""
    seen: Counter[str] = Counter()
    sample = []
    for sentence in sentences:
        if seen[sentence.labels[0]] % step == 0:
            sample.append(sentence)
        seen[sentence.labels[0]] += 1
    return sample


class Classification(SentenceTask):
    metric = "accuracy"
    tunes_on_dev = True

    def __init__(self, splits: Splits, model: str = "mean", name: str = "sentiment") -> None:
        super().__init__(splits)
        self.name = name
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
        return Classification(splits, self._model, self.name)

    def examples(self, vectors: Model) -> Examples:
        labels = [sentence.labels[0] for sentence in self.data.train]
        return Examples(mean_vectors(vectors, self._labelled["train"][0]), labels)

    def fit(self, vectors: Model, seed: int, device: str) -> Fitted:
        train, dev = self._labelled["train"], self._labelled["dev"]
        if self._model != "full":
            return FITS[self._model](vectors, train, dev)
        of_train, of_dev = (full.Examples.of(vectors, *split) for split in (train, dev))
        return full.fit_full(of_train, of_dev, len(self.classes), learns_dev=self.data.dev_was_cut)

    def estimate_seconds(self, vectors: Model, device: str) -> float:
        """Scaled up from a fit on a sample."""
        step = len(self.data.train) // _TIMED_TEXTS + 1
        train, dev = (_sample(split, step) for split in (self.data.train, self.data.dev))
        sample = self.on_splits(replace(self.data, train=train, dev=dev, test=dev)) if step > 1 else self
        start = time.perf_counter()
        sample.score(sample.fit(vectors, 0, device), vectors, "dev", device)
        return (time.perf_counter() - start) * len(self.data.train) / len(sample.data.train)

    def remarks(self, fitted: Fitted) -> list[str]:
        if self._model != "full":
            return []
        share = float(fitted["chosen"][0])
        said = [f"The dev set chose to weight the vectors at {share:.0%} of the weight of the words and characters."]
        if not share:
            said = ["The vectors did not help on dev, so the classifier uses words and characters alone."]
        if self.data.dev_was_cut:
            said.append(
                "The dev score is that of a model that learned from train alone. The saved model then learned from dev "
                "too, and the test score is its own."
            )
        return said

    def score(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Scores:
        items = [(guess == label, 1) for label, guess in self._answers(fitted, vectors, split)]
        return self.scores("accuracy", items, vectors, split)

    def confusion(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Confusion:
        confusion = Confusion()
        for (label, guess), sentence in zip(self._answers(fitted, vectors, split), self.data[split], strict=True):
            confusion.add(label, guess, sentence.words)
        return confusion

    def predict(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> dict[str, str]:
        rows = zip(self._answers(fitted, vectors, split), self.data[split], strict=True)
        lines = ((guess, label, " ".join(sentence.words)) for (label, guess), sentence in rows)
        return {f"{split}.tsv": tsv([("predicted", "label", "text"), *lines])}

    def prediction_files(self, split: Split) -> list[str]:
        return [f"{split}.tsv"]

    def saved_model(self, fitted: Fitted, vectors: Model) -> SavedModel:
        weights = {name: array for name, array in fitted.items() if name != "dev_guesses"}
        return self._saved(vectors, weights, {"classes": self.classes})

    def baselines(self) -> dict[str, Task]:
        return {"majority": Majority(self.data), "tfidf": TfIdf(self.data)}

    def _answers(self, fitted: Fitted, vectors: Model, split: Split) -> list[tuple[str, str]]:
        """Each sentence's true and predicted label."""
        guesses = fitted.get(f"{split}_guesses")
        if guesses is None:
            guesses = Classifier(fitted, vectors).logits(self._labelled[split][0]).argmax(axis=1)
        return [(s.labels[0], self.classes[guess]) for s, guess in zip(self.data[split], guesses, strict=True)]
