"""The documents' passages as vectors and as terms, and the ranking of them. It needs only NumPy, SciPy and a stemmer.

Shapes: N documents, P passages, T terms, D dimensions, Q queries.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from curriculum.corpus.corpus import ranges
from curriculum.runtime.batches import in_batches
from curriculum.tasks.readers.documents import Document
from curriculum.tasks.retrieval.passages import passages_of
from curriculum.vectors.lookup import unit_rows
from curriculum.vectors.model import Arrays, Model, json_array, json_value
from curriculum.vectors.terms import Analyser, words_of

Matrix = NDArray[np.float32]
K1, B = 1.5, 0.75  # BM25's
_SCORES_AT_A_TIME = 2**23
_BATCH_CHARACTERS = 2**23
_NEW_TERMS_SHARE = 0.4  # of BM25, on the terms that only added documents have, where the vectors otherwise rank alone


class Hits(NamedTuple):
    documents: NDArray[np.int64]  # their places, the best first
    scores: Matrix


@dataclass(frozen=True, eq=False)
class Index:
    analyser: Analyser
    ids: list[str]
    firsts: NDArray[np.int64]  # [N + 1]: each document's first passage
    terms: dict[str, int]
    counts: sparse.csc_array  # [P, T]
    vectors: Matrix  # [P, D], at unit length
    first_terms: int  # how many there were before any document was added
    share: float = 0.0  # of BM25 in a score

    @classmethod
    def of(cls, analyser: Analyser, ids: Sequence[str], passages: Sequence[Sequence[str]]) -> Self:
        """An index of each document's passages, still without vectors."""
        terms: dict[str, int] = {}
        counts = analyser.counts((text for each in passages for text in each), terms, grow=True).tocsc()
        firsts = np.cumsum([0, *map(len, passages)])
        return cls(analyser, list(ids), firsts, terms, counts, np.zeros((firsts[-1], 0), np.float32), len(terms))

    def with_documents(self, documents: Sequence[Document], model: Model) -> Self:
        """The index with these added, each in the place of any that has its id."""
        new_ids = {document.id for document in documents}
        kept = np.array([place for place, name in enumerate(self.ids) if name not in new_ids], np.int64)
        sizes = np.diff(self.firsts)[kept]
        rows = ranges(self.firsts[kept], sizes)
        passages = list(map(passages_of, documents))
        texts = [text for each in passages for text in each]
        terms = dict(self.terms)
        new_counts = self.analyser.counts(texts, terms, grow=True)
        counts = self.counts.tocsr()[rows]
        counts.resize(len(rows), len(terms))
        return replace(
            self,
            ids=[*(self.ids[place] for place in kept), *(document.id for document in documents)],
            firsts=np.cumsum([0, *sizes, *map(len, passages)]),
            terms=terms,
            counts=sparse.vstack([counts, new_counts], format="csc"),
            vectors=np.concatenate([self.vectors[rows], encoded(model, texts)]),
        )

    def search(self, model: Model, queries: Sequence[str], k: int) -> list[Hits]:
        return [hits for (hits,) in self.rankings(model, queries, k, [self.share])]

    def rankings(self, model: Model, queries: Sequence[str], k: int, shares: Sequence[float]) -> Iterator[list[Hits]]:
        """Each query's hits under each share of BM25. A document scores as its best passage does."""
        size = max(_SCORES_AT_A_TIME // len(self.vectors), 1)
        for start in range(0, len(queries), size):
            batch = queries[start : start + size]
            counts = self.analyser.counts(batch, self.terms)
            vectors = encoded(model, batch)
            for number, cosines in enumerate(vectors @ self.vectors.T):
                entries = slice(*counts.indptr[number : number + 2])
                terms, times = counts.indices[entries], counts.data[entries]
                has_vector = vectors[number].any() and (len(terms) or _knows_a_word(model, batch[number]))
                yield [self._hits(cosines if has_vector else None, terms, times, share, k) for share in shares]

    def arrays(self) -> Arrays:
        return {
            "analyser": json_array(asdict(self.analyser)),
            "ids": json_array(self.ids),
            "firsts": self.firsts,
            "terms": json_array(list(self.terms)),
            "counts": self.counts.data,
            "count_passages": self.counts.indices,
            "count_offsets": self.counts.indptr,
            "passage_vectors": self.vectors,
            "first_terms": np.array(self.first_terms),
            "share": np.array(self.share),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        terms = {term: number for number, term in enumerate(json_value(arrays["terms"]))}
        entries = arrays["counts"], arrays["count_passages"], arrays["count_offsets"]
        return cls(
            analyser=Analyser(**json_value(arrays["analyser"])),
            ids=json_value(arrays["ids"]),
            firsts=arrays["firsts"],
            terms=terms,
            counts=sparse.csc_array(entries, (len(arrays["passage_vectors"]), len(terms))),
            vectors=arrays["passage_vectors"],
            first_terms=int(arrays["first_terms"]),
            share=float(arrays["share"]),
        )

    def _hits(self, cosines: Matrix | None, terms: NDArray[np.int32], times: Matrix, share: float, k: int) -> Hits:
        """BM25 counts as a share of the query's best, so that it lies between 0 and 1 as a cosine does."""
        if not share:
            is_new = terms >= self.first_terms
            terms, times = terms[is_new], times[is_new]
            share = _NEW_TERMS_SHARE * bool(len(terms))
        scores = self.bm25(terms, times)
        scores *= share / max(scores.max(), 1e-9)
        if cosines is None:
            scores[scores == 0] = -np.inf
        else:
            scores += (1 - share) * cosines
            scores[self._blank_passages] = -np.inf
        if len(scores) > len(self.ids):
            scores = np.maximum.reduceat(scores, self.firsts[:-1])
        return best_of(scores, k)

    def bm25(self, terms: NDArray[np.int32], times: Matrix) -> Matrix:
        """The passages' scores [P] for a query with these terms, by Lucene's formula."""
        counts = self.counts
        scores = np.zeros(counts.shape[0], np.float32)
        for term, repeats in zip(terms.tolist(), times.tolist(), strict=True):
            entries = slice(*counts.indptr[term : term + 2])
            passages, frequencies = counts.indices[entries], counts.data[entries]
            idf = np.log1p((len(scores) - len(passages) + 0.5) / (len(passages) + 0.5))
            scores[passages] += float(repeats * idf) * frequencies / (frequencies + self._saturations[passages])
        return scores

    @cached_property
    def _saturations(self) -> Matrix:
        lengths = self.counts.sum(axis=1)
        return (K1 * (1 - B + B * lengths / max(lengths.mean(), 1e-9))).astype(np.float32)

    @cached_property
    def _blank_passages(self) -> NDArray[np.int64]:
        return np.flatnonzero((self.counts.sum(axis=1) == 0) & ~self.vectors.any(axis=1))


def encoded(model: Model, texts: Sequence[str]) -> Matrix:
    """The texts' vectors at unit length, or zero."""
    vectors = np.empty((len(texts), model.dim), np.float32)
    done = 0
    for batch in in_batches(texts, len, _BATCH_CHARACTERS):
        vectors[done : done + len(batch)] = unit_rows(model.encode(batch))
        done += len(batch)
    return vectors


def best_of(scores: Matrix, k: int) -> Hits:
    """The k highest that are finite. Of equals, the earlier comes first."""
    least = np.partition(scores, -k)[-k] if k < len(scores) else -np.inf
    places = np.flatnonzero(scores >= least if least > -np.inf else scores > least)
    places = places[np.argsort(-scores[places], kind="stable")[:k]]
    return Hits(places, scores[places])


def _knows_a_word(model: Model, query: str) -> bool:
    """A model that composes has a vector for any string."""
    return not model.composes or any(len(word) > 1 and model.has_own_row(word) for word in words_of(query))
