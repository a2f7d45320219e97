"""A recipe is a curriculum, a learner and its settings. With a seed, it decides one model."""

from collections.abc import Iterator
from dataclasses import MISSING, dataclass, field, fields, replace
from typing import Any, NamedTuple, Self

from curriculum.corpus.settings import VocabularySettings
from curriculum.learners.learner import Learner
from curriculum.plans.curriculum import Curriculum
from curriculum.runtime.settings import Settings


class Setting(NamedTuple):
    key: str  # as on the command line
    value: Any
    default: Any
    decides_model: bool


@dataclass(frozen=True)
class Recipe:
    curriculum: Curriculum
    learner: Learner
    vocabulary: VocabularySettings = field(default_factory=VocabularySettings)

    def with_curriculum(self, **changes: Any) -> Self:
        return replace(self, curriculum=replace(self.curriculum, **changes))

    def with_settings(self, **changes: Any) -> Self:
        """The same recipe with other values for some keys under `embedding.`."""
        return replace(self, learner=self.learner.with_settings(**changes))

    def control(self) -> Self:
        """The same tokens, shuffled anew for each pass."""
        return replace(self, curriculum=self.curriculum.control())

    def settings(self) -> list[Setting]:
        """Every field of the recipe's parts. Keys, reports and recipe files are all made from this."""
        return [
            *_settings_in(self.curriculum, "plan."),
            *_settings_in(self.learner, "learner."),
            *_settings_in(self.vocabulary, "corpus."),
        ]

    def values(self) -> dict[str, Any]:
        """The settings that decide the model, by key."""
        return {setting.key: setting.value for setting in self.settings() if setting.decides_model}


def _settings_in(part: Any, prefix: str) -> Iterator[Setting]:
    for each in fields(part):
        value = getattr(part, each.name)
        if isinstance(value, Settings):
            yield from _settings_in(value, value.prefix)
        elif each.compare:
            default = each.default if each.default_factory is MISSING else each.default_factory()
            key = each.metadata.get("key", prefix + each.name)
            yield Setting(key, value, default, decides_model="outside_key" not in each.metadata)
