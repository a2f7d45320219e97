"""Relevance: how like a task's training text a paragraph is. Words are the rows of the training vocabulary."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import rel_entr

from curriculum.features.diversity import type_counts
from curriculum.features.family import Columns, Family, Resources
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.errors import CurriculumError
from curriculum.vectors.vectors import blank_vectors

Floats = NDArray[np.float64]
Ids = NDArray[np.int64]

NEEDS_TEXT = (
    "features=relevance needs a task with training text, such as task=language_model, sentiment or ner. Word "
    "similarity and neighbours have none, so use features=diversity or another of the paper's groups."
)
_SMOOTHING = 0.2  # the corpus's share in the task's probabilities
_SHRINKAGE = 20  # tokens added to a paragraph's length, so that a heading cannot come first by luck
_PAIR_BITS = 22
_RARE = 10  # times `min_count`
_FREQUENT = 1e-3  # in a mean vector, a word of this frequency counts for half (Arora et al. 2017)


def _task_rows(resources: Resources) -> list[Ids]:
    """Each sentence's rows, with -1 for a word that has none."""
    vocabulary = blank_vectors(resources.corpus)

    @cache
    def row(word: str) -> int:
        return vocabulary.row(word if word in vocabulary else word.lower())

    return [np.array([row(word) for word in sentence], dtype=np.int64) for sentence in resources.task_text]


def _task_counts(resources: Resources) -> Ids:
    rows = np.concatenate(_task_rows(resources))
    return np.bincount(rows[rows >= 0], minlength=len(resources.corpus.vocabulary.words))


def _log_ratios(task: NDArray[np.number], corpus: NDArray[np.number]) -> Floats:
    ratios = task / max(task.sum(), 1) / (np.maximum(corpus, 1) / max(corpus.sum(), 1))
    return np.log((1 - _SMOOTHING) * ratios + _SMOOTHING)


def _density(resources: Resources, values: Callable[[NDArray[np.int32], Ids], Floats]) -> Floats:
    """The shrunken mean of a value for each token, from the rows and offsets of a block."""
    corpus = resources.corpus
    blocks = ((corpus.vocabulary.rows[tokens], offsets) for tokens, offsets in corpus.blocks())
    sums = [np.add.reduceat(values(rows, offsets), offsets[:-1]) for rows, offsets in blocks]
    return np.concatenate(sums) / (corpus.lengths + _SHRINKAGE)


def _words(resources: Resources) -> Columns:
    corpus = resources.corpus
    task = _task_counts(resources)
    ratios = _log_ratios(task, corpus.vocabulary.counts)
    needed = ((task > 0) & (corpus.vocabulary.counts <= _RARE * corpus.min_count)).astype(np.float64)
    columns = [_density(resources, lambda rows, _: ratios[rows]), _density(resources, lambda rows, _: needed[rows])]
    return Columns(np.stack(columns, axis=1))


def _pair_buckets(rows: NDArray[np.integer], offsets: Ids) -> Ids:
    """The hash of each word with the one before it. Bucket 0 takes the places where no pair of known words ends."""
    keys = (np.roll(rows, 1).astype(np.int64) << 32 | rows).view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    buckets = (keys >> np.uint64(64 - _PAIR_BITS)).astype(np.int64) + 1
    buckets[(rows < 0) | (np.roll(rows, 1) < 0)] = buckets[offsets[:-1]] = 0
    return buckets


def _pairs(resources: Resources) -> Columns:
    """The task's log ratio to the corpus over hashed pairs of neighbouring words, as in DSIR (Xie et al. 2023)."""

    def counted(rows: NDArray[np.integer], offsets: Ids) -> Ids:
        return np.bincount(_pair_buckets(rows, offsets), minlength=2**_PAIR_BITS + 1)[1:]

    corpus = resources.corpus
    sentences = [rows for rows in _task_rows(resources) if len(rows)]
    task = counted(np.concatenate(sentences), np.cumsum([0, *map(len, sentences)]))
    whole = sum(counted(corpus.vocabulary.rows[tokens], offsets) for tokens, offsets in corpus.blocks())
    ratios = np.concatenate([[0.0], _log_ratios(task, np.asarray(whole))])
    return Columns(_density(resources, lambda rows, offsets: ratios[_pair_buckets(rows, offsets)])[:, None])


def _closeness(resources: Resources) -> Columns:
    """The cosine between a paragraph's mean vector and the task's, each less the corpus's."""
    corpus = resources.corpus
    p = corpus.vocabulary.counts / len(corpus.tokens)
    weights = _FREQUENT / (_FREQUENT + p)
    centre = (p * weights) @ resources.unit_vectors / (p @ weights)
    table = ((resources.unit_vectors - centre) * weights[:, None]).astype(np.float32)
    target = _task_counts(resources) @ table
    cosines = []
    for tokens, offsets in corpus.blocks():
        entries = np.ones(len(tokens), dtype=np.float32), corpus.vocabulary.rows[tokens], offsets
        sums = sparse.csr_array(entries, (len(offsets) - 1, len(p))) @ table
        cosines.append(
            (sums * target).sum(axis=1) / np.maximum(np.linalg.norm(sums, axis=1) * np.linalg.norm(target), 1e-30)
        )
    return Columns(np.concatenate(cosines)[:, None])


def _divergence(resources: Resources) -> Columns:
    """Jensen-Shannon divergence in nats (Ruder and Plank 2017). The task's words outside a paragraph give q ln 2."""
    task = _task_counts(resources)
    found = []
    task_shares = task / max(task.sum(), 1)
    for counts in type_counts(resources.corpus):
        p = counts.data / np.repeat(counts.sum(axis=1), np.diff(counts.indptr))
        q = task_shares[counts.indices]
        terms = rel_entr(p, (p + q) / 2) + rel_entr(q, (p + q) / 2) - q * np.log(2)
        found.append((np.add.reduceat(terms, counts.indptr[:-1]) + np.log(2)) / 2)
    return Columns(np.concatenate(found)[:, None])


def depends_on_the_task(resources: Resources) -> object:
    if not resources.task_text:
        raise CurriculumError(NEEDS_TEXT)
    return resources.vectors_key, fingerprint(resources.task_text)


FAMILIES = (
    Family(("task_relevance", "task_rare_words"), _words, depends_on_the_task),
    Family(("task_pair_relevance",), _pairs, depends_on_the_task),
    Family(("task_closeness",), _closeness, depends_on_the_task),
    Family(("task_divergence",), _divergence, depends_on_the_task),
)
