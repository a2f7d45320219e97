"""Classification: one label for each text, out of any number of classes."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from curriculum.fields.result import Fields
from curriculum.fields.scores import CrossValidation, Sure, SureCurve, Unlabelled
from curriculum.files.arrays import arrays_under, prefixed_arrays
from curriculum.runtime.cells import tsv
from curriculum.runtime.errors import CurriculumError
from curriculum.stats.confusion import Confusion
from curriculum.stats.interval import wilson_interval
from curriculum.stats.scores import Scores
from curriculum.tasks.classification.baselines import tfidf
from curriculum.tasks.classification.blocks import Ids
from curriculum.tasks.classification.fitting import MODEL, Fit, Fitting
from curriculum.tasks.classification.linear import Decisions
from curriculum.tasks.classification.one_label import OneLabel
from curriculum.tasks.classification.text_task import TextLabelling
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.scoring.baselines import item_scores, majority
from curriculum.tasks.scoring.sentence_task import label_set
from curriculum.tasks.settings import MIN_ACCURACY
from curriculum.tasks.splitting.splits import Splits
from curriculum.tasks.task import NO_ORIGIN, BaselineScorer, Fitted, Origin, Outputs, Split
from curriculum.vectors.model import Model

_CURVE_POINTS = 50


class Classification(TextLabelling):
    metric = "accuracy"

    def __init__(
        self,
        splits: Splits,
        model: str = "mean",
        name: str = "sentiment",
        unlabelled: Sequence[Sentence] = (),
        min_accuracy: float = MIN_ACCURACY,
    ) -> None:
        classes = label_set({sentence.labels[0] for sentence in splits.train})
        if len(classes) < 2:
            raise CurriculumError(f"task.train has only the label {classes[0]!r}. Give two or more classes.")
        drops_codes = name == "classification" or model == "full"
        super().__init__(Fitting(splits, classes, model, drops_codes, unlabelled), name)
        self._min_accuracy = min_accuracy

    def fit(self, vectors: Model, seed: int, device: str, origin: Origin = NO_ORIGIN) -> Fitted:
        fit = self.fitting.fit(vectors, origin)
        counts = self.fitting.targets_of(self.data.train).sum(axis=0) + 0.5
        rule = self._tuned(OneLabel(counts / counts.sum()), fit.held_out, np.ones(len(self.data.dev), bool))
        return fit.arrays() | prefixed_arrays(MODEL, rule.arrays())

    def score(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Scores:
        right = self._guesses(fitted, self.decisions(fitted, vectors, split)) == self._labels(split)
        return self.scores("accuracy", [(each, 1) for each in right], vectors, split)

    def baselines(self) -> dict[str, BaselineScorer]:
        return {"majority": partial(majority, self.data), "tfidf": partial(tfidf, self.data)}

    def outputs(self, fitted: Fitted, vectors: Model, device: str) -> Outputs:
        outputs = Outputs({})
        for split in self.splits:
            decisions = self.decisions(fitted, vectors, split)
            guesses = self._guesses(fitted, decisions)
            rows = [("predicted", "label", "text")]
            confusion = outputs.confusions[split] = Confusion()
            for sentence, guess in zip(self.data[split], guesses.tolist(), strict=True):
                rows.append((self.classes[guess], sentence.labels[0], sentence.text))
                confusion.add(sentence.labels[0], self.classes[guess], sentence.text.split())
            outputs.files[f"{split}.tsv"] = tsv(rows)
        outputs.fields.update(self._fields(fitted, vectors, decisions, guesses == self._labels("test")))
        return outputs

    def _fields(self, fitted: Fitted, vectors: Model, test: Decisions, right: NDArray[np.bool_]) -> Fields:
        fit = Fit.from_arrays(fitted, vectors)
        fields = Fields(sure=self._sure(_rule_in(fitted), test, right))
        if fit.unlabelled:
            fields.unlabelled = fit.unlabelled
            fields.remark(_on_unlabelled(fit.unlabelled))
        fields.remark(*self.remarks_on(fit, item_scores("accuracy", [(each, 1) for each in right])))
        if self.data.folds:
            accuracy = float(np.mean(self._guesses(fitted, fit.held_out) == self._labels("dev")))
            low, high = wilson_interval(accuracy, int(self.groups_of("dev").max()) + 1)
            fields.cross_validation = CrossValidation(folds=len(self.data.folds), low=low, high=high)
            fields.remark(f"The score from cross-validation has a 95% interval of {low:.1f} to {high:.1f}.")
        return fields

    def _sure(self, rule: OneLabel, test: Decisions, right: NDArray[np.bool_]) -> Sure:
        sure = rule.are_sure(test)
        if self.data.is_folded("test"):  # a threshold that was set on the same texts could never miss
            fold_of = np.repeat(np.arange(len(self.data.folds)), list(map(len, self.data.folds)))
            for fold in range(len(self.data.folds)):
                sure[fold_of == fold] = self._tuned(rule, test, fold_of != fold).are_sure(test)[fold_of == fold]
        surest_first = np.lexsort((-rule.probabilities(test).max(axis=1), -rule.confidences(test)))
        counts = np.unique(np.ceil(np.linspace(0, len(right), _CURVE_POINTS + 1)[1:]).astype(int))
        accuracies = 100 * np.cumsum(right[surest_first])[counts - 1] / counts
        return Sure(
            min_accuracy=self._min_accuracy,
            answered=100 * float(sure.mean()),
            accuracy=100 * float(right[sure].mean()) if sure.any() else None,
            curve=SureCurve(answered=(100 * counts / len(right)).tolist(), accuracy=accuracies.tolist()),
        )

    def _tuned(self, rule: OneLabel, dev: Decisions, among: NDArray[np.bool_]) -> OneLabel:
        chosen = Decisions(*(part[among] for part in dev))
        return rule.tuned(chosen, self._labels("dev")[among], self.groups_of("dev")[among], self._min_accuracy)

    def _guesses(self, fitted: Fitted, decisions: Decisions) -> Ids:
        return _rule_in(fitted).probabilities(decisions).argmax(axis=1)

    def _labels(self, split: Split) -> Ids:
        """Each text's class, or -1 for one that train lacks."""
        numbers = {label: number for number, label in enumerate(self.classes)}
        return np.array([numbers.get(sentence.labels[0], -1) for sentence in self.data[split]], np.int64)


def _rule_in(fitted: Fitted) -> OneLabel:
    return OneLabel.from_arrays(arrays_under(MODEL, fitted))


def _on_unlabelled(found: Unlabelled) -> str:
    outcome = "which is no clear gain, so it does not use them"
    if found.used:
        outcome = f"so it learned from {found.used:,} of them too"
    return (
        f"With labels that it gave the unlabelled texts itself, the classifier scores {found.dev_with:.2f} on dev, "
        f"against {found.dev_without:.2f} without, {outcome}."
    )
