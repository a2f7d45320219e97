"""Ranks an index's documents for queries, by BM25 and by vectors together. A document scores as its best passage.

In a large segment, only a shortlist is scored at full width: the best by BM25, and the best by the first dimensions.

Shapes: P passages of a segment, Q queries.
"""

import itertools
import json
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from curriculum.files.records import cell_text
from curriculum.runtime.errors import CurriculumError
from curriculum.tasks.retrieval.index import Index
from curriculum.tasks.retrieval.segment import Matrix, Segment, encoded
from curriculum.tasks.retrieval.typos import may_be_a_typo
from curriculum.text.terms import WEAK
from curriculum.vectors.model import Model

Where = Mapping[str, Any]  # a field's value, or a list of choices

_SCORES_AT_A_TIME = 2**23
SCANNED = 20_000  # passages. A larger segment is shortlisted
_SHORTLIST = 200  # passages, by each of the two
_SAMPLE_STEP = 64
_WEAK_WEIGHT = 0.3
_SHORT_QUERY = 2  # full terms. A longer one has no need of its stop words
_FADING = 4  # the power of the share of the passages that the vectors have read


class Hit(NamedTuple):
    segment: Segment
    document: int
    passage: int
    score: float


class Asked(NamedTuple):
    text: str  # with its typos mended
    weights: dict[str, float]  # by term: its count times its inverse document frequency


class Scored(NamedTuple):
    """Some passages of a segment, in their order."""

    segment: Segment
    passages: NDArray[np.int64]
    bm25: Matrix
    cosines: Matrix | None


def search(index: Index, model: Model, queries: Sequence[str], k: int, where: Where | None = None) -> list[list[Hit]]:
    return [hits for (hits,) in rankings(index, model, queries, k, [index.share], where)]


def rankings(
    index: Index, model: Model, queries: Sequence[str], k: int, shares: Sequence[float], where: Where | None = None
) -> Iterator[list[list[Hit]]]:
    """Each query's hits under each share of BM25."""
    allowed = _allowed(index, where or {})
    size = max(_SCORES_AT_A_TIME // (index.passages + 1), 1)
    for start in range(0, len(queries), size):
        batch = [asked(index, model, query) for query in queries[start : start + size]]
        vectors = encoded(model, [each.text for each in batch])
        scans = [_scan(segment, vectors) for segment, _ in index.parts]
        for number, query in enumerate(batch):
            vector = vectors[number] if vectors[number].any() and _is_understood(index, model, query) else None
            trust = _trust_in_vectors(index, model, query)
            shortlist = _SHORTLIST * max(k // 20, 1) * (1 if all(shares) else 5)
            while True:
                scored = [
                    _scored(index, segment, query, vector, scan[number], kept, shortlist)
                    for (segment, _), scan, kept in zip(index.parts, scans, allowed, strict=True)
                ]
                found = [_best(scored, 1 - (1 - share) * trust, k) for share in shares]
                is_cut_short = any(shortlist <= len(each.passages) < len(each.segment.vectors) for each in scored)
                if len(found[0]) >= k or not is_cut_short or shortlist > index.passages:
                    break
                shortlist *= 8  # a few long documents have filled it
            yield found


def asked(index: Index, model: Model, query: str) -> Asked:
    text = " ".join(_mended(index, model, chunk) for chunk in query.split(" "))
    counts = Counter(index.analyser.terms(text))
    is_short = sum(term[0] != WEAK for term in counts) <= _SHORT_QUERY
    weights = {}
    for term, count in counts.items():
        if (is_short or term[0] != WEAK) and (frequency := index.frequency(term)):
            idf = math.log1p((index.passages - frequency + 0.5) / (frequency + 0.5))
            weights[term] = count * idf * (_WEAK_WEIGHT if term[0] == WEAK else 1)
    return Asked(text, weights)


def bm25(segment: Segment, weights: Mapping[str, float], mean_length: float) -> Matrix:
    """[P]"""
    scores = np.zeros(segment.counts.shape[0], np.float32)
    impacts = segment.impacts(mean_length)
    for term, weight in weights.items():
        postings = segment.postings(term)
        np.add.at(scores, segment.counts.indices[postings], impacts[postings] * np.float32(weight))
    return scores


def best_of(scores: Matrix, k: int) -> NDArray[np.int64]:
    """The places of the k highest that are finite, the best first. Of equals, the earlier comes first."""
    least = np.partition(scores, -k)[-k] if k < len(scores) else -np.inf
    places = np.flatnonzero(scores >= least if least > -np.inf else scores > least)
    return places[np.argsort(-scores[places], kind="stable")[:k]]


def _mended(index: Index, model: Model, chunk: str) -> str:
    """Of several known words that are equally near, the commonest. A word that the vectors know is no typo."""
    analyser = index.analyser
    if all(any(term in segment.terms for segment, _ in index.parts) for term in analyser.terms(chunk)):
        return chunk

    def frequency(word: str) -> int:
        return sum(map(index.frequency, analyser.terms(word)))

    def mended(word: str) -> str:
        if not may_be_a_typo(word) or frequency(word) or model.has_own_row(word):
            return word
        known = (segment.words_near(word) for segment, _ in index.parts)
        return max(filter(frequency, sorted(set().union(*known))), key=frequency, default=word)

    words = analyser.words_of(chunk)
    others = list(map(mended, words))
    return chunk if others == words else " ".join(others)


def _is_understood(index: Index, model: Model, query: Asked) -> bool:
    """A model that composes has a vector for any string."""
    if query.weights or not model.composes:
        return True
    return any(len(word) > 1 and model.has_own_row(word) for word in index.analyser.words_of(query.text))


def _trust_in_vectors(index: Index, model: Model, query: Asked) -> float:
    """From 0 to 1. The words that only added documents have lack vectors, so BM25 takes over as those grow."""
    if not index.added or model.composes:
        return 1.0
    read = max(1 - index.added / max(index.passages, 1), 0.0)
    weights = {term: weight for term, weight in query.weights.items() if term[0] != WEAK}
    known = {term for word in query.text.split() if word in model for term in index.analyser.terms(word)}
    covered = sum(weight for term, weight in weights.items() if term in known)
    return read**_FADING * (covered / sum(weights.values()) if weights else 1.0)


def _allowed(index: Index, where: Where) -> list[NDArray[np.bool_] | None]:
    """The passages of each part that may be found. None stands for all."""
    if not where:
        return index.kept_passages
    documents = [kept.copy() for _, kept in index.parts]
    for name, wanted in where.items():
        by_value = [segment.documents_by_value(name) for segment, _ in index.parts]
        if not any(by_value) and len(index):
            known = ["id", "title", *json.loads(index.parts[0].segment.fields[0])]
            raise CurriculumError(f"where: no document has the field {name!r}. The fields are {', '.join(known)}.")
        choices = wanted if isinstance(wanted, list | tuple | set | frozenset) else [wanted]
        for kept, places in zip(documents, by_value, strict=True):
            matches = np.zeros_like(kept)
            for choice in choices:
                matches[places.get(cell_text(choice), [])] = True
            kept &= matches
    return [kept[part.segment.owners] for part, kept in zip(index.parts, documents, strict=True)]


def _scan(segment: Segment, vectors: Matrix) -> Matrix:
    """[Q, P]: the cosines, or for a large segment their part in the first dimensions."""
    if len(segment.vectors) <= SCANNED:
        return vectors @ segment.vectors.T
    axes, projected = segment.first_dimensions
    return vectors @ axes @ projected


def _scored(
    index: Index,
    segment: Segment,
    query: Asked,
    vector: Matrix | None,
    scan: Matrix,
    allowed: NDArray[np.bool_] | None,
    shortlist: int,
) -> Scored:
    lexical = bm25(segment, query.weights, index.mean_length)
    if allowed is not None:
        lexical *= allowed
        scan = np.where(allowed, scan, -np.inf)
    is_scanned = len(segment.vectors) <= SCANNED
    if vector is None:
        passages = np.flatnonzero(lexical > 0) if is_scanned else _highest(lexical, shortlist, 0)
        return Scored(segment, passages, lexical[passages], None)
    if is_scanned:
        passages = np.flatnonzero(~segment.blank if allowed is None else allowed & ~segment.blank)
        return Scored(segment, passages, lexical[passages], scan[passages])
    passages = np.union1d(_highest(lexical, shortlist, 0), _highest(scan, shortlist, -np.inf))
    passages = passages[~segment.blank[passages]]
    return Scored(segment, passages, lexical[passages], segment.vectors[passages] @ vector)


def _highest(scores: Matrix, count: int, above: float) -> NDArray[np.int64]:
    """The places of about `count` of the highest. A sample tells where they begin, more quickly than a partition."""
    sample = np.sort(scores[::_SAMPLE_STEP])
    least = sample[max(len(sample) - 2 * count // _SAMPLE_STEP - 2, 0)]
    places = np.flatnonzero(scores >= least if least > above else scores > above)
    return np.sort(places[best_of(scores[places], count)]) if len(places) > count else places


def _best(scored: Sequence[Scored], share: float, k: int) -> list[Hit]:
    """BM25 counts as a share of the query's best, so that it lies between 0 and 1 as a cosine does."""
    top = max(max(float(each.bm25.max(initial=0)) for each in scored), 1e-9)
    hits: list[Any] = []
    for segment, passages, lexical, cosines in scored:
        if cosines is None:
            scores = lexical * np.float32((share or 1) / top)
        else:
            scores = lexical * np.float32(share / top) + np.float32(1 - share) * cosines
        owners = segment.owners[passages]
        wanted = k
        while True:  # until the best passages belong to k documents
            best = best_of(scores, wanted)
            leading = np.sort(np.unique(owners[best], return_index=True)[1])[:k]
            if len(leading) == k or wanted >= len(scores):
                break
            wanted *= 4
        best = best[leading]
        hits += map(
            Hit, itertools.repeat(segment), owners[best].tolist(), passages[best].tolist(), scores[best].tolist()
        )
    return sorted(hits, key=lambda hit: -hit.score)[:k]
