"""What CBOW and skip-gram share: negative sampling, as a PyTorch module whose gradients are word2vec's.

Shapes: V words, D dimensions, B examples, C context slots, K negatives, G groups of examples that share negatives.
"""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from curriculum.models.word2vec.rows import aligned_matrix
from curriculum.models.word2vec.schedules import Schedule, plain
from curriculum.models.word2vec.subwords import Composition, SubwordTable

_CROWDED = 0.375  # of `max_uses`: about the mean use of a context word in a default batch of real text


class Batch(NamedTuple):
    """Examples to learn from."""

    context: Tensor  # [B, C] word ids; -1 marks an empty slot
    target: Tensor  # [B]
    negatives: Tensor  # [G, K]; each run of B / G examples shares a row
    stage: Tensor | None = None  # [B], from `CBOW.stages`; needed by nested dropout and the sweeps
    weight: Tensor | None = None  # [B], multiplies each example's loss


def drawn_stages(count: int, odds: Tensor | None, progress: Tensor, generator: torch.Generator | None) -> Tensor:
    """Each example's stage [B] in a schedule that has so many, and these `odds` if it draws them."""
    if odds is None:
        stage = (progress * count).long()
    else:
        stage = torch.searchsorted(
            odds.cumsum(0), torch.rand(progress.shape, generator=generator, device=progress.device)
        )
    return stage.clamp(max=count - 1)


class NegativeSampling(nn.Module):
    """Tells an example's target from its negatives, by the mean of its context. `inputs` and `outputs` are [V, D]."""

    rates: Tensor
    l1: Tensor | None
    odds: Tensor | None

    def __init__(
        self,
        words: int,
        dim: int,
        *,
        schedule: Schedule | None = None,
        seed: int = 0,
        composition: Composition | None = None,
    ) -> None:
        super().__init__()
        self.schedule = schedule or plain(dim)
        if self.schedule.dim != dim:
            raise ValueError(f"The schedule is for {self.schedule.dim} dimensions, not {dim}.")
        self.inputs = nn.Parameter(aligned_matrix(words, dim))
        self.outputs = nn.Parameter(aligned_matrix(words, dim))
        self.inputs.data[:] = torch.from_numpy(np.random.default_rng(seed).random((words, dim), dtype=np.float32))
        self.inputs.data.sub_(0.5).div_(dim)
        for name in ("rates", "l1", "odds"):
            array = getattr(self.schedule, name)
            self.register_buffer(name, None if array is None else torch.tensor(array).float(), persistent=False)
        self.subwords = SubwordTable(composition, dim) if composition else None
        if self.subwords:
            self.subwords.start_from(torch.arange(words), self.inputs.data)

    def start_from(self, words: Tensor, vectors: Tensor) -> None:
        """Gives some words [N] their first vectors [N, D]."""
        self.inputs.data[words] = vectors
        if self.subwords:
            self.subwords.start_from(words, vectors)

    def vectors(self) -> Tensor:
        """The words' vectors [V, D]."""
        return self.subwords.vectors() if self.subwords else self.inputs.detach()

    def stages(self, progress: Tensor, generator: torch.Generator | None = None) -> Tensor:
        """Each example's stage [B], given the share of training that is done [B]. Nested dropout draws its k here."""
        return drawn_stages(len(self.rates), self.odds, progress, generator)

    def forward(self, batch: Batch) -> Tensor:
        """The summed loss. Its gradients are sparse, and already scaled by the schedule."""
        batch = self._unshared(batch)
        return self._loss(batch, *(F.embedding(ids, matrix, sparse=True) for matrix, ids in self._gathers(batch)))

    @torch.no_grad()
    def mean_loss(self, batch: Batch) -> float:
        """The mean loss of an example. It changes nothing, and takes no notice of the schedule."""
        words = batch.context.clamp(min=0)
        context = self.subwords.composed(words) if self.subwords else self.inputs[words]
        batch = batch._replace(stage=torch.zeros_like(batch.target), weight=None)
        return float(self._loss(batch, context, self.outputs[batch.target], self.outputs[batch.negatives])) / len(words)

    def shrink(self, batch: Batch, lr: float | Tensor) -> None:
        """Lambda-growth's L1 step on the rows that a batch touched. Call it after the optimiser's step."""
        self._shrink(batch, lr, [math.inf, math.inf])

    @torch.no_grad()
    def _shrink(self, batch: Batch, lr: float | Tensor, limits: Sequence[float | Tensor]) -> None:
        """A row shrinks once for each example that used it, up to its matrix's limit."""
        if self.l1 is None:
            return
        batch = self._unshared(batch)
        # An empty slot stands for a word that is there, and counts for nothing.
        context = torch.where(batch.context < 0, batch.context.amax(1, keepdim=True), batch.context)
        touched = [(self.inputs, context, (batch.context >= 0).float())]
        if self.schedule.outputs:
            ids = torch.cat([batch.target, batch.negatives.flatten()])
            uses = torch.full_like(ids, len(batch.target) // len(batch.negatives), dtype=torch.float32)
            uses[: len(batch.target)] = 1
            touched.append((self.outputs, ids, uses))
        for (matrix, ids, uses), limit in zip(touched, limits, strict=False):
            ids = ids.flatten().clamp(min=0)
            steps = self._totals(ids, uses.flatten()).clamp(max=len(batch.target)).clamp(max=limit)
            threshold = steps[:, None] * (lr * self.l1)
            rows = matrix[ids]
            matrix[ids] = rows - rows.clamp(-threshold, threshold)

    def step(self, batch: Batch, lr: float | Tensor, *, max_uses: float = math.inf) -> None:
        """One SGD step and `shrink`, by autograd on the gathered rows alone, which is faster than sparse gradients.

        All examples see the same stale rows, so their updates to a frequent word pile up and overshoot. A row that is
        used more than `max_uses` times therefore moves by `max_uses` times its mean update. Where most context words
        are that frequent, as in a tiny vocabulary, they would still overshoot together, so their limit is lower.
        """
        with self.subwords.composed_into(self.inputs.data, batch.context, max_uses) if self.subwords else nullcontext():
            self._update(batch, lr, max_uses)

    def _update(self, batch: Batch, lr: float | Tensor, max_uses: float) -> None:
        batch = self._unshared(batch)
        gathers = self._gathers(batch)
        rows = [F.embedding(ids, matrix.detach()).requires_grad_() for matrix, ids in gathers]
        gradients = torch.autograd.grad(self._loss(batch, *rows), rows)
        sharing = len(batch.target) // len(batch.negatives)
        uses = [batch.context >= 0, torch.ones_like(batch.target), torch.full_like(batch.negatives, sharing)]
        uses = [use.flatten().float() for use in uses]
        totals = [self._totals(ids.flatten(), use) for (_, ids), use in zip(gathers, uses, strict=True)]
        crowding = totals[0].clamp(max=max_uses) @ uses[0] / uses[0].sum().clamp(min=1)
        relief = (_CROWDED * max_uses / crowding).clamp(max=1) ** 2
        limits: list[float | Tensor] = [max_uses * relief, max_uses, max_uses]
        with torch.no_grad():
            for (matrix, ids), gradient, total, limit in zip(gathers, gradients, totals, limits, strict=True):
                scale = -lr * (limit / total).clamp(max=1)
                matrix.index_add_(0, ids.flatten(), gradient.reshape(len(total), -1).mul_(scale[:, None]))
        self._shrink(batch, lr, limits)

    def _totals(self, ids: Tensor, amounts: Tensor) -> Tensor:
        """For each id, the sum of `amounts` over all places with that id. Unlike `unique`, it needs no host."""
        totals = amounts.new_empty(len(self.inputs)).index_fill_(0, ids, 0)
        return totals.index_add_(0, ids, amounts)[ids]

    def _gathers(self, batch: Batch) -> list[tuple[Tensor, Tensor]]:
        return [
            (self.inputs, batch.context.clamp(min=0)),
            (self.outputs, batch.target),
            (self.outputs, batch.negatives),
        ]

    def _unshared(self, batch: Batch) -> Batch:
        """Nested dropout has a k for each example, so each needs rows of its own to hook."""
        if self.odds is None or len(batch.negatives) == len(batch.target):
            return batch
        return batch._replace(negatives=batch.negatives.repeat_interleave(len(batch.target) // len(batch.negatives), 0))

    def _loss(self, batch: Batch, context: Tensor, target: Tensor, negatives: Tensor) -> Tensor:
        """The loss from gathered rows: `context` [B, C, D], `target` [B, D] and `negatives` [G, K, D]."""
        if batch.stage is None and len(self.rates) > 1:
            raise ValueError("This schedule needs `Batch.stage`. Get it from `CBOW.stages`.")
        groups = len(negatives)
        present = (batch.context >= 0).float()
        size = present.sum(1, keepdim=True)
        hidden = torch.bmm(present[:, None], context)[:, 0] / size.clamp(min=1)
        if hidden.requires_grad:
            rates = self.rates.expand_as(hidden) if batch.stage is None else self.rates[batch.stage]
            # Times `size`, because word2vec gives each context word the undivided error.
            hidden.register_hook(lambda gradient: gradient * (size * rates))
            if self.schedule.outputs:
                target.register_hook(lambda gradient: gradient * rates)
                negatives.register_hook(lambda gradient: gradient * rates[:: len(rates) // groups, None])
        noise = torch.bmm(hidden.unflatten(0, (groups, -1)), negatives.transpose(1, 2))  # [G, B / G, K]
        not_target = batch.negatives[:, None] != batch.target.view(groups, -1, 1)
        losses = F.softplus(-(hidden * target).sum(1)) + (F.softplus(noise) * not_target).sum(2).flatten()
        weight = size[:, 0].clamp(max=1)  # an example without context teaches nothing
        return losses @ (weight if batch.weight is None else weight * batch.weight)
