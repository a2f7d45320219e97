"""`job=truncate`: scores of the first k dimensions, by method."""

from dataclasses import replace
from statistics import fmean

from curriculum.cache import fingerprint
from curriculum.jobs.session import JobResult, Session, Workload
from curriculum.parallel import single_threaded
from curriculum.report.page import Page
from curriculum.report.plots import sweeps_plot, truncation_plot
from curriculum.report.tables import Table, Value
from curriculum.study.trial import Outcome, Training
from curriculum.study.truncation import DIRECT, Curves, best_methods, curve_of, truncation_tasks, truncation_trials
from curriculum.tasks.scores import Scores
from curriculum.tasks.task import Task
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
    workload = {task.name: len(methods) * len(widths)}
    curves, test = (_of_file if settings.vectors else _of_trainings)(
        session, truncation_tasks(task, methods, widths), widths, workload
    )
    best, overall = best_methods(curves), _best_overall(curves)
    rows: list[list[Value]] = [[method, *curve.values()] for method, curve in curves.items()]
    note = "direct is plain CBOW trained at width k. Each score is from one seed, so small gaps may be noise."
    page = Page(
        "Best on dev: " + ", ".join(f"{method} at k={k}" for k, method in best.items()) + ".",
        [f"The best single set of vectors, by its mean over these k, is {overall}."],
        [
            Table(
                f"Dev {task.metric} of the first k dimensions",
                ["k", *map(str, widths)],
                rows,
                note,
                printed=True,
                file="truncate",
            ),
            truncation_plot(curves, task.metric),
        ],
    )
    if any(method.endswith("_sweep") for method in methods):
        page.blocks.append(sweeps_plot(session.dim))
    fields = {"dev": fmean(curves[overall].values()), "test": test.value if test else None, "metric": task.metric}
    return JobResult(fields | {"curves": curves, "best": best, "best_overall": overall}, page)


def _best_overall(curves: Curves) -> str:
    return max((method for method in curves if method != DIRECT), key=lambda method: fmean(curves[method].values()))


def _of_trainings(
    session: Session, tasks: dict[str, Task], widths: list[int], fits: dict[str, int]
) -> tuple[Curves, Scores | None]:
    settings = session.settings
    plain = Training(session.order, replace(settings.training, dimensions=DimensionSettings()), settings.seed)
    trials = truncation_trials(plain, list(tasks), widths, settings.dimensions)
    for trial in trials:
        if trial.training.embedding.dimensions != settings.dimensions:  # `begin` warns of that one
            trial.training.embedding.warn_of_untrained_dimensions()
    session.begin(Workload(len({trial.training.key for trial in trials}), fits))
    study = session.study(tasks)
    curves: Curves = {method: {} for method in tasks}
    for trial, outcome in zip(trials, study.run(trials), strict=True):
        (method,) = trial.tasks
        scores = outcome.scores[method, "dev"]
        curves[method] |= {trial.training.embedding.dim: scores.value} if method == DIRECT else curve_of(scores, widths)
    overall = _best_overall(curves)
    test = study.test(next(trial for trial in trials if trial.tasks == (overall,)), overall)
    study.discard(trials)
    return curves, test


def _of_file(
    session: Session, tasks: dict[str, Task], widths: list[int], fits: dict[str, int]
) -> tuple[Curves, Scores | None]:
    session.begin(Workload(0, fits))
    vectors, seed, device = session.vectors, session.settings.seed, session.settings.device
    with session.stopwatch.stage("evaluate"), single_threaded():
        fitted = {method: task.fit(vectors, seed, device) for method, task in tasks.items()}
        curves = {
            method: curve_of(task.score(fitted[method], vectors, "dev", device), widths)
            for method, task in tasks.items()
        }
        overall = _best_overall(curves)
        if "test" not in tasks[overall].splits:
            return curves, None
        test = tasks[overall].score(fitted[overall], vectors, "test", device)
    session.store.add(fingerprint(vectors.matrix), "the vector file", Outcome({(overall, "test"): test}))
    return curves, test
