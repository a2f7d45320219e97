"""A linear support vector machine for each class against the rest, on sparse and dense features together.

It is dual coordinate descent on the squared hinge loss (Hsieh et al. 2008), as in LIBLINEAR, but one visit to a text
serves all the classes. The dense features' share only scales a term of the kernel, so a fit with another share or
penalty goes on from the last.

Shapes: N texts, G sparse features, D dense ones, C classes (one column serves two).
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import sparse

from curriculum.runtime.compiling import compiled
from curriculum.runtime.seeds import generator

Matrix = NDArray[np.float32]
_BIAS_SQUARE = 0.25  # of the constant feature
_TOLERANCE = 0.02  # the root mean square of the dual's projected gradient, over the duals that are free to move


class Linear(NamedTuple):
    weights: Matrix  # [G, C]
    dense_weights: Matrix  # [D, C]
    bias: Matrix

    def scores(self, rows: sparse.csr_array, dense: NDArray[np.floating]) -> Matrix:
        return rows @ self.weights + dense @ self.dense_weights + self.bias


class Svm:
    def __init__(self, rows: sparse.csr_array, dense: NDArray[np.floating], targets: NDArray[np.bool_]) -> None:
        """`rows` are [N, G], `dense` is [N, D], and `targets` [N, C] say which classes each text has."""
        columns = targets.shape[1]
        self._rows = rows
        self._dense = np.ascontiguousarray(dense, np.float32)
        self._targets = np.ascontiguousarray(targets)
        self._duals = np.zeros((len(targets), columns), np.float32)
        self._dense_sums = np.zeros((dense.shape[1] + 1, columns), np.float32)  # the last row is the bias's
        self._rng = generator(0, "svm")
        self._share = 0.0
        self.weights = np.zeros((rows.shape[1], columns), np.float32)

    @property
    def model(self) -> Linear:
        """As it stands. Its sparse weights are not copied, so a further fit changes them."""
        return Linear(
            self.weights, np.float32(self._share**2) * self._dense_sums[:-1], _BIAS_SQUARE * self._dense_sums[-1]
        )

    def fit(self, share: float, inverse_penalty: float, epochs: int, tolerance: float = _TOLERANCE) -> None:
        """As if the dense features were multiplied by `share`. `inverse_penalty` is LIBLINEAR's C."""
        self._share = share
        rows = self._rows.indptr, self._rows.indices, self._rows.data
        state = self._duals, self.weights, self._dense_sums
        columns = self.weights.shape[1]
        scratch = np.zeros(columns, np.float32), np.zeros(columns, np.float32), np.zeros(columns, np.uint64)
        ridge = 0.5 / inverse_penalty
        for _ in range(epochs):
            order = self._rng.permutation(len(self._duals))
            if _epoch(order, rows, self._dense, self._targets, state, scratch, share**2, ridge) < tolerance:
                return


@njit(inline="always")
def _add_row(total: Matrix, factor: np.float32, row: Matrix) -> None:
    for column in range(len(total)):
        total[column] += factor * row[column]


@njit(inline="always")
def _add_steps(row: Matrix, factor: np.float32, steps: Matrix, moved: NDArray[np.uint64], count: int) -> None:
    if 8 * count > len(row):
        _add_row(row, factor, steps)
    else:
        for place in range(count):
            row[moved[place]] += factor * steps[moved[place]]


@partial(compiled, allocates=False)  # counting the references to each row took half of its time
def _epoch(
    order: NDArray[np.int64],
    rows: tuple[NDArray[np.int32], NDArray[np.int32], Matrix],
    dense: Matrix,
    targets: NDArray[np.bool_],
    state: tuple[Matrix, Matrix, Matrix],
    scratch: tuple[Matrix, Matrix, NDArray[np.uint64]],
    dense_gain: float,
    ridge: float,
) -> float:
    """Updates `state` in place, and returns how far it was from the optimum."""
    starts, features, values = rows
    duals, weights, dense_sums = state
    scores, steps, moved = scratch
    columns, dim = duals.shape[1], dense.shape[1]
    squared_gradients = 0.0
    free = 1
    for text in order:
        scores.fill(0)
        square = _BIAS_SQUARE + ridge
        _add_row(scores, np.float32(_BIAS_SQUARE), dense_sums[dim])
        for entry in range(starts[text], starts[text + 1]):
            _add_row(scores, values[entry], weights[features[entry]])
            square += values[entry] ** 2
        for d in range(dim if dense_gain else 0):
            _add_row(scores, np.float32(dense_gain) * dense[text, d], dense_sums[d])
            square += dense_gain * dense[text, d] ** 2

        count = 0
        for column in range(columns):
            sign = 1.0 if targets[text, column] else -1.0
            gradient = sign * scores[column] - 1 + ridge * duals[text, column]
            steps[column] = 0
            if gradient < 0 or duals[text, column] > 0:
                change = max(-gradient / square, -duals[text, column])
                duals[text, column] += change
                steps[column] = sign * change
                moved[count] = column
                count += 1
                squared_gradients += gradient**2
        free += count

        for entry in range(starts[text], starts[text + 1] if count else 0):
            _add_steps(weights[features[entry]], values[entry], steps, moved, count)
        for d in range(dim if count else 0):
            _add_steps(dense_sums[d], dense[text, d], steps, moved, count)
        _add_row(dense_sums[dim], np.float32(1), steps)
    return (squared_gradients / free) ** 0.5
