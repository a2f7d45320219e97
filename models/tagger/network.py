"""The BiLSTM-CRF of Lample et al. 2016, on word vectors alone.

Shapes: B sentences, T tokens (right-padded), D vector width, H hidden units, L tags.
"""

import torch
from torch import Tensor, nn

from curriculum.models.forest import Forest, forest_lstm, is_fused, taken
from curriculum.models.tagger.crf import ConstrainedCRF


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
        if not is_fused(vectors):
            return -self.crf.log_likelihood(self.emissions(vectors, mask), tags, mask)
        lengths, places, states = mask.sum(1).numpy(), mask.numpy().ravel().nonzero()[0], []
        for lstm in (self.rightward, self.leftward):
            forest = Forest.of_chains(lengths, leftward=lstm is self.leftward)
            outputs = forest_lstm(taken(vectors.flatten(0, 1), places[forest.order]), forest, tuple(lstm.parameters()))
            states.append(taken(outputs, forest.rows[:-1]))
        return self.crf.joined_loss(self.emit(torch.cat(states, dim=1)), tags.numpy().ravel()[places], lengths)

    def decode(self, vectors: Tensor, mask: Tensor) -> list[list[int]]:
        """The best allowed tag sequence of each sentence."""
        self.crf.constrain()
        return self.crf.best_tags(self.emissions(vectors, mask), mask)
