"""What a run's results depend on, as flat names and values with file contents in the place of paths."""

from collections.abc import Mapping
from dataclasses import asdict

from curriculum.corpus.corpus import Corpus
from curriculum.corpus.settings import CorpusSettings
from curriculum.features.matrix import Features
from curriculum.features.settings import FeatureSettings
from curriculum.runtime.cache import fingerprint
from curriculum.study.identity import Identity
from curriculum.study.keys import fold_feature_key
from curriculum.study.recipe import Recipe
from curriculum.study.study import Folds

_METHOD_VERSION = 3  # raise it when a study would choose, key or withhold otherwise


def of_corpus_settings(settings: CorpusSettings) -> Identity:
    described = asdict(settings) | {"name": None if settings.path else settings.name}
    del described["path"], described["add"]
    return prefixed("corpus.", described)


def of_feature_settings(settings: FeatureSettings) -> Identity:
    return {"features.word_lm_order": settings.word_lm_order, "features.char_lm_order": settings.char_lm_order}


def of_training(corpus: Corpus, recipe: Recipe, task_device: str | None) -> Identity:
    values = recipe.values()
    del values["share"], values["shortest"], values["corpus.lowercase"], values["corpus.min_count"]
    return {
        "corpus (contents)": fingerprint([checksum for _, checksum in corpus.checksums]),
        "corpus (tokens and vocabulary)": corpus.key,
        "corpus (sources)": list(corpus.sources) if len(corpus.sources) > 1 else None,
        "trainer version": recipe.learner.version,
        "method version": _METHOD_VERSION,
        "task.device": None if task_device == values["device"] else task_device,
        "embedding.checkpoints": recipe.learner.settings.checkpoints,
        "vocabulary": recipe.vocabulary.changed() or None,
        **values,
    }


def of_feature_values(features: Features, folds: Folds | None) -> Identity:
    values = dict(features.values)
    if folds:
        values |= {fold_feature_key(name): column for name, column in folds.features.values.items()}
    return {f"feature {name} (values)": fingerprint(column) for name, column in values.items()}


def prefixed(prefix: str, values: Mapping[str, object]) -> Identity:
    return {prefix + name: value for name, value in values.items()}
