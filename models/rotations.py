"""Ordering the dimensions of finished vectors by a rotation.

Shapes: V words (by falling frequency), D dimensions.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]


class Rotation(NamedTuple):
    centre: Matrix  # [D]
    basis: Matrix  # [D, D], orthogonal

    def apply(self, matrix: Matrix) -> Matrix:
        return (matrix - self.centre) @ self.basis


def _principal_axes(centred: NDArray[np.floating]) -> Matrix:
    """By falling variance, each with its largest entry positive, since an eigenvector's sign is arbitrary."""
    centred = centred.astype(np.float64)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1]
    return (axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(axes))])).astype(np.float32)


def pca(matrix: Matrix) -> Rotation:
    """The principal components of all the vectors [V, D]."""
    centre = matrix.mean(axis=0, dtype=np.float64).astype(np.float32)
    return Rotation(centre, _principal_axes(matrix - centre))


ROTATIONS: dict[str, Callable[[Matrix], Rotation]] = {"pca": pca}
