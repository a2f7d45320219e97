"""The settings under `features.`, and the names of the paper's features."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from curriculum.runtime.settings import Settings

Group = Literal["diversity", "simplicity", "prototypicality", "all"]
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


@dataclass(frozen=True, kw_only=True)
class FeatureSettings(Settings):
    """Which features to compute. `names` replaces the group; `custom` and `table` add to either."""

    prefix = "features."
    name: Group = "diversity"
    names: tuple[str, ...] | None = None
    custom: tuple[str, ...] = ()
    table: str | None = None
    word_lm_order: Annotated[int, Field(ge=1, le=8)] = 3
    char_lm_order: Annotated[int, Field(ge=1, le=12)] = 5
    pipeline: str = "en_core_web_sm"
    aoa: str | None = None
    concreteness: str | None = None
    mrc: str | None = None
    titles: str | None = None
    wordnet: str | None = None
