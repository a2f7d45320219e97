"""The random part of CBOW training, compiled: subsampling, windows, negatives and stages.

Shapes: V words, E examples, K negatives, P paragraphs.
The generator is SplitMix64 (Steele, Lea and Flood 2014), whose whole state is one counter.
"""

from typing import NamedTuple, Self

import numpy as np
from numba import njit
from numpy.typing import NDArray

from curriculum.runtime.compiling import compiled

_STEP = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_LOW = np.uint64(2**32 - 1)
REUSE_GAP = 16  # examples between two uses of a negative, outside a block: more than a window, so contexts differ
LOOKAHEAD = 128  # the kernel may read this many examples past the last


class Examples(NamedTuple):
    """Draws for a run of paragraphs. The context of example e is `words[starts[e]:stops[e]]` without e itself."""

    words: NDArray[np.uint32]  # [E], the tokens that subsampling kept
    starts: NDArray[np.uint32]  # [E]
    stops: NDArray[np.uint32]  # [E]
    negatives: NDArray[np.uint32]  # [E, K], of which the first `negative_rows` are filled
    stages: NDArray[np.uint32]  # [E]
    rates: NDArray[np.float32]  # [E]
    weights: NDArray[np.float32]  # [E]

    @classmethod
    def empty(cls, capacity: int, negatives: int) -> Self:
        size = capacity + LOOKAHEAD
        words, starts, stops, stages = np.zeros((4, size), dtype=np.uint32)
        rates, weights = np.zeros((2, size), dtype=np.float32)
        return cls(words, starts, stops, np.zeros((size, negatives), dtype=np.uint32), stages, rates, weights)


class Sampler(NamedTuple):
    """What stays fixed while a corpus is trained."""

    tokens: NDArray[np.int32]  # surface ids
    offsets: NDArray[np.int64]  # [P + 1]
    lexicon: NDArray[np.uint64]  # [surface types]: the word in the high half, its cut-off for being kept in the low
    noise: NDArray[np.uint64]  # alias table [V]
    stage_odds: NDArray[np.uint64]  # alias table, or empty where progress sets the stage
    weights: NDArray[np.float32]  # [P]
    stages: int
    window: int
    sharing: int  # examples that have the same negatives
    rate: float
    lr_decay: float  # the share of the rate that is gone at the end
    total: int  # tokens in all passes


def keep_probabilities(counts: NDArray[np.int64], sample: float) -> NDArray[np.float64]:
    """word2vec's subsampling: √(t/f) + t/f, for relative frequency f. A `sample` of 0 keeps every token."""
    ratio = sample * counts.sum() / counts
    return np.minimum(np.sqrt(ratio) + ratio, 1.0) if sample else np.ones(len(counts))


def noise_probabilities(counts: NDArray[np.int64]) -> NDArray[np.float64]:
    """word2vec's distribution of negatives: count^0.75."""
    odds = counts**0.75
    return odds / odds.sum()


def uses_by_example(counts: NDArray[np.int64], sample: float, window: int, negatives: int) -> NDArray[np.float64]:
    """How often a CBOW example is expected to use each word's input row and its output row, [2, V]."""
    trained = counts * keep_probabilities(counts, sample)
    share = trained / trained.sum()
    return np.stack([share * (window + 1), share + negatives * noise_probabilities(counts)])


@compiled
def alias_table(probabilities: NDArray[np.float64]) -> NDArray[np.uint64]:
    """Walker's alias method. Entry i holds an alias in its high half, and the cut-off for keeping i in its low."""
    mass = probabilities * len(probabilities)
    table = np.arange(len(mass)).astype(np.uint64) << _HALF | _LOW
    small, large = list(np.flatnonzero(mass < 1)), list(np.flatnonzero(mass >= 1))
    while len(small) and len(large):
        short, tall = small.pop(), large[-1]
        table[short] = np.uint64(tall) << _HALF | np.uint64(mass[short] * 2.0**32)
        mass[tall] -= 1 - mass[short]
        if mass[tall] < 1:
            small.append(large.pop())
    return table


@compiled
def negative_rows(count: int, sharing: int) -> int:
    """How many sets of negatives serve these examples, whether neighbours share them or examples a gap apart."""
    return count if sharing == 1 else -(-count // (sharing * REUSE_GAP)) * REUSE_GAP


@njit(inline="always")
def _random(state: np.uint64) -> np.uint64:
    state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ state >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return state ^ state >> np.uint64(31)


@njit(inline="always")
def _below(bits: np.uint64, bound: int) -> np.uint64:
    return (bits >> _HALF) * np.uint64(np.uint32(bound)) >> _HALF


@compiled
def _fill_from(table: NDArray[np.uint64], state: np.uint64, out: NDArray[np.uint32]) -> np.uint64:
    """Draws from an alias table. The lookups have their own loop, so that the arithmetic before them vectorises."""
    coins = np.empty(len(out), dtype=np.uint32)
    for i in range(len(out)):
        bits = _random(state + np.uint64(i + 1) * _STEP)
        out[i], coins[i] = _below(bits, len(table)), bits & _LOW
    for i in range(len(out)):
        entry, slot = table[out[i]], np.uint64(out[i])
        alias = entry >> _HALF
        out[i] = alias + (slot - alias) * np.uint64(coins[i] < entry & _LOW)  # a branch would be mispredicted
    return state + np.uint64(len(out)) * _STEP


@compiled
def draw(sampler: Sampler, order: NDArray[np.int64], read: int, generator: NDArray[np.uint64], out: Examples) -> int:
    """Fills `out` from the paragraphs in `order`, and returns the number of examples.

    `read` is the number of tokens before them, and `generator` [3] is advanced in place. Each paragraph continues the
    same three streams, so only the sharing of negatives depends on how the order is sliced.
    """
    tokens, offsets, lexicon, window = sampler.tokens, sampler.offsets, sampler.lexicon, sampler.window
    words, starts, stops, _, stages, rates, weights = out
    # Short, simple loops: the processor overlaps their cache misses, and the compiler vectorises their arithmetic.
    size = 0
    for paragraph in order:
        first = offsets[paragraph]
        for i in range(offsets[paragraph + 1] - first):
            words[np.uint64(size + i)] = tokens[np.uint64(first + i)]
        size += offsets[paragraph + 1] - first
    entries = np.empty(size, dtype=np.uint64)
    for i in range(size):
        entries[i] = lexicon[words[i]]
    for i in range(size):  # the low half becomes the window's radius, or 0 for a token that is dropped
        bits = _random(generator[0] + np.uint64(read + i) * _STEP)
        radius = (_below(bits, window) + np.uint64(1)) * np.uint64(bits & _LOW <= entries[i] & _LOW)
        entries[i] = entries[i] & ~_LOW | radius

    places = np.empty(size + 1, dtype=np.uint32)
    count, token = 0, 0
    for paragraph in order:
        first, length = count, offsets[paragraph + 1] - offsets[paragraph]
        for i in range(token, token + length):
            places[np.uint64(count)] = i
            count += entries[np.uint64(i)] & _LOW != 0
        token += length
        if count == first + 1:  # a lone word has no context
            count = first
        weight = sampler.weights[paragraph]
        for e in range(np.uint64(first), np.uint64(count)):
            starts[e], stops[e], weights[e] = first, count, weight
    rate, lr_decay, stage_count, per_token = sampler.rate, sampler.lr_decay, sampler.stages, 1 / sampler.total
    for e in range(count):
        entry, progress = entries[places[e]], (read + np.int64(places[e])) * per_token
        words[e], reach = entry >> _HALF, np.int64(entry & _LOW)
        starts[e], stops[e] = max(np.int64(starts[e]), e - reach), min(np.int64(stops[e]), e + reach + 1)
        rates[e], stages[e] = rate * (1 - lr_decay * progress), np.int64(progress * stage_count)
    groups = negative_rows(count, sampler.sharing)
    generator[1] = _fill_from(sampler.noise, generator[1], out.negatives[:groups].reshape(-1))
    if len(sampler.stage_odds):
        generator[2] = _fill_from(sampler.stage_odds, generator[2], stages[:count])
    return count
