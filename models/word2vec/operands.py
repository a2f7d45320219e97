"""The arrays that the CPU kernel works on.

Shapes: V words, W the width padded to columns of 16, S stages, R rows of words and subwords, C context slots, E words
in a slice, B examples in a block, I and O the rows of the inputs and the outputs that a block uses.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from curriculum.models.simd import LANES
from curriculum.models.word2vec.rows import aligned_rows

Matrix = NDArray[np.float32]
Ids = NDArray[np.uint32]
RING = 256  # rows: more than the widest window and a block hold


class Parameters(NamedTuple):
    """What is trained, and how. An array that a model does without is empty."""

    inputs: Matrix  # [V, W], or with subwords a ring [2 × RING, W], whose second half keeps the rows as composed
    outputs: Matrix  # [V, W]
    in_rates: Matrix  # [S, W]
    out_rates: Matrix  # [S, W]
    in_l1: Matrix  # [1, W]
    out_l1: Matrix  # [1, W]
    positions: Matrix  # [C, W]: the weights by slot
    window: int
    sharing: int  # words that have the same negatives
    skipgram: bool


class SubwordRows(NamedTuple):
    """Word w is the mean of `table[rows[offsets[w]:offsets[w + 1]]]`. Without subwords, the table is empty."""

    table: Matrix  # [R, W]
    offsets: NDArray[np.int64]  # [V + 1]
    rows: Ids
    gains: NDArray[np.float32]  # like `rows`: the share of a word's change that each takes
    ones: NDArray[np.float32]  # as many as a word has subwords
    change: Matrix  # [1, W]: room for a word's sum or its change


class Scratch(NamedTuple):
    """Room for the work on one block. The small matrices have spare rows, as they are written 16 floats at a time."""

    hidden: Matrix  # [B, W]
    errors: Matrix  # [B, W]
    in_ids: Ids  # [I]
    out_ids: Ids  # [O]: the targets, and then the negatives
    coming_ids: Ids  # [O]: those of the next block
    members: Matrix  # [I, B]: 1 where a row is in an example's context
    means: Matrix  # [I, B]: the same, divided by the size of the context
    labels: Matrix  # [O, B]: 1 for an example's target
    uses: Matrix  # [O, B]: 1 for its target and its negatives
    scores: Matrix  # [O, B]
    shares: NDArray[np.float32]  # [B]: one over the size of the context
    targets: Ids  # [B]
    stages: Ids  # [B]
    rates: NDArray[np.float32]  # [B]: zero for an example that a short block lacks
    steps: NDArray[np.float32]  # [B]: the rate times the loss weight
    pulls: Matrix  # [C, W]: the change to the position weights
    counting: NDArray[np.float32]  # 0, 1, 2 and so on

    @classmethod
    def for_blocks(cls, size: int, model: Parameters, negatives: int) -> Self:
        width = model.outputs.shape[1]
        targets = 1 if model.skipgram else size
        in_rows = 2 * model.window + size + LANES
        out_rows = targets + negatives + LANES
        members, means = np.zeros((2, in_rows, size), np.float32)
        labels, uses, scores = np.zeros((3, out_rows, size), np.float32)
        labels[:targets] = 1 if model.skipgram else np.eye(size)
        uses[:targets] = labels[:targets]
        uses[targets : targets + negatives] = 1
        if model.skipgram:
            members[:size] = means[:size] = np.eye(size)
        return cls(
            hidden=aligned_rows(size, width),
            errors=aligned_rows(size, width),
            in_ids=np.zeros(in_rows, np.uint32),
            out_ids=np.zeros(out_rows, np.uint32),
            coming_ids=np.zeros(out_rows, np.uint32),
            members=members,
            means=means,
            labels=labels,
            uses=uses,
            scores=scores,
            shares=np.zeros(size, np.float32),
            targets=np.zeros(size, np.uint32),
            stages=np.zeros(size, np.uint32),
            rates=np.zeros(size, np.float32),
            steps=np.zeros(size, np.float32),
            pulls=aligned_rows(len(model.positions), width),
            counting=np.arange(in_rows, dtype=np.float32),
        )
