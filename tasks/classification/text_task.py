"""What the tasks that label whole texts share, whether a text has one label or several."""

import copy
import time
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from curriculum.files.arrays import arrays_under
from curriculum.runtime.progress import log
from curriculum.stats.scores import Scores
from curriculum.tasks.classification.blocks import Ids
from curriculum.tasks.classification.fitting import MODEL, Fit, Fitting, held_out_in
from curriculum.tasks.classification.linear import Decisions, LinearClassifier
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.saving.saved import SavedModel
from curriculum.tasks.scoring.sentence_task import SentenceTask
from curriculum.tasks.splitting.splits import Splits, splitter_for
from curriculum.tasks.task import Fitted, Split, Task, TaskText, TrainingRows
from curriculum.text.near_copies import has_near_copy
from curriculum.vectors.lookup import mean_vectors
from curriculum.vectors.model import Model

_TIMED_TEXTS = 600
_MANY_NEAR_COPIES = 25  # percent of test


class TextLabelling(SentenceTask):
    def __init__(self, fitting: Fitting, name: str) -> None:
        super().__init__(fitting.data)
        self.name = name
        self.classes = fitting.classes
        self.fitting = fitting
        self._groups: dict[Split, Ids] = {}

    def on_splits(self, splits: Splits, **changes: Any) -> Self:
        task = copy.copy(self)
        TextLabelling.__init__(task, replace(self.fitting, data=splits, **changes), self.name)
        return task

    def text(self) -> TaskText:
        text = super().text()
        if not self.fitting.unlabelled:
            return text
        training = [*text.training, *(sentence.text for sentence in self.fitting.unlabelled)]
        codes = self.fitting.codes_of(self.data.train)
        return replace(text, training=training, for_teacher=list(map(codes.strip, training)) if codes else training)

    def cross_validated(self, folds: int, *, reserve_text: bool) -> tuple[Task, list[Sequence[str]]]:
        data, reserved = self.data.in_folds(folds, reserve_text=reserve_text)
        task = self.on_splits(data, is_final=False)
        task.name = f"{self.name}, {folds} folds"
        task.splits = ("dev",)
        return task, [sentence.words for sentence in reserved]

    def training_rows(self, vectors: Model, without: Collection[str] = ()) -> TrainingRows:
        train = [sentence for sentence in self.data.train if sentence.text not in without]
        rows = mean_vectors(vectors, self.fitting.labelled(train).texts)
        return TrainingRows(rows, [min(sentence.labels, default="") for sentence in train])

    def estimate_seconds(self, vectors: Model, device: str) -> float:
        """Scaled up from a fit on a sample."""
        data = self.data
        step = len(data.train) // _TIMED_TEXTS + 1
        dev = _sample(data.dev, step)
        sample = self.on_splits(
            replace(data, train=_sample(data.train, step), dev=dev, test=dev, folds=()), unlabelled=()
        )
        start = time.perf_counter()
        sample.fit(vectors, 0, device)
        texts = (len(data.train) + len(self.fitting.unlabelled)) * (len(data.folds) + self.fitting.is_final)
        return (time.perf_counter() - start) * texts / len(sample.data.train)

    def groups_of(self, split: Split) -> Ids:
        """Near copies count as one text."""
        if split not in self._groups:
            self._groups[split] = splitter_for(self.data[split], self.data.class_of).groups
        return self._groups[split]

    def prediction_files(self, split: Split) -> list[str]:
        return [f"{split}.tsv"]

    def saved_model(self, fitted: Fitted, vectors: Model) -> SavedModel:
        saved = self._saved(vectors, arrays_under(MODEL, fitted), {"classes": list(self.classes)})
        reads_spacys_tokens = self.fitting.model == "ngrams" and self.data.tokeniser.needs_spacy
        return replace(saved, packages=["spacy"] if reads_spacys_tokens else [])

    def decisions(self, fitted: Fitted, vectors: Model, split: Split) -> Decisions:
        """Each from a classifier that did not learn the text."""
        if split == "dev" or self.data.is_folded(split):
            return held_out_in(fitted)
        classifier = LinearClassifier.from_arrays(arrays_under(MODEL, fitted), vectors)
        return classifier.decide(self.fitting.labelled(self.data[split], classifier.codes).texts)

    def remarks_on(self, fit: Fit, test: Scores) -> list[str]:
        self._warn_of_near_copies(test)
        return [*self._on_the_vectors(fit.share), *self._on_whose_score()]

    def _on_the_vectors(self, share: float) -> list[str]:
        judge = "Cross-validation" if self.data.folds else "The dev set"
        if share == np.inf:
            return [f"{judge} chose the vectors alone, since these labels are too few to learn from the words."]
        if self.fitting.model != "full":
            return []
        if share:
            return [f"{judge} chose to weight the vectors at {share:.0%} of the weight of the words and characters."]
        return ["The vectors did not help on dev, so the classifier uses words and characters alone."]

    def _on_whose_score(self) -> list[str]:
        if self.data.folds:
            scored = "The score is" if self.data.is_folded("test") else "The dev score is"
            test = "" if self.data.is_folded("test") else ", and the test score is its own"
            return [
                f"{scored} from cross-validation. It belongs to {len(self.data.folds)} models that each learned from "
                f"all the folds but one. The saved model then learned from every row{test}."
            ]
        if self.fitting.learns_dev:
            return [
                "The dev score is that of a model that learned from train alone. The saved model then learned from dev "
                "too, and the test score is its own."
            ]
        return []

    def _warn_of_near_copies(self, test: Scores) -> None:
        """A test set that the user gave stays whole, so the score on its new wordings stands beside its own."""
        if not self.data.test_was_given:
            return
        is_near = has_near_copy([each.text for each in self.data.test], [each.text for each in self.data.train])
        if 100 * is_near.mean() < _MANY_NEAR_COPIES:
            return
        rest = (
            ""
            if is_near.all()
            else f" On the others, the score is {test.resampled(np.where(is_near[None], 0.0, 1.0))[0]:.2f}."
        )
        log.warning(
            f"{is_near.mean():.0%} of the texts of task.test are near copies of training texts.{rest} For a score on "
            "new wordings alone, give all the rows as task.train."
        )


def _sample(sentences: Sequence[Sentence], step: int) -> list[Sentence]:
    """Every `step`-th sentence of each class."""
    seen: Counter[str] = Counter()
    sample = []
    for sentence in sentences:
        label = min(sentence.labels, default="")
        if seen[label] % step == 0:
            sample.append(sentence)
        seen[label] += 1
    return sample
