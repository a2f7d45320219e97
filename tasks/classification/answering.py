"""A saved classifier at work."""

from collections.abc import Sequence

from curriculum.runtime.cells import tsv
from curriculum.tasks.answering import Answer, Answerer
from curriculum.tasks.classification.linear import Classifier
from curriculum.tasks.readers.sentence import Text
from curriculum.tasks.saved import SavedModel
from curriculum.vectors.lookup import as_text, numbered


class ClassAnswerer(Answerer):
    output_name = "predictions.tsv"

    def __init__(self, saved: SavedModel, device: str) -> None:
        self.labels = list(saved.facts["classes"])
        self._classifier = Classifier(saved.weights, saved.vectors)

    def answers(self, texts: Sequence[Text], sentences: Sequence[Sequence[str]]) -> list[Answer]:
        raw = [text if isinstance(text, str) else as_text(text) for text in texts]
        probabilities = self._classifier.probabilities(numbered(sentences, raw))
        answers: list[Answer] = []
        for words, best, row in zip(sentences, probabilities.argmax(axis=1), probabilities.tolist(), strict=True):
            if words:
                answers.append({"label": self.labels[best], "probabilities": dict(zip(self.labels, row, strict=True))})
            else:
                answers.append({"label": None, "probabilities": {}})
        return answers

    def heading(self) -> str:
        return tsv([["predicted", "probability", *(f"p({label})" for label in self.labels), "text"]])

    def written(self, number: int, text: str, answer: Answer) -> str:
        shares = [round(share, 4) for share in answer["probabilities"].values()]
        cells = [max(shares), *shares] if shares else [None] * (1 + len(self.labels))
        return tsv([[answer["label"], *cells, text]])
