"""`job=truncate`: scores of the first k dimensions, by method."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import NamedTuple, cast

from curriculum.jobs.inputs import Inputs
from curriculum.jobs.job import Job, Workload
from curriculum.jobs.models import add_model
from curriculum.jobs.settings import ExportSettings, RunSettings
from curriculum.jobs.shrinking import FILES, shrunk, smallest
from curriculum.learners.rotating import rotation_by
from curriculum.learners.settings import SCHEDULES
from curriculum.report.page import Page
from curriculum.report.plots import Plot, sweeps_plot, truncation_plot
from curriculum.report.results import Result
from curriculum.report.tables import Table, Value, table_files
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.progress import timed
from curriculum.runtime.workers import single_threaded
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
from curriculum.tasks.prefixes import prefix_details
from curriculum.tasks.scores import Scores
from curriculum.tasks.standalone import Standalone
from curriculum.vectors.rotation import FILE as ROTATION
from curriculum.vectors.vectors import Vectors


class Found(NamedTuple):
    details: Details
    test: Scores | None  # this and the model are those of the best method
    model: Standalone | None
    full_of: Callable[[str], Vectors]  # a method's vectors, before any rotation


def truncate(settings: RunSettings, inputs: Inputs, store: Store) -> Result:
    (task,), (methods, widths) = inputs.tasks.values(), _grid(settings, inputs)
    details, test, model, full_of = (_of_file if settings.vectors else _of_trainings)(settings, inputs, store)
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
    result = Result(fields | {"curves": curves, "curves_by_set": by_set, "best": best, "best_overall": overall}, page)
    add_model(result, model, settings, inputs)
    if settings.truncate.keep:
        _add_smallest(result, curves, full_of, settings, inputs, store)
    if not settings.vectors:
        inputs.study(store).discard(truncation_trials(inputs.recipe, settings.seed, methods, widths))
    return result


def _add_smallest(
    result: Result,
    curves: Curves,
    full_of: Callable[[str], Vectors],
    settings: RunSettings,
    inputs: Inputs,
    store: Store,
) -> None:
    """Chooses on dev. Words that a file drops count against it."""
    (task,), keep, run = inputs.tasks.values(), settings.truncate.keep or 1, (settings.seed, settings.local_device)
    plain = full_of("plain")
    whole = task.evaluate(plain, task.splits, *run).scores
    if (needed := keep * whole["dev"].value) <= 0:
        raise settings.truncate.refusal(
            "keep", f"the full vectors score {whole['dev'].value:.2f}, so no share is of use"
        )
    reach = {method: curve for method, curve in curves.items() if method != DIRECT}
    method = min(
        reach, key=lambda m: min(((k, -s) for k, s in reach[m].items() if s >= needed), default=(plain.dim, 0))
    )
    full = full_of(method) if method in SCHEDULES else plain
    task, rotation = task.on_vocabulary(plain).relative_to(full), rotation_by(method, full)
    with single_threaded():
        turned, curve = full.mapped(rotation.apply) if rotation else full, {plain.dim: needed} | reach[method]
    found = smallest(
        turned, dict(sorted(curve.items())), lambda v: task.evaluate(v, ["dev"], *run).scores["dev"].value, needed
    )
    if found is None:
        method, rotation, found = "plain", None, shrunk(plain, ExportSettings(format="array"))
    scores = task.evaluate(found.vectors, task.splits, *run).scores
    for label, vectors, each in (("the full vectors", plain, whole), ("the smallest file", found.vectors, scores)):
        store.add(fingerprint(label, vectors.matrix[:]), label, Outcome({(task.name, s): v for s, v in each.items()}))
    values, fulls = ({str(split): each.value for split, each in side.items()} for side in (scores, whole))
    result.fields["smallest"] = found.fields | {"method": method, "keep": keep, **values, "full": fulls}
    result.writers.extend([found.write, *([rotation.save] if rotation else [])])
    kept = " and ".join(f"{values[split]:.2f} of {fulls[split]:.2f} on {split}" for split in values)
    result.page.advice = (
        f"Use {FILES['array']}: at {found.size:,} bytes, it is the smallest found to keep {keep:.0%} of the dev "
        f"score. It holds {len(found.vectors):,} words in {found.vectors.dim} dimensions of {found.options.dtype} "
        f"({method}), and scores {kept}, on one seed."
    )


def _blocks(curves: Curves, measure: str, file: str) -> list[Table | Plot]:
    header = ["k", *map(str, curves["plain"])]
    rows: list[list[Value]] = [[method, *curve.values()] for method, curve in curves.items()]
    note = "Each score is from one seed, so small gaps may be noise."
    note += f" {DIRECT} is plain CBOW trained at width k." if DIRECT in curves else ""
    table = Table(f"The first k dimensions: {measure}", header, rows, note, printed=True, file=file)
    return [table, truncation_plot(curves, measure, file)]


def _grid(settings: RunSettings, inputs: Inputs) -> tuple[list[str], list[int]]:
    return settings.truncation_methods, settings.truncate.widths(inputs.dim)


def _of_trainings(settings: RunSettings, inputs: Inputs, store: Store) -> Found:
    study, (methods, widths) = inputs.study(store), _grid(settings, inputs)
    (task,), trials = study.tasks.values(), truncation_trials(inputs.recipe, settings.seed, methods, widths)
    study = replace(study, tasks=truncation_tasks(task, methods, widths))
    details: Details = {method: {} for method in methods}
    for trial, outcome in zip(trials, study.run(trials), strict=True):
        (method,), dim = trial.tasks, trial.recipe.learner.settings.dim
        scores = outcome.scores[method, "dev"]
        details[method] |= prefix_details(scores, dim, task.dev_sets) if method == DIRECT else scores.details
    overall = best_overall(curves_of(details, widths))
    by_method, model = {trial.tasks[0]: trial for trial in trials}, None
    test = study.test(by_method[overall], overall)
    if study.is_kept(by_method[overall]):
        vectors, fitted = study.fitted(by_method[overall], overall)
        model = study.tasks[overall].standalone(fitted, vectors)
    return Found(details, test, model, lambda method: cast(Vectors, study.fitted(by_method[method], None)[0]))


def _of_file(settings: RunSettings, inputs: Inputs, store: Store) -> Found:
    (task,), (methods, widths), outcome = inputs.tasks.values(), _grid(settings, inputs), Outcome()
    tasks, run = truncation_tasks(task, methods, widths), (settings.seed, settings.local_device)
    with timed(outcome.seconds, "evaluate"):
        dev = {method: tasks[method].evaluate(inputs.vectors, ["dev"], *run) for method in methods}
        details = {method: dev[method].scores["dev"].details for method in methods}
        overall = best_overall(curves_of(details, widths))
        _, scores = tasks[overall].evaluate(inputs.vectors, task.splits[1:], *run, dev[overall].fitted)
    outcome.scores = {(overall, split): value for split, value in scores.items()}
    store.add(fingerprint(inputs.vectors.matrix[:]), "the vector file", outcome)
    model = tasks[overall].standalone(dev[overall].fitted, inputs.vectors)
    return Found(details, scores.get("test"), model, lambda method: inputs.vectors)


def _foresee(settings: RunSettings, inputs: Inputs) -> Workload:
    (task,), (methods, widths) = inputs.tasks.values(), _grid(settings, inputs)
    trials = [] if settings.vectors else truncation_trials(inputs.recipe, settings.seed, methods, widths)
    for embedding in (trial.recipe.learner.settings for trial in trials):
        if embedding.dimensions != settings.dimensions:  # that one has had its warning
            embedding.warn_of_untrained_dimensions()
    names = ["truncate", *(f"truncate_set{number + 1}" for number in range(len(task.dev_sets)))]
    pictures = [*names, *["sweeps"] * any(method.endswith("_sweep") for method in methods)]
    files = [*table_files(*names), *(f"{name}.png" for name in pictures)]
    files += [FILES["array"], "vectors.json", ROTATION] * bool(settings.truncate.keep)
    return Workload(files, len({trial.key for trial in trials}), {task.name: len(methods) * len(widths)})


TRUNCATE = Job(_foresee, truncate)
