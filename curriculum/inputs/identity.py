"""What a run's results depend on, as flat names and values with file contents in the place of paths."""

from collections.abc import Mapping
from dataclasses import asdict

from curriculum.config.settings import RunSettings
from curriculum.corpus.corpus import Corpus
from curriculum.corpus.settings import CorpusSettings
from curriculum.features.matrix import Features
from curriculum.features.settings import FeatureSettings
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.settings import Settings
from curriculum.study.keys import fold_feature_key
from curriculum.study.recipe import Recipe
from curriculum.study.store import Identity
from curriculum.study.study import Folds


def of_group(settings: Settings) -> Identity:
    values = {name: value for name, value in asdict(settings).items() if name != "has_set_trials"}
    return prefixed(settings.prefix, values)


def of_corpus_settings(settings: CorpusSettings) -> Identity:
    described = asdict(settings) | {"name": None if settings.path else settings.name}
    del described["path"], described["add"]
    return prefixed("corpus.", described)


def of_feature_settings(settings: FeatureSettings) -> Identity:
    return {"features.word_lm_order": settings.word_lm_order, "features.char_lm_order": settings.char_lm_order}


def of_training(corpus: Corpus, recipe: Recipe, task_device: str | None) -> Identity:
    values = {setting.key: setting.value for setting in recipe.settings()}
    del values["share"], values["corpus.lowercase"], values["corpus.min_count"]
    values.pop("learner.teacher", None)  # its revision stands for it, so that a folder may be moved
    device = values.pop("embedding.device")
    return {
        "corpus (contents)": fingerprint([checksum for _, checksum in corpus.checksums]),
        "corpus (tokens and vocabulary)": corpus.key,
        "corpus (sources)": list(corpus.sources) if len(corpus.sources) > 1 else None,
        "trainer version": recipe.learner.version,
        "task.device": None if task_device == device else task_device,
        "device": device,
        "vocabulary": recipe.vocabulary.changed() or None,
        "learner.custom (code)": None,
        **values,
    }


def of_feature_values(features: Features, folds: Folds | None) -> Identity:
    values = dict(features.values)
    if folds:
        values |= {fold_feature_key(name): column for name, column in folds.features.values.items()}
    return {f"feature {name} (values)": fingerprint(column) for name, column in values.items()}


def default_identity() -> Identity:
    """The value that a setting had in a study which began before the setting existed."""
    run = RunSettings()
    defaults: Identity = dict.fromkeys(["encoding", "vocabulary", "learner.custom (code)", "recipe (start)"])
    defaults["learner"] = run.learner.name
    for group in (run.plan, run.embedding, run.learner, run.task, run.search, run.export):
        defaults |= of_group(group)
    return defaults


def prefixed(prefix: str, values: Mapping[str, object]) -> Identity:
    return {prefix + name: value for name, value in values.items()}
