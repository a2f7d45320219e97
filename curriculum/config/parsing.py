"""From the plain values, settings objects and loaded inputs of a call to a run's settings."""

from collections.abc import Callable, Mapping
from typing import Any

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


def parsed(values: Mapping[str, Any], *, takes_recipe: bool) -> tuple[RunSettings, Given]:
    loaded = {name: values[name] for name, kind in _LOADED.items() if isinstance(values.get(name), kind)}
    plain = {name: value for name, value in values.items() if value is not None and name not in loaded}
    if "test" in loaded and "task" not in loaded:
        raise CurriculumError("test= goes with a scoring function. For a named task, use TaskSettings(test=FILE).")
    embedding = plain.get("embedding")
    if isinstance(embedding, EmbeddingSettings):
        plain = {"device": embedding.device, "dimensions": embedding.dimensions} | plain
    if "learner" in loaded:
        plain["learner"] = {"custom": f"{IN_PYTHON}:{getattr(loaded['learner'], '__name__', 'learn')}"}
    if "vectors" in loaded:
        plain["vectors"] = GIVEN
    merged = with_recipe(plain) if plain.get("recipe") and takes_recipe else plain
    return RunSettings.from_mapping(merged), Given(**loaded, values=plain)
