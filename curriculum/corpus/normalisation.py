"""How a surface word becomes a vocabulary entry."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

Digits = Literal["fold", "keep", "rare"]
UNKNOWN = "UNK"
_DIGIT = re.compile(r"\d")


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
