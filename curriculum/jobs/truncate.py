"""`job=truncate`: scores of the first k dimensions, by method."""

from dataclasses import replace
from pathlib import Path
from statistics import fmean

from curriculum.jobs.inputs import Inputs
from curriculum.jobs.job import Job, Workload
from curriculum.jobs.settings import RunSettings
from curriculum.report.page import Page
from curriculum.report.plots import Plot, sweeps_plot, truncation_plot
from curriculum.report.results import Result
from curriculum.report.tables import Table, Value, table_files
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.progress import timed
from curriculum.study.store import Store
from curriculum.study.trial import Outcome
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
from curriculum.tasks.task import prefix_details


def truncate(settings: RunSettings, inputs: Inputs, store: Store) -> Result:
    (task,), (methods, widths) = inputs.tasks.values(), _grid(settings, inputs)
    details, test = (_of_file if settings.vectors else _of_trainings)(settings, inputs, store)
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
        page.blocks.append(sweeps_plot(inputs.dim))
    fields = {"dev": fmean(curves[overall].values()), "test": test.value if test else None, "metric": task.metric}
    return Result(fields | {"curves": curves, "curves_by_set": by_set, "best": best, "best_overall": overall}, page)


def _blocks(curves: Curves, measure: str, file: str) -> list[Table | Plot]:
    header = ["k", *map(str, curves["plain"])]
    rows: list[list[Value]] = [[method, *curve.values()] for method, curve in curves.items()]
    note = "Each score is from one seed, so small gaps may be noise."
    note += f" {DIRECT} is plain CBOW trained at width k." if DIRECT in curves else ""
    table = Table(f"The first k dimensions: {measure}", header, rows, note, printed=True, file=file)
    return [table, truncation_plot(curves, measure, file)]


def _grid(settings: RunSettings, inputs: Inputs) -> tuple[list[str], list[int]]:
    return settings.truncation_methods, settings.truncate.widths(inputs.dim)


def _of_trainings(settings: RunSettings, inputs: Inputs, store: Store) -> tuple[Details, Scores | None]:
    study, (methods, widths) = inputs.study(store), _grid(settings, inputs)
    (task,), trials = study.tasks.values(), truncation_trials(inputs.recipe, settings.seed, methods, widths)
    study = replace(study, tasks=truncation_tasks(task, methods, widths))
    details: Details = {method: {} for method in methods}
    for trial, outcome in zip(trials, study.run(trials), strict=True):
        (method,), dim = trial.tasks, trial.recipe.learner.settings.dim
        scores = outcome.scores[method, "dev"]
        details[method] |= prefix_details(scores, dim, task.dev_sets) if method == DIRECT else scores.details
    overall = best_overall(curves_of(details, widths))
    test = study.test(next(trial for trial in trials if trial.tasks == (overall,)), overall)
    study.discard(trials)
    return details, test


def _of_file(settings: RunSettings, inputs: Inputs, store: Store) -> tuple[Details, Scores | None]:
    (task,), (methods, widths), outcome = inputs.tasks.values(), _grid(settings, inputs), Outcome()
    tasks, run = truncation_tasks(task, methods, widths), (settings.seed, settings.device)
    with timed(outcome.seconds, "evaluate"):
        dev = {method: tasks[method].evaluate(inputs.vectors, ["dev"], *run) for method in methods}
        details = {method: dev[method].scores["dev"].details for method in methods}
        overall = best_overall(curves_of(details, widths))
        _, scores = tasks[overall].evaluate(inputs.vectors, task.splits[1:], *run, dev[overall].fitted)
    outcome.scores = {(overall, split): value for split, value in scores.items()}
    store.add(fingerprint(inputs.vectors.matrix), "the vector file", outcome)
    return details, scores.get("test")


def _foresee(settings: RunSettings, inputs: Inputs) -> Workload:
    (task,), (methods, widths) = inputs.tasks.values(), _grid(settings, inputs)
    trials = [] if settings.vectors else truncation_trials(inputs.recipe, settings.seed, methods, widths)
    for embedding in (trial.recipe.learner.settings for trial in trials):
        if embedding.dimensions != settings.dimensions:  # that one has had its warning
            embedding.warn_of_untrained_dimensions()
    names = ["truncate", *(f"truncate_set{number + 1}" for number in range(len(task.dev_sets)))]
    pictures = [*names, *["sweeps"] * any(method.endswith("_sweep") for method in methods)]
    files = [*table_files(*names), *(f"{name}.png" for name in pictures)]
    return Workload(files, len({trial.key for trial in trials}), {task.name: len(methods) * len(widths)})


TRUNCATE = Job(_foresee, truncate)
