"""An interpolated Kneser-Ney language model (Chen and Goodman 1998, with one discount for each order)."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from curriculum.features.trie import LENGTH, PREFIX, SUFFIX, Int32, Int64, Trie, child, count_ngrams, insert, sum_ngrams

Block = tuple[Int32, Int64]  # symbols, and the offsets of the sequences in them
_START = 1  # the node of the start symbol
_STRIDE = 2**20  # nodes estimated at a time, to bound the temporary arrays


class KneserNey:
    """Symbols are below `end`, which closes each sequence and is predicted too. `start` is only ever context."""

    def __init__(self, blocks: Iterable[Block], symbols: int, order: int) -> None:
        self.order, self.end, self.start = order, symbols, symbols + 1
        self._trie = trie = Trie()
        trie.reserve(1)
        trie.size = insert(trie.nodes, trie.slots, trie.counts, 1, np.array([self.start], np.int32), np.arange(2), 0)
        for block, offsets in blocks:
            trie.reserve(order * (len(block) + len(offsets)))
            trie.size = count_ngrams(
                trie.nodes, trie.slots, trie.counts, trie.size, block, offsets, order, _START, self.end
            )
        self._estimate()

    def _estimate(self) -> None:
        """P(w | h) = (c(hw) − D) / c(h·) + γ(h) P(w | h without its first symbol), where γ(h) = D N₁₊(h·) / c(h·)."""
        trie = self._trie
        parts = [slice(first, min(first + _STRIDE, trie.size)) for first in range(_START + 1, trie.size, _STRIDE)]
        totals, self._followers = np.zeros(trie.size), np.zeros(trie.size, dtype=np.int32)
        once, twice = np.zeros((2, self.order + 1))
        for part in parts:
            nodes, counts = trie.nodes[part], trie.counts[part]
            np.add.at(totals, nodes[:, PREFIX], counts.astype(np.float64))
            np.add.at(self._followers, nodes[:, PREFIX], np.int32(1))
            once += np.bincount(nodes[counts == 1, LENGTH], minlength=self.order + 1)
            twice += np.bincount(nodes[counts == 2, LENGTH], minlength=self.order + 1)
        # Ney's estimate. Where a tiny text makes it 0 or 1, the customary 0.75.
        self.discounts = np.where(once * twice > 0, once / np.maximum(once + 2 * twice, 1), 0.75)
        uniform = 1 / self._followers[0].item()
        probability = np.full(trie.size, uniform)
        for length in range(1, self.order + 1):
            discount = self.discounts[length]
            for part in parts:
                chosen = part.start + np.flatnonzero(trie.nodes[part, LENGTH] == length)
                context, shorter = trie.nodes[chosen, PREFIX], probability[trie.nodes[chosen, SUFFIX]]
                probability[chosen] = (
                    trie.counts[chosen] - discount + discount * shorter * self._followers[context]
                ) / totals[context]
        self._totals, self._log_probability = totals, np.log(probability, out=probability)

    def probability(self, context: Sequence[int], symbol: int) -> float:
        """P(symbol | context), for any context and any symbol that the text had."""
        nodes, slots = self._trie.nodes, self._trie.slots
        context, factor = context[max(len(context) - self.order + 1, 0) :], 1.0
        for first in range(len(context) + 1):
            node = 0
            for previous in context[first:]:
                if not (node := child(nodes, slots, node, previous)):
                    break
            else:
                if found := child(nodes, slots, node, symbol):
                    return factor * float(np.exp(self._log_probability[found]))
                if self._totals[node]:
                    factor *= (
                        self.discounts[nodes[node, LENGTH] + 1] * float(self._followers[node]) / self._totals[node]
                    )
        return 0.0

    def mean_log_probabilities(self, blocks: Iterable[Block]) -> NDArray[np.float64]:
        """For each sequence of the text that the model was estimated on: nats a symbol, its end included."""
        trie, values = self._trie, self._log_probability
        return np.concatenate(
            [
                sum_ngrams(trie.nodes, trie.slots, values, block, offsets, self.order, _START, self.end)
                / (np.diff(offsets) + 1)
                for block, offsets in blocks
            ]
        )
