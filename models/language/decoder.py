"""A causal transformer, with rotary positions, normalised queries and keys, and squared ReLUs.

Shapes: B sequences, T positions, D width, H heads, V pieces.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

HEAD_WIDTH = 32
_ROTARY_BASE = 1000


def norm(x: Tensor) -> Tensor:
    return F.layer_norm(x, x.shape[-1:])


def rotated(x: Tensor, angles: Tensor) -> Tensor:
    """Turns each pair of numbers in `x` [B, T, H, D / H] by its position's angle (Su et al. 2021)."""
    pairs = torch.view_as_complex(x.float().unflatten(-1, (-1, 2)))
    return torch.view_as_real(pairs * angles).flatten(-2).to(x.dtype)


class Block(nn.Module):
    """Its two outputs start at zero, so that a new block passes its input on."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.queries_and_keys = nn.Linear(dim, 2 * dim, bias=False)
        self.values = nn.Linear(dim, dim, bias=False)
        self.attended = nn.Linear(dim, dim, bias=False)
        self.up = nn.Linear(dim, 3 * dim, bias=False)
        self.down = nn.Linear(3 * dim, dim, bias=False)
        nn.init.zeros_(self.attended.weight)
        nn.init.zeros_(self.down.weight)

    def forward(self, x: Tensor, angles: Tensor) -> Tensor:
        inputs = norm(x)
        both = rotated(norm(self.queries_and_keys(inputs).unflatten(-1, (-1, HEAD_WIDTH))), angles)
        queries, keys = both.transpose(1, 2).chunk(2, dim=1)  # each [B, H, T, D / H]
        values = self.values(inputs).unflatten(-1, (-1, HEAD_WIDTH)).transpose(1, 2)
        heads = F.scaled_dot_product_attention(queries, keys, values, is_causal=True)
        x = x + self.attended(heads.transpose(1, 2).flatten(2))
        hidden = F.relu(self.up(norm(x)))
        return x + self.down(hidden * hidden)


class Decoder(nn.Module):
    def __init__(self, pieces: int, dim: int, layers: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(pieces, dim)
        self.blocks = nn.ModuleList(Block(dim) for _ in range(layers))
        self.head = nn.Linear(dim, pieces, bias=False)
        nn.init.zeros_(self.head.weight)

    def forward(self, ids: Tensor) -> Tensor:
        """The logits [B, T, V] of the piece that follows each of `ids` [B, T]."""
        speeds = _ROTARY_BASE ** -torch.linspace(0, 1, HEAD_WIDTH // 2, device=ids.device)
        turns = torch.arange(ids.shape[1], device=ids.device)[:, None, None] * speeds
        angles = torch.polar(torch.ones_like(turns), turns)
        x = norm(self.embedding(ids))
        for block in self.blocks:
            x = block(x, angles)
        return self.head(norm(x))

    def losses(self, windows: Tensor) -> Tensor:
        """[B, T]: the nats of each piece of `windows` [B, T + 1] but the first, given those before it."""
        logits = self(windows[:, :-1])
        return F.cross_entropy(logits.flatten(0, 1), windows[:, 1:].flatten(), reduction="none").view(len(windows), -1)
