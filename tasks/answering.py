"""How a saved model answers on new text, and how its answers are written."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from curriculum.tasks.readers.sentence import Sentence, Text
from curriculum.tasks.schemes import Scheme

Answer = dict[str, Any]


class Answerer(ABC):
    """The part of a predictor that belongs to one task. It is built from a `SavedModel` and a device."""

    output_name: ClassVar[str]  # the file that `job=predict` writes for raw text
    labels: list[str]

    @abstractmethod
    def answers(self, texts: Sequence[Text], sentences: Sequence[Sequence[str]]) -> list[Answer]:
        """An answer for each text, given its tokens too."""

    def heading(self) -> str:
        """What the output starts with."""
        return ""

    @abstractmethod
    def written(self, number: int, text: str, answer: Answer) -> str:
        """The output for the text with this number, counted from 1."""


class TokenAnswerer(Answerer):
    """An answerer with an answer for each token, which can be written back into a tagged file."""

    @abstractmethod
    def rewritten(self, sentence: Sentence, scheme: Scheme, answer: Answer) -> str:
        """A sentence as its file has it, with this answer in the place of the file's own."""


def offsets(text: str, tokens: Sequence[str]) -> list[tuple[int, int]]:
    """Where each token starts and ends in the text as it was given, whose accents may be decomposed."""
    places = []
    end = 0
    for token in tokens:
        start = end
        while not text.startswith(token, start) and text[start : start + 1].isspace():
            start += 1
        end = start + len(token)
        if not text.startswith(token, start):
            ends = range(start, min(start + 4 * len(token), len(text)) + 1)
            end = next((stop for stop in ends if unicodedata.normalize("NFC", text[start:stop]) == token), end)
        places.append((start, end))
    return places


def as_conllu(number: int, text: str, tokens: Sequence[str], columns: Mapping[int, Sequence[object]]) -> str:
    """A sentence in CoNLL-U. `columns` holds each token's answers, by their column from 0."""
    lines = [f"# sent_id = {number}", f"# text = {' '.join(text.split())}"]
    places = offsets(text, tokens)
    for place, token in enumerate(tokens):
        cells = [str(place + 1), token, *"_" * 8]
        for column, values in columns.items():
            cells[column] = str(values[place])
        if place + 1 < len(places) and places[place][1] == places[place + 1][0]:
            cells[9] = "SpaceAfter=No"
        lines.append("\t".join(cells))
    return "\n".join(lines) + "\n\n"
