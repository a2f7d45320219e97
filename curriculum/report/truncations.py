"""The result of `job=truncate`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

from curriculum.report.page import Page
from curriculum.report.plots import Plot, sweeps_plot, truncation_plot
from curriculum.report.results import Result
from curriculum.report.tables import Table, Value, table_files
from curriculum.stats.scores import Scores
from curriculum.study.truncation import DIRECT, Curves, Details, best_methods, best_overall, curves_of
from curriculum.tasks.evaluator import Evaluator
from curriculum.tasks.task import Split
from curriculum.vectors.shrinking import EXPORT_FILES, Shrunk


def truncation_files(methods: Sequence[str], dev_sets: Sequence[str]) -> list[str]:
    names = ["truncate", *(f"truncate_set{number + 1}" for number in range(len(dev_sets)))]
    pictures = [*names, "sweeps"] if _has_sweeps(methods) else names
    return [*table_files(*names), *(f"{name}.png" for name in pictures)]


def truncation_result(
    details: Details, widths: Sequence[int], test: Scores | None, evaluator: Evaluator, dim: int
) -> Result:
    curves = curves_of(details, widths)
    by_set = {name: curves_of(details, widths, name) for name in evaluator.task.dev_sets}
    best = best_methods(curves)
    overall = best_overall(curves)
    page = Page(
        "Best on dev: " + ", ".join(f"{method} at k={k}" for k, method in best.items()) + ".",
        [f"The best single set of vectors, by its mean over these k, is {overall}. That mean is this run's score."],
        _blocks(curves, f"dev {evaluator.metric}", "truncate"),
    )
    for number, (name, its_curves) in enumerate(by_set.items(), 1):
        page.blocks += _blocks(its_curves, Path(name).name, f"truncate_set{number}")
    if _has_sweeps(list(curves)):
        page.blocks.append(sweeps_plot(dim))
    fields = {
        "dev": fmean(curves[overall].values()),
        "test": test.value if test else None,
        "metric": evaluator.metric,
        "curves": curves,
        "curves_by_set": by_set,
        "best": best,
        "best_overall": overall,
    }
    return Result(fields, page)


def add_smallest(
    result: Result,
    found: Shrunk,
    method: str,
    keep: float,
    scores: Mapping[Split, Scores],
    full_scores: Mapping[Split, Scores],
) -> None:
    values = {str(split): each.value for split, each in scores.items()}
    full = {str(split): each.value for split, each in full_scores.items()}
    result.fields["smallest"] = found.fields | {"method": method, "keep": keep, **values, "full": full}
    result.writers.append(found.write)
    kept = " and ".join(f"{values[split]:.2f} of {full[split]:.2f} on {split}" for split in values)
    result.page.advice = (
        f"Use {EXPORT_FILES['array']}: at {found.size:,} bytes, it is the smallest found to keep {keep:.0%} of the dev "
        f"score. It holds {len(found.vectors):,} words in {found.vectors.dim} dimensions of {found.options.dtype} "
        f"({method}), and scores {kept}, on one seed."
    )


def _has_sweeps(methods: Sequence[str]) -> bool:
    return any(method.endswith("_sweep") for method in methods)


def _blocks(curves: Curves, measure: str, file: str) -> list[Table | Plot]:
    header = ["k", *map(str, curves["plain"])]
    rows: list[list[Value]] = [[method, *curve.values()] for method, curve in curves.items()]
    note = "Each score is from one seed, so small gaps may be noise."
    if DIRECT in curves:
        note += f" {DIRECT} is the plain learner, trained at width k."
    table = Table(f"The first k dimensions: {measure}", header, rows, note, printed=True, file=file)
    return [table, truncation_plot(curves, measure, file)]
