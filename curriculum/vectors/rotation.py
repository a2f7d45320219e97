"""A rotation of a space of vectors, and its file."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from curriculum.files.arrays import read_export, write_arrays
from curriculum.runtime.errors import CurriculumError

FORMAT = 1
ROTATION_FILE = "rotation.npz"
Matrix = NDArray[np.float32]


class Rotation(NamedTuple):
    centre: Matrix  # [D]
    basis: Matrix  # [D, D], orthogonal

    def apply(self, matrix: Matrix) -> Matrix:
        return (matrix - self.centre) @ self.basis

    def save(self, folder: Path) -> None:
        write_arrays(folder / ROTATION_FILE, {"format": FORMAT, **self._asdict()})


def read_rotation(given: Path, dim: int) -> Rotation:
    """From its file, or the folder of the run that made it."""
    path = given / ROTATION_FILE if given.is_dir() else given
    arrays = read_export(path, FORMAT, ["centre", "basis"], "a rotation from job=export")
    if arrays["basis"].shape != (dim, dim) or arrays["centre"].shape != (dim,):
        raise CurriculumError(
            f"{path} rotates {arrays['centre'].size} dimensions, but the vectors have {dim}. Give vectors of the space "
            "that it was made for, at full width."
        )
    return Rotation(arrays["centre"], arrays["basis"])


def principal_axes(rows: NDArray[np.floating]) -> Matrix:
    """By falling mean square, each with its largest entry positive, since an eigenvector's sign is arbitrary."""
    rows = rows.astype(np.float64)
    axes = np.linalg.eigh(rows.T @ rows)[1][:, ::-1]
    return (axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(axes))])).astype(np.float32)
