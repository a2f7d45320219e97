"""`job=contrast`: any recipes on the same fresh seeds, each against the first."""

from collections.abc import Sequence
from statistics import fmean
from typing import ClassVar, get_args

from curriculum.config.checks import check, check_neighbours
from curriculum.config.merging import as_one_training
from curriculum.config.needs import Needs, chosen_task, require_task
from curriculum.config.recipes import names_recipe
from curriculum.config.settings import Given, RunSettings
from curriculum.fields.result import Fields
from curriculum.fields.searches import Gain
from curriculum.inputs.inputs import Inputs
from curriculum.jobs.engine.job import Job
from curriculum.plans.orders import Baseline
from curriculum.report.tables import table_files
from curriculum.results.curves import curve_fields
from curriculum.results.result import Result
from curriculum.results.scores import metric_of
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import log
from curriculum.stats.interval import holm
from curriculum.study.confirmation import contrast, fresh_seeds, replicate
from curriculum.study.curves import learning_curves
from curriculum.study.estimate import Workload
from curriculum.study.identity import Identity
from curriculum.study.recipe import Recipe
from curriculum.study.store import Store
from curriculum.study.study import Study
from curriculum.study.trial import Trial

_UNEQUAL = 1.01  # a ratio of tokens read


class Contrast(Job):
    keys = frozenset({"recipes", "vectors", "plan", "embedding.checkpoints"})
    required: ClassVar = {"recipes": "[A,B,…]"}

    def needs(self, given: Given) -> Needs:
        settings = self.settings
        require_task(settings)
        names = [*(settings.recipes or ()), *filter(None, [settings.vectors])]
        if len(names) < 2 or len(set(names)) < len(names):
            raise settings.refusal("recipes", "give two or more different ones, or one and a rival in vectors=")
        if not settings.search.confirm_seeds:
            raise settings.search.refusal("confirm_seeds", "job=contrast needs fresh seeds, so give 2 or more")
        for name in set(settings.search.changed()) - {"confirm_seeds"}:
            raise settings.search.refusal(name, "job=contrast searches for nothing, so leave it out")
        files = [name for name in settings.recipes or () if name not in get_args(Baseline) and names_recipe(name)]
        needs = Needs(
            corpus=True,
            trains=True,
            tasks=chosen_task(settings),
            recipe_files={name: _with_recipe_file(name, given) for name in files},
        )
        check_neighbours(settings, needs)
        return needs

    def identity(self, inputs: Inputs) -> Identity:
        return self.settings.search.by_key() | super().identity(inputs)

    def workload(self, inputs: Inputs) -> Workload:
        ((task, evaluator),) = inputs.evaluators.items()
        if "test" not in evaluator.splits:
            raise CurriculumError(f"job=contrast needs test data for task={task}. Give task.test.")
        seeds = self.settings.search.confirm_seeds
        return Workload(
            files=[*table_files("contrast"), "differences.png"],
            trainings=seeds * len(self.settings.recipes or ()),
            fits={task: seeds * len(inputs.text.contenders) * max(self.settings.training.checkpoints, 1)},
        )

    def run(self, inputs: Inputs, store: Store) -> Result:
        settings = self.settings
        study = inputs.study(store)
        ((task, evaluator),) = inputs.evaluators.items()
        recipes = {contender.name: contender.recipe for contender in inputs.text.contenders}
        seeds = fresh_seeds(settings.seed, settings.search.confirm_seeds)
        _warn_of_unequal_tokens(study, [recipes[name] for name in settings.recipes or ()], seeds[0])
        conditions = {(task, name): recipe for name, recipe in recipes.items()}
        runs = {name: run for (_, name), run in replicate(study, conditions, dict.fromkeys(recipes, seeds)).items()}
        first, *others = recipes
        gains = {name: contrast(runs[name], runs[first], settings.seed) for name in others}
        found = {name: Gain(dev=fmean(run.dev), test=run.mean_test) for name, run in runs.items()}
        for (name, gain), p in zip(gains.items(), holm([gain.p_value for gain in gains.values()]), strict=True):
            found[name].update(gain.as_gain(p))
        best = max(found.values(), key=lambda each: evaluator.sign * (each.dev or 0))
        fields = Fields(dev=best.dev, test=best.test, seeds=seeds, contrasts=found, calibrated=not store.peeked)
        curves = curve_fields(learning_curves(study, task, recipes, seeds), first, evaluator.sign)
        return Result(fields.update(metric_of(evaluator), curves))

    def known_trials(self, inputs: Inputs) -> list[list[Trial]]:
        (seed,) = fresh_seeds(self.settings.seed, 1)
        return [
            [Trial(each.recipe, seed, tuple(inputs.tasks), each.name, test=True)] for each in inputs.text.contenders
        ]

    def scored_dim(self, inputs: Inputs, result: Result) -> int:
        found = result.data.contrasts
        best = max(inputs.text.contenders, key=lambda contender: found[contender.name].dev or 0)
        return int(best.recipe.learner.settings.dim)


def _with_recipe_file(name: str, given: Given) -> tuple[RunSettings, Needs]:
    """The checked settings and needs of one recipe of the contrast."""
    settings, needs = as_one_training(name, given)
    check(settings, needs, given.keys)
    check_neighbours(settings, needs)
    return settings, needs


def _warn_of_unequal_tokens(study: Study, recipes: Sequence[Recipe], seed: int) -> None:
    tokens = [study.plan(Trial(recipe, seed, (), "")).tokens * recipe.learner.settings.passes for recipe in recipes]
    if max(tokens) > _UNEQUAL * min(tokens):
        log.warning(f"The recipes read from {min(tokens):,} to {max(tokens):,} tokens, so a gain may come from that.")
