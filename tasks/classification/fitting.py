"""From labelled and unlabelled sentences to a classifier's arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from curriculum.tasks.classification.choosing import Choice, Fold, choose, with_calibration
from curriculum.tasks.classification.fitter import Fitter, Ids, Labelled
from curriculum.tasks.classification.full import FullFitter
from curriculum.tasks.classification.linear import MeanFitter, NgramFitter
from curriculum.tasks.classification.self_training import self_labelled
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.splits import Splits
from curriculum.tasks.task import Fitted, Origin
from curriculum.vectors.lookup import mean_vectors, numbered
from curriculum.vectors.model import Model

FITTERS: dict[str, type[Fitter]] = {"mean": MeanFitter, "ngrams": NgramFitter, "full": FullFitter}
HELD_OUT = "held_out_"  # starts the names of a fit's arrays that are no part of the model


@dataclass(frozen=True)
class Fitting:
    data: Splits
    classes: Sequence[str]
    model: str
    unlabelled: Sequence[Sentence]

    @property
    def learns_dev(self) -> bool:
        """Whether the final model learns from a dev that we cut from train. The paper's never does."""
        return self.model == "full" and self.data.dev_was_cut

    def fit(self, vectors: Model, origin: Origin) -> Fitted:
        """The unlabelled texts are kept only if held-out labels show a gain of more than its standard error."""
        parts = self.data.training_parts()
        remade = [self._unseen_by(held_out, vectors, origin) for _, held_out in parts]
        folds = [
            Fold(own, self.labelled(train), self.labelled(held_out))
            for own, (train, held_out) in zip(remade, parts, strict=True)
        ]
        choice = self._chosen(folds)
        train = self._final_train()
        fitted: Fitted = {}
        if self.unlabelled:
            grown = [self._grown(part, origin.teacher or own) for own, (part, _) in zip(remade, parts, strict=True)]
            other = self._chosen(
                [fold._replace(train=self.labelled(more)) for fold, more in zip(folds, grown, strict=True)]
            )
            without, with_them = (each.guesses == self.labels_of(self.data.dev) for each in (choice, other))
            gains = with_them.astype(float) - without
            labelled = len(train)
            if gains.mean() > gains.std() / len(gains) ** 0.5:
                choice = other
                train = self._grown(train, origin.teacher or vectors) if self._refits else grown[0]
            fitted[f"{HELD_OUT}unlabelled"] = np.array(
                [len(train) - labelled, 100 * without.mean(), 100 * with_them.mean()]
            )
        fitted |= self._refitted(vectors, train, choice) if self._refits else choice.fitted
        held_out = {f"{HELD_OUT}guesses": choice.guesses, f"{HELD_OUT}confidences": choice.confidences}
        return fitted | held_out | {"chosen": np.array(choice.option)}

    def labelled(self, sentences: Sequence[Sentence]) -> Labelled:
        texts = numbered([sentence.words for sentence in sentences], [sentence.text for sentence in sentences])
        return Labelled(texts, self.labels_of(sentences))

    def labels_of(self, sentences: Sequence[Sentence]) -> Ids:
        return np.array([self._numbers.get(sentence.labels[0], -1) for sentence in sentences], dtype=np.int64)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {label: number for number, label in enumerate(self.classes)}

    @property
    def _refits(self) -> bool:
        return self.learns_dev or bool(self.data.folds)

    def _final_train(self) -> list[Sentence]:
        dev = self.data.dev if self.learns_dev else ()
        return [*self.data.train, *(sentence for sentence in dev if sentence.labels[0] in self._numbers)]

    def _unseen_by(self, held_out: Sequence[Sentence], vectors: Model, origin: Origin) -> Model:
        """The corpus may hold the text of folds, which a dev set's it never does."""
        if not (self.data.folds and origin.without):
            return vectors
        return origin.without([each.words for each in held_out], [each.text for each in held_out])

    def _chosen(self, folds: Sequence[Fold]) -> Choice:
        return choose(FITTERS[self.model], folds, len(self.classes))

    def _refitted(self, vectors: Model, train: Sequence[Sentence], choice: Choice) -> Fitted:
        labelled = self.labelled(train)
        fitted = FITTERS[self.model](vectors, labelled, len(self.classes)).arrays(choice.option)
        return with_calibration(fitted, choice.temperature, labelled.labels, len(self.classes))

    def _grown(self, train: Sequence[Sentence], labeller: Model) -> list[Sentence]:
        """Train, with the unlabelled texts that a classifier on these vectors is surest of."""
        known, unknown = self.labelled(train), self.labelled(self.unlabelled)
        known_rows, unknown_rows = (mean_vectors(labeller, each.texts) for each in (known, unknown))
        found = self_labelled(known_rows, known.labels, unknown_rows, len(self.classes))
        added = zip(self.unlabelled, found.tolist(), strict=True)
        return [*train, *(replace(sentence, labels=[self.classes[label]]) for sentence, label in added if label >= 0)]
