"""What a study asks of a learner."""

from collections.abc import Mapping
from typing import Any, Protocol

from numpy.typing import NDArray

from curriculum.corpus.corpus import Corpus
from curriculum.learners.settings import EmbeddingSettings
from curriculum.plans.plan import Plan
from curriculum.vectors.model import Model


class Learner(Protocol):
    """A frozen dataclass. Its model depends on the plan, its settings and the seed, and on nothing else."""

    @property
    def settings(self) -> EmbeddingSettings: ...

    def later(self) -> dict[str, object]:
        """What tells it apart, beside the settings of the first release: see `LATER` in `study/recipe.py`."""

    def check(self, corpus: Corpus) -> None:
        """Raises before any long work what `train` would raise later."""

    def train(self, corpus: Corpus, plan: Plan, seed: int) -> Model: ...

    def arrays(self, model: Any) -> dict[str, NDArray[Any]]:
        """What `load` needs, to be stored without pickling."""

    def load(self, corpus: Corpus, arrays: Mapping[str, NDArray[Any]]) -> Model | None:
        """None for a model that could not be stored, and must be trained again."""
