"""Pacing: when each reading comes, from fully sorted to shuffled."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from curriculum.plans.orders import sort_by
from curriculum.runtime.compiling import compiled
from curriculum.runtime.seeds import generator

Pacing = Literal["shuffled", "last", "root", "linear", "step", "folds", "sorted"]  # like kinds stand together
Ids = NDArray[np.int64]
Floats = NDArray[np.float64]

_FIFTH = 0.2
_FOLDS = 4
# The share of the readings, best first, that may be drawn from, given the share that is done.
POOLS: dict[str, Callable[[Floats], Floats]] = {
    "linear": lambda done: _FIFTH + (1 - _FIFTH) * done,
    "root": lambda done: np.sqrt(_FIFTH**2 + (1 - _FIFTH**2) * done),
    "step": lambda done: (np.floor(3 * done) + 1) / 3,
    "last": lambda done: np.where(done < _FIFTH, _FIFTH, 1.0),  # and then reversed
}


def paced(pacing: Pacing, scores: Floats, times: NDArray[np.int32], seed: int, number: int) -> Ids:
    """The order of the pass with this number, in which each paragraph comes its number of `times`."""
    random = generator(seed, "shuffle", number).random
    if pacing == "shuffled":  # first readings get the same places in every plan, so that a contrast is paired
        everyone = np.arange(len(times))
        ids = np.concatenate([everyone, np.repeat(everyone, np.maximum(times - 1, 0))])
        ids = ids[np.argsort(-random(len(ids)))]
        return ids[times[ids] > 0]
    ranked = sort_by(scores, seed)
    ranked = np.repeat(ranked, times[ranked])
    if pacing == "sorted":
        return ranked
    if pacing == "folds":
        return np.concatenate([ranked[(fold + number) % _FOLDS :: _FOLDS] for fold in range(_FOLDS)])
    count = len(ranked)
    pools = np.minimum(np.ceil(POOLS[pacing](np.arange(count) / count) * count - 1e-6), count).astype(np.int64)
    _draw_from_pools(ranked, pools, random(count))
    return ranked[::-1].copy() if pacing == "last" else ranked


@compiled
def _draw_from_pools(ids: Ids, pools: Ids, uniform: Floats) -> None:
    """A Fisher-Yates shuffle in which step i chooses among what is left of the first `pools[i]` ids."""
    for i in range(len(ids)):
        j = i + int(uniform[i] * max(pools[i] - i, 1))
        ids[i], ids[j] = ids[j], ids[i]
