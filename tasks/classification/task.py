"""Sentence classification, into any number of classes."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.normalisation import copy_key
from curriculum.runtime.cells import tsv
from curriculum.runtime.errors import CurriculumError
from curriculum.stats.confusion import Confusion
from curriculum.stats.interval import wilson_interval
from curriculum.stats.scores import Scores
from curriculum.tasks.classification.baselines import TfIdf
from curriculum.tasks.classification.choosing import threshold_for
from curriculum.tasks.classification.classifier import Classifier
from curriculum.tasks.classification.fitter import Array, Ids
from curriculum.tasks.classification.fitting import HELD_OUT, Fitting
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.saving.saved import SavedModel
from curriculum.tasks.scoring.baselines import Majority
from curriculum.tasks.scoring.sentence_task import SentenceTask, label_set
from curriculum.tasks.settings import MIN_ACCURACY
from curriculum.tasks.splitting.splits import Splits
from curriculum.tasks.task import Examples, Fitted, Origin, Split, Task
from curriculum.vectors.lookup import mean_vectors
from curriculum.vectors.model import Model

_TIMED_TEXTS = 600
_CURVE_POINTS = 50


class Classification(SentenceTask):
    metric = "accuracy"
    tunes_on_dev = True

    def __init__(
        self,
        splits: Splits,
        model: str = "mean",
        name: str = "sentiment",
        unlabelled: Sequence[Sentence] = (),
        min_accuracy: float = MIN_ACCURACY,
    ) -> None:
        super().__init__(splits)
        self.name = name
        self.classes = label_set({sentence.labels[0] for sentence in splits.train})
        if len(self.classes) < 2:
            raise CurriculumError(f"task.train has only the label {self.classes[0]!r}. Give two or more classes.")
        self._fitting = Fitting(splits, self.classes, model, unlabelled, name == "classification" or model == "full")
        self._min_accuracy = min_accuracy

    def on_splits(self, splits: Splits) -> "Classification":
        return Classification(splits, self._fitting.model, self.name, self._fitting.unlabelled, self._min_accuracy)

    def training_lines(self) -> list[str]:
        return [*super().training_lines(), *(sentence.text for sentence in self._fitting.unlabelled)]

    def examples(self, vectors: Model) -> Examples:
        labels = [sentence.labels[0] for sentence in self.data.train]
        return Examples(mean_vectors(vectors, self._fitting.labelled(self.data.train).texts), labels)

    def fit(self, vectors: Model, seed: int, device: str) -> Fitted:
        return self.fit_with(Origin(), vectors, seed, device)

    def fit_with(self, origin: Origin, vectors: Model, seed: int, device: str) -> Fitted:
        fitted = self._fitting.fit(vectors, origin)
        guesses, confidences = self._guesses(fitted, vectors, "dev")
        threshold = threshold_for(confidences, guesses == self._labels("dev"), self._min_accuracy)
        return fitted | {"threshold": np.array(threshold)}

    def estimate_seconds(self, vectors: Model, device: str) -> float:
        """Scaled up from a fit on a sample."""
        data = self.data
        step = len(data.train) // _TIMED_TEXTS + 1
        dev = _sample(data.dev, step)
        sample = Classification(
            replace(data, train=_sample(data.train, step), dev=dev, test=dev, folds=()), self._fitting.model
        )
        start = time.perf_counter()
        sample.fit(vectors, 0, device)
        texts = (len(data.train) + len(self._fitting.unlabelled)) * (len(data.folds) + 1)
        return (time.perf_counter() - start) * texts / len(sample.data.train)

    def remarks(self, fitted: Fitted) -> list[str]:
        said = []
        judge = "Cross-validation" if self.data.folds else "The dev set"
        share = float(fitted["chosen"][0])
        if share == np.inf:
            said.append(f"{judge} chose the vectors alone, since these labels are too few to learn from the words.")
        elif self._fitting.model == "full" and share:
            said.append(
                f"{judge} chose to weight the vectors at {share:.0%} of the weight of the words and characters."
            )
        elif self._fitting.model == "full":
            said.append("The vectors did not help on dev, so the classifier uses words and characters alone.")
        if self._fitting.unlabelled:
            used, without, with_them = fitted[f"{HELD_OUT}unlabelled"]
            outcome = (
                f"so it learned from {used:,.0f} of them too"
                if used
                else "which is no clear gain, so it does not use them"
            )
            said.append(
                f"With labels that it gave the unlabelled texts itself, the classifier scores {with_them:.2f} on dev, "
                f"against {without:.2f} without, {outcome}."
            )
        return said + self._whose_score(fitted)

    def fields(self, fitted: Fitted, vectors: Model) -> dict[str, Any]:
        guesses, confidences = self._guesses(fitted, vectors, "test")
        right = guesses == self._labels("test")
        thresholds = self._fold_thresholds(confidences, right) if self.data.is_folded("test") else fitted["threshold"]
        sure = confidences > thresholds
        counts = np.unique(np.ceil(np.linspace(0, len(right), _CURVE_POINTS + 1)[1:]).astype(int))
        accuracies = 100 * np.cumsum(right[np.argsort(-confidences, kind="stable")])[counts - 1] / counts
        fields: dict[str, Any] = {
            "sure": {
                "min_accuracy": self._min_accuracy,
                "answered": 100 * float(sure.mean()),
                "accuracy": 100 * float(right[sure].mean()) if sure.any() else None,
                "curve": {"answered": (100 * counts / len(right)).tolist(), "accuracy": accuracies.tolist()},
            }
        }
        if self.data.folds:
            low, high = self._interval(fitted)
            fields["cross_validation"] = {"folds": len(self.data.folds), "low": low, "high": high}
        if self._fitting.unlabelled:
            used, without, with_them = fitted[f"{HELD_OUT}unlabelled"].tolist()
            fields["unlabelled"] = {"used": int(used), "dev_without": without, "dev_with": with_them}
        return fields

    def score(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Scores:
        items = [(guess == label, 1) for label, guess in self._answers(fitted, vectors, split)]
        return self.scores("accuracy", items, vectors, split)

    def confusion(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Confusion:
        confusion = Confusion()
        for (label, guess), sentence in zip(self._answers(fitted, vectors, split), self.data[split], strict=True):
            confusion.add(label, guess, sentence.text.split())
        return confusion

    def predict(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> dict[str, str]:
        rows = zip(self._answers(fitted, vectors, split), self.data[split], strict=True)
        lines = ((guess, label, sentence.text) for (label, guess), sentence in rows)
        return {f"{split}.tsv": tsv([("predicted", "label", "text"), *lines])}

    def prediction_files(self, split: Split) -> list[str]:
        return [f"{split}.tsv"]

    def saved_model(self, fitted: Fitted, vectors: Model) -> SavedModel:
        weights = {name: array for name, array in fitted.items() if not name.startswith(HELD_OUT)}
        return self._saved(vectors, weights, {"classes": self.classes})

    def baselines(self) -> dict[str, Task]:
        return {"majority": Majority(self.data), "tfidf": TfIdf(self.data)}

    def _whose_score(self, fitted: Fitted) -> list[str]:
        if self.data.folds:
            low, high = self._interval(fitted)
            scored = "The score is" if self.data.is_folded("test") else "The dev score is"
            test = "" if self.data.is_folded("test") else ", and the test score is its own"
            return [
                f"{scored} from cross-validation, with a 95% interval of {low:.1f} to {high:.1f}. It belongs to "
                f"{len(self.data.folds)} models that each learned from all the folds but one. The saved model then "
                f"learned from every row{test}."
            ]
        if self._fitting.learns_dev:
            return [
                "The dev score is that of a model that learned from train alone. The saved model then learned from dev "
                "too, and the test score is its own."
            ]
        return []

    def _interval(self, fitted: Fitted) -> tuple[float, float]:
        """Copies of a text count as one."""
        right = fitted[f"{HELD_OUT}guesses"] == self._labels("dev")
        return wilson_interval(float(right.mean()), len({copy_key(sentence.text) for sentence in self.data.dev}))

    def _fold_thresholds(self, confidences: Array, right: NDArray[np.bool_]) -> Array:
        """Each text's threshold, set on the other folds. One that was set on the same texts could never miss."""
        sizes = [len(fold) for fold in self.data.folds]
        fold_of = np.repeat(np.arange(len(sizes)), sizes)
        others = (fold_of != fold for fold in range(len(sizes)))
        return np.repeat([threshold_for(confidences[each], right[each], self._min_accuracy) for each in others], sizes)

    def _labels(self, split: Split) -> Ids:
        return self._fitting.labels_of(self.data[split])

    def _guesses(self, fitted: Fitted, vectors: Model, split: Split) -> tuple[Ids, Array]:
        """Each text's class and confidence, from a model that did not learn it."""
        if split == "dev" or self.data.is_folded(split):
            return fitted[f"{HELD_OUT}guesses"], fitted[f"{HELD_OUT}confidences"]
        classifier = Classifier(fitted, vectors)
        answers = classifier.answers(self._fitting.labelled(self.data[split], classifier.codes).texts)
        return answers.probabilities.argmax(axis=1), answers.confidences

    def _answers(self, fitted: Fitted, vectors: Model, split: Split) -> list[tuple[str, str]]:
        """Each sentence's true and predicted label."""
        guesses, _ = self._guesses(fitted, vectors, split)
        return [(s.labels[0], self.classes[guess]) for s, guess in zip(self.data[split], guesses, strict=True)]


def _sample(sentences: Sequence[Sentence], step: int) -> list[Sentence]:
    """Every `step`-th sentence of each class."""
    seen: Counter[str] = Counter()
    sample = []
    for sentence in sentences:
        if seen[sentence.labels[0]] % step == 0:
            sample.append(sentence)
        seen[sentence.labels[0]] += 1
    return sample
