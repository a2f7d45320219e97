"""A saved parser at work."""

from collections.abc import Sequence

from curriculum.tasks.networks.answering import TokenAnswerer
from curriculum.tasks.parsing.head import ArcHead, Arcs
from curriculum.tasks.readers.schemes import Scheme
from curriculum.tasks.readers.segmenting import Passage
from curriculum.tasks.readers.sentence import Item, Sentence
from curriculum.tasks.saving.answering import Answer
from curriculum.tasks.saving.saved import SavedModel

_UPOS_COLUMN = 3
_HEAD_COLUMN = 6
_RELATION_COLUMN = 7


class ArcAnswerer(TokenAnswerer):
    output_name = "predictions.conllu"
    fields = ("heads", "relations")

    def __init__(self, saved: SavedModel, device: str) -> None:
        head = ArcHead(**saved.facts["head"])
        super().__init__(head, saved, device)
        self.labels = sorted(set(head.relations) - {""})

    def answer(self, text: str, passage: Passage, before: int, windows: Sequence[Arcs]) -> Answer:
        """Heads count from 1 through the whole text, and each sentence has a root."""
        heads: list[int] = []
        for (start, _), arcs in zip(passage.windows, windows, strict=True):
            heads += [before + start + head + 1 if head >= 0 else 0 for head, _ in arcs]
        return {"heads": heads, "relations": [relation for arcs in windows for _, relation in arcs]}

    def written(self, number: int, item: Item, answer: Answer) -> str:
        """CoNLL-U requires a part of speech, so each word gets X, which stands for none in particular."""
        heads = [
            head - start if head else 0 for start, stop in answer["sentences"] for head in answer["heads"][start:stop]
        ]
        columns = {_UPOS_COLUMN: "X" * len(heads), _HEAD_COLUMN: heads, _RELATION_COLUMN: answer["relations"]}
        return self.as_conllu(number, item, answer, columns)

    def rewritten(self, sentence: Sentence, scheme: Scheme, answer: Answer) -> str:
        return sentence.with_arcs(zip(answer["heads"], answer["relations"], strict=True))
