"""`job=search` and `job=compare`."""

from dataclasses import asdict, replace

from curriculum.errors import CurriculumError
from curriculum.features.settings import GROUPS
from curriculum.jobs.scoring import save_trial, score_fields
from curriculum.jobs.session import JobResult, Session, Workload
from curriculum.report.comparisons import comparison_fields, comparison_page
from curriculum.report.findings import finding_fields, finding_page
from curriculum.study.comparison import Comparison
from curriculum.study.confirmation import search_and_confirm, trainings_in
from curriculum.study.identity import named
from curriculum.study.search import Search, trainings_a_round
from curriculum.tasks.settings import TaskSettings


def search(session: Session) -> JobResult:
    settings = session.settings
    task = session.add_task(settings.task, chooses=True)
    plan = Search(
        task.name, session.plan_features(settings.features).names, settings.training, settings.search, settings.seed
    )
    session.identity |= named("search.", asdict(settings.search))
    trainings = trainings_in(settings.search, task)
    session.begin(Workload(trainings, {task.name: trainings}, trainings_a_round(settings.search)))
    study = session.study()
    finding = search_and_confirm(study, plan)
    _, scores = save_trial(session, study, finding.winner.trial, task)
    return JobResult(score_fields(scores, task) | finding_fields(finding), finding_page(finding, study, task, scores))


def compare(session: Session) -> JobResult:
    settings = session.settings
    if (settings.compare.contrast_seeds or 0) > settings.search.confirm_seeds:
        raise settings.compare.refusal(
            "contrast_seeds", f"it cannot exceed search.confirm_seeds={settings.search.confirm_seeds}, so raise that"
        )
    for name in dict.fromkeys(settings.compare.tasks or [settings.task.name]):
        # The files and options under `task.` belong to the task that `task=` names; the others get their presets.
        task = session.add_task(settings.task if name == settings.task.name else TaskSettings(name=name), chooses=True)
        if "test" not in task.splits:
            raise CurriculumError(f"job=compare needs test data for task={name}. Give task.test.")
    if settings.task.name not in session.tasks and settings.task != TaskSettings(name=settings.task.name):
        raise settings.compare.refusal(
            "tasks", f"the task.* settings are for task={settings.task.name}, which is not listed"
        )
    if chosen := settings.compare.features:
        groups = {str(group): list(GROUPS[group]) for group in chosen}
        names = session.plan_features(replace(settings.features, names=chosen)).names
        if own := [name for name in names if name not in GROUPS["all"]]:
            groups["own"] = own
    else:
        groups = {
            "chosen" if settings.features.names else settings.features.name: session.plan_features(
                settings.features
            ).names
        }
    plan = Comparison(list(session.tasks), groups, settings.training, settings.search, settings.compare, settings.seed)
    session.identity |= named("search.", asdict(settings.search)) | named("compare.", asdict(settings.compare))
    trainings, fits = plan.workload()
    at_once = len(session.tasks) * len(groups) * trainings_a_round(settings.search)
    session.begin(Workload(trainings, dict.fromkeys(session.tasks, fits), at_once))
    study = session.study()
    results = plan.run(study)
    first = next(iter(results.values()))
    fields = asdict(first.orders[first.best_group]) | {"tasks": comparison_fields(results)}
    return JobResult(fields, comparison_page(results, study, settings.seed))
