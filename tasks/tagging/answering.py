"""A saved tagger at work."""

import json
import re
from collections.abc import Sequence
from typing import Any

from curriculum.tasks.answering import Answer, TokenAnswerer, as_conllu, offsets
from curriculum.tasks.labeller import Labeller
from curriculum.tasks.readers.sentence import Sentence, Text
from curriculum.tasks.saved import SavedModel
from curriculum.tasks.schemes import Scheme, are_universal, to_spans, written_tags
from curriculum.tasks.tagging.head import TagHead
from curriculum.vectors.lookup import numbered

_UPOS_COLUMN = 3
_XPOS_COLUMN = 4
_UNICODE_BREAKS = re.compile("[\x85\u2028\u2029]")


class TagAnswerer(TokenAnswerer):
    output_name = "predictions.conllu"

    def __init__(self, saved: SavedModel, device: str) -> None:
        head = TagHead(**saved.facts["head"])
        self.labels = list(head.tags)
        self._labeller = Labeller(head, saved.weights, saved.vectors, device)
        self._column = _UPOS_COLUMN if are_universal(self.labels) else _XPOS_COLUMN

    def answers(self, texts: Sequence[Text], sentences: Sequence[Sequence[str]]) -> list[Answer]:
        tagged = zip(sentences, self._labeller.answers(numbered(sentences)), strict=True)
        return [{"tokens": list(tokens), "tags": tags} for tokens, tags in tagged]

    def written(self, number: int, text: str, answer: Answer) -> str:
        return as_conllu(number, text, answer["tokens"], {self._column: answer["tags"]})

    def rewritten(self, sentence: Sentence, scheme: Scheme, answer: Answer) -> str:
        return sentence.rewritten(answer["tags"])


class EntityAnswerer(TokenAnswerer):
    output_name = "predictions.jsonl"

    def __init__(self, saved: SavedModel, device: str) -> None:
        head = TagHead(**saved.facts["head"])
        self.labels = list(head.tags)
        self._labeller = Labeller(head, saved.weights, saved.vectors, device)

    def answers(self, texts: Sequence[Text], sentences: Sequence[Sequence[str]]) -> list[Answer]:
        tagged = zip(texts, sentences, self._labeller.answers(numbered(sentences)), strict=True)
        return [
            {"tokens": list(tokens), "tags": written_tags(tags, "IOB2"), "entities": _entities(text, tokens, tags)}
            for text, tokens, tags in tagged
        ]

    def written(self, number: int, text: str, answer: Answer) -> str:
        line = json.dumps({"text": text, "entities": answer["entities"]}, ensure_ascii=False)
        return _UNICODE_BREAKS.sub(lambda found: f"\\u{ord(found[0]):04x}", line) + "\n"  # some readers split at those

    def rewritten(self, sentence: Sentence, scheme: Scheme, answer: Answer) -> str:
        return sentence.rewritten(written_tags(answer["tags"], scheme))


def _entities(text: Text, tokens: Sequence[str], tags: Sequence[str]) -> list[dict[str, Any]]:
    spans = to_spans(tags)
    if not spans:
        return []
    whole = text if isinstance(text, str) else " ".join(text)
    places = offsets(whole, tokens)
    entities = []
    for span in spans:
        start, end = places[span.start][0], places[span.stop - 1][1]
        entities.append({"start": start, "end": end, "type": span.kind, "text": whole[start:end]})
    return entities
