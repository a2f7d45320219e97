"""The Triton backend: cuts a plan into segments, and launches the GPU kernel on a bounded stretch of them at a time."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from curriculum.learners.word2vec.batched import MAX_USES, on_device
from curriculum.learners.word2vec.fused import sampler_for
from curriculum.models.word2vec import draws
from curriculum.models.word2vec.rows import padded
from curriculum.models.word2vec.sampling import NegativeSampling
from curriculum.runtime.seeds import derive_seed

if TYPE_CHECKING:  # the GPU benchmark runs without the packages that these need
    from curriculum.corpus.corpus import Corpus
    from curriculum.learners.word2vec.settings import EmbeddingSettings
    from curriculum.plans.plan import Plan

SEGMENT = 64  # tokens at most
_MOST_IN_FLIGHT = 2**17  # enough to fill a large GPU
_MULTIPROCESSOR_REGISTERS = 2**16
THREAD_REGISTERS = 240  # about what the compiled kernel takes at the default width


def in_flight(tokens: int) -> int:
    """The most tokens of a launch, within which order is lost: a thousandth of a pass, but at least two segments."""
    return min(max(tokens // 1000, 2 * SEGMENT), _MOST_IN_FLIGHT)


def _segment_counts(lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """How many segments each paragraph is cut into."""
    return np.ceil(lengths / SEGMENT).astype(np.int64)


def segments_of(order: NDArray[np.int64], lengths: NDArray[np.int64], read: int) -> NDArray[np.int64]:
    """[segments, 4]: the paragraph, the tokens read before it, and the segment's start in it and size."""
    lengths = lengths[order].astype(np.int64)
    counts = _segment_counts(lengths)
    place = np.repeat(np.arange(len(order)), counts)
    start = (np.arange(len(place)) - (counts.cumsum() - counts)[place]) * SEGMENT
    before = read + lengths.cumsum() - lengths
    return np.stack([order[place], before[place], start, np.minimum(lengths[place] - start, SEGMENT)], axis=1)


def launches_of(sizes: NDArray[np.int64], bound: int) -> list[slice]:
    """Runs of segments, in order, each of at most `bound` tokens."""
    launch = (sizes.cumsum() - sizes) // (bound - SEGMENT + 1)
    edges = [0, *(np.flatnonzero(np.diff(launch)) + 1).tolist(), len(sizes)]
    return list(itertools.starmap(slice, itertools.pairwise(edges)))


def row_gains(counts: NDArray[np.int64], settings: EmbeddingSettings, programs: float) -> NDArray[np.float32]:
    """[2, V]: the share of a change that an input and an output row take.

    Programs read a row before each other's changes arrive, so a frequent word's would pile up and overshoot. As in the
    torch backend, it moves by at most `MAX_USES` times its mean update; here its uses are the expected ones.
    """
    uses = draws.uses_by_example(counts, settings.sample, settings.window, settings.negatives)
    return np.minimum(MAX_USES / (uses * programs * settings.negative_reuse), 1).astype(np.float32)


def resident_programs(multiprocessors: int, warps: int) -> int:
    """How many programs a GPU runs at once. Its registers limit that, and the rest of a launch wait their turn."""
    return multiprocessors * max(_MULTIPROCESSOR_REGISTERS // (THREAD_REGISTERS * 32 * warps), 1)


def held_numbers(settings: EmbeddingSettings) -> int:
    """The numbers of a program's rows, before and after its updates."""
    group = settings.negative_reuse
    return (
        2 * _block(max(settings.dim, 16)) * (_block(group + 2 * settings.window) + _block(group + settings.negatives))
    )


def fits_in_registers(settings: EmbeddingSettings) -> bool:
    """Half of them are needed for its other values. Past that it spills, and another back end may be quicker."""
    return held_numbers(settings) <= _MULTIPROCESSOR_REGISTERS // 2


def _block(size: int) -> int:
    return 1 << (size - 1).bit_length()


_RESIDENT: WeakValueDictionary[tuple[str, torch.device], Tensor] = WeakValueDictionary()


def _tokens_on(corpus: Corpus, device: torch.device) -> Tensor:
    """Trainings that run side by side share one copy."""
    if (tokens := _RESIDENT.get((corpus.text_key, device))) is None:
        tokens = _RESIDENT[corpus.text_key, device] = on_device(corpus.tokens, device)
    return tokens


class GpuUpdate:
    """The kernel, bound to a module's own parameters and schedule, with the corpus and its tables on their device."""

    def __init__(self, model: NegativeSampling, plan: Plan, settings: EmbeddingSettings, seed: int) -> None:
        """It moves the module's matrices to the device with their padding, so that loads and adds are four wide."""
        sampler = sampler_for(model, plan, settings)
        schedule = model.schedule
        group = settings.negative_reuse
        self._device = torch.empty(0, device=settings.device).device
        inputs, outputs = (padded(matrix).to(self._device) for matrix in (model.inputs, model.outputs))
        model.inputs.data = inputs[:, : schedule.dim]
        model.outputs.data = outputs[:, : schedule.dim]
        width = inputs.shape[1]
        self.warps = min(_block(math.ceil(held_numbers(settings) / (64 * 32))), 16)  # so that a thread holds about 64
        block = _block(SEGMENT + 12 * settings.window)
        rates, l1 = (
            F.pad(values, (0, width - schedule.dim)).to(self._device)
            for values in (model.rates, model.rates if model.l1 is None else model.l1)
        )
        arrays = {name: getattr(sampler, name) for name in ("offsets", "weights")}
        arrays |= {name: getattr(sampler, name).view(np.int64) for name in ("lexicon", "noise")}
        arrays["stage_odds"] = np.append(sampler.stage_odds.view(np.int64), 0)  # never empty, which has no address
        self.arguments: dict[str, Any] = {
            **{name: on_device(array, self._device) for name, array in arrays.items()},
            **{name: getattr(sampler, name) for name in ("stages", "rate", "lr_decay", "total")},
            "tokens": _tokens_on(plan.corpus, self._device),
            "inputs": inputs,
            "outputs": outputs,
            "stride": width,
            "dim": width,  # the padding starts at zero, and its rate is zero
            "rates": rates,
            "l1": l1,
            "words": len(sampler.noise),
            "seed": derive_seed(seed, "draws") % 2**30,
            "WINDOW": settings.window,
            "NEGATIVES": settings.negatives,
            "GROUP": group,
            "MARGIN": (block - SEGMENT) // 2,
            "BLOCK": block,
            "WIDTH": _block(width),
            "IN_ROWS": _block(group + 2 * settings.window),
            "OUT_ROWS": _block(group + settings.negatives),
            "DRAWN_STAGES": schedule.odds is not None,
            "SHRINK": schedule.l1 is not None,
            "SCHEDULED_OUTPUTS": schedule.outputs,
        }
        segments = int(plan.times @ _segment_counts(plan.corpus.lengths))
        programs = segments * min(in_flight(plan.tokens) / plan.tokens, 1)
        if self._device.type == "cuda":
            multiprocessors = torch.cuda.get_device_properties(self._device).multi_processor_count
            programs = min(programs, resident_programs(multiprocessors, self.warps))
        gains = on_device(row_gains(plan.vocabulary.counts, settings, programs), self._device)
        self.arguments |= {"in_gains": gains[0], "out_gains": gains[1].clone()}  # the copy is aligned

    def __call__(self, segments: Tensor, *, record: bool = False) -> tuple[Tensor, Tensor]:
        """Launches the kernel. With `record`, the two tensors hold its draws: see `kept` and `drawn` there."""
        from curriculum.models.word2vec.gpu_kernel import train_segments

        programs = len(segments)
        block = self.arguments["BLOCK"]
        kept = drawn = segments.new_empty((programs, 4, block), dtype=torch.int32)
        if record:
            kept, drawn = kept.fill_(-1), kept.new_full((programs, block, self.arguments["OUT_ROWS"]), -1)
        with torch.cuda.device(self._device if self._device.type == "cuda" else -1):
            launch = train_segments[programs,]
            launch(**self.arguments, segments=segments, kept=kept, drawn=drawn, RECORD=record, num_warps=self.warps)
        return kept, drawn


def train_on_gpu(model: NegativeSampling, plan: Plan, settings: EmbeddingSettings, seed: int) -> Iterator[int]:
    """Trains `model` in place, yielding the number of tokens after each launch. It waits for the device once a pass."""
    update = GpuUpdate(model, plan, settings, seed)
    for number in range(settings.passes):
        segments = segments_of(plan.order(number), plan.corpus.lengths, number * plan.tokens)
        moved = on_device(segments, settings.device)
        for launch in launches_of(segments[:, 3], in_flight(plan.tokens)):
            update(moved[launch])
            yield int(segments[launch, 3].sum())


def side_by_side(trainings: Sequence[Iterator[int]], device: str) -> None:
    """Runs them to their ends, a launch of each in turn. Each has its own stream, so the GPU overlaps their kernels."""
    going = {steps: None if device == "cpu" else torch.cuda.Stream(device) for steps in trainings}
    while going:
        for steps, stream in list(going.items()):
            with torch.cuda.stream(stream):
                if next(steps, None) is None:
                    del going[steps]
    if device != "cpu":
        torch.cuda.synchronize(device)
