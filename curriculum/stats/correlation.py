"""Rank correlation."""

import numpy as np
import scipy
from numpy.typing import NDArray


def rank_correlation(first: NDArray[np.number], second: NDArray[np.number]) -> float:
    """Spearman's rho, or 0 if either side is constant."""
    a, b = (ranks - ranks.mean() for ranks in map(scipy.stats.rankdata, (first, second)))
    spread = float(np.sqrt(np.sum(a * a) * np.sum(b * b)))
    return float(np.sum(a * b)) / spread if spread else 0.0
