"""`job=compare`: the tables of Tsvetkov et al. 2016."""

from dataclasses import asdict, replace

from curriculum.config.checks import check_neighbours, require_vectors
from curriculum.config.needs import Needs, require_task
from curriculum.config.settings import Given
from curriculum.features.settings import BUILT_IN, GROUPS
from curriculum.fields.result import Fields
from curriculum.fields.searches import Compared
from curriculum.inputs import identity
from curriculum.inputs.inputs import Inputs
from curriculum.jobs.engine.job import Job
from curriculum.plans.orders import sort_by
from curriculum.report.tables import table_files
from curriculum.results.plans import ends_of
from curriculum.results.result import Result
from curriculum.results.searches import trial_fields
from curriculum.runtime.errors import CurriculumError
from curriculum.search.comparison import CONTRASTS, Comparison, TaskComparison
from curriculum.search.loop import winner_of
from curriculum.study.estimate import Workload
from curriculum.study.identity import Identity
from curriculum.study.store import Store
from curriculum.study.study import Study
from curriculum.tasks.saving.saved import MODEL_FOLDER, model_files
from curriculum.tasks.settings import task_settings
from curriculum.tasks.task import Predicts


class Compare(Job):
    def needs(self, given: Given) -> Needs:
        settings = self.settings
        options = self.settings.compare
        if not options.tasks:
            require_task(settings)
        require_vectors(settings)
        if settings.has_own_learner:
            raise settings.training.refusal("custom", "its settings are its own, which job=compare would change")
        if not settings.training.has_order:
            raise settings.refusal("learner", "it has no order, which job=compare compares. Use job=contrast")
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
            tasks=tuple(
                settings.task if name == settings.task.name else task_settings({"task.name": name}) for name in names
            ),
            features=replace(settings.features, names=options.features) if options.features else settings.features,
            chooses_on_dev=True,
        )
        check_neighbours(settings, needs)
        return needs

    def identity(self, inputs: Inputs) -> Identity:
        described = self.settings.search.by_key() | self.settings.compare.by_key()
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
            files=[*_files(comparison), *models],
            trainings=trainings,
            fits=dict.fromkeys(inputs.tasks, fits),
            at_once=len(inputs.tasks) * len(comparison.groups) * search.batch * search.repeats,
        )

    def run(self, inputs: Inputs, store: Store) -> Result:
        study = inputs.study(store)
        results = self._comparison(inputs).run(study)
        first = next(iter(results.values()))
        tasks = {task: _fields(found, study, self.settings.seed) for task, found in results.items()}
        result = Result(Fields(**asdict(first.orders[first.best_group]), tasks=tasks))
        for task, folder in _model_folders(inputs).items():
            winner = winner_of(results[task].trials[results[task].best_group]).trial
            if study.is_kept(winner):
                model, fitted = study.fitted(winner, task)
                result.add_model(study.tasks[task].saved_model(fitted, model), folder)
        result.data.calibrated = not store.peeked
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


def _files(comparison: Comparison) -> list[str]:
    tables = ["table2", "table3", "table4", "table5", "fixed_orders", "weights", "paragraphs"]
    if comparison.settings.controls:
        tables.append("controls")
    if not comparison.search.confirm_seeds:
        return table_files(*tables)
    return [*table_files(*tables, "winners"), "differences.png"]


def _fields(found: TaskComparison, study: Study, seed: int) -> Compared:
    verdict = "unconfirmed"
    if found.holm_p_value is not None:
        verdict = found.differences["winner"].corrected_verdict(found.holm_p_value)
    order = sort_by(study.features.scores(found.weights[found.best_group]), seed)
    return Compared.model_validate(
        asdict(replace(found, trials={}))
        | {
            "trials": {group: trial_fields(history) for group, history in found.trials.items()},
            "differences": {label: difference.as_gain() for label, difference in found.differences.items()},
            "controls": CONTRASTS,
            "verdict": verdict,
            "ends": ends_of(study.corpus, order, 3),
        }
    )
