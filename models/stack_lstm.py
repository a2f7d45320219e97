"""An LSTM over a stack (Dyer et al. 2015, section 2), for known histories all at once or for live stacks step by step.

Shapes: M cells, B stacks, I input width, H hidden units.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn


class StackLSTM(nn.Module):
    """A pushed cell continues from the state of the cell below it. An empty stack reads as the learned `empty`."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.cell = nn.LSTMCell(width, hidden)
        self.empty = nn.Parameter(torch.zeros(hidden))

    def forward(self, nodes: Tensor, cells: NDArray[np.int64], tops: NDArray[np.int64]) -> Tensor:
        """The outputs [len(tops), H] of the cells `tops`, where -1 is the empty stack.

        `cells` [M, 3] holds each cell's row of `nodes`, the cell below it, and its depth. Cells of one depth do not
        depend on each other, so each depth is one step.
        """
        node, below, depth = cells.T
        order = np.argsort(depth, kind="stable")
        sizes = np.bincount(depth)
        place = np.append(np.argsort(order), len(order))  # of each cell, once sorted; -1 comes last
        under = (place[below] - (np.cumsum(sizes) - sizes)[depth - 1])[order]  # within the level below
        inputs = nodes.index_select(0, torch.as_tensor(node[order], device=nodes.device))
        gates = torch.addmm(self.cell.bias_ih + self.cell.bias_hh, inputs, self.cell.weight_ih.T)
        outputs = _Levels.apply(gates, self.cell.weight_hh, torch.as_tensor(under, device=nodes.device), sizes.tolist())
        return torch.cat([outputs, self.empty[None]]).index_select(0, torch.as_tensor(place[tops], device=nodes.device))


class _Levels(torch.autograd.Function):
    """The recurrence, with its backward pass by hand: autograd would make the weight's gradient once for each level."""

    @staticmethod
    def forward(context: Any, gates: Tensor, weight: Tensor, under: Tensor, sizes: list[int]) -> Tensor:
        """`gates` [M, 4H] is the inputs' share of the gates, sorted by depth, with `sizes` cells at each depth."""
        hidden = weight.shape[1]
        gates = gates.clone()
        h, c, h_below, c_below = gates.new_zeros(4, len(gates), hidden)
        levels = list(zip(*(values.split(sizes) for values in (gates, under, h, c, h_below, c_below)), strict=True))
        for depth, (gate, index, h_now, c_now, h_in, c_in) in enumerate(levels):
            if depth:
                torch.index_select(levels[depth - 1][2], 0, index, out=h_in)
                torch.index_select(levels[depth - 1][3], 0, index, out=c_in)
                gate.addmm_(h_in, weight.T)
            i, f, g, o = gate.split(hidden, dim=1)
            g.mul_(2)  # tanh(x) = 2 sigmoid(2x) - 1, so that one contiguous call serves all four gates
            gate.sigmoid_()
            g.mul_(2).sub_(1)
            torch.addcmul(f * c_in, i, g, out=c_now)
            torch.mul(o, c_now.tanh(), out=h_now)
        context.save_for_backward(gates, weight, under, c, h_below, c_below)
        context.sizes = sizes
        return h.clone()

    @staticmethod
    def backward(context: Any, d_h: Tensor) -> tuple[Tensor, Tensor, None, None]:
        gates, weight, under, c, h_below, c_below = context.saved_tensors
        i, f, g, o = gates.chunk(4, dim=1)
        squashed = c.tanh()
        # Each gate's derivative, still to be multiplied by that of c (the first three) or of h (the last).
        d_gates = torch.stack([g * i * (1 - i), c_below * f * (1 - f), i * (1 - g * g), squashed * o * (1 - o)], dim=1)
        parts = (d_gates, under, d_h.clone(), torch.zeros_like(c), o * (1 - squashed * squashed), f)
        levels = list(zip(*(values.split(context.sizes) for values in parts), strict=True))
        for depth in reversed(range(len(levels))):
            d_gate, index, d_h_now, d_c_now, h_by_c, forget = levels[depth]
            d_c_now.addcmul_(d_h_now, h_by_c)
            d_gate[:, :3].mul_(d_c_now[:, None])
            d_gate[:, 3].mul_(d_h_now)
            if depth:
                levels[depth - 1][2].index_add_(0, index, d_gate.flatten(1) @ weight)
                levels[depth - 1][3].index_add_(0, index, d_c_now * forget)
        return d_gates.flatten(1), d_gates.flatten(1).T @ h_below, None, None


class LiveStacks:
    """A batch of stacks for decoding. Each entry is a node's vector and the number of its head word."""

    def __init__(self, lstm: StackLSTM, count: int, capacity: int) -> None:
        self._lstm, like = lstm, lstm.empty
        self._h, self._c = like.new_zeros(2, count, capacity + 1, len(like))
        self._nodes = like.new_zeros(count, capacity + 1, lstm.cell.input_size)
        self._words = like.new_zeros(count, capacity + 1, dtype=torch.long)
        self.size = like.new_zeros(count, dtype=torch.long)

    def output(self, rows: Tensor) -> Tensor:
        size = self.size[rows]
        return torch.where(size[:, None] > 0, self._h[rows, size], self._lstm.empty)

    def word(self, rows: Tensor, from_top: int) -> Tensor:
        return self._words[rows, (self.size[rows] - from_top).clamp(min=0)]

    def push(self, rows: Tensor, nodes: Tensor, words: Tensor) -> None:
        size = self.size[rows]
        top = rows, size + 1
        self._h[top], self._c[top] = self._lstm.cell(nodes, (self._h[rows, size], self._c[rows, size]))
        self._nodes[top], self._words[top], self.size[rows] = nodes, words, size + 1

    def pop(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        size = self.size[rows]
        self.size[rows] = size - 1
        return self._nodes[rows, size], self._words[rows, size]
