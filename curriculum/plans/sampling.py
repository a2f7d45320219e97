"""How often each paragraph is read: a budget of tokens is shared among sources, and within each by score."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
_FAINTEST = -200.0  # of the log odds against the best paragraph's, so that a sum of odds is never zero


def budgets(sizes: Mapping[str, int], shares: Mapping[str, float] | None, tokens: int | None) -> dict[str, int]:
    """The tokens to read from each source. Sources without a share divide what is left by their sizes."""
    shares = dict(shares or {})
    total = tokens or sum(sizes.values())
    if rest := sum(size for name, size in sizes.items() if name not in shares):
        left = max(1 - sum(shares.values()), 0)
        shares |= {name: left * size / rest for name, size in sizes.items() if name not in shares}
    shares = {name: shares[name] / max(shares.values()) for name, size in sizes.items() if size and shares[name]}
    return {name: int(total * shares.get(name, 0) / sum(shares.values()) + 1e-3) for name in sizes}


def sampled_times(
    log_odds: Floats, lengths: NDArray[np.int64], budget: int, cap: int, uniform: Floats
) -> NDArray[np.int32]:
    """Readings in proportion to the odds, at most `cap` each, that fill the budget but for one paragraph.

    The cap gives way where the budget could not be filled under it.
    """
    if not budget:
        return np.zeros(len(lengths), dtype=np.int32)
    odds = np.exp(np.maximum(log_odds - log_odds.max(), _FAINTEST))
    expected = _capped(odds, lengths, budget, max(cap, math.ceil(budget / lengths.sum())))
    times = np.floor(expected + 1e-9)
    # Pareto sampling (Rosén 1997) rounds up with about each fraction's probability, and can stop at the budget.
    fractions = expected - times
    unsettled = np.flatnonzero(fractions > 1e-9)
    ranks = uniform[unsettled] / (1 - uniform[unsettled]) * (1 / fractions[unsettled] - 1)
    queue = unsettled[np.argsort(ranks)]
    times[queue[np.cumsum(lengths[queue]) <= budget - (times * lengths).sum()]] += 1
    return times.astype(np.int32)


def _capped(odds: Floats, lengths: NDArray[np.int64], budget: int, cap: int) -> Floats:
    """min(cap, c × odds), for the c at which the tokens come to the budget."""
    order = np.argsort(-odds)
    falling = odds[order]
    tokens = lengths[order]
    scales = (budget - cap * (np.cumsum(tokens) - tokens)) / np.cumsum((falling * tokens)[::-1])[::-1]
    return np.minimum(odds * scales[np.argmax(scales * falling <= cap * (1 + 1e-12))], cap)
