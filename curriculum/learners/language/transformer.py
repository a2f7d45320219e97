"""The learner of a small transformer. It packs the plan's texts end to end, and reads them in that order."""

import itertools
import json
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Self

import numpy as np
import safetensors.numpy
import torch
from numpy.typing import NDArray
from pydantic import Field

from curriculum.corpus.corpus import Corpus, slices_of
from curriculum.files.arrays import Arrays, arrays_under, prefixed_arrays
from curriculum.learners.language.pieces import (
    END,
    FILE_NAME,
    Encoded,
    PieceCount,
    PieceIds,
    PieceModel,
    Pieces,
    corpus_pieces,
)
from curriculum.learners.learner import Learner, Progress, Status, Trained, ignore_progress
from curriculum.learners.loss import LossCurve
from curriculum.learners.settings import OBSERVES, RANGE, Checkpoints, LearnerSettings, Width
from curriculum.models.language.decoder import HEAD_WIDTH, Decoder
from curriculum.models.language.muon import Muon
from curriculum.plans.plan import Plan
from curriculum.runtime.allocating import keep_freed_memory
from curriculum.runtime.devices import has_fast_bfloat16
from curriculum.runtime.progress import progress_bar
from curriculum.runtime.ranges import Range
from curriculum.runtime.seeds import derive_seed, generator, seeded_torch
from curriculum.runtime.settings import Count
from curriculum.runtime.workers import single_threaded

_EMBEDDING_RATE = 10.0  # these three are in units of `embedding.lr`
_HEAD_RATE = 0.25
_PAIR_RATE = 10.0
_MOMENTUM = 0.85
_COOLDOWN = 0.6  # the share of the steps over which the rates fall to nothing
_LOSS_WINDOWS = 16
_SCORED_PIECES = 4096  # at a time
_TIMED_STEPS = 10


@dataclass(frozen=True, kw_only=True)
class TransformerSettings(LearnerSettings):
    """The defaults were chosen on shuffled text, so that no curriculum is credited with their gain."""

    methods = ()

    dim: Width = 96
    epochs: Count | None = None  # None reads the plan once
    lr: Annotated[float, Field(gt=0, le=1)] = field(default=0.02, metadata={RANGE: Range(0.005, 0.08, "log")})
    layers: Annotated[int, Field(ge=1, le=64)] = field(default=2, metadata={"key": "learner.layers"})
    context: Annotated[int, Field(ge=2, le=8192)] = field(default=64, metadata={"key": "learner.context"})
    batch: Count = field(default=32, metadata={"key": "learner.batch", RANGE: Range(8, 128, "log integer")})
    pieces: PieceCount = field(default=2048, metadata={"key": "learner.pieces"})
    checkpoints: Checkpoints = field(default=0, metadata=OBSERVES)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.dim % HEAD_WIDTH:
            raise self.refusal("dim", f"each head of learner=transformer has {HEAD_WIDTH}, so give a multiple of that")

    @property
    def passes(self) -> int:
        return self.epochs or 1

    def resolved(self, epochs: int) -> Self:
        return replace(self, epochs=self.passes)


@dataclass(frozen=True, eq=False)
class TrainedDecoder(PieceModel):
    kind = "transformer"
    file_names = ("model.safetensors", FILE_NAME)

    weights: Arrays  # as `Decoder` names them
    layers: int
    context: int
    device: str = "cpu"  # where it scores texts

    def losses(self, texts: Encoded) -> NDArray[np.floating]:
        """A long text is read in windows that overlap by half, so that every piece has some context."""
        stream = np.r_[END, texts.ids, np.zeros(self.context, np.int64)]
        windows = np.array([each for span in itertools.pairwise(texts.offsets) for each in self._windows(*span)])
        windows = windows[np.argsort(windows[:, 2] - windows[:, 0], kind="stable")]  # so that little is padding
        losses = np.zeros(len(texts.ids), np.float32)
        decoder = self._decoder()
        for run in slices_of(windows[:, 2] - windows[:, 0], _SCORED_PIECES):
            starts, firsts, stops = windows[run].T[:, :, None]
            places = starts + np.arange((stops - starts).max() + 1)
            with torch.no_grad():
                found = decoder.losses(torch.from_numpy(stream[places]).to(self.device)).cpu().numpy()
            is_new = (places[:, :-1] >= firsts) & (places[:, :-1] < stops)
            losses[places[:, :-1][is_new]] = found[is_new]
        return losses

    def files(self) -> list[bytes]:
        facts = json.dumps({"format": 1, "layers": self.layers, "context": self.context})
        return [safetensors.numpy.save(dict(self.weights), {"curriculum": facts}), self.pieces.model]

    def arrays(self) -> Arrays:
        sizes = {"sizes": np.array([self.layers, self.context])}
        return super().arrays() | sizes | prefixed_arrays("weights.", self.weights)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(Pieces(arrays["pieces"].tobytes()), arrays_under("weights.", arrays), *arrays["sizes"].tolist())

    def _windows(self, start: int, stop: int) -> Iterator[tuple[int, int, int]]:
        """For each window of a text: its first piece, the first that it scores, and the one after its last."""
        first = start
        while first < stop:
            end = min(first + (self.context if first == start else self.context // 2), stop)
            yield max(end - self.context, start), first, end
            first = end

    def _decoder(self) -> Decoder:
        pieces, dim = self.weights["embedding.weight"].shape
        with seeded_torch(0):  # which leaves the caller's generator as it was
            decoder = Decoder(pieces, dim, self.layers)
        decoder.load_state_dict({name: torch.tensor(array) for name, array in self.weights.items()})
        return decoder.to(self.device)


@dataclass(frozen=True)
class Transformer(Learner[TransformerSettings]):
    settings_class = TransformerSettings
    makes = TrainedDecoder

    def train(self, plan: Plan, seed: int, progress: Progress = ignore_progress) -> Trained:
        settings = self.settings
        pieces, encoded = corpus_pieces(plan.corpus, settings.pieces)
        total = plan.tokens * settings.passes
        decoder = self._started(pieces, seed)
        sample = self._loss_sample(plan, encoded, seed)
        with single_threaded(), progress_bar("Training", total, " tokens") as bar:
            curve = LossCurve(total, lambda: float(decoder.losses(sample).mean()))

            def so_far() -> Trained:
                weights = {name: each.cpu().numpy().copy() for name, each in decoder.state_dict().items()}
                if not all(np.isfinite(each).all() for each in weights.values()):
                    return Trained(None, Status.DIVERGED, f"Training diverged. Lower embedding.lr={settings.lr}.")
                model = TrainedDecoder(pieces, weights, settings.layers, settings.context, settings.device)
                return Trained(model, loss=curve.points)

            read = 0
            for tokens in curve.following(self._steps(decoder, self._batches(plan, encoded), total)):
                read += tokens
                bar.update(tokens)
                progress(read, so_far)
            return so_far()

    def estimate_seconds(self, plan: Plan) -> float:
        pieces, encoded = corpus_pieces(plan.corpus, self.settings.pieces)
        batches = self._batches(plan, encoded)
        decoder = self._started(pieces, 0)
        steps = self._steps(decoder, batches, len(batches))
        next(steps)  # it warms the device up
        start = time.perf_counter()
        timed = sum(itertools.islice(steps, _TIMED_STEPS))
        decoder.head.weight.sum().item()  # waits for a GPU
        return (time.perf_counter() - start) * len(batches) / max(timed, 1)

    def cost(self, corpus: Corpus) -> float:
        settings = self.settings
        return settings.passes * settings.dim * (10 * settings.layers * settings.dim + settings.pieces)

    def _started(self, pieces: Pieces, seed: int) -> Decoder:
        with seeded_torch(derive_seed(seed, "start")):
            return Decoder(len(pieces), self.settings.dim, self.settings.layers).to(self.settings.device)

    def _batches(self, plan: Plan, encoded: Encoded) -> list[PieceIds]:
        windows = self._windows(encoded, np.concatenate([plan.order(number) for number in range(self.settings.passes)]))
        return np.array_split(windows, math.ceil(len(windows) / self.settings.batch))

    def _windows(self, encoded: Encoded, order: NDArray[np.int64]) -> PieceIds:
        """[windows, context + 1]. Each starts with the last piece of the one before."""
        stream = encoded.stream(order)
        context = min(self.settings.context, len(stream) - 1)
        return np.lib.stride_tricks.sliding_window_view(stream, context + 1)[::context]

    def _loss_sample(self, plan: Plan, encoded: Encoded, seed: int) -> torch.Tensor:
        drawn = generator(seed, "loss").choice(np.flatnonzero(plan.times), 4 * _LOSS_WINDOWS)
        windows = self._windows(encoded, drawn)
        return self._tensor(windows[:: len(windows) // _LOSS_WINDOWS + 1])

    def _steps(self, decoder: Decoder, batches: Sequence[PieceIds], total: int) -> Iterator[int]:
        """Each trains on a batch, and gives its share of the `total` of the plan's tokens."""
        keep_freed_memory()
        device = torch.device(self.settings.device)
        dtype = torch.bfloat16 if has_fast_bfloat16(self.settings.device) else torch.float32
        rate = self.settings.lr
        ends = [
            {"params": decoder.embedding.parameters(), "lr": _EMBEDDING_RATE * rate},
            {"params": decoder.head.parameters(), "lr": _HEAD_RATE * rate},
        ]
        optimisers = [
            Muon(decoder.blocks.parameters(), rate, _MOMENTUM, dtype),
            torch.optim.Adam(ends, betas=(0.8, 0.95), fused=True),
            torch.optim.Adagrad(decoder.pairs.parameters(), _PAIR_RATE * rate),
        ]
        groups = [(group, group["lr"]) for optimiser in optimisers for group in optimiser.param_groups]
        for step, batch in enumerate(batches):
            for group, highest in groups:
                group["lr"] = highest * min((1 - step / len(batches)) / _COOLDOWN, 1)
            with torch.enable_grad(), torch.autocast(device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
                decoder.backward(self._tensor(batch))
            with torch.sparse.check_sparse_tensor_invariants(enable=False):
                for optimiser in optimisers:
                    optimiser.step()
            decoder.zero_grad()
            yield total * (step + 1) // len(batches) - total * step // len(batches)

    def _tensor(self, windows: PieceIds) -> torch.Tensor:
        return torch.from_numpy(windows.astype(np.int64)).to(self.settings.device)
