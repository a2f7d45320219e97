"""Finished vectors in a learner's place, so that they can stand beside recipes in a contrast."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from curriculum.corpus.corpus import Corpus
from curriculum.learners.settings import EmbeddingSettings
from curriculum.plans.plan import Plan
from curriculum.vectors.vectors import Vectors


@dataclass(frozen=True)
class Fixed:
    settings: EmbeddingSettings  # none of them counts
    vectors: Vectors
    checksum: str

    def later(self) -> dict[str, object]:
        return {"learner": f"vectors {self.checksum}"}

    def check(self, corpus: Corpus) -> None:
        pass

    def train(self, corpus: Corpus, plan: Plan, seed: int) -> Vectors:
        return self.vectors

    def arrays(self, model: Any) -> dict[str, NDArray[Any]]:
        return {}

    def load(self, corpus: Corpus, arrays: Mapping[str, NDArray[Any]]) -> Vectors:
        return self.vectors
