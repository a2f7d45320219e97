"""An interpolated Kneser-Ney language model (Chen and Goodman 1998, with one discount for each order).

A word's probability needs only the n-grams whose context ends in the word before it, and a few totals. So where all the
n-grams would not fit in memory, they are counted in parts, by that symbol. Every bit of the result stays the same.
"""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from curriculum.features.trie import (
    LENGTH,
    PREFIX,
    SUFFIX,
    SYMBOL,
    Int32,
    Int64,
    Trie,
    count_ngrams,
    find_ngrams,
    insert,
)
from curriculum.runtime.progress import log

Block = tuple[Int32, Int64]  # symbols, and the offsets of the sequences in them
Floats = NDArray[np.float64]
MEMORY = 5e9  # bytes for n-grams, which leaves a gigabyte of six for the rest
_NODE_BYTES = 56  # at most: 36 in the trie, and 20 while probabilities are estimated
_START = 1  # the node of the start symbol
_STRIDE = 2**18  # nodes estimated at a time, to bound the temporary arrays
_SPLIT = 4


@dataclass(frozen=True)
class KneserNey:
    """`blocks` reads the text again. Its symbols are below `end`, which closes each sequence and is predicted too."""

    blocks: Callable[[], Iterable[Block]]
    end: int
    order: int
    memory: float = MEMORY

    def mean_log_probabilities(self, scratch: Path | None = None) -> Floats:
        """For each sequence: nats a symbol, its end included. Parts need 8 bytes a symbol of disk, under `scratch`."""
        unigrams = np.zeros(self.end + 2, dtype=np.int64)
        rare = np.zeros((2, self.order + 1))
        waiting = [np.arange(self.end + 2)]
        parts = list[Int64]()
        while waiting:
            part, trie = waiting.pop(), None  # the last one's memory is freed first
            if trie := self._counted(part, bounded=len(part) > 1):
                _tally(trie, unigrams, rare)
                parts.append(part)
            else:
                waiting += [part[first::_SPLIT] for first in range(min(_SPLIT, len(part)))]
        rare[:, 1] = np.sum(unigrams == 1), np.sum(unigrams == 2)
        # Ney's estimate. Where a tiny text makes it 0 or 1, the customary 0.75.
        discounts = np.where(rare.all(axis=0), rare[0] / np.maximum(rare[0] + 2 * rare[1], 1), 0.75)
        if trie and len(parts) == 1:
            return _means(self._scored(trie, parts[0], unigrams, discounts))
        log.info(f"The n-grams are counted in {len(parts)} parts, so that they fit in memory.")
        with ExitStack() as stack:
            files = [stack.enter_context(tempfile.TemporaryFile(dir=scratch)) for _ in parts]
            owners = np.zeros(self.end + 2, dtype=np.int32)
            for number, (part, file) in enumerate(zip(parts, files, strict=True)):
                owners[part], trie = number, None
                trie = self._counted(part, bounded=False)
                assert trie
                file.writelines(values.data for values, _ in self._scored(trie, part, unigrams, discounts))
                file.seek(0)

            def merged(symbols: Int32, offsets: Int64) -> tuple[Floats, Int64]:
                its_owners = owners[np.insert(symbols, offsets[:-1], self.end + 1)]
                runs = (file.read(8 * n) for file, n in zip(files, np.bincount(its_owners), strict=False))
                values = np.empty(len(its_owners))
                values[np.argsort(its_owners, kind="stable")] = np.frombuffer(b"".join(runs))
                return values, offsets

            return _means(merged(*block) for block in self.blocks())

    def _found(self, trie: Trie, part: Int64) -> Iterator[tuple[Int32, Int64]]:
        followed = np.bincount(part, minlength=self.end + 2) > 0
        for symbols, offsets in self.blocks():
            trie.reserve(self.order * (len(symbols) + len(offsets)))
            found, trie.size = find_ngrams(
                trie.nodes, trie.slots, trie.size, symbols, offsets, self.order, _START, followed
            )
            yield found, offsets

    def _counted(self, part: Int64, *, bounded: bool) -> Trie | None:
        """The n-grams that follow these symbols, or None if they are too many. A mere context has a count of 0."""
        trie = Trie()
        trie.reserve(1)
        trie.size = insert(trie.nodes, trie.slots, trie.counts, 1, np.array([self.end + 1], np.int32), np.arange(2), 0)
        for found, _ in self._found(trie, part):
            count_ngrams(trie.nodes, trie.counts, found)
            if bounded and trie.size * _NODE_BYTES > self.memory:
                return None
        return trie

    def _scored(self, trie: Trie, part: Int64, unigrams: Int64, discounts: Floats) -> Iterator[tuple[Floats, Int64]]:
        values = _log_probabilities(trie, unigrams, discounts)
        return ((values[found], offsets) for found, offsets in self._found(trie, part))


def _counted_nodes(trie: Trie) -> Iterator[Int64]:
    for first in range(0, trie.size, _STRIDE):
        yield first + np.flatnonzero(trie.counts[first : first + _STRIDE])


def _tally(trie: Trie, unigrams: Int64, rare: Floats) -> None:
    """Adds a part's counts of single symbols, and to `rare` [2, order + 1] its n-grams seen once and twice."""
    for chosen in _counted_nodes(trie):
        lengths = trie.nodes[chosen, LENGTH]
        counts = trie.counts[chosen]
        unigrams[trie.nodes[chosen[lengths == 1], SYMBOL]] += counts[lengths == 1]
        rare += [np.bincount(lengths[counts == times], minlength=rare.shape[1]) for times in (1, 2)]


def _log_probabilities(trie: Trie, unigrams: Int64, discounts: Floats) -> Floats:
    """P(w | h) = (c(hw) − D) / c(h·) + γ(h) P(w | h without its first symbol), where γ(h) = D N₁₊(h·) / c(h·)."""
    totals = np.zeros(trie.size)
    followers = np.zeros(trie.size, dtype=np.int32)
    for chosen in _counted_nodes(trie):
        np.add.at(totals, trie.nodes[chosen, PREFIX], trie.counts[chosen].astype(np.float64))
        np.add.at(followers, trie.nodes[chosen, PREFIX], np.int32(1))
    totals[0], followers[0] = unigrams.sum(), np.count_nonzero(unigrams)
    probability = np.full(trie.size, 1 / followers[0].item())
    for length, discount in enumerate(discounts[1:], 1):
        for chosen in _counted_nodes(trie):
            chosen = chosen[trie.nodes[chosen, LENGTH] == length]
            context = trie.nodes[chosen, PREFIX]
            shorter = probability[trie.nodes[chosen, SUFFIX]]
            counts = trie.counts[chosen] if length > 1 else unigrams[trie.nodes[chosen, SYMBOL]]
            probability[chosen] = (counts - discount + discount * shorter * followers[context]) / totals[context]
    return np.log(probability, out=probability)


def _means(blocks: Iterable[tuple[Floats, Int64]]) -> Floats:
    sized = ((values, np.diff(offsets) + 1) for values, offsets in blocks)
    return np.concatenate([np.bincount(np.repeat(np.arange(len(n)), n), values) / n for values, n in sized])
