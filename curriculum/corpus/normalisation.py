"""How a surface word becomes a vocabulary entry."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

Digits = Literal["fold", "keep", "rare"]
UNKNOWN = "UNK"
_DIGIT = re.compile(r"\d")
_REFERENCE = re.compile(r"(?<![!-~])(?=(?:[!-/:-~]*+[0-9]){5})[!-~]++")  # a run of ASCII with five digits or more


@dataclass(frozen=True)
class Normalisation:
    """Composes accents, and optionally lowercases and writes each digit as `DG`.

    With `digits="rare"`, only a word that has no row of its own is `folded`.
    """

    lowercase: bool = False
    digits: Digits = "fold"
    dotless_i: bool = False  # as in Turkish, where I lowercases to ı and İ to i

    def __call__(self, word: str) -> str:
        word = unicodedata.normalize("NFC", word)
        if self.lowercase:
            word = (word.replace("I", "ı").replace("İ", "i") if self.dotless_i else word).lower()
        return self.folded(word) if self.digits == "fold" else word

    def folded(self, form: str) -> str:
        return form if self.digits == "keep" or form.isalpha() else _DIGIT.sub("DG", form)


def letters(text: str) -> bytes:
    """Only a text's letters and digits, in one case: what two copies share, however each was tokenised."""
    return re.sub(r"-[lr][rsc]b-|[\W_]", "", unicodedata.normalize("NFC", text).casefold()).encode()


def copy_key(text: str) -> bytes:
    """What texts share that differ only in case, spacing, punctuation or a long reference number."""
    text = unicodedata.normalize("NFKC", text)
    return letters(_REFERENCE.sub("", text) if _DIGIT.search(text) else text) or letters(text) or text.strip().encode()
