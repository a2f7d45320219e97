"""What a search learned on its way: how the best score grew with time, and which settings mattered."""

import itertools
import math
from collections.abc import Mapping
from typing import Any

from curriculum.fields.result import Fields
from curriculum.fields.searches import RangeTried, Tried
from curriculum.report.page import Block
from curriculum.report.plots import Plot, add_legend
from curriculum.report.tables import Table, Value

_COLUMNS = 4


def tuning_blocks(fields: Fields) -> list[Block]:
    blocks: list[Block] = []
    scores = [trial.dev for trial in fields.trials if trial.stage == "settings" and trial.dev is not None]
    ranges = fields.ranges
    if fields.trial_seconds:
        blocks.append(_progress_plot(fields.trials, fields.trial_seconds, fields.measure, fields.sign))
    if ranges:
        blocks.append(_settings_plot(ranges, scores, fields.measure, fields.sign))
    if shares := fields.importances:
        rows: list[list[Value]] = [
            [key, 100 * share, fields.settings["searched"][key]] for key, share in shares.items()
        ]
        note = f"Optuna's importances (fANOVA), from {len(scores)} trials. With few trials, they are only a hint."
        blocks.append(
            Table("Which settings mattered", ["setting", "importance (%)", "range"], rows, note, digits=".0f")
        )
    return blocks


def _progress_plot(trials: list[Tried], seconds: list[float], metric: str, sign: int) -> Plot:
    rows: list[tuple[str, float, float, float]] = []
    best = -sign * math.inf
    for trial, spent in zip(trials, itertools.accumulate(seconds), strict=True):
        if trial.dev is not None and not trial.collapsed:
            best = sign * max(sign * best, sign * trial.dev)
            rows.append((trial.stage, spent / 60, trial.dev, best))

    def draw(figure: Any) -> None:
        axes = figure.subplots()
        axes.step([row[1] for row in rows], [row[3] for row in rows], where="post", color="grey", label="best so far")
        for stage in dict.fromkeys(row[0] for row in rows):
            its = [row for row in rows if row[0] == stage]
            axes.plot([row[1] for row in its], [row[2] for row in its], "osD^"[len(axes.lines) % 4], ms=3, label=stage)
        axes.set(xlabel="minutes of trials, summed over workers", ylabel=f"dev {metric}", xlim=(0, None))
        add_legend(figure)

    note = (
        "The trials are shown stage by stage. If the line still improves at the end, more time is likely to find more."
    )
    return Plot(
        "The best dev score against time", note, 2.6, draw, "progress", ["stage", "minutes", "dev", "best"], rows
    )


def _settings_plot(ranges: Mapping[str, RangeTried], scores: list[float], metric: str, sign: int) -> Plot:
    best = scores.index(max(scores, key=lambda score: sign * score))
    columns = min(_COLUMNS, len(ranges))
    height = math.ceil(len(ranges) / columns)

    def draw(figure: Any) -> None:
        grid = figure.subplots(height, columns, sharey=True, squeeze=False).ravel()
        for axes, (key, span) in zip(grid, ranges.items(), strict=False):
            places = span.places
            axes.plot(places, scores, "o", ms=3, alpha=0.7)
            axes.plot(places[best], scores[best], "o", ms=8, mfc="none", color="C1")
            axes.set_xticks(list(span.ticks.values()), list(span.ticks), fontsize=7)
            axes.set_title(key, fontsize=8)
            axes.set_xlim(-1.15, 1.15)
        for axes in grid[len(ranges) :]:
            axes.set_visible(False)
        figure.supylabel(f"dev {metric}", fontsize=9)

    rows = list(zip(*(map(_as_cell, span.values) for span in ranges.values()), scores, strict=True))
    note = "Each dot is a trial, and the best is ringed. Trials differ in several settings at once."
    return Plot(
        "The score against each setting",
        note,
        0.4 + 1.4 * height,
        draw,
        "settings",
        [*ranges, "dev"],
        rows,
        is_wide=True,
    )


def _as_cell(value: Any) -> Value:
    return value if isinstance(value, int | float) and not isinstance(value, bool) else str(value)
