"""The fused update: forward pass, gradient and SGD step for a block of examples, as small matrix products.

The examples of a block share their negatives, and all see the rows as they were before the block. A block of CBOW is a
run of neighbouring words. A block of skip-gram is a part of one window, each of whose words is an example (Ji et al.
2016). A block of one is word2vec's own update. Where a block has one word, the words that share its negatives lie
`REUSE_GAP` apart.

With subwords, a token's vector is composed once, as it enters the widest window, and trained in a ring of rows; when it
leaves, its change is handed to its subwords. The shapes are those of `operands.py`.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from curriculum.models import simd
from curriculum.models.simd import LANES, load, repeated, sigmoid, store, tiled, where
from curriculum.models.word2vec import draws, extras, operands, products
from curriculum.models.word2vec.draws import REUSE_GAP, Examples
from curriculum.models.word2vec.extras import (
    compose,
    hand_back,
    positional_mix,
    positional_spread,
    scale_by_stage,
    shrink,
)
from curriculum.models.word2vec.operands import Ids, Parameters, Scratch, SubwordRows
from curriculum.models.word2vec.products import dots, mix, spread
from curriculum.runtime.compiling import compiled, inlined

BLOCK_SIZE = 4  # examples, unless there is only one
Block = tuple[int, ...]  # the examples' numbers. Its length is part of its type, so the compiler knows it


@inlined
def _take_example(room: Scratch, example: int, examples: Examples, targets: Ids, word: int, is_there: bool) -> None:
    room.targets[example] = targets[word]
    room.stages[example] = examples.stages[word]
    room.rates[example] = examples.rates[word] if is_there else np.float32(0)
    room.steps[example] = room.rates[example] * examples.weights[word]


@inlined
def _mark_contexts(block: Block, room: Scratch, examples: Examples, first: int, low: int, count: int) -> None:
    """Fills `members` and `means` for the words from `first`, over the `count` places from `low`."""
    ones = tiled(room.counting, 1, (0,))
    starts = tiled(examples.starts, first, block) + ones * -low
    stops = tiled(examples.stops, first, block) + ones * -low
    own = tiled(room.counting, first - low, block)
    present = where(tiled(room.rates, 0, block), ">", ones * 0, ones)
    for at in range(-(-count * len(block) // LANES)):
        places = repeated(room.counting, at * LANES // len(block), block)
        members = where(places, ">=", starts, where(places, "<", stops, where(places, "!=", own, present)))
        store(room.members, at, members)
        store(room.means, at, members * tiled(room.shares, 0, block))


@inlined
def _scores_to_steps(block: Block, room: Scratch, count: int) -> None:
    """Replaces each score by its label less its sigmoid, times the rate. A negative that is the target is skipped."""
    targets, steps = tiled(room.targets, 0, block), tiled(room.steps, 0, block)
    for at in range(-(-count * len(block) // LANES)):
        labels, uses = load(room.labels, at, 1), load(room.uses, at, 1)
        ids = repeated(room.out_ids, at * LANES // len(block), block)
        counted = labels + where(ids, "!=", targets, uses + labels * -1.0)
        store(room.scores, at, (labels + sigmoid(load(room.scores, at, 1)) * -1.0) * (counted * steps))


@inlined
def _spaced_row(word: int, sharing: int) -> np.int64:
    """The row of negatives for a word, which `sharing` words have that lie a gap apart."""
    return np.int64(np.uint32(word // REUSE_GAP) // np.uint32(sharing)) * REUSE_GAP + word % REUSE_GAP


@cache
def compile_update(size: int) -> Callable[..., None]:
    """The kernel for blocks of `size` examples. It serves every width and every kind of model."""
    block = tuple(range(size))

    def update(
        model: Parameters,
        subwords: SubwordRows,
        room: Scratch,
        examples: Examples,
        context: Ids,
        targets: Ids,
        count: int,
    ) -> None:
        """Trains on `count` words. `context` and `targets` are each word's rows of the inputs and of the outputs."""
        inputs, outputs, in_rates, out_rates, in_l1, out_l1, positions, window, sharing, skipgram = model
        words, starts, stops, noise = examples.words, examples.starts, examples.stops, examples.negatives
        hidden, errors, out_ids, coming_ids = room.hidden, room.errors, room.out_ids, room.coming_ids
        step = 1 if skipgram else size  # the words of a block
        scored = step + noise.shape[1]
        first = group = entered = left = 0
        while first < count:
            end = min(first + step, (group + 1) * sharing, count)
            next_group = group + (end == (group + 1) * sharing)
            while len(subwords.table) and entered < min(end + window, count):
                compose(inputs, subwords, words, entered, min(entered + step, count - 1))
                entered += 1

            low, high = first, end  # the stretch that the block's windows cover
            for example in range(size):
                word = min(first + example, end - 1)
                _take_example(room, example, examples, targets, word, skipgram or first + example < end)
                room.shares[example] = np.float32(1) / np.float32(np.int64(stops[word]) - np.int64(starts[word]) - 1)
                low, high = min(low, int(starts[word])), max(high, int(stops[word]))
            for place in range(step):
                out_ids[place], coming_ids[place] = room.targets[place], targets[end + place]
            row, next_row = group, next_group
            if step == 1:
                row, next_row = _spaced_row(first, sharing), _spaced_row(end, sharing)
            for k in range(noise.shape[1]):
                out_ids[step + k], coming_ids[step + k] = noise[row, k], noise[next_row, k]

            for part in range(low, high - 1 if skipgram else low + 1, size):
                if skipgram:
                    in_ids, in_count = room.in_ids, min(size, high - 1 - part)
                    for example in range(size):
                        in_ids[example] = context[part + example + (part + example >= first)]
                        room.rates[example] = examples.rates[first] if example < in_count else np.float32(0)
                else:
                    in_ids, in_count = context[low:], high - low
                    _mark_contexts(block, room, examples, first, low, in_count)
                coming_inputs = context[max(end + step + window - in_count, 0) :]

                if len(positions):
                    for place in range(in_count):
                        room.in_ids[place] = in_ids[place]
                    positional_mix(inputs, positions, room, in_count, first - low)
                else:
                    mix(block, hidden, inputs, in_ids, room.means, in_count, coming_inputs)
                dots(block, hidden, outputs, out_ids, room.scores, scored)
                _scores_to_steps(block, room, scored)
                mix(block, errors, outputs, out_ids, room.scores, scored, coming_ids)
                if len(in_rates):
                    scale_by_stage(errors, in_rates, room.stages)
                if len(out_rates):
                    scale_by_stage(hidden, out_rates, room.stages)
                spread(block, hidden, outputs, out_ids, room.scores, scored, coming_ids)
                if len(positions):
                    positional_spread(inputs, positions, room, in_count, first - low)
                else:
                    spread(block, errors, inputs, in_ids, room.members, in_count, coming_inputs)
                if len(in_l1):
                    shrink(inputs, in_ids, room.members, in_count, room.rates, in_l1)
                if len(out_l1):
                    shrink(outputs, out_ids, room.uses, scored, room.rates, out_l1)

            while len(subwords.table) and left < (end - window if end < count else count):
                hand_back(inputs, subwords, words, left, min(left + 2 * window + step, count - 1))
                left += 1
            first, group = end, next_group

    kernel: Callable[..., None] = compiled(
        update, simd, products, operands, extras, draws, variant=str(size), allocates=False
    )
    return kernel
