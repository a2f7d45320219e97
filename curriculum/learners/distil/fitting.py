"""Fits rows for word pieces, so that the sum over a text's pieces points where the teacher's vector does.

Shapes: N texts, V pieces, T the teacher's dimensions, D ours. The constants were chosen on the dev parts of the STS
Benchmark and Banking77.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from curriculum.vectors.lookup import unit_rows
from curriculum.vectors.rotation import principal_axes

Matrix = NDArray[np.float32]
# The frequency at which a piece has half the weight (Arora et al. 2017). A fit starts better from nearly even weights,
# since a domain's frequent words matter most.
_TABLE_SMOOTHING = 1e-3
_PRIOR_SMOOTHING = 0.03
_ROUNDS = 3
_STEPS = 4
_WHITENING = 0.25  # each axis is divided by this power of its variance; 0.5 would make them all equal


def token_table(alone: Matrix, counts: sparse.csr_array, dim: int) -> Matrix:
    """The baseline [V, D], from the teacher's vectors [V, T] for each piece alone and the counts [N, V] of texts."""
    centred = _centred(alone)
    return centred @ principal_axes(centred)[:, :dim] * _weights(counts, _TABLE_SMOOTHING)


def prior_table(alone: Matrix, counts: sparse.csr_array) -> Matrix:
    """The rows [V, T] that the fit starts from, and is held to."""
    return unit_rows(_centred(alone)) * _weights(counts, _PRIOR_SMOOTHING)


def _centred(alone: Matrix) -> Matrix:
    """A piece that stands for no text has a row of zeros, and keeps it."""
    real = np.abs(alone).sum(axis=1) > 0
    return (alone - alone[real].mean(axis=0)) * real[:, None]


def _weights(counts: sparse.csr_array, smoothing: float) -> Matrix:
    """[V, 1]"""
    frequencies = counts.sum(axis=0) / counts.sum()
    return (smoothing / (smoothing + frequencies))[:, None].astype(np.float32)


def fitted(table: Matrix, counts: sparse.csr_array, targets: Matrix, weights: Matrix, ridge: float) -> Matrix:
    """Ridge regression toward the table [V, T], from texts' counts [N, V] to their targets [N, T] at unit length.

    A cosine ignores the length of a sum. So each round first scales every text's sum to unit length, as it then is.
    """
    used = np.flatnonzero((counts.sum(axis=0) > 0) & table.any(axis=1))
    counts = counts[:, used]
    prior = table[used]
    roots = np.sqrt(weights / weights.mean())
    rows = prior
    for _ in range(_ROUNDS):
        lengths = np.maximum(np.linalg.norm(counts @ rows, axis=1), 1e-6)
        design = sparse.csr_array(sparse.diags_array(roots / lengths) @ counts)
        rows = ridge_steps(design, targets * roots[:, None], prior, ridge, rows, _STEPS)
    whole = table.copy()
    whole[used] = rows
    return whole


def ridge_steps(
    design: sparse.csr_array, targets: Matrix, prior: Matrix, ridge: float, start: Matrix, steps: int
) -> Matrix:
    """Preconditioned conjugate gradients on |design @ rows - targets|² + ridge |rows - prior|²."""
    transposed = design.T.tocsr()
    diagonal = design.power(2).sum(axis=0)[:, None] + ridge
    rows = start.copy()
    residual = transposed @ (targets - design @ rows) - ridge * (rows - prior)
    direction = residual / diagonal
    size = np.vdot(residual, direction)
    for _ in range(steps):
        if not size > 0:
            break
        image = transposed @ (design @ direction) + ridge * direction
        step = size / np.vdot(direction, image)
        rows += step * direction
        residual -= step * image
        scaled = residual / diagonal
        size, last_size = np.vdot(residual, scaled), size
        direction = scaled + size / last_size * direction
    return rows


def ordered(rows: Matrix, counts: sparse.csr_array, dim: int) -> Matrix:
    """Rows [V, T] on the first D principal axes of the texts [N, V], with the strongest axes somewhat shrunk.

    The rows count as a few texts more, which settles the axes where the texts are too few.
    """
    sample = unit_rows(rows[:: len(rows) // 2000 + 1])
    texts = np.r_[unit_rows(counts @ rows), sample * np.float32(np.sqrt(rows.shape[1] / len(sample)))]
    axes = principal_axes(texts)[:, :dim]
    variances = np.square(texts @ axes).mean(axis=0)
    return rows @ (axes / np.maximum(variances / variances[0], 1e-4) ** _WHITENING)
