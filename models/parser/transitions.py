"""Arc-standard transitions with SWAP (Nivre 2009), their oracle, and every state of a derivation.

Words are numbered from 0, and the root's head is -1. The last word on the stack becomes the root by a ROOT action, so
any legal sequence gives a tree with exactly one root.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

SHIFT, SWAP, LEFT, RIGHT, ROOT = range(5)


class Action(NamedTuple):
    kind: int
    relation: str = ""


def oracle(heads: Sequence[int], relations: Sequence[str]) -> list[Action]:
    """The actions that build a tree. A SWAP is put off while the buffer's front belongs with the stack's top, which
    takes far fewer of them (Nivre, Kuhlmann and Hall 2009)."""
    rank = _projective_ranks(heads)
    component = list(range(len(heads)))  # the head of each word's largest subtree that needs no SWAP

    def run(swapping: bool) -> list[Action]:
        missing = np.bincount(np.add(heads, 1), minlength=len(heads) + 1)[1:].tolist()
        stack: list[int] = []
        buffer = list(reversed(range(len(heads))))
        actions = []
        while True:
            if len(stack) > 1:
                under, top = stack[-2:]
                kind, head, dependent = (LEFT, top, under) if heads[under] == top else (RIGHT, under, top)
                if heads[dependent] == head and not missing[dependent]:
                    stack[-2:] = [head]
                    missing[head] -= 1
                    actions.append(Action(kind, relations[dependent]))
                    if not swapping:
                        component[dependent] = head
                    continue
                if swapping and rank[top] < rank[under] and not (buffer and find(top) == find(buffer[-1])):
                    buffer.append(stack.pop(-2))
                    actions.append(Action(SWAP))
                    continue
            if not buffer:
                return [*actions, Action(ROOT, relations[stack[0]])] if len(stack) == 1 else []
            stack.append(buffer.pop())
            actions.append(Action(SHIFT))

    def find(word: int) -> int:
        while component[word] != word:
            word = component[word]
        return word

    return run(swapping=False) or run(swapping=True)


def _projective_ranks(heads: Sequence[int]) -> list[int]:
    """Each word's place in an in-order walk of the tree: the order in which the tree would be projective."""
    families: list[list[int]] = [[] for _ in range(len(heads) + 1)]
    for word, head in enumerate(heads):
        families[head].append(word)
        families[word].append(~word)  # the head itself, among its children
    ranks = [0] * len(heads)
    agenda = families[-1]
    place = 0
    while agenda:
        word = agenda.pop()
        if word < 0:
            ranks[~word], place = place, place + 1
        else:
            agenda.extend(reversed(families[word]))
    return ranks


def legal_kinds(depth: Any, waiting: Any, in_order: Any) -> tuple[Any, ...]:
    """Which kinds of action are legal, given the sizes of stack and buffer, and whether the stack's top two words are
    in sentence order. The arguments are numbers or tensors."""
    return waiting > 0, (depth > 1) & in_order, depth > 1, depth > 1, (depth == 1) & (waiting == 0)


class Derivation(NamedTuple):
    """Everything that a stack-LSTM computes along a known sequence of actions.

    Nodes are the words and then the compositions, in the order they are made. A cell is one push; -1 is no cell.
    """

    words: int
    compositions: NDArray[np.int32]  # [words - 1, 4]: head node, dependent node, action, level
    stack: NDArray[np.int32]  # [cells, 3]: node, the cell below, depth
    buffer: NDArray[np.int32]  # [cells, 3]
    steps: NDArray[np.int32]  # [actions, 3]: top cell of the stack, top cell of the buffer, action
    legal: NDArray[np.bool_]  # [actions, 5], by kind


class _Cells:
    """A stack that remembers every cell ever pushed."""

    def __init__(self) -> None:
        self.cells: list[tuple[int, int, int]] = []
        self.top = -1
        self.size = 0

    def push(self, node: int) -> None:
        self.cells.append((node, self.top, self.size))
        self.top, self.size = len(self.cells) - 1, self.size + 1

    def pop(self) -> int:
        node, self.top, self.size = self.cells[self.top]
        return node


def derive(words: int, actions: Sequence[int], kinds: Sequence[int]) -> Derivation:
    """Follows `actions`, which index `kinds`."""
    stack = _Cells()
    buffer = _Cells()
    for word in reversed(range(words)):
        buffer.push(word)
    head_word = list(range(words))
    level = [0] * words
    compositions = []
    steps = []
    legal = []
    for action in actions:
        node, below, _ = stack.cells[stack.top] if stack.size else (0, -1, 0)
        legal.append(
            legal_kinds(stack.size, buffer.size, below >= 0 and head_word[stack.cells[below][0]] < head_word[node])
        )
        steps.append((stack.top, buffer.top, action))
        kind = kinds[action]
        if kind == SHIFT:
            stack.push(buffer.pop())
        elif kind == SWAP:
            top = stack.pop()
            buffer.push(stack.pop())
            stack.push(top)
        elif kind != ROOT:
            top, under = stack.pop(), stack.pop()
            head, dependent = (top, under) if kind == LEFT else (under, top)
            stack.push(len(level))
            head_word.append(head_word[head])
            level.append(max(level[head], level[dependent]) + 1)
            compositions.append((head, dependent, action, level[-1]))
    table = partial(np.array, dtype=np.int32)
    return Derivation(
        words,
        table(compositions).reshape(-1, 4),
        table(stack.cells),
        table(buffer.cells),
        table(steps),
        np.array(legal),
    )
