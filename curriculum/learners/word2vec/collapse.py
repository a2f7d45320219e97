"""Tells when too high a rate has wrecked CBOW's vectors, although every number is still finite.

A spell of overshooting throws the rows about. Common words recover, but a rare word is seldom seen again, so it keeps
its long, random vector. In a sound training the rare words' vectors are the shortest.
"""

import numpy as np
from numpy.typing import NDArray

_COMMON = 1000
_RATIO = 0.9
_SAFE_RATE = 0.1  # below it, long rare vectors come from many passes instead


def collapse_in(matrix: NDArray[np.float32], counts: NDArray[np.int64], rate: float) -> str | None:
    """Describes a collapse, if the input rows and how often a pass read each word show one."""
    read = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts > 1)]
    if rate < _SAFE_RATE or len(read) < 4 * _COMMON:
        return None
    norms = np.linalg.norm(matrix, axis=1)[read]
    ratio = np.median(norms[len(norms) // 2 :]) / np.median(norms[:_COMMON])
    if ratio <= _RATIO:
        return None
    return (
        f"Training collapsed at embedding.lr={rate:g}: rare words' vectors are {ratio:.1f} times as long as common "
        "ones', so they are largely noise. Lower the learning rate."
    )
