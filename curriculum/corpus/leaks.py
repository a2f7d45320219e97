"""Finds the paragraphs that hold a task's dev or test text, word for word or nearly.

Word for word, only letters and digits are compared, so it does not matter how either side was tokenised. That errs on
the side of withholding. Nearly means that a paragraph has half of a text's runs of three words.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.corpus import Corpus
from curriculum.corpus.near_leaks import nearly_holding
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.compiling import compiled
from curriculum.text.copies import copy_key
from curriculum.text.words import WORDS

SHORTEST = 8  # tokens; shorter sentences recur by chance
_FEWEST_BYTES = 14  # so does a sentence that is nearly all punctuation
_BASE = np.uint64(0x9E3779B97F4A7C15)
_SHIFT = np.uint64(40)
_VERSION = 2
_NO_LETTER = re.compile(r"-[lr][rsc]b-|[\W_]")
_PREFIX = 1
_WHOLE = 2

Hashes = NDArray[np.uint64]


def paragraphs_with(corpus: Corpus, texts: Sequence[str], *, however_short: bool = True) -> tuple[int, ...]:
    """The paragraphs that hold one of the texts, or a line of one. A short text counts only as a whole paragraph."""
    lines = dict.fromkeys(line for text in texts for line in (text, *text.splitlines()))
    long = [line for line in lines if len(WORDS.tokens(line)) >= SHORTEST]
    equal = paragraphs_equal_to(corpus, lines) if however_short else ()
    return tuple(sorted({*paragraphs_holding(corpus, long), *equal}))


def paragraphs_equal_to(corpus: Corpus, texts: Iterable[str]) -> list[int]:
    """Of those that are short enough for `paragraphs_holding` to have passed over them."""
    if not (wanted := set(map(copy_key, texts))):
        return []
    marks, unused = np.zeros((2, 2**24), dtype=np.uint8)
    _hashes(*_packed(list(map(_letters, wanted))), marks)
    words = _hashes(*_letters_of_words(corpus), unused)
    short = np.flatnonzero(corpus.lengths < 2 * SHORTEST)
    likely = short[marks[_paragraph_hashes(corpus.tokens, corpus.offsets, short, words) >> _SHIFT] & _WHOLE > 0]
    return [paragraph for paragraph in likely.tolist() if copy_key(corpus.text(paragraph)) in wanted]


def paragraphs_holding(corpus: Corpus, texts: Sequence[str]) -> list[int]:
    spelt = sorted({letters for letters in map(_letters, texts) if len(letters) >= _FEWEST_BYTES})
    if not spelt:
        return []

    def build(folder: Path) -> None:
        marks, unused = np.zeros((2, 2**24), dtype=np.uint8)
        wanted = np.sort(_hashes(*_packed(spelt), marks)[:, 0])
        words = _hashes(*_letters_of_words(corpus), unused)
        exactly = np.concatenate([_holding(*block, words, marks, wanted) for block in corpus.blocks()])
        nearly = nearly_holding(corpus, texts)
        if corpus.task_source:  # the splitter has kept that source's near copies apart
            nearly[corpus.sources[corpus.task_source]] = False
        np.save(folder / "paragraphs.npy", np.flatnonzero(exactly | nearly))

    key = fingerprint(_VERSION, corpus.text_key, corpus.task_source, texts)
    return list(np.load(corpus.workspace.cache.entry("leaks", key, build) / "paragraphs.npy").tolist())


def _letters(text: str) -> bytes:
    if text.isascii() and text.isalnum():
        return text.lower().encode()
    lower = WORDS.lowered(WORDS.normalised(text))
    return (lower if lower.isalnum() else _NO_LETTER.sub("", lower)).encode()


@lru_cache(maxsize=1)
def _letters_of_words(corpus: Corpus) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    return _packed(list(map(_letters, corpus.words)))


def _packed(texts: Sequence[bytes]) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    return np.frombuffer(b"".join(texts), dtype=np.uint8), np.cumsum([0, *map(len, texts)])


@compiled
def _hashes(data: NDArray[np.uint8], offsets: NDArray[np.int64], marks: NDArray[np.uint8]) -> Hashes:
    """Each text's polynomial hash, and the factor that makes room for it behind another's. Prefixes are marked."""
    found = np.empty((len(offsets) - 1, 2), dtype=np.uint64)
    for text in range(len(found)):
        value, factor = np.uint64(0), np.uint64(1)
        for byte in data[offsets[text] : offsets[text + 1]]:
            value, factor = (value + np.uint64(byte)) * _BASE, factor * _BASE
            marks[value >> _SHIFT] |= _PREFIX
        marks[value >> _SHIFT] |= _WHOLE
        found[text, 0], found[text, 1] = value, factor
    return found


@compiled
def _holding(
    tokens: NDArray[np.int32], offsets: NDArray[np.int64], words: Hashes, marks: NDArray[np.uint8], wanted: Hashes
) -> NDArray[np.bool_]:
    """From each token, walks on for as long as the letters so far may begin a sentence."""
    holds = np.zeros(len(offsets) - 1, dtype=np.bool_)
    for paragraph in range(len(holds)):
        for first in range(offsets[paragraph], offsets[paragraph + 1]):
            value = np.uint64(0)
            for place in range(first, offsets[paragraph + 1]):
                value = value * words[tokens[place], 1] + words[tokens[place], 0]
                mark = marks[value >> _SHIFT]
                if not (mark and value):
                    break
                if mark & _WHOLE and wanted[min(np.searchsorted(wanted, value), len(wanted) - 1)] == value:
                    holds[paragraph] = True
    return holds


@compiled
def _paragraph_hashes(
    tokens: NDArray[np.int32], offsets: NDArray[np.int64], paragraphs: NDArray[np.int64], words: Hashes
) -> Hashes:
    found = np.zeros(len(paragraphs), dtype=np.uint64)
    for place, paragraph in enumerate(paragraphs):
        for token in tokens[offsets[paragraph] : offsets[paragraph + 1]]:
            found[place] = found[place] * words[token, 1] + words[token, 0]
    return found
