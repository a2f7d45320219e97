"""`job=train`: one recipe, trained once and scored."""

from dataclasses import replace

from curriculum.config.checks import check_neighbours
from curriculum.config.needs import Needs, of_one_recipe
from curriculum.config.recipes import RECIPE_FILE
from curriculum.config.settings import Given
from curriculum.inputs.inputs import Inputs
from curriculum.jobs.engine.job import RECIPE_KEYS, Job
from curriculum.results.curves import curve_fields
from curriculum.results.plans import order_fields
from curriculum.results.result import Result
from curriculum.results.scores import files_of, scoring_files, trial_result
from curriculum.study.curves import learning_curves
from curriculum.study.estimate import Workload
from curriculum.study.store import Store
from curriculum.study.trial import Trial


class Train(Job):
    keys = RECIPE_KEYS | {"embedding.checkpoints"}

    def needs(self, given: Given) -> Needs:
        needs = of_one_recipe(self.settings)
        check_neighbours(self.settings, needs)
        return replace(needs, fits_once=True)

    def workload(self, inputs: Inputs) -> Workload:
        return Workload(
            [*files_of(inputs.model_class), RECIPE_FILE, *scoring_files(inputs.evaluator)],
            1,
            dict.fromkeys(inputs.tasks, 1),
        )

    def run(self, inputs: Inputs, store: Store) -> Result:
        study = inputs.study(store)
        recipe = inputs.text.recipe
        seed = self.settings.seed
        trial = Trial(recipe, seed, tuple(inputs.tasks), "training", test=True, keep=True, curve=True)
        study.run([trial])
        result = trial_result(study, trial, inputs.devices.local)
        if inputs.evaluator:
            recipes = {"this run": recipe, "shuffled": replace(recipe, curriculum=recipe.curriculum.even().control())}
            curves = learning_curves(study, trial.tasks[0], recipes, [seed])
            result.data.update(curve_fields(curves, "shuffled", inputs.evaluator.sign))
        result.data.update(order_fields(recipe.curriculum))
        self.add_recipe(result, recipe, inputs)
        return result

    def known_trials(self, inputs: Inputs) -> list[list[Trial]]:
        return [[Trial(inputs.text.recipe, self.settings.seed, tuple(inputs.tasks), "training", test=True)]]
