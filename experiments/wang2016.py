"""The curves of `+experiment=wang2016`, and the paper's claims with intervals.

    python -m experiments.wang2016 RUNS PICTURES

RUNS holds a run for each number of passes and seed. The claims need two or more seeds at 10 and at 100 passes.
"""

import shutil
import sys
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean

import numpy as np
from matplotlib.figure import Figure

from curriculum.files.runs import RESULT_FILE, read_result
from curriculum.report.plots import draw_curves
from curriculum.report.tables import Table, Value, signed_interval
from curriculum.stats.interval import Difference, paired_difference
from curriculum.stats.scores import Scores
from curriculum.study import store
from curriculum.study.truncation import Curves

# The method said to be better, the one that it is said to beat, at which k, and after how many passes.
CLAIMS = (
    *((method, "plain", k, 100) for k in (10, 50) for method in ("nested_dropout", "alpha_decay", "lambda_growth")),
    *((method, "nested_dropout", k, 100) for k in (10, 50) for method in ("alpha_decay", "lambda_growth")),
    ("lambda_growth", "alpha_decay", 100, 10),
    ("alpha_decay", "lambda_growth", 100, 100),
    ("linear_sweep", "alpha_decay", 100, 100),
    ("chi2_sweep", "alpha_decay", 100, 100),
    ("chi2_sweep", "linear_sweep", 10, 100),
    ("linear_sweep", "plain", 100, 100),
    ("chi2_sweep", "plain", 100, 100),
)
# Said to score almost as well as plain vectors at full width.
CONVERGING = ("alpha_decay", "lambda_growth")
_FINDINGS = {"better": "supported", "worse": "contradicted", "no_detectable_difference": "inconclusive"}


def stored_scores(run: Path, method: str, k: int, dev_set: str) -> Scores:
    """The pairs of one set, as the first k dimensions of a method scored them."""
    by_set = read_result(run)["curves_by_set"]
    (stored,) = store.read_scores(run, method, "dev").values()
    items = stored.items[list(by_set[dev_set][method]).index(str(k))]
    items = items[items[:, 2] == list(by_set).index(dev_set)]
    return Scores("rho", items[None], np.arange(len(items)))


def mean_curves(runs: list[Path]) -> dict[str, Curves]:
    found = [read_result(run)["curves_by_set"] for run in runs]
    return {
        name: {
            method: {int(k): fmean(run[name][method][k] for run in found) for k in curve}
            for method, curve in curves.items()
        }
        for name, curves in found[0].items()
    }


def difference(runs: list[Path], first: str, second: str, k: int, dev_set: str) -> Difference:
    firsts, seconds = ([stored_scores(run, method, k, dev_set) for run in runs] for method in (first, second))
    return paired_difference(firsts, seconds, 0)


def _interval(gap: Difference) -> str:
    return signed_interval(gap.mean, gap.low, gap.high, digits=1)


def claims_table(runs: Mapping[int, list[Path]], sets: list[str]) -> Table:
    rows: list[list[Value]] = []
    for better, worse, k, passes in CLAIMS:
        gaps = [difference(runs[passes], better, worse, k, name) for name in sets]
        rows.append([f"{better} > {worse}", k, passes, *(f"{_interval(gap)} {_FINDINGS[gap.verdict]}" for gap in gaps)])
    for method in CONVERGING:
        gaps = [difference(runs[100], method, "plain", 100, name) for name in sets]
        rows.append([f"{method} ≈ plain", 100, 100, *map(_interval, gaps)])
    return Table("Claims", ["claim", "k", "passes", *sets], rows)


def curves_table(by_passes: dict[int, dict[str, Curves]]) -> Table:
    """Every method after the most passes, and those that need no schedule after the fewest."""
    most, fewest = max(by_passes), min(by_passes)
    shown = [(method, most) for method in next(iter(by_passes[most].values()))]
    shown += [("plain", fewest), ("prefix_cosine", fewest)]
    columns = [(name, k) for name in by_passes[most] for k in (10, 50, 100)]
    rows: list[list[Value]] = [
        [method, passes, *(by_passes[passes][name][method][k] for name, k in columns)] for method, passes in shown
    ]
    return Table("Curves", ["method", "passes", *(f"{name}, k = {k}" for name, k in columns)], rows, digits=".1f")


def draw(by_passes: dict[int, dict[str, Curves]], target: Path) -> None:
    figure = Figure((11, 6), layout="constrained")
    grid = figure.subplots(len(by_passes[max(by_passes)]), len(by_passes), sharex=True, sharey="row", squeeze=False)
    for column, (passes, by_set) in zip(grid.T, by_passes.items(), strict=True):
        for axes, (name, curves) in zip(column, by_set.items(), strict=True):
            draw_curves(axes, curves, marker_size=3)
            axes.set(title=f"{name}, {passes} passes")
    figure.supxlabel("dimensions kept")
    figure.supylabel("100 × rho")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside right upper", frameon=False)
    figure.savefig(target, dpi=90)


def main(folder: Path, pictures: Path) -> None:
    runs: defaultdict[int, list[Path]] = defaultdict(list)
    for path in sorted(folder.rglob(RESULT_FILE)):
        runs[read_result(path)["settings"]["embedding.epochs"]].append(path.parent)
    by_passes = {passes: mean_curves(runs[passes]) for passes in sorted(runs)}
    print(claims_table(runs, list(by_passes[max(runs)])).markdown())
    print(curves_table(by_passes).markdown())
    draw(by_passes, pictures / "truncation.png")
    shutil.copy(runs[max(runs)][0] / "sweeps.png", pictures)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
