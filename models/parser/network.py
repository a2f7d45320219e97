"""The stack-LSTM dependency parser of Dyer et al. 2015, over the word encoder's output.

Shapes: B sentences, T tokens (right-padded), N tokens or nodes of a batch joined, D vector width, H hidden units.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn

from curriculum.models.forest import Forest, forest_lstm, taken
from curriculum.models.parser.stack_lstm import LiveStacks, StackLSTM
from curriculum.models.parser.transitions import LEFT, RIGHT, ROOT, SHIFT, SWAP, Derivation, legal_kinds

_ACTION_WIDTH = 16
_HISTORY_WIDTH = 32
_BLIND_STEPS = 8  # of decoding, between two looks at which sentences are done


class Parser(nn.Module):
    kinds: Tensor

    def __init__(self, dim: int, hidden: int, kinds: Sequence[int]) -> None:
        """`kinds` gives the kind of each action."""
        super().__init__()
        self.register_buffer("kinds", torch.tensor(kinds), persistent=False)
        self.token = nn.Sequential(nn.Linear(dim, hidden), nn.ReLU())
        self.relation = nn.Embedding(len(kinds), _ACTION_WIDTH)
        self.composition = nn.Linear(2 * hidden + _ACTION_WIDTH, hidden)
        self.stack = StackLSTM(hidden, hidden)
        self.buffer = StackLSTM(hidden, hidden)
        self.action = nn.Embedding(len(kinds) + 1, _ACTION_WIDTH)  # the last starts every history
        self.history = nn.LSTM(_ACTION_WIDTH, _HISTORY_WIDTH, batch_first=True)
        self.choose = nn.Sequential(
            nn.Linear(2 * hidden + _HISTORY_WIDTH, hidden), nn.ReLU(), nn.Linear(hidden, len(kinds))
        )

    def compose(self, head: Tensor, dependent: Tensor, action: Tensor) -> Tensor:
        """c = tanh(U [h; d; r] + e) (section 3.4)."""
        return self.composition(torch.cat([head, dependent, self.relation(action)], dim=-1)).tanh()

    def logits(self, stack: Tensor, buffer: Tensor, history: Tensor, legal: Tensor) -> Tensor:
        """Action scores from the three summaries (section 3.1). `legal` [..., 5] is by kind."""
        scores = self.choose(torch.cat([stack, buffer, history], dim=-1))
        return scores.masked_fill(~legal[..., self.kinds], -torch.inf)

    def forward(self, vectors: Tensor, derivations: Sequence[Derivation]) -> Tensor:
        """The summed negative log-likelihood of the oracle's actions, for the sentences' `vectors` [N, D] joined."""
        device = vectors.device
        compositions, stack, buffer, steps = _joined(derivations)
        nodes, place = self._all_nodes(self.token(vectors), compositions)
        stack[:, 0], buffer[:, 0] = place[stack[:, 0]], place[buffer[:, 0]]
        counts = np.array([len(derivation.steps) for derivation in derivations])
        chains = Forest.of_chains(counts)
        previous = np.where(chains.below < len(steps), steps[chains.order - 1, 2], len(self.kinds))
        history = forest_lstm(taken(self.action.weight, previous), chains, tuple(self.history.parameters()))
        logits = self.logits(
            self.stack(nodes, stack, steps[:, 0]),
            self.buffer(nodes, buffer, steps[:, 1]),
            taken(history, chains.rows[:-1]),
            torch.as_tensor(np.concatenate([derivation.legal for derivation in derivations]), device=device),
        )
        return F.cross_entropy(logits, torch.as_tensor(steps[:, 2], device=device), reduction="sum")

    def _all_nodes(self, words: Tensor, compositions: NDArray[np.int64]) -> tuple[Tensor, NDArray[np.int64]]:
        """Every node's vector, made one tree level at a time, and the row at which each node ended up."""
        order = np.argsort(compositions[:, 3], kind="stable")
        place = np.concatenate([np.arange(len(words)), len(words) + np.argsort(order)])
        sizes = np.bincount(compositions[:, 3])[1:].tolist()
        if not sizes:
            return words, place
        pairs = torch.as_tensor(place[compositions[order, :2]], device=words.device)
        actions = torch.as_tensor(compositions[order, 2], device=words.device)
        # `compose`, with the relation's share made for all levels at once.
        of_pair, of_relation = self.composition.weight.T.split([2 * words.shape[1], _ACTION_WIDTH])
        shares = torch.addmm(self.composition.bias, self.relation(actions), of_relation)
        return _Composed.apply(words, shares, of_pair, pairs, sizes), place

    @torch.no_grad()
    def decode(self, vectors: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Greedy parses of `vectors` [B, T, D]: each word's head (-1 for the root) and the action that attached it."""
        state = Decoding(self, vectors, mask)
        while len(state.rows):
            for _ in range(_BLIND_STEPS):
                state.step()
            state.drop_finished()
        return state.heads[:, :-1], state.arcs[:, :-1]


class Decoding:
    """A batch of parses under way. Every sentence takes the same operations, so a step never waits for the device."""

    def __init__(self, parser: Parser, vectors: Tensor, mask: Tensor) -> None:
        count, length = mask.shape
        tokens = parser.token(vectors)
        self._parser = parser
        self.rows = torch.arange(count, device=mask.device)
        self._stack = LiveStacks(parser.stack, count, length)
        self._buffer = LiveStacks(parser.buffer, count, length)
        for word in reversed(range(length)):
            self._buffer.push(tokens[:, word], torch.full_like(self.rows, word), mask[:, word])
        self.heads, self.arcs = self.rows.new_full((2, count, length + 1), -1)  # the last column takes idle writes
        self._action = torch.full_like(self.rows, len(parser.kinds))
        self._going = torch.ones_like(mask[:, 0])
        self._memory = tuple(tokens.new_zeros(2, 1, count, _HISTORY_WIDTH))

    def step(self) -> None:
        parser = self._parser
        stack = self._stack
        buffer = self._buffer
        history, self._memory = parser.history(parser.action(self._action)[:, None], self._memory)
        top, top_word = stack.entry(0)
        under, under_word = stack.entry(1)
        front, front_word = buffer.entry(0)
        legal = torch.stack(legal_kinds(stack.size, buffer.size, under_word < top_word), dim=1)
        logits = parser.logits(stack.output(), buffer.output(), history[:, 0], legal)
        self._action = action = logits.nan_to_num(0, neginf=-torch.inf).argmax(1)
        chosen = parser.kinds[action]
        shift, swap, left, right, root = ((chosen == kind) & self._going for kind in (SHIFT, SWAP, LEFT, RIGHT, ROOT))
        reducing = left | right
        self._going = self._going & ~root

        head, dependent = under_word.where(right, top_word), under_word.where(left, top_word)
        attached = self.rows, dependent.where(reducing | root, self.heads.shape[1] - 1)
        self.heads[attached], self.arcs[attached] = head.where(reducing, -1), action
        node = parser.compose(under.where(right[:, None], top), under.where(left[:, None], top), action)
        node = front.where(shift[:, None], node.where(reducing[:, None], top))
        stack.size = stack.size - 2 * (reducing | swap)
        buffer.size = buffer.size - shift.long()
        stack.push(node, front_word.where(shift, head), self._going)
        if not swap.is_cpu or swap.any():  # swaps are rare, and on a CPU looking costs nothing
            buffer.push(under, under_word, swap)

    def drop_finished(self) -> None:
        kept = self._going.nonzero()[:, 0]
        self.rows, self._action, self._going = self.rows[kept], self._action[kept], self._going[kept]
        self._memory = tuple(part[:, kept] for part in self._memory)
        self._stack.keep(kept)
        self._buffer.keep(kept)


class _Composed(torch.autograd.Function):
    """The words and then their compositions, a level at a time. Autograd would copy all nodes at each level."""

    @staticmethod
    def forward(context: Any, words: Tensor, shares: Tensor, weight: Tensor, pairs: Tensor, sizes: list[int]) -> Tensor:
        nodes = torch.cat([words, shares])
        for pair, level in zip(pairs.split(sizes), nodes[len(words) :].split(sizes), strict=True):
            level.addmm_(nodes.index_select(0, pair.flatten()).view(len(pair), -1), weight).tanh_()
        context.save_for_backward(nodes, weight, pairs)
        context.sizes = sizes
        return nodes

    @staticmethod
    def backward(context: Any, d_nodes: Tensor) -> tuple[Tensor, Tensor, Tensor, None, None]:
        nodes, weight, pairs = context.saved_tensors
        d_nodes = d_nodes.clone()
        words = len(nodes) - len(pairs)
        parts = (values.split(context.sizes) for values in (pairs, d_nodes[words:], 1 - nodes[words:] ** 2))
        for pair, d_level, slope in reversed(list(zip(*parts, strict=True))):
            d_nodes.index_add_(0, pair.flatten(), (d_level.mul_(slope) @ weight.T).view(2 * len(pair), -1))
        children = nodes.index_select(0, pairs.flatten()).view(len(pairs), -1)
        return d_nodes[:words], d_nodes[words:], children.T @ d_nodes[words:], None, None


def _joined(
    derivations: Sequence[Derivation],
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    """The tables of several derivations as one derivation's, in which all words come before all compositions."""
    words = np.array([derivation.words for derivation in derivations])
    first_word = np.cumsum(words) - words

    def join(tables: list[NDArray[np.int32]]) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
        sizes = np.array([len(table) for table in tables])
        return (
            np.concatenate(tables).astype(np.int64),
            np.repeat(np.arange(len(derivations)), sizes),
            np.cumsum(sizes) - sizes,
        )

    def renumber_nodes(nodes: NDArray[np.int64], of: NDArray[np.int64]) -> None:
        nodes += np.where(nodes < words[of], first_word[of], first_composition[of] - words[of])

    def renumber_cells(cells: NDArray[np.int64], first: NDArray[np.int64]) -> None:
        cells += np.where(cells < 0, 0, first)

    compositions, of, first_composition = join([derivation.compositions for derivation in derivations])
    first_composition += words.sum()
    renumber_nodes(compositions[:, :2], of[:, None])
    steps, of_step, _ = join([derivation.steps for derivation in derivations])
    stacks = []
    for column, tables in enumerate(
        ([derivation.stack for derivation in derivations], [derivation.buffer for derivation in derivations])
    ):
        cells, of, first = join(tables)
        renumber_nodes(cells[:, 0], of)
        renumber_cells(cells[:, 1], first[of])
        renumber_cells(steps[:, column], first[of_step])
        stacks.append(cells)
    return compositions, stacks[0], stacks[1], steps
