"""A text encoder on `nn.EmbeddingBag`, its contrastive loss, and its Adagrad step.

Shapes: T terms, D dimensions, B examples, U the terms that a batch has.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
import torch.nn.functional as F
from scipy import sparse
from torch import Tensor, nn

from curriculum.models.word2vec.schedules import Schedule


class Bags(NamedTuple):
    """The rows of a sparse matrix, as `nn.EmbeddingBag` takes them."""

    ids: Tensor
    offsets: Tensor
    weights: Tensor

    @classmethod
    def of(cls, matrix: sparse.csr_array, device: str) -> Self:
        arrays = matrix.indices.astype(np.int32), matrix.indptr[:-1].astype(np.int32), matrix.data
        return cls(*(torch.from_numpy(array).to(device) for array in arrays))


class Batch(NamedTuple):
    texts: Bags  # [2B, T]: the queries, and then the passage of each
    terms: Tensor  # [U]
    by_term: Bags  # [U, 2B]: the same weights, transposed
    passages: Tensor  # [B]: equal for two examples of one passage, which are then not each other's negatives
    weights: Tensor  # [B]

    @classmethod
    def of(cls, texts: sparse.csr_array, passages: np.ndarray, weights: np.ndarray, device: str) -> Self:
        by_term = texts.T.tocsr()
        terms = np.flatnonzero(np.diff(by_term.indptr))
        return cls(
            texts=Bags.of(texts, device),
            terms=torch.from_numpy(terms).to(device),
            by_term=Bags.of(by_term[terms], device),
            passages=torch.from_numpy(passages).to(device),
            weights=torch.from_numpy(weights).to(device),
        )


class BagEncoder(nn.Module):
    """`scale` multiplies the cosines. The loss is summed over the prefixes of the vectors that have these `widths`."""

    def __init__(self, rows: Tensor, scale: float, widths: Sequence[int]) -> None:
        super().__init__()
        self.bag = nn.EmbeddingBag.from_pretrained(rows, freeze=False, mode="sum")
        self.scale = scale
        self.widths = widths

    def forward(self, texts: Bags) -> Tensor:
        return self.bag(texts.ids, texts.offsets, per_sample_weights=texts.weights)

    def loss(self, vectors: Tensor, batch: Batch) -> Tensor:
        """The mean cross-entropy of each query's finding its passage among the batch's, from `vectors` [2B, D]."""
        size = len(batch.passages)
        targets = torch.arange(size, device=vectors.device)
        is_copy = (batch.passages[:, None] == batch.passages).fill_diagonal_(False)
        losses = []
        for width in self.widths:
            queries, passages = F.normalize(vectors[:, :width], eps=1e-6).split(size)
            logits = (self.scale * queries @ passages.T).masked_fill(is_copy, -torch.inf)
            losses.append(F.cross_entropy(logits, targets, reduction="none") @ batch.weights / size)
        return torch.stack(losses).sum()


class AnchoredAdagrad:
    """Adagrad with one accumulator and one rate [T] for each row. A row that moves is also drawn back to its start."""

    def __init__(self, encoder: BagEncoder, rates: Tensor, anchor: float, schedule: Schedule) -> None:
        self._encoder = encoder
        self._rates = rates
        self._anchor = anchor
        self._start = encoder.bag.weight.detach().clone()
        self._squares = torch.zeros_like(rates)
        self._multipliers = torch.tensor(schedule.rates).to(rates)
        self._l1 = None if schedule.l1 is None else torch.tensor(schedule.l1).to(rates)

    def step(self, batch: Batch, stages: Tensor) -> None:
        """`stages` [B] are the examples' places in the schedule, which acts through a hook on their vectors."""
        encoder = self._encoder
        with torch.no_grad():
            vectors = encoder(batch.texts)
        vectors.requires_grad_().register_hook(lambda gradient: gradient * self._multipliers[stages.repeat(2)])
        encoder.loss(vectors, batch).backward()
        assert vectors.grad is not None
        # The bag is linear, so the rows' gradient is another bag. Autograd's own would hold a row for every token.
        ids, offsets, weights = batch.by_term
        self._update(batch.terms, F.embedding_bag(ids, vectors.grad, offsets, mode="sum", per_sample_weights=weights))

    @torch.no_grad()
    def _update(self, terms: Tensor, gradient: Tensor) -> None:
        table = self._encoder.bag.weight
        self._squares[terms] += torch.linalg.vector_norm(gradient, dim=1).square() / gradient.shape[1]
        rates = self._rates[terms]
        steps = rates / (self._squares[terms].sqrt() + 1e-12)
        rows = table.index_select(0, terms).addcmul_(gradient, steps[:, None], value=-1)
        rows.lerp_(self._start.index_select(0, terms), self._anchor)
        if self._l1 is not None:
            threshold = rates[:, None] * self._l1
            rows -= rows.clamp(-threshold, threshold)
        table.index_copy_(0, terms, rows)
