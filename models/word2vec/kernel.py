"""The fused update: forward pass, gradient and SGD step for one example at a time, on whole rows in registers.

Skip-gram is CBOW with one context word at a time. With subwords, a token's vector is composed once, as it enters the
widest window, and trained in a ring of rows; when it leaves, its change is handed to its pieces.

Shapes: V words, W the width padded to blocks of 16, S stages, R rows of words and pieces, C context slots.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from curriculum.models import simd
from curriculum.models.simd import LANES, fold, load, prefetch, sigmoid, soft_threshold, store, totals, zeros
from curriculum.models.word2vec.draws import Examples
from curriculum.runtime.compiling import compiled

_SLOT = np.uint32(1023)  # a mask
_AHEAD = 3  # examples between asking memory for a row and using it
Matrix = NDArray[np.float32]
RING = 256  # rows: more than the widest window holds
POSITION_GAIN = 0.05  # on the rate of the position weights, which every example updates


class Variant(NamedTuple):
    """What a kernel is compiled for. Fixing these lets the loops unroll, and removes the parts that are not used."""

    width: int
    negatives: int
    new: int  # of an example's negatives, those that are not expected to be in the cache. It affects speed alone
    shrink_inputs: bool
    shrink_outputs: bool
    skipgram: bool
    composed: bool
    positional: bool


class Extras(NamedTuple):
    """What plain CBOW does without."""

    table: Matrix  # [R, W]
    offsets: NDArray[np.int64]  # [V + 1]: word w is the mean of `table[rows[offsets[w]:offsets[w + 1]]]`
    rows: NDArray[np.uint32]
    gains: Matrix  # like `rows`: the share of a word's change that each takes
    positions: Matrix  # [2C, W]: the weights by slot, and room for their next values
    window: int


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
def compile_update(variant: Variant) -> Callable[..., None]:
    width, negatives, new, shrink_inputs, shrink_outputs, skipgram, composed, positional = variant
    blocks, scored = width // LANES, negatives + 1
    score_blocks = -(-scored // LANES)
    share = -(-(new + 1) * blocks // (3 * scored))  # cache lines to ask for in each turn of the three loops over rows

    def update(
        inputs: Matrix,
        outputs: Matrix,
        in_rates: Matrix,
        out_rates: Matrix,
        l1: Matrix,
        extras: Extras,
        examples: Examples,
        context: NDArray[np.uint32],
        count: int,
    ) -> None:
        """Trains `inputs` and `outputs` [V, W] in place on `count` examples. Rates are [S, W]; `l1` is [1, W].

        `context` is each token's row of `inputs`: its word, or with subwords its place in a ring [2 × RING, W], whose
        second half keeps the rows as they were composed.
        """
        words, starts, stops, noise, stages, rates, weights = examples
        table, offsets, rows, gains, positions, window = extras
        scores, labels = np.zeros((2, score_blocks * LANES), dtype=np.float32)
        labels[0] = 1
        products = np.zeros((scored + 1) * LANES, dtype=np.float32)
        products = products[-(np.int64(products.ctypes.data) // 4) % LANES :]  # aligned
        ids, wanted = np.zeros(scored, dtype=np.uint32), np.zeros(3 * scored * share, dtype=np.uint64)
        latest = np.zeros(_SLOT + 1, dtype=np.uint32)  # by a word's low bits: spares most searches for its repeats
        ones = np.ones(width, dtype=np.float32)
        for step in range(-window if composed else 0, count + window + 1 if composed else count):
            if composed:
                leaving, entering = step - window - 1, step + window
                if leaving >= 0:
                    change = load(inputs, leaving % RING, blocks) + load(inputs, RING + leaving % RING, blocks) * -1.0
                    for p in range(offsets[words[leaving]], offsets[words[leaving] + 1]):
                        store(table, rows[p], load(table, rows[p], blocks) + change * gains[p])
                if entering < count:
                    total, coming = zeros(blocks), words[min(entering + 2, count - 1)]  # past `count` lie no words
                    for p in range(offsets[coming], offsets[coming + 1]):
                        prefetch(table, rows[p], blocks, 2)
                    begin, end = offsets[words[entering]], offsets[words[entering] + 1]
                    for p in range(begin, end):
                        total = total + load(table, rows[p], blocks)
                    total = total * (1 / (end - begin))
                    store(inputs, entering % RING, total)
                    store(inputs, RING + entering % RING, total)
                if step < 0 or step >= count:
                    continue
            e = np.uint64(step)
            ahead, target = e + np.uint64(_AHEAD), words[e]
            first, last = np.uint64(starts[e]), np.uint64(stops[e]) - np.uint64(1)  # of the context, which skips e
            slot = window - step  # added to a context index, it gives the row of `positions`
            prefetch(inputs, context[e + np.uint64(7)], blocks, 1)
            for k in range(new + 1):
                line = np.uint64(noise[ahead, k - 1] if k else words[ahead]) * np.uint64(blocks)
                for block in range(blocks):
                    wanted[k * blocks + block] = line + np.uint64(block)
            ids[0] = target
            for k in range(negatives):
                ids[k + 1] = noise[e, k]

            for start in range(first, last if skipgram else first + np.uint64(1)):
                stop = start + np.uint64(1) if skipgram else last
                hidden = zeros(blocks)
                for c in range(start, stop):
                    row = load(inputs, context[c + np.uint64(c >= e)], blocks)
                    hidden = hidden + (row * load(positions, np.int64(c) + slot, blocks) if positional else row)
                hidden = hidden * (np.float32(1) / np.float32(stop - start))
                for k in range(scored):
                    store(products, k, fold(hidden * load(outputs, ids[k], blocks)))
                    if start == first:
                        fetch(outputs, wanted, k, share)
                predicted = sigmoid(totals(load(products, 0, scored)))
                store(scores, 0, (load(labels, 0, score_blocks) + predicted * -1.0) * (rates[e] * weights[e]))

                # All errors come from the rows as they were before the example, as with autograd.
                error = zeros(blocks)
                for k in range(scored):
                    if start == first:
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
                    if start == first:
                        fetch(outputs, wanted, 2 * scored + k, share)

                error = error * load(in_rates, stages[e], blocks)
                if shrink_inputs or positional:
                    for c in range(start, stop):
                        place = c + np.uint64(c >= e)
                        latest[context[place] & _SLOT] = place
                        if positional:  # held within ±1, or they would raise the words' rate until it diverged
                            pull = error * load(inputs, context[place], blocks) * POSITION_GAIN
                            row = load(positions, np.int64(c) + slot, blocks) + pull
                            row = row + soft_threshold(row, load(ones, 0, blocks)) * -1.0
                            store(positions, np.int64(c) + slot + 2 * window, row)
                for c in range(start, stop):
                    place = c + np.uint64(c >= e)
                    word = context[place]
                    if positional:
                        row = load(inputs, word, blocks) + error * load(positions, np.int64(c) + slot, blocks)
                        store(positions, np.int64(c) + slot, load(positions, np.int64(c) + slot + 2 * window, blocks))
                    else:
                        row = load(inputs, word, blocks) + error
                    if shrink_inputs and (
                        latest[word & _SLOT] == place or _is_last(context, place, np.int64(stop) + 1, e)
                    ):
                        row = soft_threshold(row, threshold)
                    store(inputs, word, row)

    kernel: Callable[..., None] = compiled(update, simd, variant="_".join(str(int(value)) for value in variant))
    return kernel
