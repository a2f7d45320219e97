"""How a saved model answers on new text, and how its answers are written."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, ClassVar

from curriculum.tasks.readers.sentence import Item, Text

Answer = dict[str, Any]
Tokenise = Callable[[Text], Sequence[str]]


class Answerer(ABC):
    """The part of a predictor that belongs to one task. It is built from a `SavedModel` and a device."""

    output_name: ClassVar[str]  # the file that `job=predict` writes for raw text
    labels: list[str]
    needs_tokens = True

    @abstractmethod
    def answers(self, texts: Sequence[Text], tokenise: Tokenise) -> list[Answer]: ...

    def heading(self, first: Item) -> str:
        """What the output starts with."""
        return ""

    @abstractmethod
    def written(self, number: int, item: Item, answer: Answer) -> str:
        """The output for the item with this number, counted from 1."""


def whole_text(text: Text) -> str:
    return text if isinstance(text, str) else " ".join(text)


def apart_from(taken: Collection[str], origin: Mapping[str, Any]) -> dict[str, Any]:
    """An item's origin, with `input.` before any name that the answer has too."""
    return {f"input.{name}" if name in taken else name: value for name, value in origin.items()}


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
