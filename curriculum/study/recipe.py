"""A recipe is a curriculum, a learner and its settings. With a seed, it decides one model."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

from curriculum.corpus.corpus import Corpus
from curriculum.corpus.settings import VocabularySettings
from curriculum.learners.learner import Learner
from curriculum.plans.curriculum import Curriculum
from curriculum.runtime.ranges import Point


@dataclass(frozen=True)
class Recipe:
    curriculum: Curriculum
    learner: Learner[Any]
    vocabulary: VocabularySettings = field(default_factory=VocabularySettings)

    def with_curriculum(self, **changes: Any) -> Self:
        return replace(self, curriculum=replace(self.curriculum, **changes))

    def with_settings(self, **changes: Any) -> Self:
        """The same recipe with other values for some of the learner's settings."""
        return replace(self, learner=self.learner.with_settings(**changes))

    def control(self) -> Self:
        """The same tokens, shuffled anew for each pass."""
        return replace(self, curriculum=self.curriculum.control())

    def values(self) -> dict[str, Any]:
        """All that decides the model, by key. Keys, reports and a study's identity are made from this."""
        return self.curriculum.values() | self.learner.values() | self.vocabulary.by_key()

    def searchable(self, corpus: Corpus) -> Point:
        """The present values of the keys, of the learner and the vocabulary, that a search may vary."""
        if self.learner.makes.reads_raw_text:
            return self.learner.tuner.values()
        own = {key: value for key, value in self.vocabulary.by_key().items() if value is not None}
        return self.learner.tuner.values() | _vocabulary_of(corpus) | own

    def with_values(self, point: Point, corpus: Corpus) -> Self:
        """The recipe with other values for keys that can be searched."""
        of_corpus = _vocabulary_of(corpus)
        vocabulary = {key: None if point[key] == of_corpus[key] else point[key] for key in point.keys() & of_corpus}
        return replace(
            self,
            learner=self.learner.tuner.with_values(
                {key: value for key, value in point.items() if key not in of_corpus}
            ),
            vocabulary=VocabularySettings.from_keys(self.vocabulary.by_key() | vocabulary),
        )

    def changes_from(self, base: "Recipe") -> dict[str, Any]:
        """The settings in which it differs from another recipe, by key, without the paragraphs' scores."""
        ours, theirs = (
            each.control().values() if each.curriculum.order == "shuffled" else each.values() for each in (self, base)
        )
        scoring = ("order", "plan.order_weights", "embedding.weighted_loss")
        return {key: value for key, value in ours.items() if value != theirs[key] and key not in scoring}


def _vocabulary_of(corpus: Corpus) -> Point:
    return {"corpus.lowercase": corpus.normalisation.lowercase, "corpus.min_count": corpus.min_count}
