"""A saved classifier that gives a text any number of labels."""

from collections.abc import Sequence
from typing import Any

from curriculum.files.records import cell_text
from curriculum.runtime.cells import tsv
from curriculum.tasks.classification.answering import LinearAnswerer
from curriculum.tasks.multilabel.decisions import ManyLabels
from curriculum.tasks.readers.label_lists import as_cell
from curriculum.tasks.readers.sentence import Item, Text
from curriculum.tasks.saving.answering import Answer, apart_from, whole_text
from curriculum.tasks.saving.saved import SavedModel


class LabelsAnswerer(LinearAnswerer):
    def __init__(self, saved: SavedModel, device: str) -> None:
        super().__init__(saved, device)
        self._rule = ManyLabels.from_arrays(saved.weights)
        self._columns = saved.columns

    def answers(self, texts: Sequence[Text]) -> list[Answer]:
        """The likeliest label comes first."""
        answers = list[Answer]()
        for row in self._rule.probabilities(self.decisions(texts)).tolist():
            by_label = dict(zip(self.labels, row, strict=True))
            chosen = [label for label in self.labels if by_label[label] > self._rule.threshold]
            answers.append({"labels": sorted(chosen, key=lambda label: -by_label[label]), "probabilities": by_label})
        return answers

    def heading(self, first: Item) -> str:
        predicted = self.labels if self._columns["form"] == "columns" else ["predicted"]
        names = [*predicted, *(f"p({label})" for label in self.labels), "text"]
        return tsv([[*names, *apart_from(names, first.origin)]])

    def written(self, number: int, item: Item, answer: Answer) -> str:
        """The labels are in the form that the training file had."""
        predicted: list[Any] = [as_cell(answer["labels"], self._columns["form"], self._columns["separator"])]
        if self._columns["form"] == "columns":
            predicted = [int(label in answer["labels"]) for label in self.labels]
        shares = [round(share, 4) for share in answer["probabilities"].values()]
        return tsv([[*predicted, *shares, whole_text(item.text), *map(cell_text, item.origin.values())]])
