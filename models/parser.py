"""The stack-LSTM dependency parser of Dyer et al. 2015, on word vectors alone.

Shapes: B sentences, T tokens (right-padded), N tokens or nodes of a batch joined, D vector width, H hidden units.
"""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn

from curriculum.models.stack_lstm import LiveStacks, StackLSTM
from curriculum.models.transitions import LEFT, RIGHT, ROOT, SHIFT, SWAP, Derivation, legal_kinds

_ACTION_WIDTH = 16
_HISTORY_WIDTH = 32


class Parser(nn.Module):
    kinds: Tensor

    def __init__(self, dim: int, hidden: int, kinds: Sequence[int]) -> None:
        """`kinds` gives the kind of each action."""
        super().__init__()
        self.register_buffer("kinds", torch.tensor(kinds), persistent=False)
        self.token = nn.Sequential(nn.Linear(dim, hidden), nn.ReLU())
        self.relation = nn.Embedding(len(kinds), _ACTION_WIDTH)
        self.composition = nn.Linear(2 * hidden + _ACTION_WIDTH, hidden)
        self.stack, self.buffer = StackLSTM(hidden, hidden), StackLSTM(hidden, hidden)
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
        taken = np.arange(counts.max()) < counts[:, None]
        previous = np.full((len(derivations), counts.max() + 1), len(self.kinds))
        previous[:, 1:][taken] = steps[:, 2]
        history = self.history(self.action(torch.as_tensor(previous[:, :-1], device=device)))[0].flatten(0, 1)
        logits = self.logits(
            self.stack(nodes, stack, steps[:, 0]),
            self.buffer(nodes, buffer, steps[:, 1]),
            history.index_select(0, torch.as_tensor(np.flatnonzero(taken), device=device)),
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
        nodes = words
        for pair, share in zip(pairs.split(sizes), shares.split(sizes), strict=True):
            children = nodes.index_select(0, pair.flatten()).view(len(pair), -1)
            nodes = torch.cat([nodes, torch.addmm(share, children, of_pair).tanh()])
        return nodes, place

    @torch.no_grad()
    def decode(self, vectors: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Greedy parses of `vectors` [B, T, D]: each word's head (-1 for the root) and the action that attached it."""
        count, length = mask.shape
        tokens, rows = self.token(vectors), torch.arange(count, device=mask.device)
        stack, buffer = LiveStacks(self.stack, count, length), LiveStacks(self.buffer, count, length)
        for word in reversed(range(length)):
            having = rows[mask[:, word]]
            buffer.push(having, tokens[having, word], torch.full_like(having, word))
        heads, arcs = torch.full((2, count, length), -1, device=mask.device)
        action, memory = torch.full_like(rows, len(self.kinds)), None
        while len(rows):
            history, memory = self.history(self.action(action)[:, None], memory)
            in_order = stack.word(rows, 1) < stack.word(rows, 0)
            legal = torch.stack(legal_kinds(stack.size[rows], buffer.size[rows], in_order), dim=1)
            logits = self.logits(stack.output(rows), buffer.output(rows), history[:, 0], legal)
            action = logits.nan_to_num(0, neginf=-torch.inf).argmax(1)
            kind = self.kinds[action]

            shifting, swapping, reducing = rows[kind == SHIFT], rows[kind == SWAP], (kind == LEFT) | (kind == RIGHT)
            stack.push(shifting, *buffer.pop(shifting))
            if len(swapping):
                top = stack.pop(swapping)
                buffer.push(swapping, *stack.pop(swapping))
                stack.push(swapping, *top)
            joining, left = rows[reducing], kind[reducing] == LEFT
            (top_node, top_word), (under_node, under_word) = stack.pop(joining), stack.pop(joining)
            head, dependent = top_word.where(left, under_word), under_word.where(left, top_word)
            heads[joining, dependent], arcs[joining, dependent] = head, action[reducing]
            left = left[:, None]
            node = self.compose(top_node.where(left, under_node), under_node.where(left, top_node), action[reducing])
            stack.push(joining, node, head)

            done = kind == ROOT
            arcs[rows[done], stack.word(rows[done], 0)] = action[done]
            rows, action, memory = rows[~done], action[~done], (memory[0][:, ~done], memory[1][:, ~done])
        return heads, arcs


def _joined(
    derivations: Sequence[Derivation],
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    """The tables of several derivations as one derivation's, in which all words come before all compositions."""
    words = np.array([derivation.words for derivation in derivations])
    first_word = np.cumsum(words) - words
    first_composition = words.sum() + first_word - np.arange(len(derivations))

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

    compositions, of, _ = join([derivation.compositions for derivation in derivations])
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
