"""What a word is, in any script, by Unicode's properties of characters.

The rules are data. A stored model keeps those that it was made with, so the ones here are free to change.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import regex

# Scripts that are written without spaces. Korean has them, but joins its particles to its words.
UNSPACED = r"[[\p{Ideographic}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}\p{Line_Break=Complex_Context}]&&\p{L}]"
_LETTER = rf"[\p{{L}}\p{{M}}--{UNSPACED}]"
_DOTTED_NUMBER = r"\p{Nd}++(?:[.,]\p{Nd}++)++"
_WORD = "|".join(
    [
        _DOTTED_NUMBER,  # so that versions 1.1 and 11 differ
        rf"(?:{_LETTER}++|(?!{_DOTTED_NUMBER})\p{{N}}++)++(?:(?<=\p{{L}})(?:\+\+?|#)(?![\p{{L}}\p{{N}}+#]))?",  # C++
        r"(?=\S)\X",  # any other character, with its marks. An emoji sequence is one
    ]
)
# Soft hyphens, variation selectors and the like. An emoji needs its joiners and tags, and Khmer its zero-width space.
_INVISIBLE = r"[\p{Default_Ignorable_Code_Point}--[\u200b\u200d\U000e0020-\U000e007f]]|(?<=\p{L}\p{M}?)\u200d"
_ACCENTS = r"(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}еЕ])\p{Mn}+"  # an Indian script's marks are its vowels
_WITHOUT_STROKES = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ð": "d", "æ": "ae", "œ": "oe", "ـ": ""})

Substitutions = Sequence[Sequence[str]]  # each is a pattern and what replaces it


@dataclass(frozen=True)
class WordRules:
    """No word holds whitespace, so a text may be split at that first, and each distinct chunk looked at once."""

    pattern: str = _WORD
    form: Literal["NFC", "NFKC"] = "NFKC"
    substitutions: Substitutions = ((_INVISIBLE, ""), ("\u200b", " "), ("[’ʼ]", "'"))
    case: Literal["casefold", "lower"] = "casefold"
    lower_substitutions: Substitutions = (("i\u0307|ı", "i"),)  # Turkish has an I with a dot and one without

    def __post_init__(self) -> None:
        for name in ("substitutions", "lower_substitutions"):  # JSON gives lists, which cannot be hashed
            object.__setattr__(self, name, tuple(map(tuple, getattr(self, name))))

    def tokens(self, text: str) -> list[str]:
        """The words, symbols and punctuation of a text, in their own case."""
        if text.isascii() and text.isalnum():
            return [text]
        return compiled_pattern(self.pattern).findall(self.normalised(text))

    def lower_tokens(self, text: str) -> list[str]:
        if text.isascii() and text.isalnum():
            return [text.lower()]
        return compiled_pattern(self.pattern).findall(self.lowered(self.normalised(text)))

    def normalised(self, text: str) -> str:
        return text if text.isascii() else _substituted(unicodedata.normalize(self.form, text), self.substitutions)

    def lowered(self, text: str) -> str:
        return text.lower() if text.isascii() else _substituted(getattr(text, self.case)(), self.lower_substitutions)


WORDS = WordRules()


def words_of(text: str) -> list[str]:
    """A text's words and symbols in lower case, without its punctuation."""
    return [token for token in WORDS.lower_tokens(text) if not is_punctuation(token)]


def is_punctuation(token: str) -> bool:
    return not token[0].isalnum() and all(unicodedata.category(char).startswith("P") for char in token)


def without_accents(word: str) -> str:
    """A word in lower case, as it is typed on a keyboard that lacks its accents."""
    if word.isascii():
        return word
    bare = compiled_pattern(_ACCENTS).sub("", unicodedata.normalize("NFD", word))
    return unicodedata.normalize("NFC", bare).translate(_WITHOUT_STROKES)


@cache
def compiled_pattern(pattern: str) -> regex.Pattern[str]:
    """In the syntax that has operations on sets of characters."""
    return regex.compile(pattern, regex.VERSION1)


def _substituted(text: str, substitutions: Substitutions) -> str:
    for pattern, replacement in substitutions:
        text = compiled_pattern(pattern).sub(replacement, text)
    return text
