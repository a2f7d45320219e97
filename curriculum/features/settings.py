"""The settings under `features.`, and the names of the built-in features."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from curriculum.runtime.settings import Name, Settings

Group = Literal["diversity", "simplicity", "prototypicality", "all", "relevance", "selection"]
SYNTAX = ("verb_ratio", "noun_ratio", "parse_depth", "noun_phrases", "verb_phrases", "prepositional_phrases")
GROUPS: dict[str, tuple[str, ...]] = {
    "diversity": ("types", "type_token_ratio", "entropy", "simpson", "quadratic_entropy"),
    "simplicity": ("word_lm", "char_lm", "sentence_length", *SYNTAX),
    "prototypicality": (
        "age_of_acquisition",
        "concreteness",
        "imageability",
        "conventionalisation",
        "syllables",
        "supersense_frequency",
        "synset_frequency",
    ),
}
GROUPS["all"] = tuple(name for names in GROUPS.values() for name in names)
GROUPS["relevance"] = ("task_relevance", "task_pair_relevance", "task_closeness", "task_divergence", "task_rare_words")
GROUPS["selection"] = ("task_pair_relevance", "task_relevance", "dsir", "length", "word_frequency")  # need no vectors
OF_THE_TASK = (*GROUPS["relevance"], "dsir")  # those that see a task's training text
BUILT_IN = tuple(dict.fromkeys(name for names in GROUPS.values() for name in names))


@dataclass(frozen=True, kw_only=True)
class FeatureSettings(Settings):
    """Which features to compute. `names` replaces the group; `custom` and `table` add to either."""

    prefix = "features."
    name: Group = "diversity"
    names: tuple[Name, ...] | None = None
    custom: tuple[Name, ...] = ()
    table: Name | None = None
    word_lm_order: Annotated[int, Field(ge=1, le=8)] = 3
    char_lm_order: Annotated[int, Field(ge=1, le=12)] = 5
    pipeline: Name = "en_core_web_sm"
    aoa: Name | None = None
    concreteness: Name | None = None
    mrc: Name | None = None
    titles: Name | None = None
    wordnet: Name | None = None

    @property
    def chosen(self) -> list[str]:
        """The names that were asked for, with groups spelt out."""
        entries = [self.name] if self.names is None else self.names
        return [name for entry in entries for name in GROUPS.get(entry, [entry])]

    @property
    def needs_task(self) -> bool:
        return bool(set(self.chosen) & set(OF_THE_TASK))
