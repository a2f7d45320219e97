"""A saved classifier at work."""

from collections.abc import Sequence

from curriculum.files.records import cell_text
from curriculum.runtime.cells import tsv
from curriculum.tasks.answering import Answer, Answerer, Tokenise, apart_from, whole_text
from curriculum.tasks.classification.classifier import Classifier
from curriculum.tasks.readers.sentence import Item, Text
from curriculum.tasks.saved import SavedModel
from curriculum.vectors.lookup import as_text, numbered


class ClassAnswerer(Answerer):
    output_name = "predictions.tsv"

    def __init__(self, saved: SavedModel, device: str) -> None:
        self.labels = list(saved.facts["classes"])
        self._classifier = Classifier(saved.weights, saved.vectors)
        self.needs_tokens = self._classifier.needs_words

    def answers(self, texts: Sequence[Text], tokenise: Tokenise) -> list[Answer]:
        raw = [text if isinstance(text, str) else as_text(text) for text in texts]
        sentences = [tuple(tokenise(text)) for text in texts] if self.needs_tokens else []
        probabilities = self._classifier.probabilities(numbered(sentences, raw))
        labels = self.labels
        answers = list[Answer]()
        for text, best, row in zip(raw, probabilities.argmax(axis=1).tolist(), probabilities.tolist(), strict=True):
            if text.strip():
                answers.append({"label": labels[best], "probabilities": dict(zip(labels, row, strict=True))})
            else:
                answers.append({"label": None, "probabilities": {}})
        return answers

    def heading(self, first: Item) -> str:
        names = ["predicted", "probability", *(f"p({label})" for label in self.labels), "text"]
        return tsv([[*names, *apart_from(names, first.origin)]])

    def written(self, number: int, item: Item, answer: Answer) -> str:
        shares = [round(share, 4) for share in answer["probabilities"].values()]
        cells = [max(shares), *shares] if shares else [None] * (1 + len(self.labels))
        return tsv([[answer["label"], *cells, whole_text(item.text), *map(cell_text, item.origin.values())]])
