"""The BiLSTM-CRF of Lample et al. 2016, on word vectors alone.

Shapes: B sentences, T tokens (right-padded), D vector width, H hidden units, L tags.
"""

import torch
from torch import Tensor, nn
from torchcrf import CRF

_FORBIDDEN = -1e4  # not -inf, whose gradient is undefined


class ConstrainedCRF(CRF):
    """pytorch-crf's layer with forbidden transitions, and with a likelihood that takes one matrix product a token."""

    allowed: Tensor

    def __init__(self, allowed: Tensor) -> None:
        """`allowed` [L + 1, L + 1] says which tag (column) may follow which (row). Index L is the sentence's edge."""
        super().__init__(len(allowed) - 1, batch_first=True)
        self.register_buffer("allowed", allowed, persistent=False)
        self.constrain()

    @torch.no_grad()
    def constrain(self) -> None:
        self.transitions.masked_fill_(~self.allowed[:-1, :-1], _FORBIDDEN)
        self.start_transitions.masked_fill_(~self.allowed[-1, :-1], _FORBIDDEN)
        self.end_transitions.masked_fill_(~self.allowed[:-1, -1], _FORBIDDEN)

    def log_likelihood(self, emissions: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        """What `forward` returns, summed over sentences, for `emissions` [B, T, L], `tags` and `mask` [B, T]."""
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
        odds, moves = (emissions - peaks).double().exp().unbind(1), self.transitions.double().exp()
        alphas: list[Tensor] = []
        scales = []
        for position, token in enumerate(odds):
            alpha = token * (alphas[-1] @ moves if position else self.start_transitions.double().exp())
            scales.append(alpha.detach().sum(1, keepdim=True))
            alphas.append(alpha / scales[-1])
        final = torch.stack(alphas, 1)[torch.arange(len(last), device=last.device), last]
        removed = ((torch.stack(scales, 1).log() + peaks)[..., 0] * mask).sum()
        return gold - ((final @ self.end_transitions.double().exp()).log().sum() + removed).to(gold.dtype)

    def best_tags(self, emissions: Tensor, mask: Tensor) -> list[list[int]]:
        """What `decode` returns, by Viterbi's algorithm. All sentences are traced back together."""
        scores, pointers = self.start_transitions + emissions[:, 0], []
        stay, moves = torch.arange(self.num_tags, device=mask.device), self.transitions.T.contiguous()
        for token, present in zip(emissions.unbind(1)[1:], mask[..., None].unbind(1)[1:], strict=True):
            best, pointer = (scores[:, None] + moves).max(2)
            scores = (best + token).where(present, scores)
            pointers.append(pointer.where(present, stay))
        tags = [(scores + self.end_transitions).argmax(1, keepdim=True)]
        for pointer in reversed(pointers):
            tags.append(pointer.gather(1, tags[-1]))
        rows = zip(torch.cat(tags[::-1], 1).tolist(), mask.sum(1).tolist(), strict=True)
        return [row[:length] for row, length in rows]


class Tagger(nn.Module):
    def __init__(self, dim: int, hidden: int, allowed: Tensor) -> None:
        super().__init__()
        self.rightward = nn.LSTM(dim, hidden, batch_first=True)
        self.leftward = nn.LSTM(dim, hidden, batch_first=True)
        self.emit = nn.Sequential(nn.Linear(2 * hidden, hidden), nn.Tanh(), nn.Linear(hidden, len(allowed) - 1))
        self.crf = ConstrainedCRF(allowed)

    def emissions(self, vectors: Tensor, mask: Tensor) -> Tensor:
        """Tag scores [B, T, L] for `vectors` [B, T, D]. Padding affects nothing before it."""
        # Mirroring each sentence within its own length is much faster on a CPU than packing.
        sentences = torch.arange(len(mask), device=mask.device)[:, None]
        positions = torch.arange(mask.shape[1], device=mask.device)
        mirror = torch.where(mask, mask.sum(1, keepdim=True) - 1 - positions, positions)
        mirror = (sentences * mask.shape[1] + mirror).flatten()

        def mirrored(values: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, mirror).view_as(values)

        return self.emit(torch.cat([self.rightward(vectors)[0], mirrored(self.leftward(mirrored(vectors))[0])], dim=2))

    def forward(self, vectors: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        """The summed negative log-likelihood of `tags` [B, T]."""
        return -self.crf.log_likelihood(self.emissions(vectors, mask), tags, mask)

    def decode(self, vectors: Tensor, mask: Tensor) -> list[list[int]]:
        """The best allowed tag sequence of each sentence."""
        self.crf.constrain()
        return self.crf.best_tags(self.emissions(vectors, mask), mask)
