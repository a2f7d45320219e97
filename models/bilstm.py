"""Two LSTMs that read a batch of sentences from either end.

Shapes: B sentences, T tokens (right-padded), N tokens joined, D input width, H hidden units.
"""

import torch
from torch import Tensor, nn

from curriculum.models.forest import Forest, forest_lstm, taken


def padded_states(rightward: nn.LSTM, leftward: nn.LSTM, vectors: Tensor, mask: Tensor) -> Tensor:
    """The states [B, T, 2H] for `vectors` [B, T, D]. Padding affects nothing before it."""
    # Mirroring each sentence within its own length is much faster on a CPU than packing.
    sentences = torch.arange(len(mask), device=mask.device)[:, None]
    positions = torch.arange(mask.shape[1], device=mask.device)
    mirror = torch.where(mask, mask.sum(1, keepdim=True) - 1 - positions, positions)
    mirror = (sentences * mask.shape[1] + mirror).flatten()

    def mirrored(values: Tensor) -> Tensor:
        return values.flatten(0, 1).index_select(0, mirror).view_as(values)

    return torch.cat([rightward(vectors)[0], mirrored(leftward(mirrored(vectors))[0])], dim=2)


def joined_states(rightward: nn.LSTM, leftward: nn.LSTM, vectors: Tensor, mask: Tensor) -> Tensor:
    """The same states without padding, [N, 2H], by the passes that are compiled for a CPU."""
    lengths = mask.sum(1).numpy()
    places = mask.numpy().ravel().nonzero()[0]
    states = []
    for lstm in (rightward, leftward):
        forest = Forest.of_chains(lengths, leftward=lstm is leftward)
        outputs = forest_lstm(taken(vectors.flatten(0, 1), places[forest.order]), forest, tuple(lstm.parameters()))
        states.append(taken(outputs, forest.rows[:-1]))
    return torch.cat(states, dim=1)
