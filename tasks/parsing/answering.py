"""A saved parser at work."""

from collections.abc import Sequence

from curriculum.tasks.answering import Answer, TokenAnswerer, as_conllu
from curriculum.tasks.labeller import Labeller
from curriculum.tasks.parsing.head import ArcHead
from curriculum.tasks.readers.sentence import Sentence, Text
from curriculum.tasks.saved import SavedModel
from curriculum.tasks.schemes import Scheme
from curriculum.vectors.lookup import numbered

_HEAD_COLUMN = 6
_RELATION_COLUMN = 7


class ArcAnswerer(TokenAnswerer):
    output_name = "predictions.conllu"

    def __init__(self, saved: SavedModel, device: str) -> None:
        head = ArcHead(**saved.facts["head"])
        self.labels = sorted(set(head.relations) - {""})
        self._labeller = Labeller(head, saved.weights, saved.vectors, device)

    def answers(self, texts: Sequence[Text], sentences: Sequence[Sequence[str]]) -> list[Answer]:
        parsed = zip(sentences, self._labeller.answers(numbered(sentences)), strict=True)
        return [
            {"tokens": list(tokens), "heads": [head + 1 for head, _ in arcs], "relations": [name for _, name in arcs]}
            for tokens, arcs in parsed
        ]

    def written(self, number: int, text: str, answer: Answer) -> str:
        columns = {_HEAD_COLUMN: answer["heads"], _RELATION_COLUMN: answer["relations"]}
        return as_conllu(number, text, answer["tokens"], columns)

    def rewritten(self, sentence: Sentence, scheme: Scheme, answer: Answer) -> str:
        return sentence.with_arcs(zip(answer["heads"], answer["relations"], strict=True))
