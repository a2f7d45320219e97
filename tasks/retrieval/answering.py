"""A saved index at work."""

import json
from collections.abc import Sequence
from typing import Any

from curriculum.files.records import json_fallback
from curriculum.tasks.readers.sentence import Item, Text, check_served_length
from curriculum.tasks.retrieval.index import Index
from curriculum.tasks.retrieval.ranking import Hit, Where, search
from curriculum.tasks.saving.answering import Answer, Answerer, apart_from, whole_text
from curriculum.tasks.saving.saved import SavedModel

HITS = 10


class HitAnswerer(Answerer):
    output_name = "predictions.jsonl"

    def __init__(self, saved: SavedModel, device: str) -> None:
        self.labels = []
        self.index = Index.from_arrays(saved.weights)
        self._vectors = saved.vectors

    def answers(self, texts: Sequence[Text], k: int = HITS, where: Where | None = None) -> list[Answer]:
        queries = list(map(whole_text, texts))
        for query in queries:
            check_served_length(query)
        found = search(self.index, self._vectors, queries, k, where)
        return [{"hits": list(map(_shown, hits))} for hits in found]

    def written(self, number: int, item: Item, answer: Answer) -> str:
        record = {"text": whole_text(item.text)} | answer
        return json.dumps(apart_from(record, item.origin) | record, ensure_ascii=False, default=json_fallback) + "\n"


def _shown(hit: Hit) -> dict[str, Any]:
    segment = hit.segment
    return {
        "id": segment.ids[hit.document],
        "score": hit.score,
        "title": segment.titles[hit.document],
        "passage": segment.passages[hit.passage],
        "fields": json.loads(segment.fields[hit.document]),
    }
