"""Matrices whose rows each start a cache line, as the kernel needs them."""

import math

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

ROW_ALIGNMENT = 16  # floats in a cache line


def aligned_rows(rows: int, dim: int) -> NDArray[np.float32]:
    """Zeros [rows, dim rounded up], each row starting a cache line. NumPy asks for huge pages; PyTorch does not."""
    width = math.ceil(dim / ROW_ALIGNMENT) * ROW_ALIGNMENT
    memory = np.zeros(rows * width + ROW_ALIGNMENT, dtype=np.float32)
    start = -(memory.ctypes.data // 4) % ROW_ALIGNMENT
    return memory[start : start + rows * width].reshape(rows, width)


def aligned_matrix(rows: int, dim: int) -> Tensor:
    """Zeros [rows, dim], as a view of aligned rows."""
    return torch.from_numpy(aligned_rows(rows, dim))[:, :dim]


def padded(matrix: Tensor) -> Tensor:
    """The memory of an `aligned_matrix` with its padding, for a kernel to update in place."""
    width = matrix.stride(0)
    if width % ROW_ALIGNMENT:
        raise ValueError("The kernel needs the padded rows of a module as it was built, not of a copy.")
    return matrix.detach().as_strided((len(matrix), width), (width, 1))


def with_padding(matrix: Tensor) -> NDArray[np.float32]:
    return padded(matrix).numpy()
