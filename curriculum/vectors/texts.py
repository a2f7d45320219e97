"""The texts that a program passes to `predict` or `encode`."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from curriculum.files.records import storable_text
from curriculum.runtime.errors import CurriculumError


def checked_texts(texts: Iterable[Any], method: str) -> Iterator[str | list[str]]:
    """Strings and lists of tokens. A missing value is an empty text."""
    if isinstance(texts, Mapping):
        raise CurriculumError(f"{method} takes several texts, not a dict with the keys {list(texts)[:5]}. Give a list.")
    if isinstance(texts, str | bytes) or hasattr(texts, "columns") or not isinstance(texts, Iterable):
        raise CurriculumError(f"{method} takes several texts. Give a list, as in {method}([text]), or one column.")
    return (text if isinstance(text, str) and text.isascii() else _checked(text, method) for text in texts)


def texts_to_encode(texts: Iterable[Any]) -> list[str]:
    return [text if isinstance(text, str) else " ".join(text) for text in checked_texts(texts, "encode")]


def _checked(text: Any, method: str) -> str | list[str]:
    if isinstance(text, str):
        return storable_text(text)
    if isinstance(text, Mapping):
        raise CurriculumError(f"{method} takes texts, not a dict with the keys {list(text)[:5]}. Give each one's text.")
    if text is None or str(text) in ("nan", "<NA>"):  # a data frame's missing value
        return ""
    tokens = list(text) if isinstance(text, Iterable) else [text]
    if not all(isinstance(token, str) for token in tokens):
        raise CurriculumError(f"{method} takes strings or lists of tokens, not {text!r:.60}. Convert it with str.")
    return [storable_text(token) for token in tokens]
