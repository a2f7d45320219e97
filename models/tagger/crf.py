"""A linear-chain CRF with forbidden transitions.

Shapes: B sentences, T tokens (right-padded), N tokens joined, L tags.
"""

from typing import Any

import numpy as np
import torch
from numba import njit
from numpy.typing import NDArray
from torch import Tensor, nn

from curriculum.runtime.compiling import compiled

Floats = NDArray[np.float64]
_FORBIDDEN = -1e4  # not -inf, whose gradient is undefined


class ConstrainedCRF(nn.Module):
    """`transitions[a, b]` scores tag b after tag a. The likelihood takes one matrix product a token."""

    allowed: Tensor

    def __init__(self, allowed: Tensor) -> None:
        """`allowed` [L + 1, L + 1] says which tag (column) may follow which (row). Index L is the sentence's edge."""
        super().__init__()
        self.num_tags = tags = len(allowed) - 1
        self.start_transitions, self.end_transitions, self.transitions = (
            nn.Parameter(torch.empty(shape).uniform_(-0.1, 0.1)) for shape in ([tags], [tags], [tags, tags])
        )
        self.register_buffer("allowed", allowed, persistent=False)
        self.constrain()

    @torch.no_grad()
    def constrain(self) -> None:
        self.transitions.masked_fill_(~self.allowed[:-1, :-1], _FORBIDDEN)
        self.start_transitions.masked_fill_(~self.allowed[-1, :-1], _FORBIDDEN)
        self.end_transitions.masked_fill_(~self.allowed[:-1, -1], _FORBIDDEN)

    def log_likelihood(self, emissions: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        """Summed over sentences, for `emissions` [B, T, L], `tags` and `mask` [B, T]."""
        last = mask.sum(1) - 1
        gold = (
            self.start_transitions[tags[:, 0]].sum()
            + (emissions.gather(2, tags[..., None])[..., 0] * mask).sum()
            + (self.transitions[tags[:, :-1], tags[:, 1:]] * mask[:, 1:]).sum()
            + self.end_transitions[tags.gather(1, last[:, None])].sum()
        )
        # The forward algorithm on probabilities, rescaled at each token. The scales are constants to autograd, since
        # they cancel. Doubles keep a tag alive even when its emission is hundreds of nats below the best.
        peaks = emissions.detach().amax(2, keepdim=True)
        odds = (emissions - peaks).double().exp().unbind(1)
        moves = self.transitions.double().exp()
        alphas: list[Tensor] = []
        scales = []
        for position, token in enumerate(odds):
            alpha = token * (alphas[-1] @ moves if position else self.start_transitions.double().exp())
            scales.append(alpha.detach().sum(1, keepdim=True))
            alphas.append(alpha / scales[-1])
        final = torch.stack(alphas, 1)[torch.arange(len(last), device=last.device), last]
        removed = ((torch.stack(scales, 1).log() + peaks)[..., 0] * mask).sum()
        return gold - ((final @ self.end_transitions.double().exp()).log().sum() + removed).to(gold.dtype)

    def joined_loss(self, emissions: Tensor, tags: NDArray[np.int64], lengths: NDArray[np.int64]) -> Tensor:
        """Minus the log likelihood, compiled for a CPU, of joined sentences: `emissions` [N, L], `tags` [N]."""
        return _JoinedLoss.apply(
            emissions, self.transitions, self.start_transitions, self.end_transitions, tags, lengths
        )

    def best_tags(self, emissions: Tensor, mask: Tensor) -> list[list[int]]:
        """By Viterbi's algorithm. All sentences are traced back together."""
        scores = self.start_transitions + emissions[:, 0]
        pointers = []
        stay = torch.arange(self.num_tags, device=mask.device)
        moves = self.transitions.T.contiguous()
        for token, present in zip(emissions.unbind(1)[1:], mask[..., None].unbind(1)[1:], strict=True):
            best, pointer = (scores[:, None] + moves).max(2)
            scores = (best + token).where(present, scores)
            pointers.append(pointer.where(present, stay))
        tags = [(scores + self.end_transitions).argmax(1, keepdim=True)]
        for pointer in reversed(pointers):
            tags.append(pointer.gather(1, tags[-1]))
        rows = zip(torch.cat(tags[::-1], 1).tolist(), mask.sum(1).tolist(), strict=True)
        return [row[:length] for row, length in rows]


class _JoinedLoss(torch.autograd.Function):
    """Each gradient is the expected count less the gold one, by the forward-backward algorithm."""

    @staticmethod
    def forward(context: Any, *arguments: Any) -> Tensor:
        tags, lengths = arguments[4:]
        stops = arguments[5].cumsum()
        scores = [each.detach().numpy().astype(np.float64) for each in arguments[:4]]
        scores[0] -= scores[0].max(axis=1, keepdims=True)
        log_total, counts = _expected_counts(*map(np.exp, scores), lengths)
        firsts, lasts = stops - lengths, stops - 1
        pairs = np.delete(tags, lasts), np.delete(tags, firsts)
        for count, score, gold in zip(
            counts, scores, ((np.arange(len(tags)), tags), pairs, tags[firsts], tags[lasts]), strict=True
        ):
            np.subtract.at(count, gold, 1)
            log_total -= score[gold].sum()
        context.gradients = [torch.from_numpy(count).to(arguments[0].dtype) for count in counts]
        return arguments[0].new_tensor(log_total)

    @staticmethod
    def backward(context: Any, d_loss: Tensor) -> tuple[Tensor | None, ...]:
        return *(gradient * d_loss for gradient in context.gradients), None, None


@compiled
def _expected_counts(
    odds: Floats, moves: Floats, start: Floats, end: Floats, lengths: NDArray[np.int64]
) -> tuple[float, tuple[Floats, ...]]:
    """The log of the sum over all paths, and how often they use each of these factors. Each token is rescaled."""
    alphas, betas, onward = np.zeros_like(odds), np.zeros_like(odds), np.zeros_like(odds)
    at_start, at_end, log_total, stop = np.zeros_like(start), np.zeros_like(end), 0.0, 0
    scales, tags, backward = np.empty(len(odds)), len(start), moves.T.copy()
    for length in lengths:
        first, stop = stop, stop + length
        alphas[first] = start
        for token in range(first, stop):
            alpha, total = alphas[token], 0.0
            if token > first:
                _add_product(alphas[token - 1], moves, alpha)
            for tag in range(tags):
                alpha[tag] *= odds[token, tag]
                total += alpha[tag]
            alpha /= total
            scales[token] = total
        closing = (alphas[stop - 1] * end).sum()
        betas[stop - 1] = end / closing
        log_total += np.log(closing)
        for token in range(stop - 1, first, -1):
            for tag in range(tags):
                onward[token - 1, tag] = betas[token, tag] * odds[token, tag] / scales[token]
            _add_product(onward[token - 1], backward, betas[token - 1])
        at_start += alphas[first] * betas[first]
        at_end += alphas[stop - 1] * betas[stop - 1]
    return log_total + np.log(scales).sum(), (alphas * betas, alphas.T @ onward * moves, at_start, at_end)


@njit(inline="always")
def _add_product(vector: Floats, matrix: Floats, out: Floats) -> None:
    for row in range(len(vector)):
        factor = vector[row]
        for column in range(len(out)):
            out[column] += factor * matrix[row, column]
