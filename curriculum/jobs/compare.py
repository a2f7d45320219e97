"""`job=compare`: the tables of Tsvetkov et al. 2016."""

from dataclasses import asdict, replace

from curriculum.config.checks import check_neighbours
from curriculum.config.needs import Needs, require_task
from curriculum.config.settings import Given
from curriculum.features.settings import BUILT_IN, GROUPS
from curriculum.inputs import identity
from curriculum.inputs.inputs import Inputs
from curriculum.jobs.job import Job
from curriculum.report.comparisons import comparison_fields, comparison_files, comparison_page
from curriculum.report.provenance import add_calibration
from curriculum.report.results import Result
from curriculum.runtime.errors import CurriculumError
from curriculum.search.comparison import Comparison
from curriculum.search.loop import winner_of
from curriculum.study.estimate import Workload
from curriculum.study.store import Identity, Store
from curriculum.tasks.saved import MODEL_FOLDER, model_files
from curriculum.tasks.settings import TaskSettings
from curriculum.tasks.task import Predicts


class Compare(Job):
    def needs(self, given: Given) -> Needs:
        settings = self.settings
        options = self.settings.compare
        if not options.tasks:
            require_task(settings)
        if settings.learner.custom:
            raise settings.learner.refusal("custom", "its settings are its own, which job=compare would change")
        if not settings.learner_class.has_order:
            raise settings.learner.refusal("name", "it has no order, which job=compare compares. Use job=contrast")
        seeds = settings.search.confirm_seeds
        if (options.contrast_seeds or 0) > seeds:
            raise options.refusal("contrast_seeds", f"it cannot exceed search.confirm_seeds={seeds}, so raise that")
        # The files and options under `task.` belong to the task that `task=` names. The others get their presets.
        names = dict.fromkeys(options.tasks or [settings.task.name])
        if settings.task.name not in names and set(settings.task.changed()) - {"name", "device"}:
            raise options.refusal(
                "tasks", f"the task.* settings are for task={settings.task.name}, which is not listed"
            )
        needs = Needs(
            corpus=True,
            trains=True,
            tasks=tuple(settings.task if name == settings.task.name else TaskSettings(name=name) for name in names),
            features=replace(settings.features, names=options.features) if options.features else settings.features,
            withholds=True,
            chooses_on_dev=True,
        )
        check_neighbours(settings, needs)
        return needs

    def identity(self, inputs: Inputs) -> Identity:
        described = identity.of_group(self.settings.search) | identity.of_group(self.settings.compare)
        for name, loaded in inputs.tasks.items():
            described |= identity.prefixed(f"task ({name}).", loaded.identity)
        return described

    def workload(self, inputs: Inputs) -> Workload:
        for name, evaluator in inputs.evaluators.items():
            if "test" not in evaluator.splits:
                raise CurriculumError(f"job=compare needs test data for task={name}. Give task.test.")
        comparison = self._comparison(inputs)
        search = self.settings.search
        trainings, fits = comparison.workload()
        models = [name for folder in _model_folders(inputs).values() for name in model_files(folder)]
        return Workload(
            files=[*comparison_files(comparison), *models],
            trainings=trainings,
            fits=dict.fromkeys(inputs.tasks, fits),
            at_once=len(inputs.tasks) * len(comparison.groups) * search.batch * search.repeats,
        )

    def run(self, inputs: Inputs, store: Store) -> Result:
        study = inputs.study(store)
        results = self._comparison(inputs).run(study)
        first = next(iter(results.values()))
        fields = asdict(first.orders[first.best_group]) | {"tasks": comparison_fields(results)}
        result = Result(fields, comparison_page(results, study, self.settings.seed))
        for task, folder in _model_folders(inputs).items():
            winner = winner_of(results[task].trials[results[task].best_group]).trial
            if study.is_kept(winner):
                model, fitted = study.fitted(winner, task)
                result.add_model(study.tasks[task].saved_model(fitted, model), folder)
        add_calibration(result, peeked=store.peeked)
        return result

    def _comparison(self, inputs: Inputs) -> Comparison:
        settings = self.settings
        names = inputs.text.features.names
        groups = {str(group): list(GROUPS[group]) for group in settings.compare.features or ()}
        if not groups:
            groups["chosen" if settings.features.names else settings.features.name] = names
        elif own := [name for name in names if name not in BUILT_IN]:
            groups["own"] = own
        return Comparison(
            list(inputs.tasks), groups, inputs.text.recipe, settings.search, settings.compare, settings.seed
        )


def _model_folders(inputs: Inputs) -> dict[str, str]:
    """By task. The first task's model has the usual name."""
    return {
        name: f"{MODEL_FOLDER}-{name}" if number else MODEL_FOLDER
        for number, (name, loaded) in enumerate(inputs.tasks.items())
        if isinstance(loaded.task, Predicts)
    }
