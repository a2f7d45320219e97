"""What `recipes=` and a rival in `vectors=` name, as recipes with the features that they weigh."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from curriculum.corpus.corpus import Corpus
from curriculum.features.compute import FeatureRequest
from curriculum.features.matrix import Features
from curriculum.files.workspace import Workspace
from curriculum.jobs.recipes import shipped
from curriculum.jobs.settings import Given, RunSettings
from curriculum.learners.choosing import learner_for
from curriculum.learners.fixed import Fixed
from curriculum.learners.settings import EmbeddingSettings
from curriculum.plans.curriculum import Curriculum
from curriculum.plans.orders import Baseline
from curriculum.plans.own_order import read_order
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.notes import described
from curriculum.runtime.workers import Pool
from curriculum.study.recipe import Recipe
from curriculum.vectors.vectors import Vectors


@dataclass(frozen=True)
class Contender:
    name: str
    recipe: Recipe
    features: FeatureRequest | Features = field(default_factory=lambda: Features({}))


def recipe_of(settings: RunSettings, given: Given, corpus: Corpus | None, workspace: Workspace) -> Recipe:
    embedding = settings.training(corpus.epochs if corpus and not settings.learner.custom else 1)
    learner = learner_for(settings.learner, embedding, workspace, given.learner, any_model=bool(given.task))
    return Recipe(
        Curriculum(settings.weights or settings.order, embedding.weighted_loss, **vars(settings.plan)), learner
    )


def load_contenders(
    settings: RunSettings,
    given: Given,
    rival: Vectors | None,
    corpus: Corpus,
    pool: Pool,
    task_text: Sequence[Sequence[str]],
) -> list[Contender]:
    """A named order and a file of scores take the run's own learner and plan."""
    if not settings.recipes:
        return []
    base, found = recipe_of(settings, given, corpus, corpus.workspace), []
    for name in settings.recipes:
        if own := given.recipes.get(name):
            own.plan.check(corpus.sizes)
            recipe, wanted = recipe_of(own, given, corpus, corpus.workspace), own.wanted_features
            recipe.learner.check(corpus)
            request = wanted and (given.features or FeatureRequest(corpus, wanted, pool, task_text=task_text))
            found.append(Contender(name, recipe, request or Features({})))
        elif name == "shuffled":
            found.append(Contender(name, base.reading(sampling=0.0, weighted=False).control()))
        elif name in get_args(Baseline):
            found.append(Contender(name, base.reading(order=name)))
        elif (path := Path(name).expanduser()).exists():
            with described(f"recipes ({path.name})", [path]):
                scores = read_order(path, len(corpus))
            feature = f"scores {fingerprint(scores)}"
            found.append(Contender(name, base.reading(order={feature: 1.0}), Features({feature: scores})))
        else:
            raise CurriculumError(
                f"recipes: {name} is no file, folder or name. The orders are {', '.join(get_args(Baseline))}, and the "
                f"recipes {', '.join(shipped())}."
            )
    if rival is not None:
        learner = Fixed(EmbeddingSettings(), rival, fingerprint(rival.words, rival.matrix[:]))
        found.append(Contender(str(settings.vectors), Recipe(Curriculum(), learner)))
    return found


def with_shared_features(contenders: Sequence[Contender]) -> tuple[dict[str, Recipe], Features]:
    """Computes their features. Where two have other values under one name, the later one's is renamed."""
    values, recipes = dict(Features({}).values), {}
    for number, each in enumerate(contenders, 1):
        own = each.features.compute(warn=False) if isinstance(each.features, FeatureRequest) else each.features
        recipes[each.name], order = each.recipe, each.recipe.curriculum.order
        if not isinstance(order, str):
            own.scores(order)  # refuses a weight without a feature
            clashes = {name for name in order if (values.get(name, own.values[name]) != own.values[name]).any()}
            names = {name: name + f" ({number})" * (name in clashes) for name in order}
            values |= {names[name]: own.values[name] for name in order}
            recipes[each.name] = each.recipe.reading(order={names[name]: weight for name, weight in order.items()})
    return recipes, Features(values)
