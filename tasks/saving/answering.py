"""How a saved model answers on new text, and how its answers are written."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar

from curriculum.tasks.readers.sentence import Item, Text

Answer = dict[str, Any]


class Answerer(ABC):
    """The part of a predictor that belongs to one task. It is built from a `SavedModel` and a device."""

    output_name: ClassVar[str]  # the file that `job=predict` writes for raw text
    labels: list[str]

    @abstractmethod
    def answers(self, texts: Sequence[Text]) -> list[Answer]: ...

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
