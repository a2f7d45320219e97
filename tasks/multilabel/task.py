"""Several labels: the one classifier, with a decision for each label."""

from functools import partial

import numpy as np

from curriculum.corpus.tokeniser import Tokeniser
from curriculum.fields.result import Fields
from curriculum.files.arrays import arrays_under, prefixed_arrays
from curriculum.files.workspace import Workspace
from curriculum.runtime.cells import tsv
from curriculum.runtime.errors import CurriculumError
from curriculum.stats.scores import Scores
from curriculum.tasks.classification.blocks import Array
from curriculum.tasks.classification.choosing import Calibration
from curriculum.tasks.classification.design import Targets
from curriculum.tasks.classification.fitting import MODEL, Fit, Fitting
from curriculum.tasks.classification.linear import Decisions
from curriculum.tasks.classification.text_task import TextLabelling
from curriculum.tasks.multilabel.baseline import tfidf_with_threshold
from curriculum.tasks.multilabel.decisions import ManyLabels, logistic_curves
from curriculum.tasks.multilabel.scoring import LabelSets, by_label, micro_f1, named
from curriculum.tasks.readers.label_lists import as_cell
from curriculum.tasks.readers.labelled import splits_reader
from curriculum.tasks.readers.locating import Files, split_files
from curriculum.tasks.scoring.sentence_task import label_set
from curriculum.tasks.settings import MultilabelSettings
from curriculum.tasks.splitting.splits import Splits, read_splits
from curriculum.tasks.task import NO_ORIGIN, BaselineScorer, Fitted, Origin, Outputs, Split, Task
from curriculum.vectors.model import Model

_PARTS = 5  # of dev, each of which is judged by the thresholds of the others


def load(settings: MultilabelSettings, tokeniser: Tokeniser, workspace: Workspace) -> tuple[Task, Files]:
    if not settings.train:
        raise CurriculumError("task=multilabel needs labelled texts. Give them as task.train.")
    files = split_files(settings, workspace)
    splits = read_splits(files, splits_reader(settings, tokeniser), settings, tokeniser, workspace, class_of=str)
    return Multilabel(splits), files


class Multilabel(TextLabelling):
    metric = "micro-F1"

    def __init__(self, splits: Splits) -> None:
        classes = label_set({label for sentence in splits.train for label in sentence.labels})
        if len(classes) < 2:
            raise CurriculumError(f"task.train has only the labels {classes}. Give two or more.")
        fitting = Fitting(splits, classes, "full", drops_codes=True, calibrate=_common_curve, exclusive=False)
        super().__init__(fitting, "multilabel")

    def fit(self, vectors: Model, seed: int, device: str, origin: Origin = NO_ORIGIN) -> Fitted:
        fit = self.fitting.fit(vectors, origin)
        rule = ManyLabels.tuned(fit.held_out, self.fitting.targets_of(self.data.dev))
        return fit.arrays() | prefixed_arrays(MODEL, rule.arrays())

    def score(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Scores:
        found = micro_f1(self._labels(split), self._guesses(fitted, vectors, split))
        return self.scores("f1", found.items[0].tolist(), vectors, split, **found.details)

    def baselines(self) -> dict[str, BaselineScorer]:
        return {"tfidf": partial(tfidf_with_threshold, self.fitting)}

    def outputs(self, fitted: Fitted, vectors: Model, device: str) -> Outputs:
        files = {}
        tables = {}
        cell = partial(as_cell, form=self.data.columns["form"], separator=self.data.columns["separator"])
        for split in self.splits:
            labels = self._labels(split)
            guesses = self._guesses(fitted, vectors, split)
            rows = zip(map(cell, guesses), map(cell, labels), (each.text for each in self.data[split]), strict=True)
            files[f"{split}.tsv"] = tsv([("predicted", "labels", "text"), *rows])
            tables[str(split)] = by_label(labels, guesses)
        remarks = self.remarks_on(Fit.from_arrays(fitted, vectors), micro_f1(labels, guesses))
        return Outputs(files, fields=Fields(by_label=tables, remarks=remarks))

    def _labels(self, split: Split) -> LabelSets:
        return [sentence.labels for sentence in self.data[split]]

    def _guesses(self, fitted: Fitted, vectors: Model, split: Split) -> LabelSets:
        """No text is judged by a threshold that was set on it."""
        decisions = self.decisions(fitted, vectors, split)
        chosen = ManyLabels.from_arrays(arrays_under(MODEL, fitted)).chosen(decisions)
        if split == "dev" or self.data.is_folded(split):
            targets = self.fitting.targets_of(self.data.dev)
            parts = self.groups_of("dev") % _PARTS
            for is_judged in (parts == part for part in range(_PARTS)):
                rule = ManyLabels.tuned(Decisions(*(each[~is_judged] for each in decisions)), targets[~is_judged])
                chosen[is_judged] = rule.chosen(decisions)[is_judged]
        return named(chosen, self.classes)


def _common_curve(scores: Array, targets: Targets) -> Calibration:
    """One slope and one shift for all the labels."""
    (slope,), (shift,) = logistic_curves(scores.reshape(-1, 1), targets.reshape(-1, 1), prior=0.1)
    logits = slope * scores + shift
    return Calibration(np.logaddexp(0, np.where(targets, -logits, logits)).sum(axis=1), float(1 / slope), float(shift))
