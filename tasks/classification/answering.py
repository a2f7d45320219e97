"""A saved classifier at work."""

from collections.abc import Sequence
from functools import lru_cache

from curriculum.files.records import cell_text
from curriculum.runtime.cells import tsv
from curriculum.tasks.classification.classifier import Classifier
from curriculum.tasks.classification.codes import without_codes
from curriculum.tasks.readers.sentence import Item, Text
from curriculum.tasks.saving.answering import Answer, Answerer, apart_from, whole_text
from curriculum.tasks.saving.saved import SavedModel
from curriculum.vectors.lookup import as_text, numbered

_REMEMBERED_CHUNKS = 2**18


class ClassAnswerer(Answerer):
    output_name = "predictions.tsv"

    def __init__(self, saved: SavedModel, device: str) -> None:
        self.labels = list(saved.facts["classes"])
        self.classifier = Classifier(saved.weights, saved.vectors)
        self._tokeniser = saved.tokeniser
        self._tokens = lru_cache(_REMEMBERED_CHUNKS)(saved.tokeniser.task_tokens)
        if self.classifier.needs_words:
            self._tokens("a.")  # loads the rules

    def answers(self, texts: Sequence[Text]) -> list[Answer]:
        raw = [text if isinstance(text, str) else as_text(text) for text in texts]
        codes = self.classifier.codes
        read = raw if codes is None else [without_codes(text, codes) for text in raw]
        given = [text if kept == whole else kept for text, whole, kept in zip(texts, raw, read, strict=True)]
        sentences = list(map(self._words, given)) if self.classifier.needs_words else []
        found = self.classifier.answers(numbered(sentences, read))
        bests = found.probabilities.argmax(axis=1).tolist()
        are_sure = self.classifier.are_sure(found).tolist()
        answers = list[Answer]()
        for text, best, row, sure in zip(raw, bests, found.probabilities.tolist(), are_sure, strict=True):
            if text.strip():
                probabilities = dict(zip(self.labels, row, strict=True))
                answers.append({"label": self.labels[best], "probabilities": probabilities, "sure": sure})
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

    def _words(self, text: Text) -> Sequence[str]:
        if not isinstance(text, str):
            return text
        return [token for chunk in self._tokeniser.chunks(text) for token in self._tokens(chunk)]
