"""An LSTM over a stack (Dyer et al. 2015, section 2), for known histories all at once or for live stacks step by step.

Shapes: M cells, B stacks, I input width, H hidden units.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from curriculum.models.forest import Forest, forest_lstm, taken


class StackLSTM(nn.Module):
    """A pushed cell continues from the state of the cell below it. An empty stack reads as the learned `empty`."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.cell = nn.LSTMCell(width, hidden)
        self.empty = nn.Parameter(torch.zeros(hidden))

    def forward(self, nodes: Tensor, cells: NDArray[np.int64], tops: NDArray[np.int64]) -> Tensor:
        """The outputs [len(tops), H] of the cells `tops`, where -1 is the empty stack.

        `cells` [M, 3] holds each cell's row of `nodes`, the cell below it, and its depth.
        """
        node, below, depth = cells.T
        forest = Forest.of(below, depth)
        outputs = forest_lstm(taken(nodes, node[forest.order]), forest, tuple(self.cell.parameters()))
        return taken(torch.cat([outputs, self.empty[None]]), forest.rows[tops])


class LiveStacks:
    """A batch of stacks for decoding. Each entry is a node's vector and the number of its head word.

    Nothing here waits for the device. `rows` [B] picks stacks, and what lies above a stack's size means nothing.
    """

    def __init__(self, lstm: StackLSTM, count: int, capacity: int) -> None:
        self._lstm = lstm
        like = lstm.empty
        self._h, self._c = like.new_zeros(2, count * (capacity + 2), len(like))
        self._nodes = like.new_zeros(count * (capacity + 2), lstm.cell.input_size)
        self._words = like.new_zeros(count * (capacity + 2), dtype=torch.long)
        self._floors = torch.arange(count, device=like.device) * (capacity + 2)
        self.size = torch.zeros_like(self._floors)

    def keep(self, rows: Tensor) -> None:
        self._floors, self.size = self._floors[rows], self.size[rows]

    def output(self) -> Tensor:
        return self._h.index_select(0, self._floors + self.size).where(self.size[:, None] > 0, self._lstm.empty)

    def entry(self, from_top: int) -> tuple[Tensor, Tensor]:
        place = self._floors + (self.size - from_top).clamp(min=0)
        return self._nodes.index_select(0, place), self._words[place]

    def push(self, nodes: Tensor, words: Tensor, pushing: Tensor) -> None:
        """On the stacks that are `pushing` [B]."""
        top = self._floors + self.size
        states = self._lstm.cell(nodes, (self._h.index_select(0, top), self._c.index_select(0, top)))
        for memory, values in zip((self._h, self._c, self._nodes, self._words), (*states, nodes, words), strict=True):
            memory.index_copy_(0, top + 1, values)
        self.size = self.size + pushing
