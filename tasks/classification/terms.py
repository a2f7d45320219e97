"""The terms of a text, which are its words and word pairs, and the runs of characters within its words.

They come from the raw text by one pattern, so a saved classifier needs no tokeniser for them. The patterns are part of
the saved format.
"""

import itertools
import re
import unicodedata
from collections.abc import Iterator

_MARKS = r"!-/:-@\[-`{-~¡«»¿،؟।\u2010-\u205e\u2600-\u27bf\u3001-\u3003\uff01-\uff0f\uff1a-\uff1f\U0001f000-\U0001faff"
_WORD = re.compile(rf"[^\s{_MARKS}]+(?:'[^\s{_MARKS}]+)*|\S")
_RUN_LENGTHS = range(2, 6)


def terms_of(text: str) -> tuple[str, ...]:
    """Each word and word pair once, in lower case. A pair has a space between its words."""
    words = _WORD.findall(_composed(text).lower())
    return tuple(dict.fromkeys([*words, *map(" ".join, itertools.pairwise(words))]))


def words_of(text: str) -> Iterator[str]:
    """A text's words and symbols, without the punctuation."""
    words = (found[0] for found in _WORD.finditer(_composed(text)))
    return (word for word in words if len(word) > 1 or unicodedata.category(word)[0] != "P")


def _composed(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFC", text).replace("’", "'")


def runs_of(term: str) -> list[str]:
    """The runs of characters in a word, with spaces for its two ends. A pair has none."""
    if " " in term:
        return []
    padded = f" {term} "
    return [padded[start : start + length] for length in _RUN_LENGTHS for start in range(len(padded) - length + 1)]
