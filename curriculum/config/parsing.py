"""From the plain values, settings objects and loaded inputs of a call to a run's settings."""

from collections.abc import Callable, Mapping
from typing import Any

from curriculum.config.needs import Needs, of_one_recipe
from curriculum.config.recipes import with_recipe
from curriculum.config.settings import GIVEN, Given, RunSettings
from curriculum.corpus.corpus import Corpus
from curriculum.features.matrix import Features
from curriculum.learners.settings import EmbeddingSettings
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.own_code import IN_PYTHON
from curriculum.vectors.vectors import Vectors

_LOADED: dict[str, Any] = {"corpus": Corpus, "features": Features, "vectors": Vectors}
_LOADED |= dict.fromkeys(("task", "test", "learner"), Callable)


def parsed(values: Mapping[str, Any], *, follows_recipe: bool) -> tuple[RunSettings, Given]:
    loaded = {name: values[name] for name, kind in _LOADED.items() if isinstance(values.get(name), kind)}
    plain = {name: value for name, value in values.items() if value is not None and name not in loaded}
    if "test" in loaded and "task" not in loaded:
        raise CurriculumError("test= goes with a scoring function. For a named task, use TaskSettings(test=FILE).")
    embedding = plain.get("embedding")
    if isinstance(embedding, EmbeddingSettings):
        plain = {"device": embedding.device, "dimensions": embedding.dimensions} | plain
    learner = values.get("learner")
    if isinstance(learner, Mapping) and callable(learner.get("custom")):
        loaded["learner"] = learner["custom"]
    if "learner" in loaded:
        name = getattr(loaded["learner"], "__name__", "learn")
        plain["learner"] = {**plain.get("learner", {}), "custom": f"{IN_PYTHON}:{name}"}
    if "vectors" in loaded:
        plain["vectors"] = GIVEN
    settings = with_recipe(plain) if plain.get("recipe") and follows_recipe else RunSettings.from_mapping(plain)
    return settings, Given(**loaded, values=plain)


def as_one_training(recipe: str, given: Given) -> tuple[RunSettings, Needs]:
    """The settings and needs of training a recipe file alone, under the keys of a search or a contrast."""
    values = {key: value for key, value in given.values.items() if key not in ("recipes", "vectors", "search")}
    settings = with_recipe(values | {"recipe": recipe})
    return settings, of_one_recipe(settings)
