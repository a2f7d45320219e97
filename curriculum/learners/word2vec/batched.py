"""The torch backend: draws and updates on the device, a batch at a time, in the curriculum's order.

The host waits for the device once a slice, to learn how many tokens subsampling kept, and never within a step.

Shapes: T tokens in a slice, E examples, C context slots.
"""

from __future__ import annotations

import itertools
import math
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from curriculum.models.word2vec.draws import keep_probabilities, noise_probabilities
from curriculum.models.word2vec.sampling import Batch, NegativeSampling
from curriculum.models.word2vec.skipgram import SkipGram
from curriculum.runtime.seeds import derive_seed, generator

if TYPE_CHECKING:  # the GPU benchmark runs without the packages that these need
    from curriculum.learners.word2vec.settings import EmbeddingSettings
    from curriculum.plans.plan import Plan

_SLICE_TOKENS = 2**19
_LOSS_PARAGRAPHS, _LOSS_TOKENS, _LOSS_EXAMPLES = 512, 20_000, 512
MAX_USES = 32
SHARING = 16  # examples that share their negatives


def on_device(array: NDArray[np.number], device: str | torch.device) -> Tensor:
    """On a CPU the memory is shared, and not copied. The tokens' is read-only, and nothing writes to it."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return torch.from_numpy(array).to(device)


class DeviceCorpus:
    """A corpus and its sampling tables, on the device."""

    def __init__(self, plan: Plan, settings: EmbeddingSettings, seed: int) -> None:
        def moved(array: NDArray[np.number]) -> Tensor:
            return on_device(array, settings.device)

        self.settings = settings
        self.total = plan.tokens * settings.passes
        self.lengths = moved(plan.corpus.lengths)
        self.tokens = moved(plan.corpus.tokens)
        self.offsets = moved(plan.corpus.offsets)
        self.rows = moved(plan.vocabulary.rows).long()
        self.weights = moved(plan.weights)
        self.keep = moved(keep_probabilities(plan.vocabulary.counts, settings.sample)).float()
        self.noise = moved(np.cumsum(noise_probabilities(plan.vocabulary.counts))[:-1].copy())
        self.generator = torch.Generator(settings.device).manual_seed(derive_seed(seed, "draws"))

    def batches(
        self, model: NegativeSampling, order: NDArray[np.int64], tokens: int, read: int
    ) -> Iterator[tuple[Batch, Tensor]]:
        """The batches of a slice of the order, each with its learning rate. `read` tokens came before the slice."""
        settings = self.settings
        device = self.tokens.device
        paragraphs = torch.as_tensor(order, device=device)
        lengths = self.lengths[paragraphs]
        place = torch.repeat_interleave(lengths, output_size=tokens)  # [T], each token's paragraph within the slice
        shift = self.offsets[paragraphs] - (lengths.cumsum(0) - lengths)
        words = self.rows[self.tokens[torch.arange(tokens, device=device) + shift[place]]]
        kept = self._uniform(tokens) < self.keep[words]
        company = torch.zeros_like(lengths).index_add_(0, place, kept.long())
        positions = torch.nonzero(kept & (company[place] > 1))[:, 0]  # [E]; a lone word has no context
        if not len(positions):
            return
        words = words[positions]
        place = place[positions]
        context = self._windows(words, place)
        progress = (read + positions).double() / self.total
        rates = (settings.lr * (1 - settings.lr_decay * progress)).float()
        stages = model.stages(progress, self.generator)
        weights = self.weights[paragraphs][place]
        sharing = 1 if isinstance(model, SkipGram) else SHARING  # its windows share already
        for start in range(0, len(words), settings.batch_size):
            span = slice(start, start + settings.batch_size)
            size = len(words[span])
            draws = self._uniform(size // math.gcd(size, sharing), settings.negatives, dtype=torch.float64)
            negatives = torch.searchsorted(self.noise, draws)
            yield Batch(context[span], words[span], negatives, stages[span], weights[span]), rates[start]

    def _windows(self, words: Tensor, place: Tensor) -> Tensor:
        """Contexts [E, C] of a random radius, within the paragraph."""
        window = self.settings.window
        distance = torch.arange(-window, window + 1, device=words.device).abs()

        def around(values: Tensor) -> Tensor:
            spans = torch.nn.functional.pad(values, (window, window), value=-1).unfold(0, 2 * window + 1, 1)
            return torch.cat([spans[:, :window], spans[:, window + 1 :]], dim=1)

        distance = torch.cat([distance[:window], distance[window + 1 :]])
        radius = (self._uniform(len(words), 1) * window).long() + 1
        return torch.where((distance <= radius) & (around(place) == place[:, None]), around(words), -1)

    def _uniform(self, *shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
        return torch.rand(shape, generator=self.generator, device=self.tokens.device, dtype=dtype)


def loss_sample(model: NegativeSampling, plan: Plan, settings: EmbeddingSettings, seed: int) -> Batch | None:
    """Examples from random paragraphs, with draws of their own. None if the text gives none."""
    rng = generator(seed, "loss")
    ids = rng.choice(np.flatnonzero(plan.corpus.readable), _LOSS_PARAGRAPHS)
    ids = ids[: np.searchsorted(plan.corpus.lengths[ids].cumsum(), _LOSS_TOKENS) + 1]
    tokens = int(plan.corpus.lengths[ids].sum())
    corpus = DeviceCorpus(plan, replace(settings, device="cpu", batch_size=2**20), derive_seed(seed, "loss"))
    for batch, _ in itertools.islice(corpus.batches(model, ids, tokens, 0), 1):
        chosen = torch.from_numpy(rng.integers(len(batch.target), size=_LOSS_EXAMPLES))
        negatives = torch.searchsorted(
            corpus.noise, torch.from_numpy(rng.random((_LOSS_EXAMPLES // SHARING, settings.negatives)))
        )
        return Batch(batch.context[chosen], batch.target[chosen], negatives)
    return None


def train_batched(model: NegativeSampling, plan: Plan, settings: EmbeddingSettings, seed: int) -> Iterator[int]:
    """Trains `model` in place, yielding the number of tokens after each slice."""
    model.to(settings.device)
    corpus = DeviceCorpus(plan, settings, seed)
    read = 0
    max_uses = MAX_USES if settings.batch_size > 1 else math.inf
    for order, tokens in plan.stretches(max(_SLICE_TOKENS, 8 * settings.batch_size), settings.passes):
        for batch, rate in corpus.batches(model, order, tokens, read):
            model.step(batch, rate, max_uses=max_uses)
        read += tokens
        yield tokens
