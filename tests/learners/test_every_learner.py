"""What every learner of vectors must do. One that is added to the registry is tested here without more ado."""

from dataclasses import replace

import cloudpickle
import pytest

from curriculum.config.settings import learner_class
from curriculum.features.matrix import Features
from curriculum.inputs.recipes import recipe_of
from curriculum.jobs.engine.running import checked_request, run_job
from curriculum.learners.learner import Status
from curriculum.learners.registry import LEARNERS
from curriculum.plans.curriculum import Curriculum
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.references import resolve
from curriculum.study.keys import training_key
from curriculum.study.recipe import Recipe
from curriculum.vectors.model import Model

NAMES = [*(name for name in LEARNERS if learner_class(name).makes.family == "vectors"), "random_indexing"]
pytestmark = [pytest.mark.parametrize("name", NAMES), pytest.mark.usefixtures("manual")]


@pytest.fixture
def values(name, toy, toy_corpus, request):
    embedding = {"dim": 32, "epochs": 4, "sample": 0}
    uses = resolve(LEARNERS[name]).settings_class.field_names()
    return {
        "corpus": toy_corpus,
        "learner": {"name": name, "teacher": request.getfixturevalue("teacher")} if name == "distil" else name,
        "embedding": {key: value for key, value in embedding.items() if f"embedding.{key}" in uses},
        "task": {"dev": toy / "dev.tsv", "test": toy / "test.tsv"},
        "workers": 1,
    }


@pytest.fixture
def learner(values, toy_corpus):
    request = checked_request(values | {"job": "train"})
    return recipe_of(request.job.settings, request.given, toy_corpus, toy_corpus.workspace).learner


def test_its_model_follows_from_the_plan_and_the_seed_also_in_another_process(learner, toy_corpus):
    def vectors(learner, seed=0, **curriculum):
        trained = learner.train(Curriculum(**curriculum).plan(toy_corpus, Features({}), seed), seed)
        assert trained.status == Status.SOUND and isinstance(trained.model, Model)
        return trained.model.embed(["cata", "lawb"]).tobytes()

    assert vectors(learner) == vectors(cloudpickle.loads(cloudpickle.dumps(learner)))
    assert len({vectors(learner), vectors(learner, tokens=2000), vectors(learner, seed=1, tokens=2000)}) == 3


def test_its_key_is_its_own(name, learner):
    keys = {training_key(Recipe(Curriculum(), replace(learner, name=other)), 0) for other in NAMES}
    assert len(keys) == len(NAMES) and learner.name == name


def test_it_finds_the_topics_and_draws_a_curve(values, learner):
    if not learner.settings.has_order:
        assert run_job("train", **values).fields["dev"] > 40
        return
    values["embedding"]["checkpoints"] = 2
    is_contrastive = learner.name == "contrastive"
    if is_contrastive:  # with more room, it learns to tell the words of a topic apart
        values["embedding"]["dim"] = 4
    found = run_job("train", **values, order="long_first").fields
    assert found["dev"] > (15 if is_contrastive else 40)  # perfect topics give about 53, and chance 0
    assert len(found["learning_curves"]["this run"]["dev"]) == 2


def test_it_climbs_the_whole_ladder_and_its_recipe_trains_the_winner_again(values, tmp_path):
    search = {"name": "random", "space": "all", "trials": 2, "confirm_seeds": 2}
    found = run_job(**values, search=search, out=tmp_path)
    assert {"text", "total"} <= set(found.fields["gains"])
    assert run_job("train", **values, recipe=tmp_path).fields["test"] == found.fields["test"]


def test_it_can_be_truncated(values):
    curves = run_job("truncate", **values, truncate={"k": [2, 32], "methods": []}).fields["curves"]
    assert curves["direct"][32] == curves["plain"][32] != curves["plain"][2]


def test_a_setting_that_it_does_not_use_is_refused(name, values, learner):
    is_word2vec = "embedding.window" in learner.settings.field_names()
    foreign = {"learner": {"name": name, "teacher": "other"}} if is_word2vec else {"embedding": {"window": 3}}
    with pytest.raises(CurriculumError, match="applies only to learner="):
        run_job("train", **values | foreign)
