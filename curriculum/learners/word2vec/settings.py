"""Word2vec's settings, which are the keys under `embedding.`."""

import importlib.util
import math
import os
import shutil
import sysconfig
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field

from curriculum.learners.settings import (
    FIXED,
    OBSERVES,
    OF_THE_PLAN,
    OUTSIDE_KEY,
    RANGE,
    ROTATED,
    SCHEDULED,
    VARIANTS,
    Checkpoints,
    LearnerSettings,
    Width,
    epochs_to_try,
)
from curriculum.runtime.progress import log
from curriculum.runtime.ranges import Choice, Range
from curriculum.runtime.settings import Count, Name

Architecture = Literal["cbow", "skipgram"]
Small = Annotated[int, Field(ge=1, le=100)]

_SAFE_RATES = Range(0.015, 0.18, "log")  # above these, CBOW is close to collapsing
NEEDS_TRITON = "The GPU kernel needs Triton, a C compiler and Python's headers, and one of them is missing"
_SWITCH = Choice([False, True])


def _widths(settings: "EmbeddingSettings") -> Choice | None:
    """Narrower vectors can win on one dev set by holding only topics, and lose on others."""
    return None if settings.init else Choice([100, 200, 300, 600], ordered=True)


def _sums(settings: "EmbeddingSettings") -> Choice | None:
    return _SWITCH if settings.has_an_output_for_each_word else None


@dataclass(frozen=True, kw_only=True)
class EmbeddingSettings(LearnerSettings):
    """How CBOW and skip-gram train. The defaults are those of Tsvetkov et al."""

    methods = (*ROTATED, *SCHEDULED)

    dim: Width = field(default=100, metadata={RANGE: _widths})
    window: Small = field(default=5, metadata={RANGE: Range(1, 10, "integer")})
    negatives: Small = field(default=10, metadata={RANGE: Choice([5, 10, 15], ordered=True)})
    negative_reuse: Small = 4
    sample: Annotated[float, Field(ge=0, le=1)] = field(default=1e-4, metadata={RANGE: Range(1e-5, 2e-3, "log")})
    lr: Annotated[float, Field(gt=0)] = field(default=0.05, metadata={RANGE: _SAFE_RATES})
    lr_schedule: Literal["linear", "constant"] = "linear"
    epochs: Count | None = field(default=None, metadata={RANGE: epochs_to_try})  # None follows the size of the text
    weighted_loss: bool = field(default=False, metadata=OF_THE_PLAN)
    backend: Literal["auto", "fused", "torch", "triton"] = field(default="auto", metadata={FIXED: True})
    threads: Annotated[int, Field(ge=1, le=256)] = field(default=1, metadata={FIXED: True})
    batch_size: Annotated[int, Field(ge=1, le=2**20)] = 1024
    subwords: Literal["none", "affixes", "ngrams"] = field(
        default="none", metadata={VARIANTS: Choice(["none", "affixes", "ngrams"])}
    )
    positions: bool = field(default=False, metadata={VARIANTS: _SWITCH})
    add_outputs: bool = field(default=False, metadata={RANGE: _sums})
    init: Name | None = field(default=None, metadata={OUTSIDE_KEY: "the learner carries the file's checksum"})
    checkpoints: Checkpoints = field(default=0, metadata=OBSERVES)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.backend == "triton" and not importlib.util.find_spec("triton"):
            raise self.refusal("backend", "it needs Triton. Install it with `pip install triton`")
        if self.add_outputs and not self.has_an_output_for_each_word:
            raise self.refusal("add_outputs", "subwords and the words of embedding.init have no outputs. Leave one out")

    @property
    def has_an_output_for_each_word(self) -> bool:
        return self.subwords == "none" and not self.init

    @property
    def passes(self) -> int:
        return self.epochs or 1

    @property
    def lr_decay(self) -> float:
        """The share of the learning rate that is gone by the end. As in word2vec, a little is always left."""
        return 1 - 1e-4 if self.lr_schedule == "linear" else 0.0

    def resolved(self, epochs: int) -> Self:
        if self.backend == "triton" and self.device == "cpu" and os.environ.get("TRITON_INTERPRET") != "1":
            raise self.refusal("backend", "it needs a GPU, so give device=cuda")
        backend = self.backend
        if backend == "auto" and self.batch_size != EmbeddingSettings.batch_size:
            backend = "torch"
        elif backend == "auto" and (self.threads > 1 or not self.device.startswith("cuda")):
            backend = "fused"
        if self.threads > 1 and backend != "fused":
            raise self.refusal("threads", f"they are for the CPU kernel, and embedding.backend is {backend}")
        device = "cpu" if backend == "fused" else self.device
        return replace(self, epochs=self.epochs or epochs, backend=backend, device=device)

    def idle_fields(self) -> dict[str, str]:
        backend = self.resolved(1).backend
        if backend == "auto":
            return {}
        name = "negative_reuse" if backend == "torch" else "batch_size"
        return {name: f"it has no effect, since embedding.backend is {backend}"}

    def warn(self, epochs: int) -> None:
        if self.epochs and 2 * self.epochs <= epochs:
            log.warning(
                f"embedding.epochs={self.epochs} is too few for a text of this size, so the vectors will be "
                f"undertrained. Leave it out to get {epochs}."
            )
        shares = self.dimensions.schedule(self.dim).share_of_rate()
        starved = int(np.sum(shares * self.passes < 0.5))
        if starved or (shares.mean() < 0.5 and 2 * shares.mean() * self.passes <= epochs):
            log.warning(
                f"dimensions={self.dimensions.name} undertrains the vectors, so they may score far below plain ones. "
                f"Its {self.epochs} epoch(s) teach an average dimension as much as {shares.mean() * self.passes:.1f} "
                f"plain ones, where this text needs about {epochs}, and {starved} of {self.dim} are nearly untrained. "
                f"Raise embedding.epochs to {math.ceil(epochs / shares.mean())}, or use dimensions=pca."
            )


def can_run_triton() -> bool:
    return importlib.util.find_spec("triton") is not None and _can_compile()


def _can_compile() -> bool:
    has_compiler = os.environ.get("CC") or shutil.which("gcc") or shutil.which("clang")
    return bool(has_compiler) and Path(sysconfig.get_path("include"), "Python.h").exists()
