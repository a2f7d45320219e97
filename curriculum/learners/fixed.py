"""Finished vectors in a learner's place, so that they can stand beside recipes in a contrast."""

from dataclasses import dataclass, field
from typing import Self

from curriculum.learners.learner import Learner, Progress, Trained, ignore_progress
from curriculum.learners.settings import LearnerSettings
from curriculum.plans.plan import Plan
from curriculum.runtime.cache import fingerprint
from curriculum.vectors.vectors import Vectors


@dataclass(frozen=True, kw_only=True)
class FixedSettings(LearnerSettings):
    dim: int = 1


@dataclass(frozen=True, kw_only=True)
class Fixed(Learner[FixedSettings]):
    vectors: Vectors = field(compare=False)  # `name` holds their checksum

    @classmethod
    def of(cls, vectors: Vectors) -> Self:
        name = f"vectors {fingerprint(vectors.words, vectors.matrix[:])}"
        return cls(FixedSettings(dim=vectors.dim), name, vectors=vectors)

    def train(self, plan: Plan, seed: int, progress: Progress = ignore_progress) -> Trained:
        return Trained(self.vectors)
