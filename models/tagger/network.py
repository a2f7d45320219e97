"""The BiLSTM-CRF of Lample et al. 2016, over the word encoder's output.

Shapes: B sentences, T tokens (right-padded), D vector width, H hidden units, L tags.
"""

from torch import Tensor, nn

from curriculum.models.bilstm import joined_states, padded_states
from curriculum.models.encoder import dropped
from curriculum.models.forest import is_fused
from curriculum.models.tagger.crf import ConstrainedCRF


class Tagger(nn.Module):
    def __init__(self, dim: int, hidden: int, allowed: Tensor, dropout: float = 0.0) -> None:
        super().__init__()
        self._dropout = dropout
        self.rightward = nn.LSTM(dim, hidden, batch_first=True)
        self.leftward = nn.LSTM(dim, hidden, batch_first=True)
        self.emit = nn.Sequential(nn.Linear(2 * hidden, hidden), nn.Tanh(), nn.Linear(hidden, len(allowed) - 1))
        self.crf = ConstrainedCRF(allowed)

    def emissions(self, vectors: Tensor, mask: Tensor) -> Tensor:
        """Tag scores [B, T, L] for `vectors` [B, T, D]."""
        return self._emitted(padded_states(self.rightward, self.leftward, vectors, mask))

    def forward(self, vectors: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        """The summed negative log-likelihood of `tags` [B, T]."""
        if not is_fused(vectors):
            return -self.crf.log_likelihood(self.emissions(vectors, mask), tags, mask)
        emissions = self._emitted(joined_states(self.rightward, self.leftward, vectors, mask))
        return self.crf.joined_loss(emissions, tags[mask].numpy(), mask.sum(1).numpy())

    def _emitted(self, states: Tensor) -> Tensor:
        return self.emit(dropped(states, self._dropout) if self.training else states)

    def decode(self, vectors: Tensor, mask: Tensor) -> list[list[int]]:
        """The best allowed tag sequence of each sentence."""
        self.crf.constrain()
        return self.crf.best_tags(self.emissions(vectors, mask), mask)
