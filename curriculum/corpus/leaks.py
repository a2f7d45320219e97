"""Finds the paragraphs that hold a task's dev or test sentences.

Only letters and digits are compared, whatever their case, so it does not matter how either side was tokenised.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.corpus import Corpus
from curriculum.corpus.normalisation import copy_key, letters
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.compiling import compiled

SHORTEST = 8  # tokens; shorter sentences recur by chance
_FEWEST_BYTES = 14  # so does a sentence that is nearly all punctuation
_BASE = np.uint64(0x9E3779B97F4A7C15)
_SHIFT = np.uint64(40)
_PREFIX = 1
_WHOLE = 2

Hashes = NDArray[np.uint64]


def paragraphs_with(corpus: Corpus, sentences: Iterable[Sequence[str]], texts: Iterable[str] = ()) -> tuple[int, ...]:
    """The paragraphs that hold a sentence or equal a text. A corpus has each line of a text apart."""
    lines = [text.splitlines() for text in texts]
    parts = (line.split() for each in lines if len(each) > 1 for line in each)
    found = paragraphs_equal_to(corpus, (line for each in lines for line in each))
    return tuple(sorted({*paragraphs_holding(corpus, [*sentences, *parts]), *found}))


def paragraphs_equal_to(corpus: Corpus, texts: Iterable[str]) -> list[int]:
    """Of those that are short enough for `paragraphs_holding` to have passed over them."""
    if not (wanted := set(map(copy_key, texts))):
        return []
    short = np.flatnonzero(corpus.lengths < 2 * SHORTEST).tolist()
    return [paragraph for paragraph in short if copy_key(corpus.text(paragraph)) in wanted]


def paragraphs_holding(corpus: Corpus, sentences: Iterable[Sequence[str]]) -> tuple[int, ...]:
    long = (letters(" ".join(sentence)) for sentence in sentences if len(sentence) >= SHORTEST)
    texts = sorted({text for text in long if len(text) >= _FEWEST_BYTES})
    if not texts:
        return ()

    def build(folder: Path) -> None:
        marks, unused = np.zeros((2, 2**24), dtype=np.uint8)
        wanted = np.sort(_hashes(*_packed(texts), marks)[:, 0])
        words = _hashes(*_packed([letters(word) for word in corpus.words]), unused)
        np.save(
            folder / "paragraphs.npy", np.flatnonzero(_holding(corpus.tokens, corpus.offsets, words, marks, wanted))
        )

    key = fingerprint(corpus.text_key, *_packed(texts))
    return tuple(np.load(corpus.workspace.cache.entry("leaks", key, build) / "paragraphs.npy").tolist())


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
