"""The table and the figure of `+experiment=ladders`.

    python -m experiments.ladders RUNS PICTURES

RUNS holds the finished ladders.
"""

import math
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from curriculum.files.runs import RESULT_FILE, read_config, read_result
from curriculum.report.plots import Plot
from curriculum.report.tables import Table, Value, signed_interval
from curriculum.runtime.atomic import write_bytes

STEPS = {"settings": "tuned hyperparameters", "text": "chosen text", "order": "order", "total": "in all"}
_RUNGS = ("default", "settings", "text", "order")
_COLUMNS = 3

Ladders = Mapping[str, Mapping[str, Any]]  # results, by task


def _gain(ladder: Mapping[str, Any], step: str) -> tuple[float, float, float]:
    gain = ladder["gains"][step]
    return gain["mean"], gain["low"], gain["high"]


def _absence(ladder: Mapping[str, Any], step: str) -> str:
    """Why a step has no gain, if it has none."""
    if step not in ladder["gains"]:
        return "not tried"
    return "dropped" if step in ladder["dropped"] else ""


def scores_table(ladders: Ladders) -> Table:
    baselines = {"majority": "majority", "random_vectors": "random vectors", "tfidf": "TF-IDF"}
    rows: list[list[Value]] = [
        [
            name,
            *(ladder["rungs"].get(rung) for rung in _RUNGS),
            *(ladder["baselines"].get(each, {}).get("test") for each in baselines),
        ]
        for name, ladder in ladders.items()
    ]
    return Table("Test scores", ["", "default", *list(STEPS.values())[:-1], *baselines.values()], rows, digits=".1f")


def gains_table(ladders: Ladders) -> Table:
    def cell(ladder: Mapping[str, Any], step: str) -> str:
        return _absence(ladder, step) or signed_interval(*_gain(ladder, step), digits=1)

    rows: list[list[Value]] = [[name, *(cell(ladder, step) for step in STEPS)] for name, ladder in ladders.items()]
    return Table("Gains", ["", *STEPS.values()], rows)


def gains_plot(ladders: Ladders) -> Plot:
    rows = math.ceil(len(ladders) / _COLUMNS)

    def draw(figure: Any) -> None:
        grid = figure.subplots(rows, _COLUMNS, sharex=True, sharey=True).ravel()
        for axes in grid[len(ladders) :]:
            axes.set_visible(False)
        for axes, (name, ladder) in zip(grid, ladders.items(), strict=False):
            axes.axvline(0, color="grey", lw=0.8)
            for row, step in enumerate(STEPS):
                if absence := _absence(ladder, step):
                    axes.text(0, row, f"  {absence}", color="grey", va="center", fontsize=8)
                else:
                    mean, low, high = _gain(ladder, step)
                    colour = "C1" if step == "total" else "C0"
                    axes.errorbar(mean, row, xerr=[[mean - low], [high - mean]], fmt="o", ms=4, color=colour)
            axes.set(title=name, ylim=(len(STEPS) - 0.5, -0.5))
            axes.set_yticks(range(len(STEPS)), STEPS.values())
        figure.supxlabel("points gained on test, with the 95% interval", fontsize=9)

    return Plot("Gains", "", 0.3 + 1.7 * rows, draw, "ladders", [], [])


def main(runs: Path, pictures: Path) -> None:
    folders = [path.parent for path in sorted(runs.glob(f"*/{RESULT_FILE}"))]
    ladders = {(task := read_config(run)["task"])["dataset"] or task["name"]: read_result(run) for run in folders}
    print(scores_table(ladders).markdown(), gains_table(ladders).markdown(), sep="\n")
    write_bytes(pictures / "ladders.png", gains_plot(ladders).png)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
