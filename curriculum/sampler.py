"""A curriculum for any PyTorch loop, from paragraph scores or from a recipe."""

import os
from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike

from curriculum.corpus.corpus import Corpus
from curriculum.jobs.engine.running import checked_request, load
from curriculum.plans.orders import Baseline
from curriculum.plans.sampler import ScoreSampler
from curriculum.plans.settings import PlanSettings
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.workers import Pool


class PlanSampler(ScoreSampler):
    """Yields positions in the input that the corpus was read from, in the order in which to read them.

    With `recipe=`, its weights score the paragraphs, and `plan` overrules its keys. The corpus may then be a path. Any
    text that the recipe holds out is never yielded. `ScoreSampler` describes the other options.
    """

    def __init__(
        self,
        corpus: Corpus | str | os.PathLike[str],
        order: Baseline | ArrayLike = "shuffled",
        plan: Mapping[str, Any] | None = None,
        *,
        recipe: str | os.PathLike[str] | None = None,
        seed: int = 0,
        **options: int,
    ) -> None:
        if recipe is None:
            if not isinstance(corpus, Corpus):
                raise CurriculumError("PlanSampler takes a path only beside recipe=. Give it load_corpus(PATH).")
            super().__init__(corpus, order, plan, seed=seed, for_order=None, **options)
            return
        if not (isinstance(order, str) and order == "shuffled"):
            raise CurriculumError("order= and recipe= each set the order. Give only one of them.")
        source = corpus if isinstance(corpus, Corpus) else {"path": os.fspath(corpus)}
        request = checked_request({"job": "export", "recipe": os.fspath(recipe), "corpus": source, "plan": plan})
        with Pool() as pool:
            inputs = load(request, pool).with_features()
        curriculum = inputs.text.recipe.curriculum
        features = inputs.features
        super().__init__(
            inputs.text.corpus,
            curriculum.order if isinstance(curriculum.order, str) else features.scores(curriculum.order),
            {name: getattr(curriculum, name) for name in PlanSettings.field_names().values()},
            seed=seed,
            for_order=features.scores(curriculum.order_weights) if curriculum.order_weights else None,
            **options,
        )
