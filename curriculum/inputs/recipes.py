"""The recipe that a run's settings describe."""

from dataclasses import asdict, replace
from typing import Any

from curriculum.config.settings import Given, RunSettings
from curriculum.corpus.corpus import Corpus
from curriculum.files.workspace import Workspace
from curriculum.learners.custom import CustomLearner, CustomSettings
from curriculum.learners.learner import Learner
from curriculum.plans.curriculum import Curriculum
from curriculum.study.recipe import Recipe


def recipe_of(settings: RunSettings, given: Given, corpus: Corpus | None, workspace: Workspace) -> Recipe:
    """Without a corpus, the recipe serves only to refuse a learner that cannot be had."""
    training = settings.training.resolved(settings.learner_class.default_epochs(corpus) if corpus else 1)
    learner: Learner[Any]
    if isinstance(training, CustomSettings):
        learner = CustomLearner.of(training, given.learner, any_model=bool(given.task))
    else:
        learner = settings.learner_class.build(settings.learner, training, workspace)
    curriculum = Curriculum(settings.weights or settings.order, training.weighted_loss, **asdict(settings.plan))
    if corpus and not curriculum.tokens:
        curriculum = replace(curriculum, tokens=learner.default_tokens(corpus))
    if not learner.has_order:
        curriculum = replace(curriculum, pacing="shuffled")
    return Recipe(curriculum, learner, settings.vocabulary)
