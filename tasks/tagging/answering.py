"""A saved tagger at work."""

import json
import re
from collections.abc import Sequence
from typing import Any

from curriculum.files.records import json_fallback
from curriculum.tasks.answering import Answer, apart_from, offsets, whole_text
from curriculum.tasks.readers.sentence import Item, Sentence, Text
from curriculum.tasks.saved import SavedModel
from curriculum.tasks.schemes import Scheme, are_universal, to_spans, written_tags
from curriculum.tasks.tagging.head import TagHead
from curriculum.tasks.token_answering import TokenAnswerer, as_conllu

_UPOS_COLUMN = 3
_XPOS_COLUMN = 4
_UNICODE_BREAKS = re.compile("[\x85\u2028\u2029]")


class _Tagger(TokenAnswerer):
    def __init__(self, saved: SavedModel, device: str) -> None:
        head = TagHead(**saved.facts["head"])
        super().__init__(head, saved, device)
        self.labels = list(head.tags)


class TagAnswerer(_Tagger):
    output_name = "predictions.conllu"

    def answer(self, text: Text, tokens: Sequence[str], sentences: Sequence[Sequence[str]]) -> Answer:
        return {"tags": [tag for tags in sentences for tag in tags]}

    def written(self, number: int, item: Item, answer: Answer) -> str:
        column = _UPOS_COLUMN if are_universal(self.labels) else _XPOS_COLUMN
        return as_conllu(number, item, answer, {column: answer["tags"]})

    def rewritten(self, sentence: Sentence, scheme: Scheme, answer: Answer) -> str:
        return sentence.rewritten(answer["tags"])


class EntityAnswerer(_Tagger):
    output_name = "predictions.jsonl"

    def answer(self, text: Text, tokens: Sequence[str], sentences: Sequence[Sequence[str]]) -> Answer:
        tags = [tag for tags in sentences for tag in tags]
        return {"tags": written_tags(tags, "IOB2"), "entities": _entities(whole_text(text), tokens, tags)}

    def written(self, number: int, item: Item, answer: Answer) -> str:
        record = {"text": whole_text(item.text), "entities": answer["entities"]}
        line = json.dumps(record | apart_from(record, item.origin), ensure_ascii=False, default=json_fallback)
        return _UNICODE_BREAKS.sub(lambda found: f"\\u{ord(found[0]):04x}", line) + "\n"  # some readers split at those

    def rewritten(self, sentence: Sentence, scheme: Scheme, answer: Answer) -> str:
        return sentence.rewritten(written_tags(answer["tags"], scheme))


def _entities(text: str, tokens: Sequence[str], tags: Sequence[str]) -> list[dict[str, Any]]:
    spans = to_spans(tags)
    places = offsets(text, tokens) if spans else []
    entities = []
    for span in spans:
        start, end = places[span.start][0], places[span.stop - 1][1]
        entities.append({"start": start, "end": end, "type": span.kind, "text": text[start:end]})
    return entities
