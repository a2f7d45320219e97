"""Joins runs of an array in one pass."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from curriculum.runtime.compiling import compiled


@compiled
def gathered(values: NDArray[Any], offsets: NDArray[np.int64], order: NDArray[np.integer]) -> NDArray[Any]:
    """`values[offsets[n] : offsets[n + 1]]` for each n of the order, joined."""
    size = 0
    for run in order:
        size += offsets[run + 1] - offsets[run]
    joined = np.empty(size, values.dtype)
    filled = 0
    for run in order:
        for place in range(offsets[run], offsets[run + 1]):
            joined[filled] = values[place]
            filled += 1
    return joined
