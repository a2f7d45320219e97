"""The ordered-dimension methods of Wang et al. 2016. The kernel and the autograd hooks both read these arrays.

Shapes: S stages, D dimensions. In the formulas d runs from 1 to D.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# Smaller multipliers cannot move a float32 weight, and their products would be denormal, which is slow.
_NEGLIGIBLE = 1e-9


@dataclass(frozen=True, eq=False)
class Schedule:
    """How each dimension learns.

    Each example has a stage, whose row of `rates` [S, D] multiplies its learning rate. The stage is drawn from
    `odds` [S] if there are any, and is otherwise ⌊progress · S⌋. After a step, touched rows are soft-thresholded by
    the learning rate times `l1` [D]. The output matrix is left plain unless `outputs` is set.
    """

    rates: NDArray[np.float64]
    l1: NDArray[np.float64] | None = None
    odds: NDArray[np.float64] | None = None
    outputs: bool = True

    def __post_init__(self) -> None:
        rates = np.atleast_2d(np.asarray(self.rates, dtype=np.float64))
        object.__setattr__(self, "rates", np.where(np.abs(rates) < _NEGLIGIBLE, 0.0, rates))
        for name in ("l1", "odds"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, np.asarray(getattr(self, name), dtype=np.float64))

    @property
    def dim(self) -> int:
        return self.rates.shape[1]

    def share_of_rate(self) -> NDArray[np.float64]:
        """Each dimension's summed learning rate over a whole linearly falling run, as a share of plain CBOW's; [D]."""
        stages = len(self.rates)
        weights = 1 - (np.arange(stages) + 0.5) / stages if self.odds is None else self.odds
        return weights @ self.rates / weights.sum()


def plain(dim: int) -> Schedule:
    """Every dimension learns alike (equation 1)."""
    return Schedule(np.ones((1, dim)))


def nested_dropout(dim: int, *, beta: float = 0.9) -> Schedule:
    """Each example updates only its first k dimensions, with P(k) ∝ β^k (equation 2)."""
    odds = beta ** np.arange(dim)
    return Schedule(np.tri(dim), odds=odds / odds.sum())


def alpha_decay(dim: int, *, beta: float = 0.95) -> Schedule:
    """Dimension d learns at β^(d−1) times the rate (equation 3)."""
    return Schedule(beta ** np.arange(dim, dtype=np.float64)[None])


def lambda_growth(dim: int, *, beta: float = 0.9, gamma: float = 0.01) -> Schedule:
    """An L1 penalty of λ_d = γ β^(D−d) (section 3.3). It counts from the last dimension, so depends on the width."""
    return Schedule(np.ones((1, dim)), l1=gamma * beta ** (dim - np.arange(1, dim + 1)))


def linear_sweep(dim: int, *, beta: float = 0.95) -> Schedule:
    """With M = ⌊progress · D⌋, dimension d learns at β^(d−M−1) if d ≥ M, and is frozen otherwise (equation 4)."""
    d, m = np.arange(1, dim + 1), np.arange(dim)[:, None]
    return Schedule(np.where(d >= m, beta ** np.maximum(d - m - 1, -1), 0.0))


def chi2_sweep(dim: int) -> Schedule:
    """Dimension d learns at χ²(d; M+3) / χ²(1; 3), whose peak moves from first to last (equation 5)."""
    d, m = np.arange(1, dim + 1), np.arange(dim)[:, None]
    return Schedule(np.exp(_log_chi2(d, m + 3) - _log_chi2(np.array(1), np.array(3))))


def _log_chi2(x: NDArray[np.int64], k: NDArray[np.int64]) -> NDArray[np.float64]:
    """Equation 6."""
    from scipy.special import gammaln

    return (k / 2 - 1) * np.log(x) - x / 2 - k / 2 * np.log(2) - gammaln(k / 2)
