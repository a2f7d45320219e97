"""The terms by which a text is found: its words in lower case, without accents, and stemmed.

A stop word is a weak term, which vectors leave out and BM25 counts only in a short query. Written in capitals, as WHO
is, it is a name and so a full term too. A word with its particle is a term as well, so "sign in" finds "signin".
"""

import itertools
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
import Stemmer
from scipy import sparse

from curriculum.runtime.batches import in_batches
from curriculum.text.words import UNSPACED, WORDS, WordRules, compiled_pattern, without_accents

WEAK = "~"  # a weak term starts with it

_BATCH_CHARACTERS = 2**22
_REMEMBERED_CHUNKS = 2**19
_LONGEST_NAME = 2  # words; a longer text in capitals is shouted
_SNOWBALL_CODES = {"nb": "no", "nn": "no"}  # where they differ from spaCy's
_PARTICLES = {"en": ("down", "off", "out", "up")}
# In and on are mostly prepositions. Joining them to every word cost 1.7 of nDCG@10 on Cranfield.
_PHRASES = {"en": ("check in", "log in", "log on", "opt in", "plug in", "sign in", "sign on", "switch on", "turn on")}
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
    "no": "NORWEGIAN",
}
_THREAD = threading.local()


@dataclass(frozen=True)
class Analyser:
    """An index and term vectors store theirs."""

    language: str | None = None  # that of its Snowball stemmer, if there is one
    stop_words: Sequence[str] = ()
    particles: Sequence[str] = ()
    phrases: Sequence[str] = ()  # each is a stem and a further particle that joins it
    words: WordRules = WORDS
    searched: str = r"[\p{L}\p{N}\p{So}\p{Sc}]"  # what a word must start with
    pairs: str = rf"(?=((?:{UNSPACED}\p{{M}}*){{2}}))"  # in a script without spaces, two neighbours are a word too
    folds_accents: bool = True
    keeps_stop_words: bool = True

    @classmethod
    def of(cls, language: str | None) -> Self:
        """With the stop words that bm25s has for the language. A single letter is none, as in vitamin D."""
        language = _SNOWBALL_CODES.get(language or "", language)
        stop_words: set[str] = set()
        if language in _STOP_LISTS:
            listed = getattr(imported_bm25s().stopwords, f"STOPWORDS_{_STOP_LISTS[language]}")
            stop_words = {without_accents(WORDS.lowered(word)) for word in listed if len(word) > 1}
        joined = _PARTICLES.get(language or "", ()), _PHRASES.get(language or "", ())
        return cls(language, tuple(sorted(stop_words)), *joined)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**{**stored, "words": WordRules(**stored["words"])})

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def words_of(self, text: str) -> list[str]:
        """The words that are searched for, before they are stemmed."""
        is_searched = compiled_pattern(self.searched).match
        words = [word for word in self.words.lower_tokens(text) if word.isalnum() or is_searched(word)]
        if text.isascii():
            return words
        words += compiled_pattern(self.pairs).findall(self.words.lowered(self.words.normalised(text)))
        return list(map(without_accents, words)) if self.folds_accents else words

    def terms(self, text: str) -> list[str]:
        chunks = text.split()
        if len(chunks) > _LONGEST_NAME and text.isupper():
            chunks = text.lower().split()
        terms = list(itertools.chain.from_iterable(map(self._terms_of_chunk, chunks)))
        particles, phrases = self._particle_terms, self._phrase_terms
        joined = [
            first + second[1:]
            for first, second in itertools.pairwise(terms)
            if (second in particles and first[0] != WEAK) or (first, second) in phrases
        ]
        return terms + joined

    def full_terms(self, text: str) -> list[str]:
        return [term for term in self.terms(text) if term[0] != WEAK]

    def counts(self, texts: Iterable[str], numbers: Mapping[str, int]) -> sparse.csr_array:
        """How often each text has each of the numbered terms: [texts, terms]."""
        return self._counts(texts, lambda terms: map(numbers.get, terms, itertools.repeat(-1)), numbers)

    def numbered_counts(self, texts: Iterable[str]) -> tuple[sparse.csr_array, dict[str, int]]:
        """The same for all the terms that the texts have, with their numbers."""
        numbers: defaultdict[str, int] = defaultdict(itertools.count().__next__)
        return self._counts(texts, lambda terms: map(numbers.__getitem__, terms), numbers), dict(numbers)

    def _counts(
        self, texts: Iterable[str], ids_of: Callable[[Iterable[str]], Iterable[int]], numbers: Mapping[str, int]
    ) -> sparse.csr_array:
        blocks = []
        for batch in in_batches(texts, lambda text: len(text) + 1, _BATCH_CHARACTERS):
            split = list(map(self.terms, batch))
            columns = np.fromiter(ids_of(itertools.chain.from_iterable(split)), np.int32)
            rows = np.repeat(np.arange(len(split), dtype=np.int32), list(map(len, split)))
            known = columns >= 0
            entries = np.ones(known.sum(), np.float32), (rows[known], columns[known])
            blocks.append(sparse.csr_array(entries, (len(split), len(numbers))))
        for block in blocks:
            block.resize(block.shape[0], len(numbers))
        if len(blocks) == 1:
            return blocks[0]
        return sparse.vstack([sparse.csr_array((0, len(numbers)), dtype=np.float32), *blocks], format="csr")

    @cached_property
    def _particle_terms(self) -> frozenset[str]:
        return frozenset(WEAK + particle for particle in self.particles)

    @cached_property
    def _phrase_terms(self) -> frozenset[tuple[str, str]]:
        return frozenset((stem, WEAK + particle) for stem, particle in map(str.split, self.phrases))

    @cached_property
    def _terms_of_chunk(self) -> Callable[[str], list[str]]:
        stop_words = frozenset(self.stop_words)

        @lru_cache(_REMEMBERED_CHUNKS)
        def terms_of_chunk(chunk: str) -> list[str]:
            stemmer = stemmer_for(self.language)
            terms = []
            for word in self.words_of(chunk):
                if word not in stop_words:
                    terms.append((stemmer and stemmer.stemWord(word)) or word)
                elif self.keeps_stop_words:
                    terms += [WEAK + word, word] if word.upper() in self.words.tokens(chunk) else [WEAK + word]
            return terms

        return terms_of_chunk


def stemmer_for(language: str | None) -> Stemmer.Stemmer | None:
    """This thread's own, since threads cannot share one."""
    stemmers = vars(_THREAD)
    if (name := language or "") not in stemmers:
        stemmers[name] = None
        with suppress(KeyError):
            stemmers[name] = Stemmer.Stemmer(name, 0)
    return stemmers[name]


def imported_bm25s() -> Any:
    """Its import would start JAX where that is installed, which takes most of a GPU's memory."""
    hides_jax = "jax" not in sys.modules
    if hides_jax:
        sys.modules["jax"] = None  # type: ignore[assignment]  # which makes its import fail
    try:
        import bm25s.stopwords
    finally:
        if hides_jax:
            del sys.modules["jax"]
    return bm25s
