"""What a search may vary of a learner. By default, that follows from the ranges that its settings carry."""

from dataclasses import dataclass
from typing import Any

from curriculum.corpus.corpus import Corpus
from curriculum.learners.settings import RANGE, VARIANTS
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.ranges import Point, Ranges


@dataclass(frozen=True)
class Tuner:
    learner: Any

    def ranges(self, corpus: Corpus) -> Ranges:
        """What `search.space=settings` varies, by key."""
        return dict(self.learner.settings.ranges(RANGE))

    def variants(self) -> Ranges:
        """What `search.space=learner` chooses among, by key."""
        return dict(self.learner.settings.ranges(VARIANTS))

    def starts(self, family: str | None) -> list[Point]:
        """Values that won on other tasks, the likeliest for this family of tasks first."""
        return list(self.learner.settings.starts)

    def values(self) -> Point:
        """The present values of the keys that a search may vary."""
        settings = self.learner.settings
        return {"learner": self.learner.name} | {
            key: getattr(settings, name) for key, name in settings.searchable().items()
        }

    def with_values(self, values: Point) -> Any:
        """The learner with other values for those keys."""
        if values.get("learner", self.learner.name) != self.learner.name:
            raise CurriculumError(
                f"learner={values['learner']}: a search cannot change learner={self.learner.name} to it."
            )
        names = self.learner.settings.searchable()
        return self.learner.with_settings(**{names[key]: value for key, value in values.items() if key != "learner"})
