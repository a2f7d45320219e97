"""From the plain values, settings objects and loaded inputs of a call to checked settings."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, get_args

from curriculum.corpus.corpus import Corpus
from curriculum.features.matrix import Features
from curriculum.jobs.checks import checked
from curriculum.jobs.recipes import names_recipe, with_recipe
from curriculum.jobs.settings import GIVEN, JOBS_USING, Given, RunSettings
from curriculum.learners.settings import EmbeddingSettings
from curriculum.plans.orders import Baseline
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.own_code import IN_PYTHON
from curriculum.vectors.vectors import Vectors

_LOADED: dict[str, Any] = {"corpus": Corpus, "features": Features, "vectors": Vectors}
_LOADED |= dict.fromkeys(("task", "test", "learner"), Callable)


def parsed(values: dict[str, Any]) -> tuple[RunSettings, Given]:
    given = Given(**{name: values.pop(name) for name, kind in _LOADED.items() if isinstance(values.get(name), kind)})
    if given.test and not given.task:
        raise CurriculumError("test= goes with a scoring function. For a named task, use TaskSettings(test=FILE).")
    values = {name: value for name, value in values.items() if value is not None}
    if isinstance(embedding := values.get("embedding"), EmbeddingSettings):
        values = {"device": embedding.device, "dimensions": embedding.dimensions} | values
    if given.learner:
        values["learner"] = {"custom": f"{IN_PYTHON}:{getattr(given.learner, '__name__', 'learn')}"}
    if values.get("recipe") and values["job"] in JOBS_USING["recipe"]:
        values = with_recipe(values)
    settings = checked(RunSettings.from_mapping(values | ({"vectors": GIVEN} if given.vectors else {})))
    if (given.corpus or given.features) and (settings.given_vectors or settings.job in ("predict", "report")):
        raise CurriculumError(f"job={settings.job} reads no corpus here, so leave out corpus= and features=.")
    alone = {name: value for name, value in values.items() if name not in ("recipes", "vectors", "search")}
    recipes = {
        name: checked(RunSettings.from_mapping(with_recipe(alone | {"job": "train", "recipe": name})))
        for name in settings.recipes or ()
        if name not in get_args(Baseline) and names_recipe(name)
    }
    return settings, replace(given, recipes=recipes)
