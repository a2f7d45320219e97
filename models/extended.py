"""CBOW with subwords, position weights or skip-gram's pairs, under autograd.

Shapes: V words, R rows of words and pieces, D dimensions, B examples, C context slots, U distinct context words.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn

from curriculum.models.cbow import CBOW, Batch, aligned_rows
from curriculum.models.kernel import POSITION_GAIN
from curriculum.models.schedules import Schedule

_FREQUENT = 0.002  # a piece in more than this share of the examples is damped


class Composition(NamedTuple):
    """Word w is the mean of the rows `rows[offsets[w]:offsets[w + 1]]`. The first is its own, row w."""

    offsets: NDArray[np.int64]  # [V + 1]
    rows: NDArray[np.uint32]
    gains: NDArray[np.float32]  # like `rows`: the share of the word's change that each takes


def composition(lengths: NDArray[np.int64], pieces: NDArray[np.int64], frequencies: NDArray[np.float64]) -> Composition:
    """From each word's number of pieces, all those pieces numbered from 0, and how often each word is trained.

    Each word of a window hands its whole change to the pieces that they share, so a frequent piece would overshoot.
    """
    words = len(lengths)
    shares = np.bincount(pieces, np.repeat(frequencies / frequencies.sum(), lengths))
    starts = np.cumsum(lengths) - lengths
    gains = np.insert(np.minimum(np.sqrt(_FREQUENT / shares), 1)[pieces], starts, 1)
    rows = np.insert(pieces + words, starts, np.arange(words))
    return Composition(np.cumsum([0, *(lengths + 1)]), rows.astype(np.uint32), gains.astype(np.float32))


class ExtendedCBOW(CBOW):
    """With a composition, `table` [R, D] is what is learned, and `inputs` only holds words composed from it."""

    def __init__(
        self,
        words: int,
        dim: int,
        *,
        schedule: Schedule | None = None,
        seed: int = 0,
        pieces: Composition | None = None,
        slots: int = 0,
        skipgram: bool = False,
    ) -> None:
        super().__init__(words, dim, schedule=schedule, seed=seed)
        self.pieces, self.skipgram = pieces, skipgram
        rows = int(pieces.rows.max()) + 1 if pieces else 0
        self.table = nn.Parameter(torch.from_numpy(aligned_rows(rows, dim))[:, :dim], requires_grad=False)
        self.positions = nn.Parameter(torch.from_numpy(aligned_rows(2 * slots, dim))[:slots, :dim], requires_grad=False)
        self.positions.data.fill_(1)
        self._pull = torch.zeros(())
        if pieces:
            self.start_from(torch.arange(words), self.inputs.data.clone())
            self.lists = nn.ParameterList(
                nn.Parameter(torch.from_numpy(np.array(array, dtype)), requires_grad=False)
                for array, dtype in zip(pieces, (np.int64, np.int64, np.float32), strict=True)
            )

    def start_from(self, words: Tensor, vectors: Tensor) -> None:
        """Gives words their first vectors, while all pieces are still zero."""
        self.inputs.data[words] = vectors
        if self.pieces:
            self.table.data[words] = vectors * torch.from_numpy(np.diff(self.pieces.offsets))[words, None]

    def vectors(self) -> Tensor:
        """[V, D]"""
        return F.embedding_bag(self.lists[1], self.table, self.lists[0][:-1]) if self.pieces else self.inputs.detach()

    def step(self, batch: Batch, lr: float | Tensor, *, max_uses: float = math.inf) -> None:
        """A step on the context words' composed vectors, whose changes then go to their pieces."""
        batch = _pairs(batch) if self.skipgram else batch
        if not self.pieces:
            self._step(batch, lr, max_uses)
            return
        offsets, all_rows, all_gains = self.lists
        words, uses = batch.context[batch.context >= 0].unique(return_counts=True)  # [U]
        lengths = offsets[words + 1] - offsets[words]
        starts, owners = lengths.cumsum(0) - lengths, torch.repeat_interleave(lengths)
        places = torch.arange(len(owners), device=words.device) + (offsets[words] - starts)[owners]
        rows, gains = all_rows[places], all_gains[places]
        self.inputs.data[words] = before = F.embedding_bag(rows, self.table, starts)
        self._step(batch, lr, max_uses)
        pulls = gains * uses[owners].clamp(max=min(max_uses, 2**62))
        totals = pulls.new_empty(len(self.table)).index_fill_(0, rows, 0).index_add_(0, rows, pulls)[rows]
        changes = (self.inputs.data[words] - before)[owners]
        self.table.data.index_add_(0, rows, changes * (gains * (max_uses / totals).clamp(max=1))[:, None])

    def _step(self, batch: Batch, lr: float | Tensor, max_uses: float) -> None:
        super().step(batch, lr, max_uses=max_uses)
        if len(self.positions):
            self.positions.data.sub_(lr * min(POSITION_GAIN, max_uses / len(batch.target) / 4) * self._pull).clamp_(
                -1, 1
            )

    def _loss(self, batch: Batch, context: Tensor, target: Tensor, negatives: Tensor) -> Tensor:
        def note_pull(gradient: Tensor) -> None:
            self._pull = (gradient * context.detach()).sum(0)

        if not len(self.positions):
            return super()._loss(batch, context, target, negatives)
        weighted = context * self.positions
        weighted.register_hook(note_pull)
        return super()._loss(batch, weighted, target, negatives)


def _pairs(batch: Batch) -> Batch:
    """Skip-gram's examples: one for each context word, with its window's target and negatives."""
    examples, slots = torch.nonzero(batch.context >= 0).T
    stage, weight = (None if values is None else values[examples] for values in (batch.stage, batch.weight))
    negatives = batch.negatives[examples // (len(batch.target) // len(batch.negatives))]
    return Batch(batch.context[examples, slots, None], batch.target[examples], negatives, stage, weight)
