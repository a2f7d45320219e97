"""Rank correlation."""

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata


def rank_correlation(first: NDArray[np.number], second: NDArray[np.number]) -> float:
    """Spearman's rho, or 0 if either side is constant."""
    a, b = (ranks - ranks.mean() for ranks in map(rankdata, (first, second)))
    spread = float(np.sqrt(np.sum(a * a) * np.sum(b * b)))
    return float(np.sum(a * b)) / spread if spread else 0.0
