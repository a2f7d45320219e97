"""The features of `task.model=ngrams`: which of the training words and word pairs a sentence holds.

Shapes: N sentences, G n-grams, C classes.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from curriculum.vectors.lookup import Numbered
from curriculum.vectors.model import Arrays

Array = NDArray[np.float64]
Ids = NDArray[np.int64]


def ngram_logits(fitted: Arrays, words: dict[str, int], texts: Numbered) -> Array:
    """[N, C]"""
    return scaled_rows(presence(ngrams_of(texts, words), fitted["ngrams"]), fitted["scales"]) @ fitted["ngram_weights"]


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
    sentences, keys, count = found
    columns = np.minimum(np.searchsorted(ngrams, keys), len(ngrams) - 1)
    seen = ngrams[columns] == keys
    return sparse.csr_array((np.ones(seen.sum()), (sentences[seen], columns[seen])), (count, len(ngrams))).sign()


def leanings(present: sparse.csr_array, labels: Ids) -> Array:
    """[G]: the largest log ratio, over the classes, of an n-gram's smoothed share inside and outside the class."""
    total, largest = present.sum(axis=0), np.zeros(present.shape[1])
    for label in np.unique(labels):
        inside = present[labels == label].sum(axis=0) + 1
        outside = total - inside + 2
        largest = np.maximum(largest, np.abs(np.log(inside / inside.sum() * outside.sum() / outside)))
    return largest


def scaled_rows(present: sparse.csr_array, scales: Array) -> sparse.csr_array:
    scaled = present @ sparse.diags_array(scales)
    return sparse.diags_array(1 / np.maximum(np.sqrt(scaled.power(2).sum(axis=1)), 1e-12)) @ scaled
