"""The parts of the CPU kernel that plain CBOW and skip-gram do without: schedules, positions and subwords.

The shapes are those of `operands.py`. `load` and `store` count a matrix in columns of 16 floats, row after row.
"""

import numpy as np

from curriculum.models.simd import LANES, load, soft_threshold, store, tiled, zeros
from curriculum.models.word2vec.operands import RING, Ids, Matrix, Scratch, SubwordRows
from curriculum.models.word2vec.products import mix, spread
from curriculum.runtime.compiling import inlined

POSITION_GAIN = 0.05  # on the rate of the position weights, which every example updates
_ONE = (0,)  # a block of one


@inlined
def scale_by_stage(vectors: Matrix, rates: Matrix, stages: Ids) -> None:
    columns = vectors.shape[1] // LANES
    for example in range(len(vectors)):
        for column in range(columns):
            at = example * columns + column
            store(vectors, at, load(vectors, at, 1) * load(rates, np.int64(stages[example]) * columns + column, 1))


@inlined
def shrink(matrix: Matrix, ids: Ids, uses: Matrix, count: int, rates: Matrix, l1: Matrix) -> None:
    """The L1 step. A word's row shrinks once for each example that used it, however often that example did."""
    columns = matrix.shape[1] // LANES
    for place in range(count):
        steps = np.float32(0)
        for example in range(len(rates)):
            steps += rates[example] * uses[place, example]
        repeats = 0
        for earlier in range(place):
            repeats += ids[earlier] == ids[place]
        for example in range(len(rates) if repeats else 0):
            for earlier in range(place):
                if ids[earlier] == ids[place] and uses[earlier, example]:
                    steps -= rates[example] * uses[place, example]
                    break
        threshold = max(steps, np.float32(0))
        for column in range(columns):
            at = np.int64(ids[place]) * columns + column
            store(matrix, at, soft_threshold(load(matrix, at, 1), load(l1, column, 1) * threshold))


@inlined
def _slot(positions: Matrix, distance: int) -> int:
    return len(positions) // 2 + distance - (distance > 0)


@inlined
def positional_mix(inputs: Matrix, positions: Matrix, room: Scratch, count: int, first: int) -> None:
    """As `mix`, with each row multiplied by the weights of its slot. The first example is at the place `first`."""
    columns, hidden = inputs.shape[1] // LANES, room.hidden
    for at in range(len(hidden) * columns):
        store(hidden, at, zeros(1))
    for example in range(len(hidden)):
        for place in range(count):
            share = room.means[place, example]
            if share:
                row, slot = np.int64(room.in_ids[place]) * columns, _slot(positions, place - first - example) * columns
                for column in range(columns):
                    weighted = load(inputs, row + column, 1) * load(positions, slot + column, 1) * share
                    store(hidden, example * columns + column, load(hidden, example * columns + column, 1) + weighted)


@inlined
def positional_spread(inputs: Matrix, positions: Matrix, room: Scratch, count: int, first: int) -> None:
    """As `spread`. The slots' weights learn too, within ±1, or they would raise the words' rate until it diverged."""
    columns, errors, pulls = inputs.shape[1] // LANES, room.errors, room.pulls
    for changes_words in (False, True):  # the slots learn from the rows as they were
        for example in range(len(errors)):
            for place in range(count):
                if not room.members[place, example]:
                    continue
                row, slot = np.int64(room.in_ids[place]) * columns, _slot(positions, place - first - example) * columns
                for column in range(columns):
                    error, word = load(errors, example * columns + column, 1), load(inputs, row + column, 1)
                    if changes_words:
                        store(inputs, row + column, word + error * load(positions, slot + column, 1))
                    else:
                        store(pulls, slot + column, load(pulls, slot + column, 1) + error * word)
    ones = tiled(room.counting, 1, _ONE)
    for at in range(len(positions) * columns):
        weights = load(positions, at, 1) + load(pulls, at, 1) * POSITION_GAIN
        store(positions, at, weights + soft_threshold(weights, ones) * -1.0)
        store(pulls, at, zeros(1))


@inlined
def compose(ring: Matrix, subwords: SubwordRows, words: Ids, entering: int, coming: int) -> None:
    """Gives the token that enters the widest window its vector, and starts fetching the subwords of a later one."""
    columns = ring.shape[1] // LANES
    begin, end = subwords.offsets[words[entering]], subwords.offsets[words[entering] + 1]
    later = subwords.rows[min(subwords.offsets[words[coming]], len(subwords.rows) - (end - begin)) :]
    mix(_ONE, subwords.change, subwords.table, subwords.rows[begin:], subwords.ones, end - begin, later)
    for column in range(columns):
        mean = load(subwords.change, column, 1) * (1 / (end - begin))
        store(ring, entering % RING * columns + column, mean)
        store(ring, (RING + entering % RING) * columns + column, mean)


@inlined
def hand_back(ring: Matrix, subwords: SubwordRows, words: Ids, leaving: int, coming: int) -> None:
    """Hands the change of the token that leaves the widest window to its subwords."""
    columns = ring.shape[1] // LANES
    for column in range(columns):
        before = load(ring, (RING + leaving % RING) * columns + column, 1)
        store(subwords.change, column, load(ring, leaving % RING * columns + column, 1) + before * -1.0)
    begin, end = subwords.offsets[words[leaving]], subwords.offsets[words[leaving] + 1]
    later = subwords.rows[min(subwords.offsets[words[coming]], len(subwords.rows) - (end - begin)) :]
    spread(_ONE, subwords.change, subwords.table, subwords.rows[begin:], subwords.gains[begin:], end - begin, later)
