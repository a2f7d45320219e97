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

    def __call__(self, word: str) -> str:
        word = unicodedata.normalize("NFC", word)
        if self.lowercase:
            word = word.lower()
        return _DIGIT.sub("DG", word) if self.digits == "fold" and not word.isalpha() else word
