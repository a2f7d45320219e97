"""A table of rows as arrays: its keys, with values and scales whose product is the matrix.

An exported array, its subwords and the vectors of a saved model all have this one form.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from curriculum.files.arrays import Arrays

Precision = Literal["float32", "float16", "int8"]


@dataclass(frozen=True, eq=False)
class MappedRows:
    """A matrix on disk, of which only the rows that are asked for become float32."""

    values: NDArray[Any]  # [words, dim]
    scales: NDArray[np.float32]  # [words, 1]
    ndim = 2

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, index: Any) -> NDArray[np.float32]:
        return self.values[index] * np.broadcast_to(self.scales, self.shape)[index]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self[:], dtype)


def table_arrays(keys: Sequence[str] | NDArray[Any], matrix: NDArray[np.float32], dtype: Precision) -> Arrays:
    """The keys are words, or the hashes of subwords."""
    values, scales = quantised(matrix, dtype)
    if isinstance(keys, np.ndarray):
        return {"keys": keys, "matrix": values, "scales": scales}
    return {"words": np.frombuffer("\n".join(keys).encode(), dtype=np.uint8), "matrix": values, "scales": scales}


def table_of(arrays: Arrays, *, mapped: bool = False) -> tuple[Any, Any]:
    """The keys and the matrix."""
    keys: Any = arrays["keys"] if "keys" in arrays else arrays["words"].tobytes().decode().split("\n")
    values = arrays["matrix"].reshape(len(keys), -1)
    scales = np.broadcast_to(arrays["scales"].astype(np.float32), (len(keys), 1))
    if mapped:
        return keys, MappedRows(values, scales)
    return keys, values if values.dtype == np.float32 and (scales == 1).all() else np.asarray(
        values * scales, np.float32
    )


def narrowed(arrays: Arrays, dtype: Precision) -> Arrays:
    """The same arrays, with each of their tables in another precision."""
    arrays = dict(arrays)
    for name in [name for name in arrays if name.endswith("scales") and dtype != "float32"]:
        matrix = name.removesuffix("scales") + "matrix"
        arrays[matrix], arrays[name] = quantised(arrays[matrix], dtype)
    return arrays


def quantised(matrix: NDArray[np.float32], dtype: Precision) -> tuple[NDArray[np.number], NDArray[np.float32]]:
    """Values and scales whose product is the matrix. int8 has a scale for each word, since norms differ widely."""
    if dtype != "int8":
        with np.errstate(over="ignore"):
            return matrix.astype(dtype, copy=False), np.ones((1, 1), dtype=np.float32)
    scales = np.abs(matrix).max(axis=1, keepdims=True) / np.float32(127)
    return np.rint(matrix / np.where(scales > 0, scales, 1)).astype(np.int8), scales
