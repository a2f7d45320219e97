"""The features of `task.model=ngrams`: which of the training words and word pairs a sentence holds.

Shapes: N sentences, G n-grams, C classes.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from curriculum.vectors.lookup import Numbered, summed_rows
from curriculum.vectors.model import Arrays

Array = NDArray[np.float64]
Ids = NDArray[np.int64]


def ngram_logits(fitted: Arrays, words: dict[str, int], texts: Numbered) -> Array:
    """[N, C]: what `scaled_rows` times the weights gives, without the time that it takes to build sparse matrices."""
    offsets, columns = _held(ngrams_of(texts, words), fitted["ngrams"])
    scales = fitted["scales"][columns, None]
    table = np.hstack([scales * fitted["ngram_weights"][columns], scales**2])
    sums = summed_rows(table, np.arange(len(table)), offsets)
    return sums[:, :-1] / np.maximum(np.sqrt(sums[:, -1:]), 1e-12)


def ngrams_of(texts: Numbered, words: dict[str, int]) -> tuple[Ids, Ids, int]:
    """The sentence and the key of each word and word pair whose words are known, and the number of sentences."""
    ids = np.array([words.get(word.lower(), -1) for word in texts.types], dtype=np.int64)[texts.ids]
    sentences = np.repeat(np.arange(len(texts.offsets) - 1), np.diff(texts.offsets))
    known = ids >= 0
    paired = known[:-1] & known[1:] & (sentences[:-1] == sentences[1:])
    pairs = (ids[:-1] + 1) * len(words) + ids[1:]
    return np.r_[sentences[known], sentences[1:][paired]], np.r_[ids[known], pairs[paired]], len(texts.offsets) - 1


def presence(found: tuple[Ids, Ids, int], ngrams: Ids) -> sparse.csr_array:
    """[N, G]: 1 where a sentence holds an n-gram."""
    offsets, columns = _held(found, ngrams)
    return sparse.csr_array((np.ones(len(columns)), columns, offsets), (len(offsets) - 1, len(ngrams)))


def _held(found: tuple[Ids, Ids, int], ngrams: Ids) -> tuple[Ids, Ids]:
    """Where each sentence's n-grams start, and the place of each among `ngrams`, once."""
    sentences, keys, count = found
    columns = np.minimum(np.searchsorted(ngrams, keys), len(ngrams) - 1)
    seen = ngrams[columns] == keys
    sentences, columns = np.divmod(np.unique(sentences[seen] * len(ngrams) + columns[seen]), len(ngrams))
    return sentences.searchsorted(np.arange(count + 1)), columns


def log_count_ratios(present: sparse.csr_array, labels: Ids) -> Array:
    """[G]: the largest log ratio, over the classes, of an n-gram's smoothed share inside and outside the class."""
    total = present.sum(axis=0)
    largest = np.zeros(present.shape[1])
    for label in np.unique(labels):
        inside = present[labels == label].sum(axis=0) + 1
        outside = total - inside + 2
        largest = np.maximum(largest, np.abs(np.log(inside / inside.sum() * outside.sum() / outside)))
    return largest


def scaled_rows(present: sparse.csr_array, scales: Array) -> sparse.csr_array:
    scaled = present @ sparse.diags_array(scales)
    return sparse.diags_array(1 / np.maximum(np.sqrt(scaled.power(2).sum(axis=1)), 1e-12)) @ scaled
