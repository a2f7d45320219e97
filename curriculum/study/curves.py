"""Learning curves, and the tokens that a recipe needs to reach its control's final score."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from curriculum.study.recipe import Recipe
from curriculum.study.study import Study
from curriculum.study.trial import Trial


class Curve(NamedTuple):
    tokens: list[float]
    dev: list[float]

    def tokens_to(self, target: float) -> float | None:
        """Where the line between checkpoints first reaches a score. None if it never does."""
        point = next((point for point, score in enumerate(self.dev) if score >= target), None)
        if not point:
            return None if point is None else self.tokens[0]
        share = (target - self.dev[point - 1]) / (self.dev[point] - self.dev[point - 1])
        return self.tokens[point - 1] + share * (self.tokens[point] - self.tokens[point - 1])


def learning_curves(study: Study, task: str, recipes: Mapping[str, Recipe], seeds: Sequence[int]) -> dict[str, Curve]:
    """Means over the seeds, for the recipes that have checkpoints."""
    curves = {}
    for label, recipe in recipes.items():
        if recipe.learner.settings.checkpoints:
            trials = [Trial(recipe, seed, (task,), label, curve=True) for seed in seeds]
            outcomes, names = study.run(trials), [*trials[0].points(task), task]
            scores = [[outcome.scores[name, "dev"] for outcome in outcomes] for name in names]
            tokens = [fmean(each.details["tokens"] for each in point) for point in scores[:-1]]
            total = fmean(study.plan(recipe, seed).tokens for seed in seeds) * recipe.learner.settings.passes
            curves[label] = Curve([*tokens, total], [fmean(each.value for each in point) for point in scores])
    return curves
