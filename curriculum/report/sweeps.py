"""The page of `job=report`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from curriculum.fields.result import Fields
from curriculum.fields.searches import Gain, SweepTable, SweptGroup, TruncationCurves
from curriculum.report.differences import CONTRAST_HEADER, contrast_cells, few_seeds_caution
from curriculum.report.page import Block, Page
from curriculum.report.plots import differences_plot
from curriculum.report.searches import as_typed
from curriculum.report.sweep_plots import Bands, bands_plot
from curriculum.report.tables import Table, Value
from curriculum.stats.interval import mean_interval

_MOST_PLOTS = 12  # of truncation curves


def page(fields: Fields) -> Page:
    """Runs with different tasks or test sets have a table each, and are never ranked together."""
    tables = fields.tables or [_one_table(fields)]
    blocks: list[Block] = []
    summary = []
    for number, table in enumerate(tables, 1):
        ending = f"_{number}" if number > 1 else ""
        gains = {name: fields.contrasts[name] for name in table.groups if name in fields.contrasts}
        tested = {name: gain.interval for name, gain in gains.items() if gain.is_measured}
        blocks.append(_groups_table(fields, table, f"groups{ending}"))
        if tested:
            blocks.append(
                replace(differences_plot({f"against {table.groups[0]}": tested}), name=f"differences{ending}")
            )
            summary += few_seeds_caution(min(len(gains[name].differences) for name in tested))
        if len(gains) > len(tested) + 1:
            summary.append("A row has no difference unless it shares two seeds with the first row.")
        blocks += [*_key_plots(fields, table, ending), *_truncation_blocks(fields, table, ending)]
    blocks += _learning_plots(fields)
    entries = [entry.as_json() for entry in fields.runs]
    header = ["run", *(key for key in entries[0] if key != "run")]
    rows = [
        [entry.get(key) if key in ("dev", "test") else _shown(entry.get(key)) for key in header] for entry in entries
    ]
    blocks.append(Table("Single runs", header, rows, "Their order is partly the luck of seeds.", file="runs"))
    findings = [
        f"{table.name}: {_finding(fields, table)}" if table.name else _finding(fields, table) for table in tables
    ]
    headline = " ".join([f"Joined {len(fields.runs)} run(s).", *(findings if len(tables) == 1 else ())])
    return Page(headline.strip(), [*(findings if len(tables) > 1 else ()), *dict.fromkeys(summary)], blocks)


def _one_table(fields: Fields) -> SweepTable:
    """For a result that has no tables of its own, and so no test of its lead."""
    names = list(fields.contrasts) or [group.name or group.runs for group in fields.groups]
    return SweepTable(name="", metric=fields.metric, higher_is_better=True, groups=names, leaders=names)


def _groups_of(fields: Fields, table: SweepTable) -> list[SweptGroup]:
    by_name = {group.name or group.runs: group for group in fields.groups}
    return [by_name[name] for name in table.groups]


def _finding(fields: Fields, table: SweepTable) -> str:
    seeds = min(group.seeds for group in _groups_of(fields, table))
    if len(table.groups) == 1:
        return "They differ in nothing but the seed."
    if len(table.leaders) == 1:
        return f"The best on dev is {table.leaders[0]}, which leads every other by more than noise over {seeds} seeds."
    if len(table.leaders) < len(table.groups):
        return f"No one setting is the best on dev. These are level, within noise: {'; '.join(table.leaders)}."
    cause = "" if seeds > 1 else " One seed cannot show a lead, so sweep over seed too."
    return f"No setting leads on dev by more than noise.{cause}"


def _groups_table(fields: Fields, table: SweepTable, file: str) -> Table:
    """In the sweep's own order."""
    keys = fields.swept or ["name" if fields.contrasts else "runs"]
    is_tested = any(fields.contrasts.get(name, Gain()).is_measured for name in table.groups)
    rows: list[list[Value]] = []
    for group in _groups_of(fields, table):
        values = group.as_json()
        rows.append([*(_shown(values[key]) for key in keys), group.seeds, group.dev, group.test])
        if is_tested:
            rows[-1] += contrast_cells(fields.contrasts[group.name])
    header = [*(key.removesuffix(".name") for key in keys), "seeds", "dev", "test"]
    note = "Means over the seeds."
    if is_tested:
        header += CONTRAST_HEADER
        note += (
            " A difference is the gain on test over the first row, paired by seed and item. The 95% intervals are each"
            " one's own; the verdicts are after Holm's correction."
        )
    title = f"Settings{f' with {table.name}' if table.name else ''}: {table.metric or 'scores'}"
    return Table(title, header, rows, note, printed=True, file=file, digits=".3f")


def _key_plots(fields: Fields, table: SweepTable, ending: str) -> list[Block]:
    """For each key that varies within the table, a line for each combination of the others."""
    groups = {group.name: group.as_json() for group in _groups_of(fields, table) if group.name in fields.by_seed}
    keys = [key for key in fields.swept if len({as_typed(values[key]) for values in groups.values()}) > 1]
    plots: list[Block] = []
    for key in keys:
        are_numbers = all(type(values[key]) in (int, float) for values in groups.values())
        lines: Bands = {}
        for name, values in groups.items():
            if scores := fields.by_seed[name].dev:
                others = (f"{other.removesuffix('.name')}={as_typed(values[other])}" for other in keys if other != key)
                lines.setdefault(", ".join(others), {})[values[key] if are_numbers else as_typed(values[key])] = scores
        if lines:
            label = key.removesuffix(".name")
            file = f"sweep_{len(plots) + 1}{ending}"
            plots.append(bands_plot(f"Dev against {label}", lines, label, _measure("dev", table.metric), file))
    return plots


def _truncation_blocks(fields: Fields, table: SweepTable, ending: str) -> list[Block]:
    seeded = {name: fields.by_seed[name] for name in table.groups if name in fields.by_seed}
    blocks: list[Block] = []
    for split, file in (("dev", "truncate"), ("test", "truncate_test")):
        by_group = {name: _bands(each.curves if split == "dev" else each.curves_test) for name, each in seeded.items()}
        by_group = {name: lines for name, lines in by_group.items() if lines}
        if not by_group:
            continue
        measure = _measure(split, table.metric)
        widths = sorted({k for lines in by_group.values() for line in lines.values() for k in line})
        rows: list[list[Value]] = [
            [name, method, *(cell for k in widths for cell in _mean_and_reach(line.get(k, [])))]
            for name, lines in by_group.items()
            for method, line in lines.items()
        ]
        header = ["settings", "method", *(name for k in widths for name in (str(k), "±"))]
        if len(by_group) == 1:
            header, rows = header[1:], [row[1:] for row in rows]
        note = "Means over the seeds, each with half the width of its 95% interval."
        blocks.append(Table(f"The first k dimensions: {measure}", header, rows, note, printed=True, file=file + ending))
        for number, (name, lines) in enumerate(list(by_group.items())[:_MOST_PLOTS], 1):
            title = f"Truncation curves on {split}: {name}"
            blocks.append(bands_plot(title, lines, "dimensions kept", measure, f"{file}_{number}{ending}"))
    return blocks


def _bands(by_seed: Sequence[TruncationCurves]) -> Bands:
    lines: Bands = {}
    for curves in by_seed:
        for method, curve in curves.items():
            for k, score in curve.items():
                lines.setdefault(method, {}).setdefault(int(k), []).append(score)
    return lines


def _mean_and_reach(scores: Sequence[float]) -> list[Value]:
    mean, _, high = mean_interval(scores)
    return [mean, None if mean is None or high is None else high - mean]


def _learning_plots(fields: Fields) -> list[Block]:
    lines: Bands = {}
    for name, by_seed in fields.by_seed.items():
        if curves := by_seed.learning_curves:
            millions = np.mean([curve.tokens for curve in curves], axis=0) / 1e6
            lines[name] = dict(
                zip(millions.tolist(), np.transpose([curve.dev for curve in curves]).tolist(), strict=True)
            )
    return (
        [bands_plot("Learning curves", lines, "million tokens read", _measure("dev", fields.metric), "learning_curves")]
        if lines
        else []
    )


def _measure(split: str, metric: str | None) -> str:
    return f"{split} {(metric or 'score').split(',')[0]}"


def _shown(value: object) -> str | None:
    return None if value is None else as_typed(value)
