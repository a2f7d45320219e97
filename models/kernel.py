"""The fused CBOW update: forward pass, gradient and SGD step for one example at a time, on whole rows in registers.

Shapes: V words, W the width padded to blocks of 16, S stages.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from numba import njit
from numpy.typing import NDArray

from curriculum.models import simd
from curriculum.models.draws import Examples
from curriculum.models.simd import LANES, fold, load, prefetch, sigmoid, soft_threshold, store, totals, zeros
from curriculum.runtime.compiling import compiled

_SLOT = np.uint32(1023)  # a mask
_AHEAD = 3  # examples between asking memory for a row and using it
Matrix = NDArray[np.float32]
Update = Callable[[Matrix, Matrix, Matrix, Matrix, Matrix, Examples, int], None]


@njit(inline="always")
def fetch(matrix: Matrix, lines: NDArray[np.uint64], turn: int, share: int) -> None:
    """Asks for one turn's share of some cache lines. Asking for whole rows at once stalls the arithmetic."""
    for line in range(share):
        prefetch(matrix, lines[np.uint64(turn * share + line)], 1, 2)


@njit(inline="always")
def _is_last(ids: NDArray[np.uint32], place: int, stop: int, skipped: int) -> bool:
    last = True
    for later in range(np.int64(place) + 1, np.int64(stop)):
        last &= (ids[later] != ids[place]) | (later == np.int64(skipped))
    return last


@cache
def compile_update(width: int, negatives: int, new: int, shrink_inputs: bool, shrink_outputs: bool) -> Update:
    """The update for one padded width and number of negatives. Fixing them lets the loops unroll.

    The first `new` negatives of an example are not expected to be in the cache. That affects speed alone.
    """
    blocks, scored = width // LANES, negatives + 1
    score_blocks = -(-scored // LANES)
    share = -(-(new + 1) * blocks // (3 * scored))  # cache lines to ask for in each turn of the three loops over rows

    def update(
        inputs: Matrix, outputs: Matrix, in_rates: Matrix, out_rates: Matrix, l1: Matrix, examples: Examples, count: int
    ) -> None:
        """Trains `inputs` and `outputs` [V, W] in place on `count` examples. Rates are [S, W]; `l1` is [1, W]."""
        words, starts, stops, noise, stages, rates, weights = examples
        scores, labels = np.zeros((2, score_blocks * LANES), dtype=np.float32)
        labels[0] = 1
        products = np.zeros((scored + 1) * LANES, dtype=np.float32)
        products = products[-(np.int64(products.ctypes.data) // 4) % LANES :]  # aligned
        ids, wanted = np.zeros(scored, dtype=np.uint32), np.zeros(3 * scored * share, dtype=np.uint64)
        latest = np.zeros(_SLOT + 1, dtype=np.uint32)  # by a word's low bits: spares most searches for its repeats
        for e in range(np.uint64(count)):
            ahead = e + np.uint64(_AHEAD)
            start, stop, target = np.uint64(starts[e]), np.uint64(stops[e]), words[e]
            prefetch(inputs, words[e + np.uint64(7)], blocks, 1)
            hidden = zeros(blocks)
            for c in range(start, stop - np.uint64(1)):
                hidden = hidden + load(inputs, words[c + np.uint64(c >= e)], blocks)
            hidden = hidden * (np.float32(1) / np.float32(stop - start - np.uint64(1)))

            for k in range(new + 1):
                first = np.uint64(noise[ahead, k - 1] if k else words[ahead]) * np.uint64(blocks)
                for block in range(blocks):
                    wanted[k * blocks + block] = first + np.uint64(block)
            ids[0] = target
            for k in range(negatives):
                ids[k + 1] = noise[e, k]
            for k in range(scored):
                store(products, k, fold(hidden * load(outputs, ids[k], blocks)))
                fetch(outputs, wanted, k, share)
            predicted = sigmoid(totals(load(products, 0, scored)))
            store(scores, 0, (load(labels, 0, score_blocks) + predicted * -1.0) * (rates[e] * weights[e]))

            # All errors come from the rows as they were before the example, as with autograd.
            error = zeros(blocks)
            for k in range(scored):
                fetch(outputs, wanted, scored + k, share)
                if k and ids[k] == target:
                    scores[k] = 0
                error = error + load(outputs, ids[k], blocks) * scores[k]
            hidden = hidden * load(out_rates, stages[e], blocks)
            # A row that occurs twice shrinks once, after both updates.
            threshold = load(l1, 0, blocks) * rates[e]
            if shrink_outputs:
                for k in range(scored):
                    latest[ids[k] & _SLOT] = k
            for k in range(scored):
                row = load(outputs, ids[k], blocks) + hidden * scores[k]
                if shrink_outputs and (latest[ids[k] & _SLOT] == k or _is_last(ids, k, scored, -1)):
                    row = soft_threshold(row, threshold)
                store(outputs, ids[k], row)
                fetch(outputs, wanted, 2 * scored + k, share)
            error = error * load(in_rates, stages[e], blocks)
            if shrink_inputs:
                for c in range(start, stop - np.uint64(1)):
                    place = c + np.uint64(c >= e)
                    latest[words[place] & _SLOT] = place
            for c in range(start, stop - np.uint64(1)):
                place = c + np.uint64(c >= e)
                word = words[place]
                row = load(inputs, word, blocks) + error
                if shrink_inputs and (latest[word & _SLOT] == place or _is_last(words, place, stop, e)):
                    row = soft_threshold(row, threshold)
                store(inputs, word, row)

    kernel: Update = compiled(update, simd, variant=f"{width}_{negatives}_{new}_{shrink_inputs:d}{shrink_outputs:d}")
    return kernel
