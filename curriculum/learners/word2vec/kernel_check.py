"""Checks the Triton kernel against autograd on the user's own GPU, before it is trusted with a training."""

from collections.abc import Iterator
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from curriculum.learners.word2vec.gpu import GpuUpdate, segments_of
from curriculum.learners.word2vec.settings import EmbeddingSettings
from curriculum.models.word2vec import draws
from curriculum.models.word2vec.cbow import CBOW
from curriculum.models.word2vec.sampling import Batch, NegativeSampling
from curriculum.plans.plan import Plan
from curriculum.runtime.cache import digest, fingerprint
from curriculum.runtime.errors import FatalError

_EXAMPLES = 16
_MOST_SEGMENTS = 1000
_TOLERANCE = 0.01  # of the largest change
_RATE = 0.05  # at a far lower one, the updates would be lost in rounding


class Drawn(NamedTuple):
    """An example as the kernel drew it. The first five are the fields of a `Batch`."""

    context: list[int]
    target: int
    negatives: list[int]
    stage: int
    weight: float
    read: int  # the tokens before it


def kernel_fault(plan: Plan, settings: EmbeddingSettings) -> str | None:
    """Why the kernel cannot be used. That it can is kept in the cache, for this kind of GPU and these shapes."""
    gpu = "interpreted" if settings.device == "cpu" else torch.cuda.get_device_name(settings.device)
    shapes = settings.dim, settings.window, settings.negatives, settings.negative_reuse, settings.dimensions
    source = digest(Path(draws.__file__).with_name("gpu_kernel.py"))
    key = fingerprint(gpu, version("triton"), torch.__version__, source, shapes)
    try:
        plan.corpus.workspace.cache.entry("kernels", key, lambda _: check_kernel(plan, replace(settings, lr=_RATE)))
    except FatalError as error:
        return str(error)
    return None


def check_kernel(plan: Plan, settings: EmbeddingSettings) -> None:
    """Raises if the kernel fails, or if its first updates are not those of autograd."""
    start, ours, reference = (_seeded_model(plan, settings) for _ in range(3))
    examples: list[Drawn] = []
    try:
        for of_segment in recorded(ours, plan, settings, plan.order(0)[:_MOST_SEGMENTS]):
            examples += of_segment
            if len(examples) >= _EXAMPLES:
                break
    except Exception as error:  # compiling and launching raise errors of many kinds
        raise FatalError(f"The Triton kernel cannot run on {settings.device} ({error!r:.300})") from error
    replay(reference, examples, settings, plan.tokens * settings.passes)
    for name in ("inputs", "outputs"):
        before, found, expected = (getattr(model, name).detach().cpu() for model in (start, ours, reference))
        if not (found - expected).abs().max() <= _TOLERANCE * (expected - before).abs().max():
            raise FatalError(f"The Triton kernel's updates on {settings.device} differ from autograd's")


def _seeded_model(plan: Plan, settings: EmbeddingSettings) -> CBOW:
    """The same model at every call. A deep copy would lose the padding of its rows, which the kernel needs."""
    model = CBOW(len(plan.vocabulary.words), settings.dim, schedule=settings.dimensions.schedule(settings.dim))
    rng = torch.Generator().manual_seed(0)
    for matrix in (model.inputs, model.outputs):
        matrix.data.normal_(0, settings.dim**-0.5, generator=rng)
    return model


def recorded(
    model: NegativeSampling, plan: Plan, settings: EmbeddingSettings, order: NDArray[np.int64]
) -> Iterator[list[Drawn]]:
    """Trains by the kernel, one segment at a time and without damping, and gives each segment's examples."""
    update = GpuUpdate(model, plan, settings, 0)
    group = settings.negative_reuse
    for name in ("in_gains", "out_gains"):
        update.arguments[name].fill_(1)
    for segment in segments_of(order, plan.corpus.lengths, 0):
        paragraph, read = segment[:2].tolist()
        kept, drawn = (each[0].cpu() for each in update(torch.tensor(segment[None]).to(settings.device), record=True))
        words, radii, stages, places = kept[:, kept[0] >= 0].tolist()
        examples = []
        for first in torch.nonzero(drawn[:, 0] >= 0)[:, 0].tolist():
            negatives = drawn[first, group : group + settings.negatives].tolist()
            for n in range(first, first + int((drawn[first, :group] >= 0).sum())):
                context = words[max(n - radii[n], 0) : n] + words[n + 1 : n + 1 + radii[n]]
                examples.append(
                    Drawn(context, words[n], negatives, stages[n], plan.weights[paragraph], read + places[n])
                )
        yield examples


def replay(model: NegativeSampling, examples: list[Drawn], settings: EmbeddingSettings, total: int) -> None:
    """Trains on the same examples by autograd."""
    for example in examples:
        batch = Batch(*(torch.tensor([part]) for part in example[:5]))
        model.step(batch, settings.lr * (1 - settings.lr_decay * example.read / total))
