"""Features for choosing a language model's text: its length, how common its words are, and DSIR's weight."""

import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.corpus import Corpus
from curriculum.features.family import Columns, Family, Resources
from curriculum.features.relevance import depends_on_the_task
from curriculum.vectors.lookup import numbered

_BUCKETS = 10_000  # this and the next are those of the `data-selection` library
_FLOOR = 1e-8
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def dsir_log_weights(corpus: Corpus, target: Sequence[Sequence[str]], buckets: int = _BUCKETS) -> NDArray[np.float64]:
    """Each paragraph's log importance weight, over hashed words and word pairs (Xie et al. 2023, equation 2)."""
    hashes = _hashes(corpus.words)
    sentences = numbered([sentence for sentence in target if sentence])
    of_target = _counts(_hashes(sentences.types)[sentences.ids], sentences.offsets, buckets)
    of_corpus = sum(_counts(hashes[tokens], offsets, buckets) for tokens, offsets in corpus.blocks())
    log_ratios = np.log(of_target / of_target.sum() + _FLOOR) - np.log(of_corpus / np.sum(of_corpus) + _FLOOR)
    weights = []
    for tokens, offsets in corpus.blocks():
        words, pairs = _buckets(hashes[tokens], buckets)
        of_pairs = log_ratios[pairs]
        of_pairs[offsets[:-1]] = 0
        weights.append(np.add.reduceat(log_ratios[words] + of_pairs, offsets[:-1]))
    return np.concatenate(weights)


def _hashes(words: Sequence[str]) -> NDArray[np.uint64]:
    return np.fromiter((zlib.crc32(word.lower().encode()) for word in words), np.uint64, len(words)) * _MULTIPLIER


def _buckets(hashes: NDArray[np.uint64], buckets: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The bucket of each word, and that of each word with the one before it."""
    pairs = (np.roll(hashes, 1) >> np.uint64(7) ^ hashes) * _MULTIPLIER
    words, pairs = ((each >> np.uint64(32)) * np.uint64(buckets) >> np.uint64(32) for each in (hashes, pairs))
    return words.view(np.int64), pairs.view(np.int64)


def _counts(hashes: NDArray[np.uint64], offsets: NDArray[np.int64], buckets: int) -> NDArray[np.int64]:
    words, pairs = _buckets(hashes, buckets)
    across_texts = np.bincount(pairs[offsets[:-1]], minlength=buckets)
    return np.bincount(words, minlength=buckets) + np.bincount(pairs, minlength=buckets) - across_texts


def _dsir(resources: Resources) -> Columns:
    return Columns(dsir_log_weights(resources.corpus, resources.task_text)[:, None])


def _length(resources: Resources) -> Columns:
    """The logarithm of the number of tokens, since a few very long texts would rule a plain count."""
    return Columns(np.log(resources.corpus.lengths)[:, None])


def _word_frequency(resources: Resources) -> Columns:
    """The mean log frequency of a paragraph's tokens in the corpus."""
    corpus = resources.corpus
    logs = np.log(np.maximum(corpus.word_counts, 1) / len(corpus.tokens))
    sums = [np.add.reduceat(logs[tokens], offsets[:-1]) for tokens, offsets in corpus.blocks()]
    return Columns((np.concatenate(sums) / corpus.lengths)[:, None])


FAMILIES = (
    Family(("dsir",), _dsir, depends_on_the_task),
    Family(("length",), _length),
    Family(("word_frequency",), _word_frequency),
)
