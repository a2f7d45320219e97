"""The report's plots. They use matplotlib's figures directly, so no backend or global state is touched."""

import io
import itertools
import math
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from curriculum.fields.training import LearningCurve
from curriculum.models.word2vec import schedules
from curriculum.report.tables import Table, Value
from curriculum.runtime.progress import quietly

_ACCENT, _MUTED, _OPPOSITE = "#1f5fa8", "#8a8f98", "#c2571a"
_COLUMN = 3.03  # inches, as in the ACL's style, so that the type has its size in a paper
_PAGE = 6.3
_LINES = ("-", "--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)))
_MARKERS = "os^vDx+P"
_HATCHES = ("", "///", "...", "\\\\\\", "xxx", "|||")
_LEGEND_CHARACTERS = 44  # that fit in a column
BAND_NOTE = "A line is the mean over the seeds, and its band runs from the lowest to the highest."
_STYLE = {
    "font.size": 8,
    "legend.fontsize": 7.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
}


@dataclass(frozen=True)
class Plot:
    title: str
    note: str
    height: float
    draw: Callable[[Any], object]
    name: str  # it is written as figures/NAME.png, .pdf and .csv
    header: Sequence[str]
    rows: Sequence[Sequence[Value]]
    beside_report: bool = False  # whether NAME.png is in the run's folder too
    is_wide: bool = False  # whether it spans both columns of a paper

    @property
    def png(self) -> bytes:
        return self.files["png"]

    @cached_property
    def files(self) -> dict[str, bytes]:
        """By suffix."""
        from matplotlib import rc_context
        from matplotlib.figure import Figure

        png = io.BytesIO()
        pdf = io.BytesIO()
        with rc_context(_STYLE), quietly():  # fontTools logs each table that it writes
            figure = Figure(figsize=(_PAGE if self.is_wide else _COLUMN, self.height), layout="constrained")
            self.draw(figure)
            figure.savefig(png, format="png", dpi=200, metadata={"Software": None})
            figure.set_layout_engine("none")
            figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
        numbers = Table(self.title, self.header, self.rows).csv().encode()
        return {"png": png.getvalue(), "pdf": pdf.getvalue(), "csv": numbers}


def next_style(axes: Any, *, marked: bool = True) -> dict[str, Any]:
    """The dashes and the marker of the axes' next line, so that lines differ without their colours."""
    number = sum(line.get_gid() == "styled" for line in axes.lines)
    marker = _MARKERS[number % len(_MARKERS)] if marked else ""
    return {"gid": "styled", "linestyle": _LINES[number % len(_LINES)], "marker": marker, "linewidth": 1.1}


def add_legend(figure: Any, handles: Sequence[Any] = (), labels: Sequence[str] = ()) -> None:
    """Below the plot, which keeps its height."""
    if not handles:
        handles, labels = figure.axes[0].get_legend_handles_labels()
    labels = [textwrap.fill(label, _LEGEND_CHARACTERS) for label in labels]
    columns = max(min(_LEGEND_CHARACTERS // (max(map(len, labels)) + 7), len(labels)), 1)
    lines = math.ceil(sum(label.count("\n") + 1 for label in labels) / columns)
    figure.set_figheight(min(figure.get_figheight(), 2.2) + 0.16 * lines)
    figure.legend(handles, labels, loc="outside lower center", ncols=columns, handlelength=3, columnspacing=1)


def trials_plot(
    scores: Sequence[float | None], shuffles: Sequence[float], again: Sequence[float], metric: str, sign: int = 1
) -> Plot:
    def draw(figure: Any) -> None:
        axes = figure.subplots()
        numbers = np.arange(1, len(scores) + 1)
        values = np.array(scores, dtype=float)
        if shuffles:
            axes.axhspan(
                min(shuffles), max(shuffles), color=_MUTED, alpha=0.2, lw=0, label=f"range of {len(shuffles)} shuffles"
            )
            axes.plot([len(scores) + 1] * len(again), again, "_", ms=12, color=_OPPOSITE, label="winner on fresh seeds")
        axes.plot(numbers, values, "o", color=_ACCENT, label="trial")
        best = np.nanargmax(sign * values)
        axes.plot(best + 1, values[best], "o", ms=12, mfc="none", color=_OPPOSITE, label="winner")
        axes.set(xlabel="trial", ylabel=f"dev {metric}")
        axes.locator_params(axis="x", integer=True)
        add_legend(figure)

    note = "The best of several noisy trials looks good even when order has no effect, so the verdict uses fresh seeds."
    series: dict[str, Sequence[float | None]] = {"trial": scores, "shuffle": shuffles, "winner on a fresh seed": again}
    rows = [(name, number, score) for name, values in series.items() for number, score in enumerate(values, 1)]
    return Plot("Trials", note, 2.6, draw, "trials", ["series", "number", "dev"], rows)


def weights_plot(weights: Mapping[str, float]) -> Plot:
    def draw(figure: Any) -> None:
        axes = figure.subplots()
        names = sorted(weights, key=lambda name: abs(weights[name]))
        values = [weights[name] for name in names]
        bars = axes.barh(names, values, color=[_ACCENT if value > 0 else _OPPOSITE for value in values])
        axes.bar_label(bars, fmt="%+.2f", padding=3)
        axes.axvline(0, color=_MUTED, lw=0.8)
        axes.set(xlim=(-1.15, 1.15))

    note = "At unit length. A positive weight gives paragraphs with high values a high score."
    return Plot("Weights", note, 0.6 + 0.24 * len(weights), draw, "weights", ["feature", "weight"], [*weights.items()])


def profile_plot(means: Mapping[str, Sequence[float]]) -> Plot:
    """From each feature's mean in each stretch of an order."""

    def draw(figure: Any) -> None:
        grid = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
        for axes, (name, values) in zip(grid, means.items(), strict=False):
            axes.axhline(0, color=_MUTED, lw=0.6)
            axes.plot(places, values, color=_ACCENT)
            axes.set_title(name, fontsize=8)
        for axes in grid[len(means) :]:
            axes.set_visible(False)
        figure.supxlabel("% of paragraphs trained", fontsize=9)

    places = np.linspace(0, 100, len(next(iter(means.values())))).tolist()
    columns = min(5, len(means))
    rows = math.ceil(len(means) / columns)
    note = "Each feature's mean, in standard deviations from the corpus's, from the first paragraph to the last."
    numbers = ["% of paragraphs trained", *means], list(zip(places, *means.values(), strict=True))
    return Plot("Features along the curriculum", note, 0.6 + 1.3 * rows, draw, "features", *numbers, is_wide=True)


def shares_plot(tokens: Mapping[str, Sequence[int]]) -> Plot:
    """From each source's tokens in each stretch of a pass."""

    def draw(figure: Any) -> None:
        axes = figure.subplots()
        counts = np.array(list(tokens.values()))
        edges = 100 * np.cumsum([0, *counts.sum(axis=0)]) / counts.sum()
        shares = 100 * counts / counts.sum(axis=0)
        areas = axes.stackplot(edges, np.c_[shares, shares[:, -1]], step="post", alpha=0.8)
        for area, hatch in zip(areas, itertools.cycle(_HATCHES)):
            area.set(hatch=hatch, edgecolor="white", linewidth=0)
        axes.set(xlabel="% of tokens trained", ylabel="share (%)", xlim=(0, 100), ylim=(0, 100))
        add_legend(figure, areas, list(tokens))

    rows = [(name, number, count) for name, counts in tokens.items() for number, count in enumerate(counts, 1)]
    return Plot("Sources over the course of training", "", 2.2, draw, "sources", ["source", "stretch", "tokens"], rows)


def ladder_plot(
    tests: Mapping[str, Sequence[float]], gains: Mapping[str, tuple[float, float, float] | None], metric: str
) -> Plot:
    """From each rung's test scores by seed, and each gain's estimate, low and high, or None if it was not tested."""

    def draw(figure: Any) -> None:
        steps, intervals = figure.subplots(1, 2)
        steps.step(list(tests), [np.mean(scores) for scores in tests.values()], where="mid", color=_ACCENT)
        for name, scores in tests.items():
            steps.plot([name] * len(scores), scores, "o", ms=4, alpha=0.6, color=_MUTED)
        steps.set(ylabel=f"test {metric}", xmargin=0.15)
        intervals.axvline(0, color=_MUTED, lw=0.8)
        for row, gain in enumerate(gains.values()):
            if gain is None:
                intervals.text(0, row, "  not tested", color=_MUTED, va="center")
            else:
                intervals.hlines(row, gain[1], gain[2], color=_ACCENT)
                intervals.plot(gain[0], row, "o", color=_ACCENT)
        intervals.set_yticks(range(len(gains)), list(gains))
        intervals.set(xlabel="gain, with its 95% interval", ylim=(len(gains) - 0.5, -0.5))

    note = "Each dot on the left is a fresh seed. Every step after the default reads equally many tokens."
    rows: list[Sequence[Value]] = [(name, "test", score, None, None) for name in tests for score in tests[name]]
    rows += [(name, "gain", *gain) for name, gain in gains.items() if gain]
    return Plot(
        "Where the gain comes from",
        note,
        2.6,
        draw,
        "ladder",
        ["rung", "series", "value", "low", "high"],
        rows,
        is_wide=True,
    )


def differences_plot(
    by_task: Mapping[str, Mapping[str, tuple[float, float, float]]],
    published: Mapping[tuple[str, str], float] | None = None,
) -> Plot:
    """Each difference as its estimate, low and high, beside any published figure for its task and name."""

    def draw(figure: Any) -> None:
        grid = figure.subplots(1, len(by_task), sharey=True, squeeze=False)[0]
        for axes, (task, intervals) in zip(grid, by_task.items(), strict=True):
            means, lows, highs = np.array([intervals[name] for name in names]).T
            axes.axvline(0, color=_MUTED, lw=0.8)
            axes.hlines(names, lows, highs, color=_ACCENT)
            axes.plot(means, names, "o", ms=4, color=_ACCENT, label="measured, with its 95% interval")
            if published:
                axes.plot([published[task, name] for name in names], names, "x", color=_OPPOSITE, label="published")
            axes.set(title=task, ylim=(len(names) - 0.5, -0.5))
        figure.legend(*grid[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)

    names = list(next(iter(by_task.values())))
    note = "Test differences, as means over the seeds, in points. The intervals are not corrected for their number."
    rows = [(task, name, *intervals[name]) for task, intervals in by_task.items() for name in names]
    header = ["task", "contrast", "mean", "low", "high"]
    return Plot(
        "Differences", note, 1 + 0.3 * len(names), draw, "differences", header, rows, beside_report=True, is_wide=True
    )


def learning_plot(curves: Mapping[str, LearningCurve], target: float, metric: str) -> Plot:
    """From each recipe's `tokens`, `dev` and any `dev_by_seed`, and the control's final score."""

    def draw(figure: Any) -> None:
        axes = figure.subplots()
        axes.axhline(target, color=_MUTED, lw=0.8, ls="--")
        lines = []
        for curve in curves.values():
            by_point = np.transpose(curve.dev_by_seed or [curve.dev]).tolist()
            lines.append(draw_band(axes, np.array(curve.tokens) / 1e6, by_point))
        axes.set(xlabel="million tokens read", ylabel=f"dev {metric}")
        add_legend(figure, lines, list(curves))

    note = f"The dashed line is the control's final score. {BAND_NOTE}"
    rows = [(name, *point) for name, curve in curves.items() for point in zip(curve.tokens, curve.dev, strict=True)]
    return Plot("Learning curves", note, 3, draw, "learning_curves", ["recipe", "tokens", "dev"], rows)


def loss_plot(tokens: Sequence[int], values: Sequence[float]) -> Plot:
    def draw(figure: Any) -> None:
        axes = figure.subplots()
        axes.plot(np.array(tokens) / 1e6, values, color=_ACCENT)
        axes.set(xlabel="million tokens read", ylabel="loss")

    note = "The mean loss on one fixed sample of the training text. It shows progress, and is no score of the model."
    return Plot("Training loss", note, 2.2, draw, "loss", ["tokens", "loss"], list(zip(tokens, values, strict=True)))


def draw_band(axes: Any, places: Any, scores: Sequence[Sequence[float]]) -> Any:
    """The mean at each place over its seeds' scores, in a band from the lowest to the highest. Returns the line."""
    (line,) = axes.plot(places, [np.mean(each) for each in scores], ms=4, **next_style(axes))
    axes.fill_between(places, list(map(min, scores)), list(map(max, scores)), color=line.get_color(), alpha=0.2, lw=0)
    return line


def draw_curves(axes: Any, curves: Mapping[str, Mapping[int, float]], marker_size: int) -> None:
    """Score against k on a log scale."""
    for method, curve in curves.items():
        axes.plot(list(curve), list(curve.values()), ms=marker_size, label=method, **next_style(axes))
    axes.set(xscale="log")
    axes.set_xticks(list(curves["plain"]), map(str, curves["plain"]))
    axes.minorticks_off()


def truncation_plot(curves: Mapping[str, Mapping[int, float]], measure: str, file: str) -> Plot:
    def draw(figure: Any) -> None:
        axes = figure.subplots()
        draw_curves(axes, curves, marker_size=4)
        axes.set(xlabel="dimensions kept", ylabel=measure)
        add_legend(figure)

    rows = [(method, k, score) for method, curve in curves.items() for k, score in curve.items()]
    return Plot(f"Truncation curves: {measure}", "", 3.6, draw, file, ["method", "k", "dev"], rows, beside_report=True)


def sweeps_plot(dim: int) -> Plot:
    def draw(figure: Any) -> None:
        for axes, (name, stages) in zip(figure.subplots(1, 2, sharey=True), rates.items(), strict=True):
            for progress, values in stages.items():
                axes.plot(
                    np.arange(1, dim + 1), values, label=f"{progress:.0%} trained", **next_style(axes, marked=False)
                )
            axes.set(title=name, xlabel="dimension")
        axes.legend()

    rates = {
        sweep.__name__: {done: sweep(dim).rates[int(done * dim)].tolist() for done in (0.0, 0.2, 0.4, 0.6, 0.8)}
        for sweep in (schedules.linear_sweep, schedules.chi2_sweep)
    }
    rows = [(name, done, *at) for name in rates for done, values in rates[name].items() for at in enumerate(values, 1)]
    note = "Learning-rate multipliers, at the paper's settings."
    header = ["schedule", "progress", "dimension", "rate"]
    return Plot("Sweeping schedules", note, 2.6, draw, "sweeps", header, rows, beside_report=True, is_wide=True)
