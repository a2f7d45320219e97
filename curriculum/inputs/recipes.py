"""The recipe that a run's settings describe."""

from curriculum.config.settings import Given, RunSettings
from curriculum.corpus.corpus import Corpus
from curriculum.files.workspace import Workspace
from curriculum.learners.custom import CustomLearner
from curriculum.learners.learner import Learner
from curriculum.plans.curriculum import Curriculum
from curriculum.study.recipe import Recipe


def recipe_of(settings: RunSettings, given: Given, corpus: Corpus | None, workspace: Workspace) -> Recipe:
    """Without a corpus, the recipe serves only to refuse a learner that cannot be had."""
    if settings.learner.custom:
        embedding = settings.training(1)
        learner: Learner = CustomLearner.of(
            settings.learner.custom, embedding, given.learner, any_model=bool(given.task)
        )
    else:
        embedding = settings.training(corpus.epochs if corpus else 1)
        learner = settings.learner_class.from_settings(settings.learner, embedding, workspace)
    curriculum = Curriculum(settings.weights or settings.order, embedding.weighted_loss, **vars(settings.plan))
    return Recipe(curriculum, learner)
