"""A saved classifier at work."""

from collections.abc import Sequence

from curriculum.files.records import cell_text
from curriculum.runtime.cells import tsv
from curriculum.tasks.classification.linear import Decisions, LinearClassifier, read
from curriculum.tasks.classification.one_label import OneLabel
from curriculum.tasks.readers.sentence import Item, Text, check_served_length
from curriculum.tasks.saving.answering import Answer, Answerer, apart_from, whole_text
from curriculum.tasks.saving.saved import SavedModel
from curriculum.vectors.lookup import as_text

_REMEMBERED_CHUNKS = 2**18


class LinearAnswerer(Answerer):
    output_name = "predictions.tsv"

    def __init__(self, saved: SavedModel, device: str) -> None:
        self.labels = list(saved.facts["classes"])
        self.classifier = LinearClassifier.from_arrays(saved.weights, saved.vectors)
        self._split = saved.tokeniser.splitter(_REMEMBERED_CHUNKS) if self.classifier.needs_tokens else None
        if self._split:
            self._split("a.")  # loads the rules

    def decisions(self, texts: Sequence[Text]) -> Decisions:
        raw = [text if isinstance(text, str) else as_text(text) for text in texts]
        for text in raw:
            check_served_length(text)
        tokens = [None if isinstance(text, str) else text for text in texts]
        return self.classifier.decide(read(raw, tokens, self.classifier.codes, self._split))


class ClassAnswerer(LinearAnswerer):
    def __init__(self, saved: SavedModel, device: str) -> None:
        super().__init__(saved, device)
        self._rule = OneLabel.from_arrays(saved.weights)

    def answers(self, texts: Sequence[Text]) -> list[Answer]:
        decisions = self.decisions(texts)
        probabilities = self._rule.probabilities(decisions)
        bests = probabilities.argmax(axis=1).tolist()
        are_sure = self._rule.are_sure(decisions).tolist()
        answers = list[Answer]()
        for text, best, row, sure in zip(texts, bests, probabilities.tolist(), are_sure, strict=True):
            if whole_text(text).strip():
                by_label = dict(zip(self.labels, row, strict=True))
                answers.append({"label": self.labels[best], "probabilities": by_label, "sure": sure})
            else:
                answers.append({"label": None, "probabilities": {}, "sure": False})
        return answers

    def heading(self, first: Item) -> str:
        names = ["predicted", "probability", *(f"p({label})" for label in self.labels), "text"]
        return tsv([[*names, *apart_from([*names, "sure"], first.origin), "sure"]])

    def written(self, number: int, item: Item, answer: Answer) -> str:
        shares = [round(share, 4) for share in answer["probabilities"].values()]
        cells = [max(shares), *shares] if shares else [None] * (1 + len(self.labels))
        given = map(cell_text, [*item.origin.values(), answer["sure"]])
        return tsv([[answer["label"], *cells, whole_text(item.text), *given]])
