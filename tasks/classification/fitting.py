"""From labelled and unlabelled sentences to a classifier, with its answers on held-out text."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from curriculum.fields.scores import Unlabelled
from curriculum.files.arrays import Arrays, arrays_under, json_array, json_value, prefixed_arrays
from curriculum.tasks.classification.choosing import Calibrate, Choice, Fold, choose, temperature_scaling
from curriculum.tasks.classification.design import Targets
from curriculum.tasks.classification.fitter import Fitter, Labelled
from curriculum.tasks.classification.linear import Decisions, KeptCodes, LinearClassifier, read
from curriculum.tasks.classification.models import FULL_FOR_FEW_LABELS, MODEL_KINDS, ModelKind
from curriculum.tasks.classification.self_training import self_labelled
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.splitting.splits import Splits
from curriculum.tasks.task import Origin
from curriculum.text.copies import Learned
from curriculum.text.near_copies import has_near_copy
from curriculum.vectors.lookup import mean_vectors
from curriculum.vectors.model import Model

MODEL = "model."  # starts the names of those arrays of a fit that a saved model has

_FEW_LABELS = 50  # a class


class Fit(NamedTuple):
    classifier: LinearClassifier
    held_out: Decisions  # on dev
    share: float  # of the vectors
    unlabelled: Unlabelled | None

    def arrays(self) -> Arrays:
        facts = {"share": self.share, "unlabelled": self.unlabelled and self.unlabelled.as_json()}
        notes = self.held_out._asdict() | {"facts": json_array(facts)}
        return prefixed_arrays(MODEL, self.classifier.arrays()) | notes

    @classmethod
    def from_arrays(cls, arrays: Arrays, vectors: Model) -> Self:
        facts = json_value(arrays["facts"])
        classifier = LinearClassifier.from_arrays(arrays_under(MODEL, arrays), vectors)
        unlabelled = facts["unlabelled"] and Unlabelled(**facts["unlabelled"])
        return cls(classifier, held_out_in(arrays), facts["share"], unlabelled)


def held_out_in(arrays: Arrays) -> Decisions:
    return Decisions(*(arrays[name] for name in Decisions._fields))


@dataclass(frozen=True)
class Fitting:
    data: Splits
    classes: Sequence[str]
    model: str
    drops_codes: bool  # the paper's classifier does not
    unlabelled: Sequence[Sentence] = ()
    calibrate: Calibrate = temperature_scaling
    exclusive: bool = True  # whether each text has exactly one class
    is_final: bool = True  # if not, only its answers on held-out text are wanted

    @property
    def learns_dev(self) -> bool:
        """Whether the final model learns from a dev that we cut from train. The paper's never does."""
        return self.model == "full" and self.data.dev_was_cut and not self.data.folds

    def fit(self, vectors: Model, origin: Origin) -> Fit:
        """The unlabelled texts are kept only if held-out labels show a gain of more than its standard error."""
        parts = self.data.training_parts()
        models = [self._vectors_for(held_out, vectors, origin) for _, held_out in parts]
        choice = self._chosen(parts, models)
        train: Sequence[Sentence] = self._final_train
        unlabelled = None
        if self.unlabelled:
            grown = [
                (self._grown(part, held_out, origin.teacher or model), held_out)
                for (part, held_out), model in zip(parts, models, strict=True)
            ]
            other = self._chosen(grown, models)
            without, with_them = (self._are_right(each.held_out) for each in (choice, other))
            gains = with_them.astype(float) - without
            if gains.mean() > gains.std() / len(gains) ** 0.5:
                choice = other
                train = self._grown(train, (), origin.teacher or vectors) if self._refits else grown[0][0]
            used = len(train) - len(self._final_train)
            unlabelled = Unlabelled(used=used, dev_without=100 * without.mean(), dev_with=100 * with_them.mean())

        codes = self.codes_of(train)
        classifier = choice.classifier
        if self._refits:
            fitter = Fitter(self._kind, vectors, self.labelled(train, codes), exclusive=self.exclusive)
            classifier = choice.calibration.applied_to(fitter.classifier(choice.option))
        texts = (sentence.text for sentence in self._final_train if self.is_final)
        learned = Learned().with_texts(map(codes.strip, texts) if codes else texts)
        return Fit(replace(classifier, codes=codes, learned=learned), choice.held_out, choice.option.share, unlabelled)

    def labelled(self, sentences: Sequence[Sentence], codes: KeptCodes | None = None) -> Labelled:
        texts = [sentence.text for sentence in sentences]
        tokens = [sentence.words for sentence in sentences]
        return Labelled(read(texts, tokens, codes, self.data.tokeniser.splitter()), self.targets_of(sentences))

    def targets_of(self, sentences: Sequence[Sentence]) -> Targets:
        """A label that train lacks has no column."""
        numbers = {label: number for number, label in enumerate(self.classes)}
        targets = np.zeros((len(sentences), len(numbers)), bool)
        for row, sentence in zip(targets, sentences, strict=True):
            row[[numbers[label] for label in sentence.labels if label in numbers]] = True
        return targets

    @cached_property
    def _final_train(self) -> list[Sentence]:
        classes = set(self.classes)
        dev = self.data.dev if self.learns_dev else ()
        return [*self.data.train, *(sentence for sentence in dev if classes.issuperset(sentence.labels))]

    @property
    def _kind(self) -> ModelKind:
        has_few = self.exclusive and len(self.data.train) < _FEW_LABELS * len(self.classes)
        return FULL_FOR_FEW_LABELS if has_few and self.model == "full" else MODEL_KINDS[self.model]

    @property
    def _refits(self) -> bool:
        return self.is_final and (self.learns_dev or bool(self.data.folds))

    def codes_of(self, train: Sequence[Sentence]) -> KeptCodes | None:
        if not self.drops_codes:
            return None
        return KeptCodes.of((each.text for each in train), (each.labels for each in train))

    def _vectors_for(self, held_out: Sequence[Sentence], vectors: Model, origin: Origin) -> Model:
        """The corpus may hold the text of folds and their unlabelled near copies, which a dev set's it never does."""
        if not (self.data.folds and origin.without):
            return vectors
        near = itertools.compress(self.unlabelled, self._are_near(held_out))
        return origin.without([sentence.text for sentence in (*held_out, *near)])

    def _are_near(self, held_out: Sequence[Sentence]) -> NDArray[np.bool_]:
        """Which unlabelled texts are near copies of a fold's."""
        if not (self.data.folds and held_out and self.unlabelled):
            return np.zeros(len(self.unlabelled), bool)
        return has_near_copy([each.text for each in self.unlabelled], [each.text for each in held_out])

    def _chosen(self, parts: Iterable[tuple[Sequence[Sentence], Sequence[Sentence]]], models: list[Model]) -> Choice:
        folds = []
        for (train, held_out), vectors in zip(parts, models, strict=True):
            codes = self.codes_of(train)
            fitter = Fitter(self._kind, vectors, self.labelled(train, codes), exclusive=self.exclusive)
            folds.append(Fold(fitter, self.labelled(held_out, codes)))
        return choose(self._kind, folds, self.calibrate)

    def _are_right(self, held_out: Decisions) -> NDArray[np.bool_]:
        targets = self.targets_of(self.data.dev)
        return targets[np.arange(len(targets)), held_out.scores.argmax(axis=1)]

    def _grown(self, train: Sequence[Sentence], held_out: Sequence[Sentence], labeller: Model) -> list[Sentence]:
        """Train, with the unlabelled texts that a classifier on these vectors is surest of."""
        codes = self.codes_of(train)
        unlabelled = list(itertools.compress(self.unlabelled, ~self._are_near(held_out)))
        if not unlabelled:
            return list(train)
        known, unknown = self.labelled(train, codes), self.labelled(unlabelled, codes)
        known_rows, unknown_rows = (mean_vectors(labeller, each.texts) for each in (known, unknown))
        found = self_labelled(known_rows, known.targets.argmax(axis=1), unknown_rows)
        added = zip(unlabelled, found.tolist(), strict=True)
        return [*train, *(replace(sentence, labels=[self.classes[label]]) for sentence, label in added if label >= 0)]
