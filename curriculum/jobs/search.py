"""`job=search`."""

from dataclasses import replace

from curriculum.jobs.inputs import Inputs
from curriculum.jobs.job import Job, Workload
from curriculum.jobs.scoring import VECTOR_FILES, scoring_workload, trial_result
from curriculum.jobs.settings import RunSettings
from curriculum.report.findings import finding_fields, finding_page
from curriculum.report.results import Result
from curriculum.study.confirmation import search_and_confirm, trainings_in
from curriculum.study.search import Search, order_space
from curriculum.study.store import Store


def search(settings: RunSettings, inputs: Inputs, store: Store) -> Result:
    study, (task,) = inputs.study(store), inputs.tasks
    space = order_space(inputs.recipe, inputs.feature_names)
    finding = search_and_confirm(study, Search(task, space, settings.search, settings.seed))
    result = trial_result(study, finding.winner.trial)
    page = finding_page(finding, study, study.tasks[task], result.page.blocks)
    return replace(result, fields=result.fields | finding_fields(finding), page=page)


def _foresee(settings: RunSettings, inputs: Inputs) -> Workload:
    (task,), search = inputs.tasks.values(), settings.search
    return scoring_workload(inputs.tasks, VECTOR_FILES, trainings_in(search, task), search.batch * search.repeats)


SEARCH = Job(_foresee, search)
