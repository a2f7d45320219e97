"""What `recipes=` and a rival in `vectors=` name, as recipes with the features that they weigh."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from curriculum.config.needs import Needs
from curriculum.config.recipes import shipped
from curriculum.config.settings import Given, RunSettings
from curriculum.corpus.corpus import Corpus
from curriculum.features.compute import FeatureRequest
from curriculum.features.matrix import Features, check_weights
from curriculum.inputs.recipes import applicable_plan, recipe_of
from curriculum.plans.orders import Baseline
from curriculum.plans.own_order import read_order
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.notes import described
from curriculum.runtime.workers import Pool
from curriculum.study.recipe import Recipe


@dataclass(frozen=True)
class Contender:
    name: str
    recipe: Recipe
    features: FeatureRequest | Features = field(default_factory=lambda: Features({}))


def load_contenders(
    settings: RunSettings,
    needs: Needs,
    given: Given,
    corpus: Corpus,
    pool: Pool,
    task_text: Sequence[Sequence[str]],
) -> list[Contender]:
    """A named order and a file of scores take the run's own learner and plan."""
    if not settings.recipes:
        return []
    base = recipe_of(settings, given, corpus, corpus.workspace)
    found = []
    for name in settings.recipes or ():
        file = corpus.workspace.file(name)
        if name in needs.recipe_files:
            its_settings, its_needs = needs.recipe_files[name]
            applicable_plan(its_settings, corpus.sizes).check(corpus.sizes)
            contender = Contender(name, recipe_of(its_settings, given, corpus, corpus.workspace))
            contender.recipe.learner.check(corpus)
            if its_needs.features:
                features = given.features or FeatureRequest(corpus, its_needs.features, pool, task_text=task_text)
                contender = replace(contender, features=features)
        elif name == "shuffled":
            contender = Contender(name, base.with_curriculum(sampling=0.0, weighted=False).control())
        elif name in get_args(Baseline):
            contender = Contender(name, base.with_curriculum(order=name))
        elif file.path.exists():
            with described(f"recipes ({file.name})", [file.name]):
                scores = read_order(file, len(corpus))
            feature = f"scores {fingerprint(scores)}"
            contender = Contender(name, base.with_curriculum(order={feature: 1.0}), Features({feature: scores}))
        else:
            raise CurriculumError(
                f"recipes: {name} is no file, folder or name. The orders are {', '.join(get_args(Baseline))}, and the "
                f"recipes {', '.join(shipped())}."
            )
        found.append(contender)
    return found


def with_shared_features(contenders: Sequence[Contender]) -> tuple[list[Contender], Features]:
    """Computes their features. Where two have other values under one name, the later one's is renamed."""
    shared: dict[str, NDArray[np.float64]] = {}
    renamed = []
    for number, contender in enumerate(contenders, 1):
        recipe = contender.recipe
        own = contender.features
        if isinstance(own, FeatureRequest):
            own = own.compute(warn=False)
        names = {}
        for name in recipe.curriculum.features:
            check_weights({name: 1}, own.names)
            clashes = name in shared and not np.array_equal(shared[name], own.values[name])
            names[name] = f"{name} ({number})" if clashes else name
            shared[names[name]] = own.values[name]
        for key in ("order", "order_weights"):
            if isinstance(weights := getattr(recipe.curriculum, key), Mapping):
                recipe = recipe.with_curriculum(**{key: {names[name]: weight for name, weight in weights.items()}})
        renamed.append(Contender(contender.name, recipe))
    return renamed, Features(shared)
