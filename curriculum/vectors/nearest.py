"""Nearest neighbours by cosine: a shortlist from an int8 prefix of the principal axes, and then an exact ranking.

Shapes: V words, D dimensions, P the prefix's width, Q queries, B blocks of `_BLOCK` words.
"""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from curriculum.runtime.compiling import compiled
from curriculum.vectors.rotation import Matrix, principal_axes

Ids = NDArray[np.int64]
Found = tuple[Ids, Matrix]  # one query's rows and cosines, nearest first

_BLOCK, _STRETCH = 512, 8192  # words: whose scores stay in the first cache; that are converted at a time
_PREFIXES = (8, 16, 24, 32, 48, 64, 96, 128)
_TRIED, _FITTED = 400, 20_000  # words: whose recall is measured; that give the axes
_STRIDE = 16  # a shortlist's cut-off is estimated from one score in this many
# Costs, in the time of scanning one int8: of a value that is ranked exactly, of one in a batch's matrix product, and
# of a query's fixed work. They are constants and not timings, so that the same query always gets the same answer.
_RANKED = 12
_IN_BATCH = 0.6
_FIXED = 2_000_000
_BATCH = 32


class Shortlisting(NamedTuple):
    prefix: int
    shortlist: int
    recall: float  # as measured
    cost: float


def unit(rows: Matrix) -> Matrix:
    return rows / np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1e-30)[:, None]


class NeighbourSearch:
    """Over a matrix [V, D], which may be mapped. A zero vector has no neighbours, and is nobody's."""

    def __init__(self, matrix: Any) -> None:
        self._matrix = matrix
        self._words, self._dim = matrix.shape
        self._plans: dict[tuple[int, float], Shortlisting | None] = {}
        self._prefixes: dict[int, tuple[NDArray[np.int8], Matrix, Matrix]] = {}

    def find(self, queries: Matrix, own: Ids, k: int, recall: float) -> list[Found]:
        """`own` is each query's row, which is left out, or -1."""
        plan = self.plan(k, recall)
        if plan is None or (len(queries) >= _BATCH and plan.cost > _IN_BATCH * self._words * self._dim):
            return self.exact(queries, own, k)
        return [self._shortlisted(query, row, k, plan) for query, row in zip(unit(queries), own, strict=True)]

    def exact(self, queries: Matrix, own: Ids, k: int) -> list[Found]:
        found = []
        for start in range(0, len(queries), size := max(1, 2**23 // self._words)):
            batch = unit(queries[start : start + size])
            cosines = np.empty((len(batch), self._words), dtype=np.float32)
            for span in self._stretches():
                np.multiply(batch @ self._matrix[span].T, self._inverse_norms[span], out=cosines[:, span])
            for query, row, scores in zip(batch, own[start:], cosines, strict=False):
                listed = _shortlist(scores, k + 2)
                found.append(_best(listed, scores[listed], row, k if query.any() else 0))
        return found

    def plan(self, k: int, recall: float) -> Shortlisting | None:
        """The cheapest way to the wanted recall, with two standard errors to spare. None if exact search is."""
        if (k, recall) not in self._plans:
            budget = 4 * self._words * self._dim  # an exact scan reads four bytes a value
            prefixes = [p for p in _PREFIXES if p < self._dim and self._cost(p, _STRIDE * (k + 2)) < budget / 2]
            plans = list(self._measured(k, recall, prefixes)) if prefixes and recall < 1 else []
            self._plans[k, recall] = min((p for p in plans if p.cost < budget / 2), key=lambda p: p.cost, default=None)
            used = {plan.prefix for plan in self._plans.values() if plan}
            self._prefixes = {prefix: codes for prefix, codes in self._prefixes.items() if prefix in used}
        return self._plans[k, recall]

    def _cost(self, prefix: int, shortlist: int) -> float:
        return _FIXED + prefix * self._words + _RANKED * shortlist * self._dim

    def _measured(self, k: int, recall: float, prefixes: list[int]) -> Iterator[Shortlisting]:
        own = np.random.default_rng(0).permutation(np.flatnonzero(self._inverse_norms > 0))[:_TRIED]
        queries = unit(self._matrix[own])
        cheapest = np.inf
        truths = [rows for rows, _ in self.exact(queries, own, k)]
        for prefix in prefixes if len(own) > k + 1 else ():
            if self._cost(prefix, 0) > cheapest:
                return
            ranks = np.empty((len(own), k), dtype=np.int64)  # of each true neighbour, among the sampled scores
            for number, (query, truth) in enumerate(zip(queries, truths, strict=True)):
                scores = self._scores(query, prefix)
                ranks[number] = np.searchsorted(np.sort(-scores[::_STRIDE]), -scores[truth])
            for depth in np.unique(np.geomspace(k + 2, self._words / _STRIDE, 60).astype(int)).tolist():
                hits = (ranks < depth).mean(axis=1)
                if hits.mean() - 2 * hits.std() / len(hits) ** 0.5 >= recall:
                    cheapest = min(cheapest, cost := self._cost(prefix, depth * _STRIDE))
                    yield Shortlisting(prefix, depth * _STRIDE, float(hits.mean()), cost)
                    break

    def _shortlisted(self, query: Matrix, own: int, k: int, plan: Shortlisting) -> Found:
        listed = _shortlist(self._scores(query, plan.prefix), plan.shortlist // _STRIDE)
        return _best(listed, self._matrix[listed] @ query * self._inverse_norms[listed], own, k if query.any() else 0)

    def _scores(self, query: Matrix, prefix: int) -> Matrix:
        """[V]: the cosine of each word's prefix with the query's, times a constant."""
        if prefix not in self._prefixes:
            self._prefixes[prefix] = self._coded(np.ascontiguousarray(self._axes[:, :prefix]))
        codes, axes, penalties = self._prefixes[prefix]
        return _scan(codes, query @ axes, penalties)[: self._words]

    def _coded(self, axes: Matrix) -> tuple[NDArray[np.int8], Matrix, Matrix]:
        """Prefixes [B, P, `_BLOCK`], and what keeps zero vectors off the shortlists."""
        codes = np.zeros((math.ceil(self._words / _BLOCK) * _BLOCK, axes.shape[1]), dtype=np.int8)
        penalties = np.zeros(len(codes), dtype=np.float32)
        for span in self._stretches():
            codes[span] = np.rint(127 * unit(self._matrix[span] @ axes))
        penalties[: self._words][np.isnan(self._inverse_norms)] = -np.inf
        return np.ascontiguousarray(codes.reshape(-1, _BLOCK, axes.shape[1]).swapaxes(1, 2)), axes, penalties

    @cached_property
    def _axes(self) -> Matrix:
        return principal_axes(unit(self._matrix[:: self._words // _FITTED + 1]))

    @cached_property
    def _inverse_norms(self) -> Matrix:
        """NaN for a zero vector."""
        norms = np.concatenate([np.linalg.norm(self._matrix[span], axis=1) for span in self._stretches()])
        return (1 / np.where(norms > 0, norms, np.nan)).astype(np.float32)

    def _stretches(self) -> list[slice]:
        return [slice(start, min(start + _STRETCH, self._words)) for start in range(0, self._words, _STRETCH)]


def _shortlist(scores: Matrix, depth: int) -> Ids:
    """The rows that score at least as high as the sample's `depth` best: about `_STRIDE` times as many."""
    sample = -scores[::_STRIDE]
    cut = -np.partition(sample, depth - 1)[depth - 1] if depth <= len(sample) else np.nan
    return np.flatnonzero(scores >= (-np.inf if np.isnan(cut) else cut))


def _best(rows: Ids, cosines: Matrix, own: int, k: int) -> Found:
    """Of equals, the earlier word."""
    order = np.argsort(-cosines, kind="stable")[: k + 1]
    order = order[(rows[order] != own) & ~np.isnan(cosines[order])][:k]
    return rows[order], cosines[order]


@compiled
def _scan(codes: NDArray[np.int8], query: Matrix, penalties: Matrix) -> Matrix:
    scores = penalties.copy()
    for block in range(len(codes)):
        totals = scores[block * _BLOCK : (block + 1) * _BLOCK]
        for d in range(0, len(query), 4):
            a, b, c, e = codes[block, d], codes[block, d + 1], codes[block, d + 2], codes[block, d + 3]
            w, x, y, z = query[d], query[d + 1], query[d + 2], query[d + 3]
            for i in range(_BLOCK):
                totals[i] += (w * np.float32(a[i]) + x * np.float32(b[i])) + (
                    y * np.float32(c[i]) + z * np.float32(e[i])
                )
    return scores
