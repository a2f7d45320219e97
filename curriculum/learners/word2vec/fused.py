"""The CPU backend: drives the compiled kernel along an order."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from curriculum.models.word2vec import draws
from curriculum.models.word2vec.cbow import PositionalCBOW
from curriculum.models.word2vec.kernel import BLOCK_SIZE, compile_update
from curriculum.models.word2vec.operands import RING, Ids, Parameters, Scratch, SubwordRows
from curriculum.models.word2vec.rows import aligned_rows, with_padding
from curriculum.models.word2vec.sampling import NegativeSampling
from curriculum.models.word2vec.skipgram import SkipGram
from curriculum.models.word2vec.subwords import Composition
from curriculum.runtime.seeds import generator

if TYPE_CHECKING:  # the GPU benchmark runs without the packages that these need
    from curriculum.learners.word2vec.settings import EmbeddingSettings
    from curriculum.plans.plan import Plan

SLICE_TOKENS = 2**16
# The examples of a block pull their shared rows the same way. Above some rate they overshoot together, which costs
# quality and can diverge, so the block is then smaller. These are the highest rates, by the size of the block.
_HIGHEST_RATES = {"cbow": {BLOCK_SIZE: 0.05, 2: 0.1}, "skipgram": {BLOCK_SIZE: 0.1}}


class FusedUpdate:
    """The kernel, bound to a module's own parameters and schedule."""

    def __init__(self, model: NegativeSampling, settings: EmbeddingSettings) -> None:
        schedule = model.schedule
        width = model.inputs.stride(0)
        unused = aligned_rows(0, width)
        rates = unused if (schedule.rates == 1).all() else _aligned(schedule.rates)
        l1 = unused if schedule.l1 is None else _aligned(schedule.l1[None])
        nothing = Composition(np.zeros(0, np.int64), np.zeros(0, np.uint32), np.zeros(0, np.float32))
        composition = model.subwords.composition if model.subwords else nothing
        table = with_padding(model.subwords.rows) if model.subwords else unused
        ones = np.ones(np.diff(composition.offsets).max(initial=0), np.float32)
        self.subwords = SubwordRows(table, *composition, ones, aligned_rows(1, width))
        self.parameters = Parameters(
            inputs=aligned_rows(2 * RING, width) if model.subwords else with_padding(model.inputs),
            outputs=with_padding(model.outputs),
            in_rates=rates,
            out_rates=rates if schedule.outputs else unused,
            in_l1=l1,
            out_l1=l1 if schedule.outputs else unused,
            positions=with_padding(model.positions) if isinstance(model, PositionalCBOW) else unused,
            window=settings.window,
            sharing=settings.negative_reuse,
            skipgram=isinstance(model, SkipGram),
        )
        highest = _HIGHEST_RATES["skipgram" if self.parameters.skipgram else "cbow"]
        size = next((size for size, rate in highest.items() if settings.lr <= rate and settings.negative_reuse > 1), 1)
        self._room = Scratch.for_blocks(size, self.parameters, settings.negatives)
        self._update = compile_update(size)
        self._ring = np.zeros(0, dtype=np.uint32) if model.subwords else None

    def __call__(
        self, examples: draws.Examples, count: int, context: Ids | None = None, targets: Ids | None = None
    ) -> None:
        """`context` and `targets` are each word's rows of the inputs and the outputs, where those are not its own."""
        if self._ring is not None:
            if len(self._ring) < len(examples.words):
                self._ring = np.arange(len(examples.words), dtype=np.uint32) % RING
            context = self._ring
        context = examples.words if context is None else context
        targets = examples.words if targets is None else targets
        self._update(self.parameters, self.subwords, self._room, examples, context, targets, count)


def _aligned(values: NDArray[np.float64]) -> NDArray[np.float32]:
    rows = aligned_rows(*values.shape)
    rows[:, : values.shape[1]] = values
    return rows


def sampler_for(model: NegativeSampling, plan: Plan, settings: EmbeddingSettings) -> draws.Sampler:
    vocabulary = plan.vocabulary
    odds = model.schedule.odds
    keep = draws.keep_probabilities(vocabulary.counts, settings.sample) * (2**32 - 1)
    return draws.Sampler(
        tokens=plan.corpus.tokens,
        offsets=plan.corpus.offsets,
        lexicon=(np.arange(len(keep), dtype=np.uint64) << np.uint64(32) | keep.astype(np.uint64))[vocabulary.rows],
        noise=draws.alias_table(draws.noise_probabilities(vocabulary.counts)),
        stage_odds=np.empty(0, dtype=np.uint64) if odds is None else draws.alias_table(odds),
        weights=plan.weights,
        stages=len(model.schedule.rates),
        window=settings.window,
        sharing=settings.negative_reuse,
        rate=settings.lr,
        lr_decay=settings.lr_decay,
        total=plan.tokens * settings.passes,
    )


def empty_examples(plan: Plan, settings: EmbeddingSettings, slice_tokens: int) -> draws.Examples:
    """With room for a slice, whose last paragraph may be the longest."""
    return draws.Examples.empty(min(plan.tokens, slice_tokens + plan.corpus.lengths.max()), settings.negatives)


def drawn_examples(
    model: NegativeSampling, plan: Plan, settings: EmbeddingSettings, seed: int, slice_tokens: int = SLICE_TOKENS
) -> Iterator[tuple[draws.Examples, int, int]]:
    """For each slice of each pass: a buffer of examples, how many it holds, and the tokens they came from."""
    sampler = sampler_for(model, plan, settings)
    examples = empty_examples(plan, settings, slice_tokens)
    state = generator(seed, "draws").integers(2**64, size=3, dtype=np.uint64)
    read = 0
    for order, tokens in plan.stretches(slice_tokens, settings.passes):
        yield examples, draws.draw(sampler, order, read, state, examples), tokens
        read += tokens


def train_fused(model: NegativeSampling, plan: Plan, settings: EmbeddingSettings, seed: int) -> Iterator[int]:
    """Trains `model` in place, yielding the number of tokens after each slice."""
    update = FusedUpdate(model, settings)
    for examples, count, tokens in drawn_examples(model, plan, settings, seed):
        update(examples, count)
        yield tokens
