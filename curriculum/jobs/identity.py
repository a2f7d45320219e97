"""What a run's results depend on, as flat names and values with file contents in the place of paths."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from curriculum.corpus.corpus import Corpus
from curriculum.features.matrix import Features
from curriculum.jobs.settings import RunSettings
from curriculum.learners import word2vec
from curriculum.runtime.cache import fingerprint
from curriculum.study.recipe import Recipe
from curriculum.tasks.loading import LoadedTask
from curriculum.vectors.rotation import read_rotation

Identity = dict[str, object]
_GROUPS = {
    "search": ["search"],
    "compare": ["search", "compare"],
    "export": ["export"],
    "contrast": ["search"],
}  # by job


def of_job(settings: RunSettings, tasks: Mapping[str, LoadedTask], dim: int) -> Identity:
    identity: Identity = {"job": settings.job, "seed": settings.seed, "encoding": settings.encoding}
    for group in _GROUPS.get(settings.job, []):
        identity |= _named(f"{group}.", asdict(getattr(settings, group)))
    for name, task in tasks.items():
        identity |= _named(f"task ({name})." if settings.job == "compare" else "task.", task.identity)
    if settings.export.rotation:
        identity["export.rotation"] = fingerprint(*read_rotation(Path(settings.export.rotation).expanduser(), dim))
    if settings.given_vectors and settings.job != "truncate":
        identity["rotation"] = settings.dimensions.name
    if settings.job == "truncate":
        identity |= {"truncate.k": settings.truncate.widths(dim), "truncate.methods": settings.truncation_methods}
    return identity


def of_settings(settings: RunSettings, *, corpus: bool, features: bool) -> Identity:
    """Those that made the corpus and the features, unless they came ready made."""
    described = asdict(settings.corpus) | {"name": None if settings.corpus.path else settings.corpus.name}
    del described["path"], described["add"]
    orders = {name: getattr(settings.features, name) for name in ("word_lm_order", "char_lm_order")}
    return _named("corpus.", described if corpus else {}) | _named("features.", orders if features else {})


def of_training(corpus: Corpus, recipe: Recipe, task_device: str | None) -> Identity:
    settings = asdict(recipe.learner.settings)
    return {
        "corpus (contents)": fingerprint([checksum for _, checksum in corpus.checksums]),
        "corpus (tokens and vocabulary)": corpus.key,
        "corpus (sources)": list(corpus.sources) if len(corpus.sources) > 1 else None,
        "trainer version": word2vec.VERSION,
        "order": recipe.curriculum.order,
        "task.device": None if task_device == settings["device"] else task_device,
        "device": settings.pop("device"),
        **_named("dimensions.", settings.pop("dimensions")),
        **_named("embedding.", settings),
        **recipe.later(),
    }


def of_features(features: Features) -> Identity:
    return {f"feature {name} (values)": fingerprint(values) for name, values in features.values.items()}


def _named(prefix: str, values: Mapping[str, object]) -> Identity:
    return {prefix + name: value for name, value in values.items()}
