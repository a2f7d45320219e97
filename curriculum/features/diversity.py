"""Diversity. Sums run over a paragraph's types in the training vocabulary; p is a type's frequency in the corpus."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from curriculum.corpus.corpus import Corpus
from curriculum.features.family import Columns, Family, Resources


def type_counts(corpus: Corpus) -> Iterator[sparse.csr_array]:
    """Blocks of the matrix of counts [paragraphs, vocabulary]."""
    vocabulary = corpus.vocabulary
    for tokens, offsets in corpus.blocks():
        shape = len(offsets) - 1, len(vocabulary.words)
        counts = sparse.csr_array((np.ones(len(tokens)), vocabulary.rows[tokens], offsets), shape)
        counts.sum_duplicates()
        yield counts


def _types_present(corpus: Corpus) -> Iterator[sparse.csr_array]:
    return (counts.sign() for counts in type_counts(corpus))


def _counts(resources: Resources) -> Columns:
    """#types, #types / #tokens, −Σ p ln p, and Σ p²."""
    corpus = resources.corpus
    p = corpus.vocabulary.counts / len(corpus.tokens)
    terms = np.stack([np.ones_like(p), -p * np.log(p), p**2], axis=1)
    types, entropy, simpson = np.concatenate([present @ terms for present in _types_present(corpus)]).T
    return Columns(np.stack([types, types / corpus.lengths, entropy, simpson], axis=1))


def _quadratic_entropy(resources: Resources) -> Columns:
    """Σ dᵢⱼ pᵢ pⱼ with d the cosine, which is ‖Σ pᵢ v̂ᵢ‖² and so takes linear time."""
    corpus = resources.corpus
    weighted = resources.unit_vectors * (corpus.vocabulary.counts / len(corpus.tokens))[:, None]
    return Columns(
        np.concatenate([((present @ weighted) ** 2).sum(axis=1) for present in _types_present(corpus)])[:, None]
    )


FAMILIES = (
    Family(("types", "type_token_ratio", "entropy", "simpson"), _counts, lambda resources: resources.corpus.key),
    Family(("quadratic_entropy",), _quadratic_entropy, lambda resources: resources.vectors_key),
)
