"""`job=truncate`: scores of the first k dimensions, by method."""

from dataclasses import replace
from pathlib import Path
from statistics import fmean

from curriculum.cache import fingerprint
from curriculum.jobs.session import JobResult, Session, Workload
from curriculum.parallel import single_threaded
from curriculum.report.page import Page
from curriculum.report.plots import Plot, sweeps_plot, truncation_plot
from curriculum.report.tables import Table, Value
from curriculum.study.trial import Outcome, Training
from curriculum.study.truncation import (
    DIRECT,
    Curves,
    Details,
    best_methods,
    best_overall,
    curves_of,
    truncation_tasks,
    truncation_trials,
)
from curriculum.tasks.scores import Scores
from curriculum.tasks.task import Task, prefix_details
from curriculum.training.settings import DimensionSettings


def truncate(session: Session) -> JobResult:
    settings = session.settings
    if settings.task.dims:
        raise settings.task.refusal("dims", "job=truncate takes its widths from truncate.k")
    widths, methods = settings.truncate.widths(session.dim), settings.truncate.chosen(training=not settings.vectors)
    if not settings.vectors and settings.dimensions.name not in methods:
        methods.append(settings.dimensions.name)
    task = session.add_task(settings.task)
    session.identity |= {"truncate.k": widths, "truncate.methods": methods}
    details, test = (_of_file if settings.vectors else _of_trainings)(session, task, methods, widths)
    curves, by_set = curves_of(details, widths), {name: curves_of(details, widths, name) for name in task.dev_sets}
    best, overall = best_methods(curves), best_overall(curves)
    page = Page(
        "Best on dev: " + ", ".join(f"{method} at k={k}" for k, method in best.items()) + ".",
        [f"The best single set of vectors, by its mean over these k, is {overall}."],
        _blocks(curves, f"dev {task.metric}", "truncate"),
    )
    for number, (name, its_curves) in enumerate(by_set.items(), 1):
        page.blocks += _blocks(its_curves, Path(name).name, f"truncate_set{number}")
    if any(method.endswith("_sweep") for method in methods):
        page.blocks.append(sweeps_plot(session.dim))
    fields = {"dev": fmean(curves[overall].values()), "test": test.value if test else None, "metric": task.metric}
    return JobResult(fields | {"curves": curves, "curves_by_set": by_set, "best": best, "best_overall": overall}, page)


def _blocks(curves: Curves, measure: str, file: str) -> list[Table | Plot]:
    header = ["k", *map(str, curves["plain"])]
    rows: list[list[Value]] = [[method, *curve.values()] for method, curve in curves.items()]
    note = "Each score is from one seed, so small gaps may be noise."
    note += f" {DIRECT} is plain CBOW trained at width k." if DIRECT in curves else ""
    table = Table(f"The first k dimensions: {measure}", header, rows, note, printed=True, file=file)
    return [table, truncation_plot(curves, measure, file)]


def _of_trainings(session: Session, task: Task, methods: list[str], widths: list[int]) -> tuple[Details, Scores | None]:
    settings = session.settings
    plain = Training(session.order, replace(settings.training, dimensions=DimensionSettings()), settings.seed)
    trials = truncation_trials(plain, methods, widths, settings.dimensions)
    for trial in trials:
        if trial.training.embedding.dimensions != settings.dimensions:  # `begin` warns of that one
            trial.training.embedding.warn_of_untrained_dimensions()
    session.begin(Workload(len({trial.training.key for trial in trials}), {task.name: len(methods) * len(widths)}))
    study = session.study(truncation_tasks(task, methods, widths))
    details: Details = {method: {} for method in methods}
    for trial, outcome in zip(trials, study.run(trials), strict=True):
        (method,), dim = trial.tasks, trial.training.embedding.dim
        scores = outcome.scores[method, "dev"]
        details[method] |= prefix_details(scores, dim, task.dev_sets) if method == DIRECT else scores.details
    overall = best_overall(curves_of(details, widths))
    test = study.test(next(trial for trial in trials if trial.tasks == (overall,)), overall)
    study.discard(trials)
    return details, test


def _of_file(session: Session, task: Task, methods: list[str], widths: list[int]) -> tuple[Details, Scores | None]:
    session.begin(Workload(0, {task.name: len(methods) * len(widths)}))
    vectors, seed, device = session.vectors, session.settings.seed, session.settings.device
    tasks = truncation_tasks(task, methods, widths)
    with session.stopwatch.stage("evaluate"), single_threaded():
        fitted = {method: tasks[method].fit(vectors, seed, device) for method in methods}
        details = {method: tasks[method].score(fitted[method], vectors, "dev", device).details for method in methods}
        if "test" not in task.splits:
            return details, None
        overall = best_overall(curves_of(details, widths))
        test = tasks[overall].score(fitted[overall], vectors, "test", device)
    session.store.add(fingerprint(vectors.matrix), "the vector file", Outcome({(overall, "test"): test}))
    return details, test
