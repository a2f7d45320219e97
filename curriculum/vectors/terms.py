"""The terms of a text, for finding it: its words in lower case, without stop words, and stemmed.

The rules here are part of the stored format of term vectors and of an index.
"""

import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
import Stemmer
from scipy import sparse

from curriculum.runtime.batches import in_batches

_ASCII_WORD = re.compile("[a-z0-9]+")
_UNSPACED = "ぁ-ヿ㐀-鿿가-힣ก-๎"  # Korean has spaces, but joins its particles to its words
_BATCH_CHARACTERS = 2**22
_STOP_LISTS = {
    "en": "EN_PLUS",
    "de": "GERMAN",
    "nl": "DUTCH",
    "fr": "FRENCH",
    "es": "SPANISH",
    "pt": "PORTUGUESE",
    "it": "ITALIAN",
    "ru": "RUSSIAN",
    "sv": "SWEDISH",
}


@dataclass(frozen=True)
class Analyser:
    language: str | None = None  # that of its Snowball stemmer, if there is one
    stop_words: Sequence[str] = ()

    @classmethod
    def of(cls, language: str | None) -> Self:
        """With the stop words that bm25s has for the language. A single letter is none, as in vitamin D."""
        from bm25s import stopwords

        listed = getattr(stopwords, f"STOPWORDS_{_STOP_LISTS[language]}") if language in _STOP_LISTS else ()
        return cls(language, tuple(sorted(word for word in listed if len(word) > 1)))

    def counts(self, texts: Iterable[str], numbers: dict[str, int], *, grow: bool = False) -> sparse.csr_array:
        """How often each text has each of the numbered terms: [texts, terms]. With `grow`, new terms get numbers."""
        blocks = []
        for batch in in_batches(texts, lambda text: len(text) + 1, _BATCH_CHARACTERS):
            split = list(map(words_of, batch))
            types: defaultdict[str, int] = defaultdict(itertools.count().__next__)
            tokens = np.fromiter(map(types.__getitem__, itertools.chain.from_iterable(split)), np.int32)
            terms = self.terms(list(types))
            if grow:
                for term in filter(None, terms):
                    numbers.setdefault(term, len(numbers))
            columns = np.array([numbers.get(term, -1) for term in terms], np.int32)[tokens]
            rows = np.repeat(np.arange(len(split), dtype=np.int32), list(map(len, split)))
            known = columns >= 0
            entries = np.ones(known.sum(), np.float32), (rows[known], columns[known])
            blocks.append(sparse.csr_array(entries, (len(split), len(numbers))))
        for block in blocks:
            block.resize(block.shape[0], len(numbers))
        if len(blocks) == 1:
            return blocks[0]
        return sparse.vstack([sparse.csr_array((0, len(numbers)), dtype=np.float32), *blocks], format="csr")

    def terms(self, words: Sequence[str]) -> list[str]:
        """The term of each word, which is empty for a stop word."""
        stop_words = set(self.stop_words)
        stems = stemmer.stemWords(words) if (stemmer := stemmer_for(self.language)) else words
        return ["" if word in stop_words else stem for word, stem in zip(words, stems, strict=True)]


def words_of(text: str) -> list[str]:
    """In a script without spaces, each character and each pair of neighbours is a word."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    words = []
    for unspaced, word in _word_pattern().findall(unicodedata.normalize("NFKC", text).lower().replace("_", " ")):
        words += [word] if word else [*unspaced, *map("".join, itertools.pairwise(unspaced))]
    return words


@cache
def _word_pattern() -> re.Pattern[str]:
    """Python's word characters lack the combining marks, which most Indian scripts write their vowels with."""
    marks = "".join(char for char in map(chr, range(0x300, 0x2000)) if unicodedata.category(char).startswith("M"))
    return re.compile(rf"([{_UNSPACED}]+)|((?:[^\W{_UNSPACED}]+|[{marks}])+)")


def stemmer_for(language: str | None) -> Stemmer.Stemmer | None:
    """A new one each time, since threads cannot share one."""
    with suppress(KeyError):
        return Stemmer.Stemmer(language or "", 0)
    return None
