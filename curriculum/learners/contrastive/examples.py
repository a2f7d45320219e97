"""The examples of contrastive training: a sentence with the paragraph that it came from, or a task's own pair.

Shapes: P paragraphs, S sentences, Q pairs, T terms, B examples.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from curriculum.corpus.corpus import Corpus
from curriculum.plans.plan import Pair
from curriculum.text.sentences import sentences_of
from curriculum.text.terms import WEAK, Analyser

MOST_TERMS = 200_000  # the commonest get rows
_FEWEST_TERMS = 3  # of a sentence that stands for a query, if its paragraph has such a one
_CUT_OUT = 0.7  # how often a sentence is taken out of its paragraph (Lee et al. 2019)


class Matches(NamedTuple):
    queries: sparse.csr_array  # [B, T] counts
    passages: sparse.csr_array  # [B, T]
    numbers: NDArray[np.int64]  # [B]: the same for the same passage


@dataclass(frozen=True, eq=False)
class Collection:
    """A corpus and any pairs, as counts of terms."""

    analyser: Analyser
    terms: list[str]  # the commonest first
    paragraphs: sparse.csr_array  # [P, T]
    sentences: sparse.csr_array  # [S, T]: those that may be queries
    firsts: NDArray[np.int64]  # [P + 1]: each paragraph's first sentence
    pairs: Matches

    def of_paragraphs(self, ids: NDArray[np.int64], dropout: float, rng: np.random.Generator) -> Matches:
        """A random sentence of each, which loses a share `dropout` of its terms. Only the rest are cut out."""
        sizes = self.firsts[ids + 1] - self.firsts[ids]
        queries = self.sentences[self.firsts[ids] + rng.integers(sizes)]
        queries.data *= rng.random(queries.nnz) >= dropout
        is_cut = (rng.random(len(ids)) < _CUT_OUT) & (sizes > 1)
        return Matches(queries, self.paragraphs[ids] - sparse.diags_array(is_cut, dtype=np.float32) @ queries, ids)

    def of_pairs(self, places: NDArray[np.int64]) -> Matches:
        return Matches(self.pairs.queries[places], self.pairs.passages[places], self.pairs.numbers[places])


@lru_cache(maxsize=1)
def collection_of(corpus: Corpus, pairs: Sequence[Pair]) -> Collection:
    """The trials of a search share it. Withheld paragraphs are empty."""
    analyser = Analyser.of(corpus.tokeniser.language)
    sizes = np.zeros(len(corpus), np.int64)
    answers = {passage: -1 - place for place, (_, passage) in enumerate(pairs)}

    def texts() -> Iterator[str]:
        yield from (query for query, _ in pairs)
        yield from (passage for _, passage in pairs)
        for paragraph in np.flatnonzero(corpus.readable).tolist():
            text = corpus.text(paragraph)
            sentences = sentences_of(text)
            sizes[paragraph] = len(sentences)
            if text in answers:
                answers[text] = paragraph
            yield from sentences

    counts, numbers = analyser.numbered_counts(texts())
    terms = list(numbers)
    ranked = np.argsort(-np.bincount(counts.indices, minlength=len(numbers)), kind="stable")
    kept = np.array([number for number in ranked.tolist() if terms[number][0] != WEAK][:MOST_TERMS], np.int64)
    counts = counts[:, kept]
    sentences = counts[2 * len(pairs) :]
    owners = np.repeat(np.arange(len(corpus)), sizes)
    joining = sparse.csr_array(
        (np.ones(len(owners), np.float32), (owners, np.arange(len(owners)))), (len(sizes), len(owners))
    )
    is_long = np.diff(sentences.indptr) >= _FEWEST_TERMS
    is_query = is_long | (np.bincount(owners, is_long, len(corpus)) == 0)[owners]
    of_pairs = np.array([answers[passage] for _, passage in pairs], np.int64)
    return Collection(
        analyser=analyser,
        terms=[terms[number] for number in kept.tolist()],
        paragraphs=joining @ sentences,
        sentences=sentences[is_query],
        firsts=np.searchsorted(owners[is_query], np.arange(len(corpus) + 1)),
        pairs=Matches(counts[: len(pairs)], counts[len(pairs) : 2 * len(pairs)], of_pairs),
    )
