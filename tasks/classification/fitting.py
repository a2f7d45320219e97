"""From labelled and unlabelled sentences to a classifier's arrays."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from curriculum.tasks.classification.choosing import Choice, Fold, choose, with_calibration
from curriculum.tasks.classification.classifier import text_hashes
from curriculum.tasks.classification.codes import telling_codes, without_codes
from curriculum.tasks.classification.fitter import Fitter, Ids, Labelled
from curriculum.tasks.classification.full import FewLabelsFitter, FullFitter
from curriculum.tasks.classification.linear import MeanFitter, NgramFitter
from curriculum.tasks.classification.self_training import self_labelled
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.splitting.splits import Splits
from curriculum.tasks.task import Fitted, Origin
from curriculum.vectors.lookup import mean_vectors, numbered
from curriculum.vectors.model import Model, json_array

FITTERS: dict[str, type[Fitter]] = {"mean": MeanFitter, "ngrams": NgramFitter, "full": FullFitter}
_FEW_LABELS = 50  # a class
HELD_OUT = "held_out_"  # starts the names of a fit's arrays that are no part of the model


@dataclass(frozen=True)
class Fitting:
    data: Splits
    classes: Sequence[str]
    model: str
    unlabelled: Sequence[Sentence]
    drops_codes: bool  # the paper's classifier does not

    @property
    def learns_dev(self) -> bool:
        """Whether the final model learns from a dev that we cut from train. The paper's never does."""
        return self.model == "full" and self.data.dev_was_cut

    def fit(self, vectors: Model, origin: Origin) -> Fitted:
        """The unlabelled texts are kept only if held-out labels show a gain of more than its standard error."""
        parts = self.data.training_parts()
        folds = [self._fold(train, held_out, vectors, origin) for train, held_out in parts]
        choice = self._chosen(folds)
        codes = self._codes(self._final_train)
        train = self.labelled(self._final_train, codes)
        fitted: Fitted = {} if codes is None else {"codes": json_array(sorted(codes))}
        if self.unlabelled:
            grown = [
                fold._replace(train=self._grown(part, origin.teacher or fold.vectors))
                for fold, (part, _) in zip(folds, parts, strict=True)
            ]
            other = self._chosen(grown)
            without, with_them = (each.guesses == self.labels_of(self.data.dev) for each in (choice, other))
            gains = with_them.astype(float) - without
            if gains.mean() > gains.std() / len(gains) ** 0.5:
                choice = other
                train = self._grown(self._final_train, origin.teacher or vectors) if self._refits else grown[0].train
            used = len(train.labels) - len(self._final_train)
            fitted[f"{HELD_OUT}unlabelled"] = np.array([used, 100 * without.mean(), 100 * with_them.mean()])
        fitted |= self._refitted(vectors, train, choice) if self._refits else choice.fitted
        fitted["learned_texts"] = text_hashes(sentence.text for sentence in self._final_train)
        held_out = {f"{HELD_OUT}guesses": choice.guesses, f"{HELD_OUT}confidences": choice.confidences}
        return fitted | held_out | {"chosen": np.array(choice.option)}

    def labelled(self, sentences: Sequence[Sentence], codes: Collection[str] | None = None) -> Labelled:
        """With `codes`, the texts lose all their codes but those."""
        raw = [each.text if codes is None else without_codes(each.text, codes) for each in sentences]
        split = self.data.tokeniser.split
        words = [
            each.words if text == each.text else split([text])[0] for each, text in zip(sentences, raw, strict=True)
        ]
        return Labelled(numbered(words, raw), self.labels_of(sentences))

    def labels_of(self, sentences: Sequence[Sentence]) -> Ids:
        return np.array([self._numbers.get(sentence.labels[0], -1) for sentence in sentences], dtype=np.int64)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {label: number for number, label in enumerate(self.classes)}

    @property
    def _fitter(self) -> type[Fitter]:
        has_few = len(self.data.train) < _FEW_LABELS * len(self.classes)
        return FewLabelsFitter if has_few and self.model == "full" else FITTERS[self.model]

    @property
    def _refits(self) -> bool:
        return self.learns_dev or bool(self.data.folds)

    @cached_property
    def _final_train(self) -> list[Sentence]:
        dev = self.data.dev if self.learns_dev else ()
        return [*self.data.train, *(sentence for sentence in dev if sentence.labels[0] in self._numbers)]

    def _codes(self, train: Sequence[Sentence]) -> set[str] | None:
        if not self.drops_codes:
            return None
        return set(telling_codes((each.text for each in train), (each.labels[0] for each in train)))

    def _fold(self, train: Sequence[Sentence], held_out: Sequence[Sentence], vectors: Model, origin: Origin) -> Fold:
        if self.data.folds and origin.without:  # the corpus may hold the text of folds, which a dev set's it never does
            vectors = origin.without([each.words for each in held_out], [each.text for each in held_out])
        codes = self._codes(train)
        return Fold(vectors, self.labelled(train, codes), self.labelled(held_out, codes))

    def _chosen(self, folds: Sequence[Fold]) -> Choice:
        return choose(self._fitter, folds, len(self.classes))

    def _refitted(self, vectors: Model, train: Labelled, choice: Choice) -> Fitted:
        fitted = self._fitter(vectors, train, len(self.classes)).arrays(choice.option)
        return with_calibration(fitted, choice.temperature, train.labels, len(self.classes))

    def _grown(self, train: Sequence[Sentence], labeller: Model) -> Labelled:
        """Train, with the unlabelled texts that a classifier on these vectors is surest of."""
        codes = self._codes(train)
        known, unknown = self.labelled(train, codes), self.labelled(self.unlabelled, codes)
        known_rows, unknown_rows = (mean_vectors(labeller, each.texts) for each in (known, unknown))
        found = self_labelled(known_rows, known.labels, unknown_rows)
        added = zip(self.unlabelled, found.tolist(), strict=True)
        more = [replace(sentence, labels=[self.classes[label]]) for sentence, label in added if label >= 0]
        return self.labelled([*train, *more], codes)
