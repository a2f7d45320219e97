"""The CPU backend on several threads, which take consecutive slices of the plan.

They share the matrices without locks, as word2vec's threads do. But cores that keep writing the same row wait for each
other, so each thread has its own copy of the most used rows, and merges its changes after each slice.

Shapes: R rows of a matrix, H of them that are copied, W the padded width, T threads.
"""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from curriculum.learners.word2vec.fused import FusedUpdate, empty_examples, sampler_for
from curriculum.models.word2vec import draws
from curriculum.models.word2vec.cbow import PositionalCBOW
from curriculum.models.word2vec.operands import Ids, Matrix
from curriculum.models.word2vec.rows import aligned_rows, with_padding
from curriculum.models.word2vec.sampling import NegativeSampling
from curriculum.models.word2vec.skipgram import SkipGram
from curriculum.runtime.seeds import generator

if TYPE_CHECKING:
    from curriculum.learners.word2vec.settings import EmbeddingSettings
    from curriculum.plans.plan import Plan

COPIED_ROWS = 128  # more would spare more waiting, but a copied row learns more slowly
_LONGEST_SLICE = 2**15  # tokens
_CURVATURE = 0.05  # about how much of its error a row loses in one use, at a rate of 1
_FEWEST_ROUNDS = 100  # slices for each thread; a short training has smaller ones


def slice_tokens(total: int, threads: int) -> int:
    """Order is kept to within 2 × `threads` slices."""
    return min(max(total // (_FEWEST_ROUNDS * threads), 1), _LONGEST_SLICE)


def merge_gains(uses: NDArray[np.float64], rate: float, threads: int) -> Matrix:
    """The share [H, 1] of a thread's change that a row takes, from how often a slice uses it.

    A row that is seldom used takes all of each change. One that every thread moves all the way takes their mean, since
    their sum would overshoot.
    """
    moved = -np.expm1(-_CURVATURE * rate * uses)
    return (1 / np.maximum(threads * moved, 1)).astype(np.float32)[:, None]


class SharedMatrix:
    """A parameter, moved into memory [R + T × H, W] that also has each thread's copies."""

    def __init__(
        self, parameter: nn.Parameter, uses: NDArray[np.float64], copied: int, rate: float, threads: int
    ) -> None:
        """`uses` [R] are how often a slice uses each row."""
        self._rows, dim = parameter.shape
        self._copied = np.argsort(-uses, kind="stable")[:copied]
        self._gains = merge_gains(uses[self._copied], rate, threads)
        self._lock = threading.Lock()
        self.memory = aligned_rows(self._rows + threads * len(self._copied), dim)
        self.memory[: self._rows] = with_padding(parameter)
        parameter.data = torch.from_numpy(self.memory)[: self._rows, :dim]

    def copies(self, thread: int) -> slice:
        first = self._rows + thread * len(self._copied)
        return slice(first, first + len(self._copied))

    def places(self, thread: int) -> Ids:
        """Where a thread finds each row."""
        places = np.arange(self._rows, dtype=np.uint32)
        places[self._copied] = np.arange(self.copies(thread).start, self.copies(thread).stop)
        return places

    def check_out(self, thread: int) -> Matrix:
        """Refreshes a thread's copies, and returns them as they now are."""
        before = self.memory[self._copied]
        self.memory[self.copies(thread)] = before
        return before

    def merge(self, thread: int, before: Matrix) -> None:
        change = (self.memory[self.copies(thread)] - before) * self._gains
        with self._lock:
            self.memory[self._copied] += change


class _Worker:
    """One thread's kernel, draws and copies."""

    def __init__(
        self,
        thread: int,
        model: NegativeSampling,
        shared: dict[str, SharedMatrix],
        plan: Plan,
        settings: EmbeddingSettings,
        seed: int,
    ) -> None:
        self._thread = thread
        self._shared = shared
        self._examples = empty_examples(plan, settings, _LONGEST_SLICE)
        self._state = generator(seed, "draws", thread).integers(2**64, size=3, dtype=np.uint64)
        self._sharing = settings.negative_reuse
        self._places = {name: matrix.places(thread) for name, matrix in shared.items()}
        self._update = update = FusedUpdate(model, settings)
        own: dict[str, Any] = {name: shared[name].memory for name in ("inputs", "outputs") if name in shared}
        if "positions" in shared:
            own["positions"] = shared["positions"].memory[shared["positions"].copies(thread)]
        update.parameters = update.parameters._replace(**own)
        if "subwords" in shared:
            rows = self._places["subwords"][update.subwords.rows]
            update.subwords = update.subwords._replace(table=shared["subwords"].memory, rows=rows)

    def train(self, sampler: draws.Sampler, order: NDArray[np.int64], read: int) -> None:
        examples = self._examples
        places = self._places
        count = draws.draw(sampler, order, read, self._state, examples)
        words = examples.words[: count + draws.LOOKAHEAD]
        examples.words[count : count + draws.LOOKAHEAD] = 0
        negatives = examples.negatives[: draws.negative_rows(count, self._sharing)]
        negatives[:] = places["outputs"].take(negatives)
        context = places["inputs"].take(words) if "inputs" in places else None
        before = [matrix.check_out(self._thread) for matrix in self._shared.values()]
        self._update(examples, count, context, places["outputs"].take(words))
        for matrix, rows in zip(self._shared.values(), before, strict=True):
            matrix.merge(self._thread, rows)


def _shared_matrices(
    model: NegativeSampling, plan: Plan, settings: EmbeddingSettings, tokens: int
) -> dict[str, SharedMatrix]:
    counts = plan.vocabulary.counts
    examples = tokens * (counts @ draws.keep_probabilities(counts, settings.sample)) / counts.sum()
    of_inputs, of_outputs = examples * draws.uses_by_example(
        counts, settings.sample, settings.window, settings.negatives
    )
    # Skip-gram does far more work on a row while it holds it, so it waits less. Copies would also cost it quality.
    copied = 0 if isinstance(model, SkipGram) else COPIED_ROWS
    used = {"outputs": (model.outputs, of_outputs, copied)}
    if model.subwords:
        composition = model.subwords.composition
        of_subwords = np.bincount(
            composition.rows, composition.gains * np.repeat(of_inputs, np.diff(composition.offsets))
        )
        used["subwords"] = model.subwords.rows, of_subwords, copied
    else:
        used["inputs"] = model.inputs, of_inputs, copied
    if isinstance(model, PositionalCBOW):
        used["positions"] = model.positions, np.full(len(model.positions), examples), len(model.positions)
    return {name: SharedMatrix(*each, settings.lr, settings.threads) for name, each in used.items()}


def train_threaded(model: NegativeSampling, plan: Plan, settings: EmbeddingSettings, seed: int) -> Iterator[int]:
    """Trains `model` in place, yielding the number of tokens after each slice."""
    size = slice_tokens(plan.tokens * settings.passes, settings.threads)
    sampler = sampler_for(model, plan, settings)
    shared = _shared_matrices(model, plan, settings, size)
    idle: SimpleQueue[_Worker] = SimpleQueue()
    for thread in range(settings.threads):
        idle.put(_Worker(thread, model, shared, plan, settings, seed))

    def train_slice(order: NDArray[np.int64], read: int, tokens: int) -> int:
        worker = idle.get()
        try:
            worker.train(sampler, order, read)
        finally:
            idle.put(worker)
        return tokens

    running: deque[Future[int]] = deque()
    read = 0
    with ThreadPoolExecutor(settings.threads) as executor:
        for order, tokens in plan.stretches(size, settings.passes):
            if len(running) == 2 * settings.threads:
                yield running.popleft().result()
            running.append(executor.submit(train_slice, order, read, tokens))
            read += tokens
        yield from (future.result() for future in running)
