"""A trie of integer sequences in flat arrays, and the compiled walks over it for n-gram counts and for titles.

They share a file because numba's disk cache would miss an edit to a helper in another. Node 0 is the empty sequence.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from curriculum.runtime.compiling import compiled
from curriculum.runtime.errors import CurriculumError

Int32 = NDArray[np.int32]
Int64 = NDArray[np.int64]
PREFIX, SYMBOL, SUFFIX, LENGTH = range(4)
_SPREAD = np.uint64(0x9E3779B97F4A7C15)


class Trie:
    """`nodes` [capacity, 4] holds each sequence without its last symbol, that symbol, the sequence without its first
    symbol (for n-grams only), and its length. `slots` is a hash table from (prefix, symbol) to node."""

    def __init__(self) -> None:
        self.nodes = np.zeros((1, 4), dtype=np.int32)
        self.counts = np.zeros(1, dtype=np.int64)
        self.slots = np.zeros(2, dtype=np.int32)
        self.size = 1

    def reserve(self, more: int) -> None:
        needed = self.size + more
        if needed >= 2**31:
            raise CurriculumError("There are over 2^31 different n-grams. Lower features.word_lm_order.")
        if needed > len(self.nodes):  # in place: the allocator moves the pages rather than copying them
            self.nodes.resize((needed, 4), refcheck=False)
            self.counts.resize(needed, refcheck=False)
        if 3 * needed > 2 * len(self.slots):
            del self.slots
            self.slots = np.zeros(min(3 * needed, 2**32), dtype=np.int32)
            _rehash(self.nodes, self.slots, self.size)


@njit(inline="always")
def _slot(nodes: Int32, slots: Int32, prefix: int, symbol: int) -> int:
    """Where a node is, or where it would go."""
    mixed = (np.uint64(prefix) << np.uint64(32) | np.uint64(symbol)) * _SPREAD
    mixed = (mixed ^ mixed >> np.uint64(32)) * _SPREAD
    slot = int(np.int64((mixed >> np.uint64(32)) * np.uint64(len(slots)) >> np.uint64(32)))
    while slots[slot] and not (nodes[slots[slot], PREFIX] == prefix and nodes[slots[slot], SYMBOL] == symbol):
        slot = slot + 1 if slot + 1 < len(slots) else 0
    return slot


@njit(inline="always")
def _add(nodes: Int32, slots: Int32, node: int, prefix: int, symbol: int, suffix: int) -> None:
    slots[_slot(nodes, slots, prefix, symbol)] = node
    nodes[node, PREFIX], nodes[node, SYMBOL], nodes[node, SUFFIX] = prefix, symbol, suffix
    nodes[node, LENGTH] = nodes[prefix, LENGTH] + 1


@compiled
def _rehash(nodes: Int32, slots: Int32, size: int) -> None:
    for node in range(1, size):
        slots[_slot(nodes, slots, nodes[node, PREFIX], nodes[node, SYMBOL])] = node


@compiled
def find_ngrams(
    nodes: Int32,
    slots: Int32,
    size: int,
    symbols: Int32,
    offsets: Int64,
    order: int,
    start: int,
    followed: NDArray[np.bool_],
) -> tuple[Int32, int]:
    """The node of the longest n-gram at each place of `start symbols… end` that comes after a `followed` symbol, and
    the new size. Missing nodes are added, each after its suffix. `start` is a node, and `end` the symbol before its."""
    found, count = np.empty(len(symbols) + len(offsets), dtype=np.int32), 0
    contexts, opening = np.empty(order, dtype=np.int32), nodes[start, SYMBOL]
    for sequence in range(len(offsets) - 1):
        first, stop = offsets[sequence], offsets[sequence + 1]
        node, reached = start, first
        for wanted in range(first, stop + 1):
            if not followed[symbols[wanted - 1] if wanted > first else opening]:
                continue
            if reached <= wanted - order + 1 and reached < wanted:  # what lies further back is no context
                node, reached = 0, wanted - order + 1
            for place in range(reached, wanted + 1):
                symbol = symbols[place] if place < stop else opening - 1
                context = nodes[node, SUFFIX] if nodes[node, LENGTH] == order else node
                node, missing = slots[_slot(nodes, slots, context, symbol)], 0
                while not node:
                    contexts[missing] = context
                    missing += 1
                    if not context:
                        break
                    context = nodes[context, SUFFIX]
                    node = slots[_slot(nodes, slots, context, symbol)]
                for level in range(missing - 1, -1, -1):
                    _add(nodes, slots, size, contexts[level], symbol, node)
                    node, size = size, size + 1
            found[count], count, reached = node, count + 1, wanted + 1
    return found[:count], size


@compiled
def count_ngrams(nodes: Int32, counts: Int64, found: Int32) -> None:
    """As Kneser-Ney needs: these n-grams count their occurrences, and each suffix the different symbols before it."""
    for node in found:
        counts[node] += 1
        while counts[node] == 1 and nodes[node, SUFFIX]:
            node = nodes[node, SUFFIX]
            counts[node] += 1


@compiled
def insert(nodes: Int32, slots: Int32, counts: Int64, size: int, symbols: Int32, offsets: Int64, mark: int) -> int:
    """Adds whole sequences, setting the count of each to `mark`, and returns the new size."""
    for sequence in range(len(offsets) - 1):
        node = 0
        for place in range(offsets[sequence], offsets[sequence + 1]):
            prefix, node = node, slots[_slot(nodes, slots, node, symbols[place])]
            if not node:
                _add(nodes, slots, size, prefix, symbols[place], 0)
                node, size = size, size + 1
        counts[node] = mark
    return size


@compiled
def count_matches(nodes: Int32, slots: Int32, counts: Int64, symbols: Int32, offsets: Int64) -> Int64:
    """How many runs of each sequence were inserted. A walk is no longer than the longest of those."""
    matches = np.zeros(len(offsets) - 1, dtype=np.int64)
    for sequence in range(len(matches)):
        for first in range(offsets[sequence], offsets[sequence + 1]):
            node = 0
            for place in range(first, offsets[sequence + 1]):
                node = slots[_slot(nodes, slots, node, symbols[place])]
                if not node:
                    break
                matches[sequence] += counts[node]
    return matches
