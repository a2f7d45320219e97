"""CBOW: the mean of a window's words predicts the word in its middle.

Shapes: V words, D dimensions, C context slots.
"""

import torch
from torch import Tensor, nn

from curriculum.models.word2vec.extras import POSITION_GAIN
from curriculum.models.word2vec.rows import aligned_matrix
from curriculum.models.word2vec.sampling import Batch, NegativeSampling
from curriculum.models.word2vec.schedules import Schedule
from curriculum.models.word2vec.subwords import Composition


class CBOW(NegativeSampling):
    """`inputs` and `outputs` are [V, D]. Train with plain SGD: Adam would cancel the schedule's multipliers."""


class PositionalCBOW(CBOW):
    """CBOW with a weight for each context slot and dimension, `positions` [C, D], which `step` learns."""

    def __init__(
        self,
        words: int,
        dim: int,
        slots: int,
        *,
        schedule: Schedule | None = None,
        seed: int = 0,
        composition: Composition | None = None,
    ) -> None:
        super().__init__(words, dim, schedule=schedule, seed=seed, composition=composition)
        self.positions = nn.Parameter(aligned_matrix(slots, dim).fill_(1), requires_grad=False)
        self._position_gradient = torch.zeros(())

    def _update(self, batch: Batch, lr: float | Tensor, max_uses: float) -> None:
        super()._update(batch, lr, max_uses)
        gain = min(POSITION_GAIN, max_uses / len(batch.target) / 4)
        self.positions.data.sub_(lr * gain * self._position_gradient).clamp_(-1, 1)

    def _loss(self, batch: Batch, context: Tensor, target: Tensor, negatives: Tensor) -> Tensor:
        def keep_gradient(gradient: Tensor) -> None:
            self._position_gradient = (gradient * context.detach()).sum(0)

        weighted = context * self.positions
        if weighted.requires_grad:
            weighted.register_hook(keep_gradient)
        return super()._loss(batch, weighted, target, negatives)
