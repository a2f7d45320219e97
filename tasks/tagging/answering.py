"""A saved tagger at work."""

import itertools
import json
import re
import sys
from collections.abc import Sequence

from curriculum.files.records import json_fallback
from curriculum.tasks.networks.answering import TokenAnswerer
from curriculum.tasks.readers.schemes import Scheme, are_universal, to_spans, written_tags
from curriculum.tasks.readers.segmenting import Passage
from curriculum.tasks.readers.sentence import Item, Sentence
from curriculum.tasks.saving.answering import Answer, apart_from, whole_text
from curriculum.tasks.saving.saved import SavedModel
from curriculum.tasks.tagging.head import TagHead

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
    fields = ("tags",)

    def answer(self, text: str, passage: Passage, before: int, windows: Sequence[Sequence[str]]) -> Answer:
        return {"tags": [tag for tags in windows for tag in tags]}

    def written(self, number: int, item: Item, answer: Answer) -> str:
        column = _UPOS_COLUMN if are_universal(self.labels) else _XPOS_COLUMN
        return self.as_conllu(number, item, answer, {column: answer["tags"]})

    def rewritten(self, sentence: Sentence, scheme: Scheme, answer: Answer) -> str:
        return sentence.rewritten(answer["tags"])


class EntityAnswerer(_Tagger):
    output_name = "predictions.jsonl"
    fields = ("tags", "entities")

    def answer(self, text: str, passage: Passage, before: int, windows: Sequence[Sequence[str]]) -> Answer:
        """No sentence ends inside an entity."""
        tags = [sys.intern(tag) for tag in written_tags([tag for tags in windows for tag in tags], "IOB2")]
        entities = []
        for span in to_spans(tags):
            start, end = passage.places[span.start][0], passage.places[span.stop - 1][1]
            entities.append({"start": start, "end": end, "type": span.kind, "text": text[start:end]})
        starts = [start for start, _ in passage.sentences if not tags[start].startswith("I")]
        return {"tags": tags, "entities": entities, "sentences": list(itertools.pairwise([*starts, len(tags)]))}

    def written(self, number: int, item: Item, answer: Answer) -> str:
        record = {"text": whole_text(item.text), "entities": answer["entities"]}
        line = json.dumps(record | apart_from(record, item.origin), ensure_ascii=False, default=json_fallback)
        return _UNICODE_BREAKS.sub(lambda found: f"\\u{ord(found[0]):04x}", line) + "\n"  # some readers split at those

    def rewritten(self, sentence: Sentence, scheme: Scheme, answer: Answer) -> str:
        return sentence.rewritten(written_tags(answer["tags"], scheme))
