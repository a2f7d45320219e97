"""An LSTM over a forest, for training on a CPU: each cell goes on from the state of the cell below it.

A batch of sentences is a forest of chains, and all that was ever pushed on a stack is a tree. Cells of one depth do not
depend on each other, so each depth is one matrix product. Both passes are compiled whole, and nothing is padded.

Shapes: M cells, sorted by depth; I input width; H hidden units.
"""

from typing import Any, NamedTuple, Self

import numpy as np
import scipy.linalg  # noqa: F401  # numba's products use its BLAS, which must be loaded for its threads to be limited
import torch
from numba import njit
from numpy.typing import NDArray
from torch import Tensor

from curriculum.models import simd
from curriculum.models.simd import LANES, load, sigmoid, store
from curriculum.runtime.compiling import compiled

Ids = NDArray[np.int64]
Matrix = NDArray[np.float32]


class Forest(NamedTuple):
    order: Ids  # [M]: the cell in each row
    rows: Ids  # [M + 1]: the row of each cell. No cell, which is -1, has row M
    below: Ids  # [M]: by row, the row of the cell below
    bounds: Ids  # depth d has the rows from `bounds[d]` to `bounds[d + 1]`

    @classmethod
    def of(cls, below: Ids, depths: Ids) -> Self:
        order = np.argsort(depths, kind="stable")
        rows = np.append(np.argsort(order), len(order))
        return cls(order, rows, rows[below[order]], np.append(0, np.bincount(depths).cumsum()))

    @classmethod
    def of_chains(cls, lengths: Ids, *, leftward: bool = False) -> Self:
        """For sequences that are joined end to end."""
        cells, stops = np.arange(lengths.sum()), np.repeat(lengths.cumsum(), lengths)
        depths = stops - 1 - cells if leftward else cells - stops + np.repeat(lengths, lengths)
        return cls.of(np.where(depths > 0, cells + (1 if leftward else -1), -1), depths)


def is_fused(values: Tensor) -> bool:
    """Whether the compiled passes can take this tensor."""
    return values.is_cpu and values.dtype == torch.float32


def taken(values: Tensor, rows: Ids) -> Tensor:
    return values.index_select(0, torch.as_tensor(rows, device=values.device))


def forest_lstm(inputs: Tensor, forest: Forest, weights: tuple[Tensor, ...]) -> Tensor:
    """The outputs [M, H] for `inputs` [M, I], both by row. `weights` are an LSTM's four, in PyTorch's order."""
    w_ih, w_hh, b_ih, b_hh = weights
    if is_fused(inputs):
        return _Fused.apply(inputs, w_ih, w_hh, b_ih + b_hh, forest)
    sizes, gates = np.diff(forest.bounds).tolist(), torch.addmm(b_ih + b_hh, inputs, w_ih.T)
    places = forest.below - np.repeat(np.append(0, forest.bounds[:-2]), sizes)  # within the depth below
    outputs, c = list[Tensor](), inputs.new_zeros(1)
    for gate, under in zip(gates.split(sizes), torch.as_tensor(places, device=inputs.device).split(sizes), strict=True):
        i, f, g, o = (torch.addmm(gate, outputs[-1][under], w_hh.T) if outputs else gate).chunk(4, dim=1)
        c = f.sigmoid() * (c[under] if outputs else c) + i.sigmoid() * g.tanh()
        outputs.append(o.sigmoid() * c.tanh())
    return torch.cat(outputs)


class _Fused(torch.autograd.Function):
    """Its products are NumPy's, whose BLAS has kernels for small matrices on every maker's CPU."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, w_ih: Tensor, w_hh: Tensor, bias: Tensor, forest: Forest) -> Tensor:
        x, of_input, of_state, biases = (each.detach().numpy() for each in (inputs, w_ih, w_hh, bias))
        gates, states = x @ of_input.T, np.empty((4, len(x) + 1, of_state.shape[1]), dtype=np.float32)
        _forward(gates, biases, w_hh.detach().T.contiguous().numpy(), forest.below, forest.bounds, states)
        context.kept = x, of_input, of_state, forest, gates, states
        return torch.from_numpy(states[0, :-1])

    @staticmethod
    def backward(context: Any, d_outputs: Tensor) -> tuple[Tensor | None, ...]:
        x, of_input, of_state, forest, gates, states = context.kept
        d_states, d_gates = np.zeros_like(states[:2]), np.empty_like(gates)
        d_states[0, :-1], deep = d_outputs.numpy(), slice(forest.bounds[1], len(x))
        d_bias = _backward(gates, of_state, forest.below, forest.bounds, states, d_states, d_gates)
        d_inputs = torch.from_numpy(d_gates @ of_input) if context.needs_input_grad[0] else None
        return d_inputs, *map(torch.from_numpy, (d_gates.T @ x, d_gates[deep].T @ states[3, deep], d_bias)), None


@njit(inline="always")
def _squash(values: Matrix, count: int) -> None:
    for block in range(-(-count // LANES)):
        store(values, block, sigmoid(load(values, block, 1)))


def _forward_pass(gates: Matrix, bias: Matrix, weight: Matrix, below: Ids, bounds: Ids, states: Matrix) -> None:
    """`gates` [M, 4H] comes as the inputs' share and leaves squashed. `states` [4, M + 1, H] gets h, c, tanh(c) and the
    h below. tanh(x) is 2 sigmoid(2x) − 1."""
    hidden, one, two = len(weight), np.float32(1), np.float32(2)
    states[:, -1] = 0
    work, slopes = np.zeros(4 * hidden + LANES, dtype=np.float32), np.ones(4 * hidden, dtype=np.float32)
    slopes[2 * hidden : 3 * hidden] = 2
    recurrent = np.zeros((np.diff(bounds).max(), 4 * hidden), dtype=np.float32)
    for depth in range(len(bounds) - 1):
        start, stop = bounds[depth], bounds[depth + 1]
        if depth:
            for row in range(start, stop):
                h_below, copy = states[0, below[row]], states[3, row]
                for j in range(hidden):
                    copy[j] = h_below[j]
            np.dot(states[3, start:stop], weight, recurrent[: stop - start])
        for row in range(start, stop):
            gate, added, c_below = gates[row], recurrent[row - start], states[1, below[row]]
            h, c, squashed = states[0, row], states[1, row], states[2, row]
            for j in range(4 * hidden):
                work[j] = (gate[j] + bias[j] + added[j]) * slopes[j]
            _squash(work, 4 * hidden)
            for j in range(4 * hidden):
                gate[j] = work[j] * slopes[j] + (one - slopes[j])
            i, f, g, o = gate[:hidden], gate[hidden:], gate[2 * hidden :], gate[3 * hidden :]
            for j in range(hidden):
                c[j] = f[j] * c_below[j] + i[j] * g[j]
                work[j] = two * c[j]
            _squash(work, hidden)
            for j in range(hidden):
                squashed[j] = two * work[j] - one
                h[j] = o[j] * squashed[j]


_forward = compiled(_forward_pass, simd)


@compiled
def _backward(
    gates: Matrix, weight: Matrix, below: Ids, bounds: Ids, states: Matrix, d_states: Matrix, d_gates: Matrix
) -> Matrix:
    """Fills `d_gates` from `d_states` [2, M + 1, H], which holds h's and c's, and returns the gradient of the bias."""
    hidden, one = weight.shape[1], np.float32(1)
    d_bias = np.zeros(4 * hidden, dtype=np.float32)
    passed = np.empty((np.diff(bounds).max(), hidden), dtype=np.float32)
    for depth in range(len(bounds) - 2, -1, -1):
        start, stop = bounds[depth], bounds[depth + 1]
        for row in range(start, stop):
            gate, d_gate, squashed, c_below = gates[row], d_gates[row], states[2, row], states[1, below[row]]
            d_h, d_c, d_c_below = d_states[0, row], d_states[1, row], d_states[1, below[row]]
            i, f, g, o = gate[:hidden], gate[hidden:], gate[2 * hidden :], gate[3 * hidden :]
            d_i, d_f, d_g, d_o = d_gate[:hidden], d_gate[hidden:], d_gate[2 * hidden :], d_gate[3 * hidden :]
            for j in range(hidden):
                d_c[j] += d_h[j] * o[j] * (one - squashed[j] * squashed[j])
                d_o[j] = d_h[j] * squashed[j] * o[j] * (one - o[j])
            for j in range(hidden):
                d_i[j] = d_c[j] * g[j] * i[j] * (one - i[j])
                d_g[j] = d_c[j] * i[j] * (one - g[j] * g[j])
            for j in range(hidden):
                d_f[j] = d_c[j] * c_below[j] * f[j] * (one - f[j])
                d_c_below[j] += d_c[j] * f[j]
            for j in range(4 * hidden):
                d_bias[j] += d_gate[j]
        if depth:
            np.dot(d_gates[start:stop], weight, passed[: stop - start])
            for row in range(start, stop):
                d_h_below, share = d_states[0, below[row]], passed[row - start]
                for j in range(hidden):
                    d_h_below[j] += share[j]
    return d_bias
