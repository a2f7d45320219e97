"""How a surface word becomes a vocabulary entry."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

UNKNOWN = "UNK"
_DIGIT = re.compile(r"\d")


@dataclass(frozen=True)
class Normalisation:
    """Composes accents, then optionally lowercases, then optionally writes each digit as `DG`."""

    lowercase: bool = False
    digits: Literal["fold", "keep"] = "fold"
    dotless_i: bool = False  # as in Turkish, where I lowercases to ı and İ to i

    def __call__(self, word: str) -> str:
        word = unicodedata.normalize("NFC", word)
        if self.lowercase:
            word = (word.replace("I", "ı").replace("İ", "i") if self.dotless_i else word).lower()
        return _DIGIT.sub("DG", word) if self.digits == "fold" and not word.isalpha() else word


def letters(text: str) -> bytes:
    """Only a text's letters and digits, in one case: what two copies share, however each was tokenised."""
    return re.sub(r"-[lr][rsc]b-|[\W_]", "", unicodedata.normalize("NFC", text).casefold()).encode()
