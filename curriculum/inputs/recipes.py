"""The recipe that a run's settings describe."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from curriculum.config.settings import Given, RunSettings
from curriculum.corpus.corpus import Corpus
from curriculum.files.workspace import Workspace
from curriculum.learners.custom import CustomLearner, CustomSettings
from curriculum.learners.fixed import Fixed, FixedSettings
from curriculum.learners.learner import Learner
from curriculum.plans.curriculum import Curriculum
from curriculum.plans.settings import PlanSettings
from curriculum.runtime.progress import log
from curriculum.study.recipe import Recipe
from curriculum.vectors.vectors import Vectors


def recipe_of(
    settings: RunSettings, given: Given, corpus: Corpus | None, workspace: Workspace, *, trains: bool = True
) -> Recipe:
    """Without a corpus, the recipe serves only to refuse a learner that cannot be had."""
    training = settings.training.resolved(settings.training.default_epochs(corpus) if corpus else 1)
    learner: Learner[Any]
    if isinstance(training, CustomSettings) and not trains:  # its code may not be at hand
        learner = Fixed(FixedSettings(), settings.learner, vectors=Vectors([], np.zeros((0, 1), np.float32)))
    elif isinstance(training, CustomSettings):
        learner = CustomLearner.of(
            training, given.learner, None if settings.task.get("custom") else settings.task.kind.takes
        )
    else:
        learner = settings.learner_class.build(settings.learner, training, workspace)
    plan = applicable_plan(settings, corpus.sizes) if corpus else settings.plan
    curriculum = Curriculum(settings.weights or settings.order, training.weighted_loss, **asdict(plan))
    if corpus and not curriculum.tokens:
        curriculum = replace(
            curriculum, tokens=settings.task.kind.budget(len(corpus.tokens)) or training.default_tokens(corpus)
        )
    if not learner.settings.has_order:
        curriculum = replace(curriculum, pacing="shuffled")
    return Recipe(curriculum, learner, settings.vocabulary)


def applicable_plan(settings: RunSettings, sizes: Mapping[str, int]) -> PlanSettings:
    """A recipe that pools its sources can choose from others than it was learned on, by its weights alone."""
    plan = settings.plan
    if not (settings.recipe and plan.pooled and plan.sources) or set(plan.sources) <= set(sizes):
        return plan
    log.warning(
        f"recipe={settings.recipe} has shares for the sources {', '.join(plan.sources)}, which this corpus lacks. "
        "They are left out, and its weights alone choose the text."
    )
    return replace(plan, sources=None)
