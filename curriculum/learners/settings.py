"""The settings under `learner.`, `embedding.` and `dimensions.`."""

import importlib.util
import inspect
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field

from curriculum.learners.registry import LEARNERS
from curriculum.models.word2vec import schedules
from curriculum.runtime.devices import Device
from curriculum.runtime.progress import log
from curriculum.runtime.settings import Count, Settings

Scheduled = Literal["nested_dropout", "alpha_decay", "lambda_growth", "linear_sweep", "chi2_sweep"]
Method = Literal["plain", Scheduled, "pca", "prefix_cosine", "prefix_neighbours", "prefix_task"]
Architecture = Literal["cbow", "skipgram"]
Width = Annotated[int, Field(ge=1, le=2048)]

SCHEDULES: dict[str, Callable[..., schedules.Schedule]] = {
    "nested_dropout": schedules.nested_dropout,
    "alpha_decay": schedules.alpha_decay,
    "lambda_growth": schedules.lambda_growth,
    "linear_sweep": schedules.linear_sweep,
    "chi2_sweep": schedules.chi2_sweep,
}


def _has_c_compiler() -> bool:
    return bool(os.environ.get("CC") or shutil.which("gcc") or shutil.which("clang"))


@dataclass(frozen=True, kw_only=True)
class LearnerSettings(Settings):
    """A built-in learner, or in its place a user's own function."""

    prefix = "learner."

    name: str = "cbow"
    custom: str | None = None
    options: dict[str, Any] | None = None  # keywords for `custom`
    teacher: str | None = None  # this and `ridge` are for `distil`
    ridge: Annotated[float, Field(gt=0, le=1e6)] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.name not in LEARNERS:
            raise self.refusal("name", f"the learners are {', '.join(LEARNERS)}")
        if self.options and not self.custom:
            raise self.refusal("options", "they are keywords for your own learner, so give learner.custom")
        for name in ("teacher", "ridge"):
            if getattr(self, name) is not None and self.name != "distil":
                raise self.refusal(name, "it is for learner=distil, so give that too")
        if self.custom and self.name != "cbow":
            raise self.refusal("custom", f"it takes the place of learner={self.name}, so give only one of them")


@dataclass(frozen=True, kw_only=True)
class DimensionSettings(Settings):
    """How the dimensions are ordered. `beta` and `gamma` default to the paper's values for the method."""

    prefix = "dimensions."
    name: Method = "plain"
    beta: Annotated[float, Field(gt=0, le=1)] | None = None
    gamma: Annotated[float, Field(ge=0)] | None = None
    outputs: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        for option in self._options:
            if option not in inspect.signature(SCHEDULES.get(self.name, schedules.plain)).parameters:
                raise self.refusal(option, f"dimensions={self.name} has no {option}, so leave it out")

    @property
    def _options(self) -> dict[str, float]:
        return {name: value for name, value in (("beta", self.beta), ("gamma", self.gamma)) if value is not None}

    def schedule(self, dim: int) -> schedules.Schedule:
        return replace(SCHEDULES.get(self.name, schedules.plain)(dim, **self._options), outputs=self.outputs)


@dataclass(frozen=True, kw_only=True)
class EmbeddingSettings(Settings):
    """How the built-in learners train. The defaults are those of Tsvetkov et al.

    A new field needs a default that leaves the vectors as they were. It then enters a training's key by itself.
    """

    prefix = "embedding."
    set_elsewhere = ("device", "dimensions")
    dim: Width = 100
    window: Annotated[int, Field(ge=1, le=100)] = 5
    negatives: Annotated[int, Field(ge=1, le=100)] = 10
    negative_reuse: Annotated[int, Field(ge=1, le=100)] = 4
    sample: Annotated[float, Field(ge=0, le=1)] = 1e-4
    lr: Annotated[float, Field(gt=0)] = 0.05
    lr_schedule: Literal["linear", "constant"] = "linear"
    epochs: Count | None = None  # None: the corpus's default
    weighted_loss: bool = field(default=False, metadata={"outside_key": "the curriculum carries it"})
    backend: Literal["auto", "fused", "torch", "triton"] = "auto"
    threads: Annotated[int, Field(ge=1, le=256)] = 1
    batch_size: Annotated[int, Field(ge=1, le=2**20)] = 1024
    device: Device = "cpu"
    dimensions: DimensionSettings = field(default_factory=DimensionSettings)
    subwords: Literal["none", "affixes", "ngrams"] = "none"
    positions: bool = False
    init: str | None = field(default=None, metadata={"outside_key": "the learner carries the file's checksum"})
    checkpoints: Annotated[int, Field(ge=0, le=1000)] = field(default=0, metadata={"outside_key": "it only observes"})

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.backend == "triton" and not importlib.util.find_spec("triton"):
            raise self.refusal("backend", "it needs Triton. Install it with `pip install triton`")

    def resolved(self, epochs: int) -> Self:
        """The settings as they will be run and recorded, with nothing left to choose."""
        if self.backend == "triton" and self.device == "cpu" and os.environ.get("TRITON_INTERPRET") != "1":
            raise self.refusal("backend", "it needs a GPU, so give device=cuda")
        if self.backend == "triton" and self.device != "cpu" and not _has_c_compiler():
            raise self.refusal("backend", "Triton needs a C compiler. Install gcc or clang, or name one in CC")
        backend = self.backend
        if backend == "auto":  # no GPU backend has been measured to beat the CPU kernel
            backend = "fused" if self.batch_size == EmbeddingSettings.batch_size else "torch"
        if self.threads > 1 and backend != "fused":
            raise self.refusal("threads", f"they are for the CPU kernel, and embedding.backend is {backend}")
        return replace(
            self,
            epochs=self.epochs or epochs,
            backend=backend,
            batch_size=self.batch_size if backend == "torch" else 1,
            device="cpu" if backend == "fused" else self.device,
        )

    def warn_of_idle_settings(self, device: str) -> None:
        """Warns of a setting that the backend does not take."""
        backend = replace(self, device=device).resolved(1).backend
        idle = "negative_reuse" if backend == "torch" else "batch_size"
        if idle in self.changed():
            log.warning(f"embedding.{idle} has no effect, since embedding.backend is {backend}.")

    @property
    def passes(self) -> int:
        return self.epochs or 1

    @property
    def fall(self) -> float:
        """The share of the learning rate that is gone by the end. As in word2vec, a little is always left."""
        return 1 - 1e-4 if self.lr_schedule == "linear" else 0.0

    def warn_of_too_few_passes(self, default: int) -> None:
        if self.epochs and 2 * self.epochs <= default:
            log.warning(
                f"embedding.epochs={self.epochs} is too few for a text of this size, so the vectors will be "
                f"undertrained. Leave it out to get {default}."
            )

    def warn_of_untrained_dimensions(self) -> None:
        """Warns of dimensions whose rate, summed over all passes, is under half of one plain pass's."""
        passes = self.dimensions.schedule(self.dim).share_of_rate() * self.passes
        if starved := int(np.sum(passes < 0.5)):
            log.warning(
                f"dimensions={self.dimensions.name} leaves {starved} of {self.dim} dimensions nearly untrained: over "
                f"{self.epochs} epoch(s), each gets less than half the learning of one plain epoch. "
                "Raise embedding.epochs, or use dimensions=pca."
            )
