"""What saved taggers and parsers share: they split a text into sentences, and answer for each token."""

import itertools
import re
import unicodedata
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from curriculum.corpus.sentences import sentence_spans
from curriculum.files.records import cell_text
from curriculum.runtime import limits
from curriculum.runtime.workers import single_threaded
from curriculum.tasks.answering import Answer, Answerer, Tokenise, apart_from, offsets, whole_text
from curriculum.tasks.labeller import Head, saved_labeller
from curriculum.tasks.readers.sentence import Item, Sentence, Text
from curriculum.tasks.saved import SavedModel
from curriculum.tasks.schemes import Scheme
from curriculum.vectors.lookup import numbered

_BLANK_LINE = re.compile(r"(?:\r\n|\r(?!\n)|\n)\s*[\r\n]|\u2029")
_CONLLU_COMMENTS = ("sent_id", "text", "newdoc", "newpar")


class TokenAnswerer(Answerer):
    """Its answers can also be written back into a tagged file."""

    def __init__(self, head: Head, saved: SavedModel, device: str) -> None:
        self._labeller = saved_labeller(head, saved, device)

    @abstractmethod
    def answer(self, text: Text, tokens: Sequence[str], sentences: Sequence[Any]) -> Answer:
        """The task's own fields for a text, from the labeller's answer for each of its sentences."""

    @abstractmethod
    def rewritten(self, sentence: Sentence, scheme: Scheme, answer: Answer) -> str:
        """A sentence as its file has it, with this answer in the place of the file's own."""

    def answers(self, texts: Sequence[Text], tokenise: Tokenise) -> list[Answer]:
        split = [(text, tokens := tuple(tokenise(text)), self._spans(text, tokens)) for text in texts]
        sentences = [tokens[start:stop] for _, tokens, spans in split for start, stop in spans]
        with single_threaded():
            labelled = iter(self._labeller.answers(numbered(sentences)) if sentences else ())
        answers = []
        for text, tokens, spans in split:
            own = self.answer(text, tokens, list(itertools.islice(labelled, len(spans))))
            answers.append({"tokens": list(tokens), **own, "sentences": [list(span) for span in spans]})
        return answers

    def _spans(self, text: Text, tokens: Sequence[str]) -> list[tuple[int, int]]:
        if not isinstance(text, str) and len(tokens) <= limits.SENTENCE_TOKENS:
            return [(0, len(tokens))] if tokens else []
        whole = whole_text(text)
        gaps = [whole[end:start] for (_, end), (start, _) in itertools.pairwise(offsets(whole, tokens))]
        breaks = {place for place, gap in enumerate(gaps, 1) if gap != " " and _BLANK_LINE.search(gap)}
        return sentence_spans(tokens, breaks, {place for place, gap in enumerate(gaps, 1) if not gap})


def as_conllu(number: int, item: Item, answer: Answer, columns: Mapping[int, Sequence[object]]) -> str:
    """A text's sentences in CoNLL-U. `columns` holds each token's answers, by their column from 0."""
    text = whole_text(item.text)
    tokens = answer["tokens"]
    places = offsets(text, tokens)
    origin = apart_from(_CONLLU_COMMENTS, item.origin)
    lines = []
    for part, (start, stop) in enumerate(answer["sentences"], 1):
        lines.append(f"# sent_id = {number}-{part}" if len(answer["sentences"]) > 1 else f"# sent_id = {number}")
        lines.append(f"# text = {_on_one_line(text[places[start][0] : places[stop - 1][1]])}")
        lines += [_on_one_line(f"# {name} = {cell_text(value)}") for name, value in origin.items()]
        for place in range(start, stop):
            cells = [str(place - start + 1), _on_one_line(tokens[place]) or "_", *"_" * 8]
            for column, values in columns.items():
                cells[column] = str(values[place])
            if place + 1 < stop and places[place][1] == places[place + 1][0]:
                cells[9] = "SpaceAfter=No"
            lines.append("\t".join(cells))
        lines.append("")
    return "".join(f"{line}\n" for line in lines)


def _on_one_line(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))
