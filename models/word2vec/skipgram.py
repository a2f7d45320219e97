"""Skip-gram: each word of a window alone predicts the word in its middle."""

import math

import torch
from torch import Tensor

from curriculum.models.word2vec.sampling import Batch, NegativeSampling


class SkipGram(NegativeSampling):
    def step(self, batch: Batch, lr: float | Tensor, *, max_uses: float = math.inf) -> None:
        super().step(_pairs(batch), lr, max_uses=max_uses)

    def mean_loss(self, batch: Batch) -> float:
        """The mean loss of a pair, with one word from each window."""
        slots = (batch.context >= 0).float().argmax(dim=1, keepdim=True)
        return super().mean_loss(batch._replace(context=batch.context.gather(1, slots)))


def _pairs(batch: Batch) -> Batch:
    """One example for each context word, with its window's target and negatives."""
    examples, slots = torch.nonzero(batch.context >= 0).T
    sharing = len(batch.target) // len(batch.negatives)
    return Batch(
        context=batch.context[examples, slots, None],
        target=batch.target[examples],
        negatives=batch.negatives[examples // sharing],
        stage=None if batch.stage is None else batch.stage[examples],
        weight=None if batch.weight is None else batch.weight[examples],
    )
