"""Finds the paragraphs that hold most of a text's wording: half of its distinct runs of three words.

A near copy may lie anywhere inside a long paragraph, so it is found by runs, and not by the words that the two share.
"""

import itertools
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from curriculum.corpus.corpus import Corpus
from curriculum.runtime.compiling import compiled
from curriculum.text.codes import CODES
from curriculum.text.words import words_of

_FEWEST_RUNS = 4  # that a paragraph must share with a text
_SHARE = 0.5
_BITS = 21  # for a word's number. A run is three of them
_RUN_MASK = np.uint64(2 ** (3 * _BITS) - 1)
_FILTER_BITS = 22
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_NO_WORD = -1  # punctuation, or a code
_OTHER_WORD = 0  # one that no text has


def nearly_holding(corpus: Corpus, texts: Sequence[str]) -> NDArray[np.bool_]:
    """[paragraphs]. The texts are split as the corpus was."""
    numbers: defaultdict[str, int] = defaultdict(itertools.count(1).__next__)
    split = corpus.tokeniser.split(texts)
    ids = {token: numbers[word] if (word := _word_of(token)) else _NO_WORD for tokens in split for token in tokens}
    text_ids = np.fromiter(map(ids.__getitem__, itertools.chain.from_iterable(split)), np.int32)
    offsets = np.cumsum([0, *map(len, split)])
    owners, runs = _runs(text_ids, offsets, np.ones(2**_FILTER_BITS, bool))
    wanted, columns = np.unique(runs, return_inverse=True)
    if not len(wanted):
        return np.zeros(len(corpus), bool)
    runs_by_text = _presence(columns, owners, (len(wanted), len(texts)))
    needed = np.maximum(_SHARE * runs_by_text.sum(axis=0), _FEWEST_RUNS)

    may_be_wanted = np.zeros(2**_FILTER_BITS, bool)
    may_be_wanted[wanted * _MULTIPLIER >> np.uint64(64 - _FILTER_BITS)] = True
    known = (numbers.get(word, _OTHER_WORD) if word else _NO_WORD for word in map(_word_of, corpus.words))
    words = np.fromiter(known, np.int32)
    found = []
    for tokens, offsets in corpus.blocks(2**17):
        owners, runs = _runs(words[tokens], offsets, may_be_wanted)
        columns = np.minimum(wanted.searchsorted(runs), len(wanted) - 1)
        is_wanted = wanted[columns] == runs
        present = _presence(owners[is_wanted], columns[is_wanted], (len(offsets) - 1, len(wanted)))
        candidates = np.flatnonzero(np.diff(present.indptr) >= _FEWEST_RUNS)
        shared = (present[candidates] @ runs_by_text).tocoo()
        holds = np.zeros(len(offsets) - 1, bool)
        holds[candidates[shared.row[shared.data >= needed[shared.col]]]] = True
        found.append(holds)
    return np.concatenate(found)


def _word_of(token: str) -> str:
    return token.lower() if token.isascii() and token.isalpha() else "".join(words_of(CODES.without_codes(token)))


def _presence(rows: NDArray[np.int64], columns: NDArray[np.int64], shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape).sign()


@compiled
def _runs(
    words: NDArray[np.int32], offsets: NDArray[np.int64], may_be_wanted: NDArray[np.bool_]
) -> tuple[NDArray[np.int64], NDArray[np.uint64]]:
    """The text and the key of each run of three known words that passes the filter."""
    owners = np.empty(len(words), np.int64)
    runs = np.empty(len(words), np.uint64)
    count = 0
    for text in range(len(offsets) - 1):
        run = np.uint64(0)
        known = 0
        for word in words[offsets[text] : offsets[text + 1]]:
            if word == _NO_WORD:
                continue
            known = 0 if word == _OTHER_WORD else known + 1
            run = (run << np.uint64(_BITS) | np.uint64(word)) & _RUN_MASK
            if known >= 3 and may_be_wanted[run * _MULTIPLIER >> np.uint64(64 - _FILTER_BITS)]:
                owners[count] = text
                runs[count] = run
                count += 1
    return owners[:count], runs[:count]
