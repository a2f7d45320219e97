"""What a task reports on one model."""

from collections import Counter
from statistics import fmean
from typing import Self

from curriculum.fields.part import DevAndTest, Part


class LabelScore(Part):
    precision: float
    recall: float
    f1: float
    support: int


class ByLabel(Part):
    macro_f1: float
    labels: dict[str, LabelScore]
    confusion: dict[str, dict[str, int]] = {}  # by true and by predicted label

    @classmethod
    def of(cls, matched: Counter[str], predicted: Counter[str], true: Counter[str]) -> Self:
        """In percent. Macro-F1 is the mean over the labels that occur or are predicted."""
        labels = {
            name: LabelScore(
                precision=100 * matched[name] / max(predicted[name], 1),
                recall=100 * matched[name] / max(true[name], 1),
                f1=200 * matched[name] / (true[name] + predicted[name]),
                support=true[name],
            )
            for name in sorted(true | predicted, key=lambda name: (-true[name], name))
        }
        return cls(macro_f1=fmean([label.f1 for label in labels.values()] or [0]), labels=labels)


class Mistake(Part):
    true: str | None
    predicted: str | None
    times: int
    example: str


class SureCurve(Part):
    answered: list[float]
    accuracy: list[float]


class Sure(Part):
    min_accuracy: float
    answered: float
    accuracy: float | None
    curve: SureCurve


class CrossValidation(Part):
    folds: int
    low: float
    high: float


class Unlabelled(Part):
    used: int
    dev_without: float
    dev_with: float


class IndexSizes(Part):
    documents: int
    passages: int
    bm25_share: float


class WidestModel(DevAndTest):
    dim: int
