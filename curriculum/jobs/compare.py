"""`job=compare`."""

from dataclasses import asdict

from curriculum.features.settings import BUILT_IN, GROUPS
from curriculum.jobs.inputs import Inputs
from curriculum.jobs.job import Job, Workload
from curriculum.jobs.models import add_model
from curriculum.jobs.settings import RunSettings
from curriculum.report.comparisons import comparison_fields, comparison_files, comparison_page
from curriculum.report.results import Result
from curriculum.runtime.errors import CurriculumError
from curriculum.study.comparison import Comparison
from curriculum.study.search import winner_of
from curriculum.study.store import Store
from curriculum.tasks.settings import DATASETS


def compare(settings: RunSettings, inputs: Inputs, store: Store) -> Result:
    study = inputs.study(store)
    results = _comparison(settings, inputs).run(study)
    first = next(iter(results.values()))
    fields = asdict(first.orders[first.best_group]) | {"tasks": comparison_fields(results)}
    result = Result(fields, comparison_page(results, study, settings.seed))
    for number, (task, found) in enumerate(results.items()):
        if task in DATASETS and study.is_kept(winner := winner_of(found.trials[found.best_group]).trial):
            model, fitted = study.fitted(winner, task)
            add_model(result, study.tasks[task].standalone(fitted, model), settings, inputs, f"-{task}" * bool(number))
    return result


def _comparison(settings: RunSettings, inputs: Inputs) -> Comparison:
    groups = {str(group): list(GROUPS[group]) for group in settings.compare.features or ()}
    if not groups:
        groups["chosen" if settings.features.names else settings.features.name] = inputs.feature_names
    elif own := [name for name in inputs.feature_names if name not in BUILT_IN]:
        groups["own"] = own
    return Comparison(list(inputs.tasks), groups, inputs.recipe, settings.search, settings.compare, settings.seed)


def _foresee(settings: RunSettings, inputs: Inputs) -> Workload:
    if untested := [name for name, task in inputs.tasks.items() if "test" not in task.splits]:
        raise CurriculumError(f"job=compare needs test data for task={untested[0]}. Give task.test.")
    comparison, search = _comparison(settings, inputs), settings.search
    trainings, fits = comparison.workload()
    at_once = len(inputs.tasks) * len(comparison.groups) * search.batch * search.repeats
    return Workload(comparison_files(comparison), trainings, dict.fromkeys(inputs.tasks, fits), at_once)


COMPARE = Job(_foresee, compare)
