"""The recipe that a run's settings describe."""

from dataclasses import replace

from curriculum.config.settings import Given, RunSettings
from curriculum.corpus.corpus import Corpus
from curriculum.files.workspace import Workspace
from curriculum.learners.custom import CustomLearner
from curriculum.learners.learner import Learner
from curriculum.plans.curriculum import Curriculum
from curriculum.study.recipe import Recipe


def recipe_of(settings: RunSettings, given: Given, corpus: Corpus | None, workspace: Workspace) -> Recipe:
    """Without a corpus, the recipe serves only to refuse a learner that cannot be had."""
    learner: Learner
    if settings.learner.custom:  # it reads the text once, unless the user says otherwise
        embedding = settings.training(1)
        learner = CustomLearner.of(settings.learner, embedding, given.learner, any_model=bool(given.task))
    else:
        embedding = settings.training(_default_epochs(settings, corpus))
        learner = settings.learner_class.from_settings(settings.learner, embedding, workspace)
    curriculum = Curriculum(settings.weights or settings.order, embedding.weighted_loss, **vars(settings.plan))
    if corpus and not curriculum.tokens:
        curriculum = replace(curriculum, tokens=learner.default_tokens(corpus))
    if not learner.has_order:
        curriculum = replace(curriculum, pacing="shuffled")
    return Recipe(curriculum, learner, settings.vocabulary)


def _default_epochs(settings: RunSettings, corpus: Corpus | None) -> int:
    if corpus is None or "epochs" not in settings.learner_class.uses:
        return 1
    return corpus.epochs if settings.sized_epochs else corpus.preset_epochs
