"""What a search learned on its way: how the best score grew with time, and which settings mattered."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from curriculum.report.plots import Plot
from curriculum.report.results import Result
from curriculum.report.tables import Table, Value
from curriculum.runtime.ranges import Choice, Point, Space
from curriculum.search.ladder import Choices
from curriculum.search.loop import Candidate
from curriculum.search.optimisers import importances
from curriculum.search.spaces import Spaces
from curriculum.study.recipe import Recipe

_COLUMNS = 4


def add_tuning(result: Result, choices: Choices, spaces: Spaces, metric: str) -> None:
    """Puts the plots after the ladder's own table, and points out a winner at the edge of a range."""
    blocks: list[Table | Plot] = [_progress_plot(choices.histories, metric)]
    tuned = [each for each in choices.histories.get("settings", []) if each.dev is not None]
    if spaces.settings and spaces.settings.ranges and tuned:
        scored = [(candidate.point, candidate.dev or 0.0) for candidate in tuned]
        shares = importances(spaces.settings, scored)
        blocks.append(_settings_plot(spaces.settings, scored, metric))
        if shares:
            blocks.append(_importances_table(spaces.settings, shares, len(scored)))
        edges = spaces.edges(choices.top.recipe) if "settings" not in choices.dropped else {}
        result.fields.update(importances=shares, edges=edges)
        if edges:
            named = ", ".join(f"{key}={value}" for key, value in edges.items())
            result.page.summary.append(
                f"The winner is at the edge of its range in {named}. A better value may lie beyond, and search.ranges "
                "widens a range."
            )
    place = 1 + next(number for number, block in enumerate(result.page.blocks) if isinstance(block, Table))
    result.page.blocks[place:place] = blocks


def _importances_table(space: Space[Recipe], shares: Mapping[str, float], trials: int) -> Table:
    rows: list[list[Value]] = [[key, 100 * share, str(space.ranges[key])] for key, share in shares.items()]
    note = (
        f"Optuna's importances (fANOVA), from {trials} trials. With few trials for each setting, they are only a hint."
    )
    return Table("Which settings mattered", ["setting", "importance (%)", "range"], rows, note, digits=".0f")


def _progress_plot(histories: Mapping[str, Sequence[Candidate]], metric: str) -> Plot:
    rows: list[tuple[str, float, float, float]] = []
    minutes = 0.0
    best = -math.inf
    for stage, history in histories.items():
        for candidate in history:
            minutes += candidate.seconds / 60
            if candidate.dev is not None and not candidate.collapsed:
                best = max(best, candidate.dev)
                rows.append((stage, minutes, candidate.dev, best))

    def draw(figure: Any) -> None:
        axes = figure.subplots()
        axes.step([row[1] for row in rows], [row[3] for row in rows], where="post", color="grey", label="best so far")
        for stage in histories:
            its = [row for row in rows if row[0] == stage]
            axes.plot([row[1] for row in its], [row[2] for row in its], "o", ms=4, label=stage)
        axes.set(xlabel="minutes of trials, summed over workers", ylabel=f"dev {metric.split(',')[0]}", xlim=(0, None))
        figure.legend(loc="outside right upper")

    note = "The trials are shown stage by stage. If the line still rises at the end, more time is likely to find more."
    return Plot(
        "The best dev score against time", note, 2.6, draw, "progress", ["stage", "minutes", "dev", "best"], rows
    )


def _settings_plot(space: Space[Recipe], scored: Sequence[tuple[Point, float]], metric: str) -> Plot:
    scores = [score for _, score in scored]
    best = scores.index(max(scores))
    columns = min(_COLUMNS, len(space.ranges))
    height = math.ceil(len(space.ranges) / columns)

    def draw(figure: Any) -> None:
        grid = figure.subplots(height, columns, sharey=True, squeeze=False).ravel()
        for axes, (key, span) in zip(grid, space.ranges.items(), strict=False):
            places = [span.coordinate(point[key]) for point, _ in scored]
            axes.plot(places, scores, "o", ms=3, alpha=0.7)
            axes.plot(places[best], scores[best], "o", ms=8, mfc="none", color="C1")
            ticks = span.values if isinstance(span, Choice) else dict.fromkeys(map(span.value, (-1, 0, 1)))
            axes.set_xticks(list(map(span.coordinate, ticks)), list(map(str, ticks)), fontsize=7)
            axes.set_title(key, fontsize=8)
            axes.set_xlim(-1.15, 1.15)
        for axes in grid[len(space.ranges) :]:
            axes.set_visible(False)
        figure.supylabel(f"dev {metric.split(',')[0]}", fontsize=9)

    rows = [[*(_as_cell(point[key]) for key in space.ranges), score] for point, score in scored]
    note = "Each dot is a trial, and the best is ringed. Trials differ in several settings at once."
    return Plot(
        "The score against each setting", note, 0.4 + 1.4 * height, draw, "settings", [*space.ranges, "dev"], rows
    )


def _as_cell(value: Any) -> Value:
    return value if isinstance(value, int | float) and not isinstance(value, bool) else str(value)
