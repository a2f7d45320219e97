"""A saved index at work."""

import json
from collections.abc import Sequence

from curriculum.files.records import json_fallback
from curriculum.tasks.readers.sentence import Item, Text
from curriculum.tasks.retrieval.index import Index
from curriculum.tasks.saving.answering import Answer, Answerer, apart_from, whole_text
from curriculum.tasks.saving.saved import SavedModel

HITS = 10


class HitAnswerer(Answerer):
    output_name = "predictions.jsonl"

    def __init__(self, saved: SavedModel, device: str) -> None:
        self.labels = []
        self.index = Index.from_arrays(saved.weights)
        self._vectors = saved.vectors

    def answers(self, texts: Sequence[Text], k: int = HITS) -> list[Answer]:
        answers = list[Answer]()
        for hits in self.index.search(self._vectors, list(map(whole_text, texts)), k):
            found = zip(hits.documents.tolist(), hits.scores.tolist(), strict=True)
            answers.append({"hits": [{"id": self.index.ids[place], "score": score} for place, score in found]})
        return answers

    def written(self, number: int, item: Item, answer: Answer) -> str:
        record = {"text": whole_text(item.text)} | answer
        return json.dumps(apart_from(record, item.origin) | record, ensure_ascii=False, default=json_fallback) + "\n"
