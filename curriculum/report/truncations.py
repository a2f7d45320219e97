"""The page of `job=truncate`."""

from collections.abc import Iterable
from pathlib import Path

from curriculum.fields.result import Fields
from curriculum.fields.searches import TruncationCurves
from curriculum.fields.training import Smallest
from curriculum.report.page import Block, Page
from curriculum.report.plots import sweeps_plot, truncation_plot
from curriculum.report.tables import Table, Value, table_files


def truncation_files(methods: Iterable[str], dev_sets: int) -> list[str]:
    names = ["truncate", *(f"truncate_set{number + 1}" for number in range(dev_sets))]
    pictures = [*names, "sweeps"] if _has_sweeps(methods) else names
    return [*table_files(*names, "truncate_test"), *(f"{name}.png" for name in pictures)]


def page(fields: Fields) -> Page:
    overall = fields.best_overall
    found = Page(
        "Best on dev: " + ", ".join(f"{method} at k={k}" for k, method in fields.best.items()) + ".",
        [f"The best single set of vectors, by its mean over these k, is {overall}. That mean is this run's score."],
        _blocks(fields.curves, f"dev {fields.metric}", "truncate"),
    )
    if fields.curves_test:
        found.blocks += _blocks(fields.curves_test, f"test {fields.metric}", "truncate_test")[:1]
    for number, (name, curves) in enumerate(fields.curves_by_set.items(), 1):
        found.blocks += _blocks(curves, Path(name).name, f"truncate_set{number}")
    if _has_sweeps(fields.curves):
        found.blocks.append(sweeps_plot(fields.settings["embedding.dim"]))
    if smallest := fields.smallest:
        found.advice = _advice(smallest)
    return found


def _advice(file: Smallest) -> str:
    kept = " and ".join(f"{file.on(split):.2f} of {full:.2f} on {split}" for split, full in file.full.items())
    return (
        f"Use {file.file}: at {file.bytes:,} bytes, it is the smallest found to keep {file.keep:.0%} of "
        f"the dev score. It holds {file.words:,} words in {file.dim} dimensions of {file.dtype} "
        f"({file.method}), and scores {kept}, on one seed."
    )


def _has_sweeps(methods: Iterable[str]) -> bool:
    return any(method.endswith("_sweep") for method in methods)


def _blocks(curves: TruncationCurves, measure: str, file: str) -> list[Block]:
    rows: list[list[Value]] = [[method, *curve.values()] for method, curve in curves.items()]
    note = "Each score is from one seed, so small gaps may be noise."
    if "direct" in curves:
        note += " direct is the plain learner, trained at width k."
    table = Table(
        f"The first k dimensions: {measure}", ["k", *map(str, curves["plain"])], rows, note, printed=True, file=file
    )
    by_width = {method: {int(k): score for k, score in curve.items()} for method, curve in curves.items()}
    return [table, truncation_plot(by_width, measure, file)]
