"""Word vectors as a tagger or parser takes them: at unit length, and standardised on the training words.

Shapes: W words, D dimensions.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from curriculum.files.arrays import Arrays
from curriculum.vectors.lookup import looked_up
from curriculum.vectors.model import Model

_LEAST_VARIANCE = 0.01


class UnitRows(NamedTuple):
    rows: NDArray[np.float64]  # [W, D]
    known: NDArray[np.bool_]  # [W]: whether a word has a vector, its own or that of `UNK`

    @classmethod
    def of(cls, vectors: Model, words: Sequence[str]) -> "UnitRows":
        found, known = looked_up(vectors, words, unknown=True)
        rows = found.astype(np.float64)
        return cls(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12), known)

    def first(self, count: int) -> "UnitRows":
        return UnitRows(self.rows[:count], self.known[:count])

    def scaling(self) -> Arrays:
        """The `centre` and `spread` of the known words, for `standardised`."""
        if not self.known.any():
            return {"centre": np.zeros(1), "spread": np.ones(1)}
        rows = self.rows[self.known]
        return {"centre": rows.mean(axis=0), "spread": np.maximum(rows.std(axis=0), 1e-12)}

    def standardised(self, scaling: Arrays) -> NDArray[np.float32]:
        """A word without a vector gets the mean. The rows are whitened too, if `scaling` has a `whitening`."""
        scaled = (self.rows - scaling["centre"]) / scaling["spread"] * self.known[:, None]
        if "whitening" in scaling:
            scaled = scaled @ scaling["whitening"]
        return scaled.astype(np.float32)


def whitening(rows: NDArray[np.float32], counts: NDArray[np.int64]) -> NDArray[np.float64]:
    """The matrix [D, D] that decorrelates standardised rows, so that a small network learns from all their directions
    at once. Frequent words count for more, and directions that hardly vary are not blown up."""
    shares = np.sqrt(counts) / np.sqrt(counts).sum()
    variances, axes = np.linalg.eigh(rows.T * shares @ rows)
    return axes / np.sqrt(variances + _LEAST_VARIANCE) @ axes.T
