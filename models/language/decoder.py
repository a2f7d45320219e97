"""A causal transformer, with rotary positions, normalised queries and keys, and squared ReLUs.

Each piece is embedded alone, and together with the one before it, which a model this small would be slow to learn.

Shapes: B sequences, T positions, D width, H heads, V pieces.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

HEAD_WIDTH = 32
_ROTARY_BASE = 1000
_PAIRS = 32  # rows for each piece, which the pairs of neighbouring pieces share by a hash
_PRIME = 36_313


def norm(x: Tensor) -> Tensor:
    return F.layer_norm(x, x.shape[-1:])


def rotated(x: Tensor, angles: Tensor) -> Tensor:
    """Turns each pair of numbers in `x` [B, T, H, D / H] by its position's angle (Su et al. 2021)."""
    pairs = torch.view_as_complex(x.float().unflatten(-1, (-1, 2)))
    return torch.view_as_real(pairs * angles).flatten(-2).to(x.dtype)


def attention(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """On a CPU in bfloat16, PyTorch's own kernel takes five times as long as these plain products."""
    if queries.device.type != "cpu":
        return F.scaled_dot_product_attention(queries, keys, values, is_causal=True)
    future = queries.new_full((queries.shape[2], keys.shape[2]), -torch.inf).triu(1)
    return (queries * HEAD_WIDTH**-0.5 @ keys.mT + future).softmax(-1) @ values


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
        x = x + self.attended(attention(queries, keys, values).transpose(1, 2).flatten(2))
        hidden = F.relu(self.up(norm(x)))
        return x + self.down(hidden * hidden)


class Decoder(nn.Module):
    def __init__(self, pieces: int, dim: int, layers: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(pieces, dim)
        self.pairs = nn.Embedding(_PAIRS * pieces, dim, sparse=True)
        self.blocks = nn.ModuleList(Block(dim) for _ in range(layers))
        self.head = nn.Linear(dim, pieces, bias=False)
        nn.init.zeros_(self.pairs.weight)
        nn.init.zeros_(self.head.weight)

    def forward(self, ids: Tensor) -> Tensor:
        """The logits [B, T, V] of the piece that follows each of `ids` [B, T]."""
        speeds = _ROTARY_BASE ** -torch.linspace(0, 1, HEAD_WIDTH // 2, device=ids.device)
        turns = torch.arange(ids.shape[1], device=ids.device)[:, None, None] * speeds
        angles = torch.polar(torch.ones_like(turns), turns)
        before = F.pad(ids[:, :-1], (1, 0))
        x = norm(self.embedding(ids)) + self.pairs((_PRIME * before + ids) % len(self.pairs.weight))
        for block in self.blocks:
            x = block(x, angles)
        return self.head(norm(x))

    def losses(self, windows: Tensor) -> Tensor:
        """[B, T]: the nats of each piece of `windows` [B, T + 1] but the first, given those before it."""
        logits = self(windows[:, :-1])
        return F.cross_entropy(logits.flatten(0, 1), windows[:, 1:].flatten(), reduction="none").view(len(windows), -1)

    def backward(self, windows: Tensor) -> None:
        """Adds the gradient of the summed losses. Written out, it takes a third of the time of `cross_entropy`'s."""
        logits = self(windows[:, :-1])
        errors = logits.detach().softmax(-1)
        targets = windows[:, 1:, None]
        errors.scatter_(-1, targets, errors.gather(-1, targets) - 1)
        logits.backward(errors.to(logits.dtype))
