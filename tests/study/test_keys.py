"""Changing anything that affects the vectors changes a training's key."""

from dataclasses import dataclass, fields, is_dataclass, replace

import numpy as np

from curriculum.features.matrix import Features
from curriculum.learners.settings import DimensionSettings
from curriculum.learners.word2vec.learner import Word2Vec
from curriculum.learners.word2vec.settings import EmbeddingSettings
from curriculum.plans.curriculum import Curriculum
from curriculum.runtime.settings import Settings
from curriculum.study.keys import training_key
from curriculum.study.recipe import Recipe

OTHER_VALUES = {
    "order": "long_first",
    "embedding.weighted_loss": True,
    "share": 0.5,
    "plan.pacing": "root",
    "plan.sampling": 2.0,
    "plan.max_repeats": 2,
    "plan.tokens": 3000,
    "plan.sources": {"corpus": 1.0},
    "plan.order_weights": {"types": 1.0},
    "plan.pooled": True,
    "plan.shortest": 5,
    "learner": "skipgram",
    "embedding.dim": 9,
    "embedding.window": 2,
    "embedding.negatives": 3,
    "embedding.negative_reuse": 1,
    "embedding.sample": 0.01,
    "embedding.lr": 0.02,
    "embedding.lr_schedule": "constant",
    "embedding.epochs": 2,
    "embedding.backend": "torch",
    "embedding.threads": 2,
    "embedding.batch_size": 7,
    "device": "cuda",
    "embedding.subwords": "affixes",
    "embedding.positions": True,
    "embedding.add_outputs": True,
    "embedding.init": "a checksum",
    "embedding.checkpoints": 3,
    "corpus.lowercase": True,
    "corpus.min_count": 3,
    "dimensions.name": "nested_dropout",
    "dimensions.beta": 0.5,
    "dimensions.gamma": 0.5,
    "dimensions.outputs": False,
}
KEYS = {"plan.order": "order", "plan.weighted": "embedding.weighted_loss", "plan.share": "share"}
KEYS |= {"learner.name": "learner", "learner.init_checksum": "embedding.init"}
SETTINGS = EmbeddingSettings(dim=8, sample=0, dimensions=DimensionSettings(name="lambda_growth")).resolved(1)
BASE = Recipe(Curriculum("short_first", sampling=1.0), Word2Vec(SETTINGS))


def variants(part, prefix=""):
    """Each field's key, and a copy with only that field changed. It walks the dataclasses, apart from the product."""
    for each in fields(part):
        value = getattr(part, each.name)
        if is_dataclass(value):
            inner = value.prefix if isinstance(value, Settings) else {"curriculum": "plan."}.get(each.name, "learner.")
            yield from ((key, replace(part, **{each.name: other})) for key, other in variants(value, inner))
        elif each.name not in ("init", "custom"):  # a checksum stands for each
            key = KEYS.get(prefix + each.name, each.metadata.get("key", prefix + each.name))
            yield key, replace(part, **{each.name: OTHER_VALUES[key]})


def test_a_setting_changes_the_key_or_else_leaves_the_vectors_alone(toy_corpus):
    def matrix(recipe):
        return recipe.learner.train(recipe.curriculum.plan(toy_corpus, Features({}), 0), 0).model.matrix

    by_key = {}
    for name, recipe in variants(BASE):
        if training_key(recipe, 0) == training_key(BASE, 0):
            np.testing.assert_array_equal(matrix(recipe), matrix(BASE), err_msg=name)
        else:
            assert by_key.setdefault(training_key(recipe, 0), name) == name
    assert set(OTHER_VALUES) - set(by_key.values()) == {"embedding.checkpoints", "embedding.batch_size"}


def test_the_seed_the_withheld_paragraphs_and_the_features_of_folds_are_in_the_key():
    recipe = BASE.with_curriculum(order={"task_relevance": 1.0})
    options = [{}, {"withheld": (3,)}, {"withheld": (4,)}, {"fold_features": ["task_relevance"]}]
    assert len({training_key(recipe, 1), *(training_key(recipe, 0, **each) for each in options)}) == 5


def test_a_key_follows_the_value_of_a_setting_and_not_its_default():
    def key(default, **given):
        @dataclass(frozen=True, kw_only=True)
        class WithPower(EmbeddingSettings):
            noise_power: float = default

        return training_key(replace(BASE, learner=Word2Vec(WithPower(**given))), 0)

    assert key(0.75) == key(0.5, noise_power=0.75) != key(0.5)


def test_a_search_trains_each_learner_rather_than_take_anothers_score(job):
    trials = job("search.space=[learner]", "search.trials=5", "search.confirm_seeds=0")["trials"]
    assert len({trial["dev"] for trial in trials}) == 5
