"""Learning curves, and the tokens that a recipe needs to reach its control's final score."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from curriculum.study.recipe import Recipe
from curriculum.study.study import Study
from curriculum.study.trial import Checkpoint, Trial


class Curve(NamedTuple):
    tokens: list[float]
    dev: list[float]  # the mean over the seeds
    dev_by_seed: Sequence[list[float]] = ()

    def tokens_to(self, target: float, sign: int = 1) -> float | None:
        """Where the line between checkpoints first reaches a score. None if it never does."""
        point = next((point for point, score in enumerate(self.dev) if sign * score >= sign * target), None)
        if point is None:
            return None
        if point == 0:
            return self.tokens[0]
        share = (target - self.dev[point - 1]) / (self.dev[point] - self.dev[point - 1])
        return self.tokens[point - 1] + share * (self.tokens[point] - self.tokens[point - 1])


def learning_curves(study: Study, task: str, recipes: Mapping[str, Recipe], seeds: Sequence[int]) -> dict[str, Curve]:
    """Means over the seeds, for the recipes that have checkpoints."""
    curves = {}
    for label, recipe in recipes.items():
        if recipe.learner.settings.checkpoints:
            trials = [Trial(recipe, seed, (task,), label, curve=True) for seed in seeds]
            by_seed = []
            for trial, outcome in zip(trials, study.run(trials), strict=True):
                end = Checkpoint(
                    study.plan(trial).tokens * recipe.learner.settings.passes, outcome.scores[task, "dev"].value
                )
                by_seed.append([*outcome.checkpoints.get(task, []), end])
            tokens, dev = np.mean(by_seed, axis=0).T.tolist()
            curves[label] = Curve(tokens, dev, [[point.dev for point in points] for points in by_seed])
    return curves
