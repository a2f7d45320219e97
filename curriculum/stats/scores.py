"""A score as per-item statistics and the function that reduces them. Intervals resample the items, since F1 and rho
are not means.

Shapes: P prefixes of the vectors, N items, S statistics, R resamples.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from curriculum.runtime.compiling import compiled

Array = NDArray[np.float64]

SCORE_COLUMNS = "reducer, details, shape, items, groups"


def _ratio(numerator: Array, denominator: Array) -> Array:
    return numerator / np.where(denominator > 0, denominator, 1)


def accuracy(items: Array, weights: Array) -> Array:
    """From (correct, total)."""
    correct, total = (weights @ items).T
    return 100 * _ratio(correct, total)


def f1(items: Array, weights: Array) -> Array:
    """From (matched, predicted, gold) spans."""
    matched, predicted, gold = (weights @ items).T
    return 200 * _ratio(matched, predicted + gold)


def rho(items: Array, weights: Array) -> Array:
    """Spearman's rho from (rating, cosine, set), as a mean over the sets. An uncovered pair has a NaN cosine."""
    results = []
    for number in np.unique(items[:, 2]):
        chosen = np.flatnonzero((items[:, 2] == number) & ~np.isnan(items[:, 1]))
        ratings, cosines = (np.unique(items[chosen, column], return_inverse=True)[1] for column in (0, 1))
        results.append(_rank_correlations(ratings, cosines, chosen, weights))
    return 100 * np.mean(results, axis=0)


@compiled
def _rank_correlations(x: NDArray[np.int64], y: NDArray[np.int64], columns: NDArray[np.int64], weights: Array) -> Array:
    """For dense ranks `x` and `y`, with item i repeated `weights[r, columns[i]]` times. Ties share their mean rank."""
    result, ranks = np.zeros(len(weights)), np.empty((2, len(x)))
    for r in range(len(weights)):
        ranks[:] = 0
        total = 0.0
        for i in range(len(x)):
            weight = weights[r, columns[i]]
            ranks[0, x[i]] += weight
            ranks[1, y[i]] += weight
            total += weight
        spread = 1.0
        for side in ranks:
            below, squares = -total / 2, 0.0
            for i in range(len(side)):
                tied = side[i]
                side[i] = below + tied / 2
                squares += tied * side[i] ** 2
                below += tied
            spread *= squares
        if spread > 0:
            for i in range(len(x)):
                result[r] += weights[r, columns[i]] * ranks[0, x[i]] * ranks[1, y[i]]
            result[r] /= np.sqrt(spread)
    return result


def mean(items: Array, weights: Array) -> Array:
    """From (value,)."""
    return weights @ items[:, 0] / weights.sum(axis=1)


def bits_per_byte(items: Array, weights: Array) -> Array:
    """From (bits, bytes)."""
    bits, size = (weights @ items).T
    return _ratio(bits, size)


REDUCERS: dict[str, Callable[[Array, Array], Array]] = {
    reducer.__name__: reducer for reducer in (accuracy, f1, rho, mean, bits_per_byte)
}
_LOWER_IS_BETTER = ("bits_per_byte",)


@dataclass(frozen=True, eq=False, repr=False)
class Scores:
    reducer: str
    items: Array  # [P, N, S]
    groups: NDArray[np.int64]  # [N], numbered from 0: items of one document are resampled together
    details: dict[str, float] = field(default_factory=dict)  # coverage and second metrics, in percent

    def __repr__(self) -> str:
        return f"Scores(value={self.value:.2f}, details={self.details})"

    @property
    def value(self) -> float:
        return float(self.resampled(np.ones((1, len(self.groups))))[0])

    @property
    def sign(self) -> int:
        """The value times this is higher where it is better."""
        return -1 if self.reducer in _LOWER_IS_BETTER else 1

    def as_row(self) -> tuple[str, str, str, bytes, bytes]:
        """The columns `SCORE_COLUMNS` of a study's table."""
        arrays = self.items.astype("<f8").tobytes(), self.groups.astype("<i8").tobytes()
        return self.reducer, json.dumps(self.details), json.dumps(self.items.shape), *arrays

    @classmethod
    def from_row(cls, reducer: str, details: str, shape: str, items: bytes, groups: bytes) -> Self:
        values = np.frombuffer(items, "<f8").reshape(json.loads(shape))
        return cls(reducer, values, np.frombuffer(groups, "<i8"), json.loads(details))

    def resampled(self, weights: Array) -> Array:
        """The score [R] when each item counts `weights` [R, N] times, as a mean over the prefixes."""
        return np.mean([REDUCERS[self.reducer](items, weights) for items in self.items], axis=0)
