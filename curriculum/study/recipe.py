"""A recipe is a curriculum, a learner and its settings. With a seed, it decides one model."""

from dataclasses import dataclass, replace
from typing import Any

from curriculum.learners.learner import Learner
from curriculum.plans.curriculum import Curriculum
from curriculum.runtime.cache import fingerprint

# Stored studies find their trainings by a hash of these fields, so the lists never change.
_EMBEDDING = "dim window negatives negative_reuse sample lr lr_schedule epochs backend batch_size device"
_DIMENSIONS = "name beta gamma outputs"
# Each setting that came later, and its value in a study from before. At that value it adds nothing to a key.
LATER: dict[str, object] = {
    "plan.pacing": "sorted",
    "plan.sampling": 0.0,
    "plan.max_repeats": 8,
    "plan.tokens": None,
    "plan.sources": None,
    "learner": "cbow",
    "learner.custom (code)": None,
    "embedding.subwords": "none",
    "embedding.positions": False,
    "embedding.init": None,
    "encoding": None,
    "task.skip_bad_rows": False,
    "task.folds": None,
    "task.model": "mean",
    "task.device": None,
    "embedding.checkpoints": 0,
    "export.rotation": None,
    "search.space": ["order"],
}


@dataclass(frozen=True)
class Recipe:
    curriculum: Curriculum
    learner: Learner

    def reading(self, **changes: Any) -> "Recipe":
        """With other settings of the curriculum."""
        return replace(self, curriculum=replace(self.curriculum, **changes))

    def tuned(self, **changes: Any) -> "Recipe":
        """With other settings of the learner."""
        return replace(self, learner=replace(self.learner, settings=replace(self.learner.settings, **changes)))  # type: ignore[type-var]

    def control(self) -> "Recipe":
        return replace(self, curriculum=self.curriculum.control())

    def later(self) -> dict[str, object]:
        """This recipe's values of the settings in `LATER`."""
        plan = {f"plan.{name}": value for name, value in vars(self.curriculum).items() if f"plan.{name}" in LATER}
        return plan | {"learner.custom (code)": None} | self.learner.later()

    def key(self, seed: int) -> str:
        curriculum, settings = self.curriculum, self.learner.settings
        embedding = {name: getattr(settings, name) for name in _EMBEDDING.split()}
        embedding["dimensions"] = {name: getattr(settings.dimensions, name) for name in _DIMENSIONS.split()}
        embedding["weighted_loss"] = curriculum.weighted
        first = {"order": curriculum.order, "share": curriculum.share, "embedding": embedding, "seed": seed}
        return fingerprint(first | {name: value for name, value in self.later().items() if value != LATER[name]})
