"""The page of `job=report`."""

from statistics import fmean

import numpy as np

from curriculum.report.differences import few_seeds_caution, interval_of
from curriculum.report.page import Block, Fields, Page
from curriculum.report.plots import differences_plot
from curriculum.report.searches import as_typed
from curriculum.report.sweep_plots import Bands, bands_plot
from curriculum.report.tables import Table, Value

_MOST_PLOTS = 12  # of truncation curves


def page(fields: Fields) -> Page:
    groups, entries = fields["groups"], fields["runs"]
    top = groups[0]
    contrasts = fields.get("contrasts", {})
    tested = {name: each for name, each in contrasts.items() if "mean" in each}
    blocks: list[Block] = [_groups_table(fields)]
    if tested:
        blocks.append(
            differences_plot(
                {f"against {next(iter(contrasts))}": {name: interval_of(each) for name, each in tested.items()}}
            )
        )
    blocks += [*_key_plots(fields), *_truncation_blocks(fields), *_learning_plots(fields)]
    rows = [[value if key in ("dev", "test") else _shown(value) for key, value in entry.items()] for entry in entries]
    blocks.append(Table("Single runs", list(entries[0]), rows, "Their order is partly the luck of seeds.", file="runs"))
    seeds = f"a mean of {top['seeds']} seeds" if top["seeds"] > 1 else "one seed, so it may be luck"
    headline = f"Joined {len(entries)} run(s). The best on dev is {top.get('name', top['runs'])} ({seeds})."
    summary = few_seeds_caution(min(len(each["differences"]) for each in tested.values())) if tested else []
    if len(contrasts) > len(tested) + 1:
        summary.append("A row has no difference unless it shares two seeds and its test data with the first row.")
    return Page(headline, summary, blocks)


def _groups_table(fields: Fields) -> Table:
    """In the sweep's own order."""
    contrasts = fields.get("contrasts", {})
    keys = fields.get("swept") or ["name" if contrasts else "runs"]
    groups = sorted(fields["groups"], key=lambda group: list(contrasts).index(group["name"]) if contrasts else 0)
    is_tested = any("mean" in each for each in contrasts.values())
    rows: list[list[Value]] = []
    for group in groups:
        rows.append([*(_shown(group[key]) for key in keys), group["seeds"], group["dev"], group["test"]])
        if is_tested:
            gain = contrasts[group["name"]]
            rows[-1] += [
                *map(gain.get, ("mean", "low", "high", "holm_p_value")),
                gain.get("verdict", "").replace("_", " "),
            ]
    header = [*(key.removesuffix(".name") for key in keys), "seeds", "dev", "test"]
    note = "Means over the seeds."
    if is_tested:
        header += ["difference", "low", "high", "p (Holm)", "verdict"]
        note += (
            " A difference is on test, against the first row, and paired by seed and item. The 95% intervals are each"
            " one's own; the verdicts are after Holm's correction."
        )
    return Table(
        f"Settings: {fields.get('metric') or 'scores'}", header, rows, note, printed=True, file="groups", digits=".3f"
    )


def _key_plots(fields: Fields) -> list[Block]:
    """For each swept key, a line for each combination of the others."""
    keys = fields.get("swept", [])
    groups = {group.get("name"): group for group in fields["groups"]}
    plots: list[Block] = []
    for key in keys:
        lines: Bands = {}
        for name, by_seed in fields["by_seed"].items():
            if by_seed["dev"]:
                group = groups[name]
                others = ", ".join(
                    f"{other.removesuffix('.name')}={as_typed(group[other])}" for other in keys if other != key
                )
                place = (
                    group[key]
                    if all(type(each[key]) in (int, float) for each in groups.values())
                    else as_typed(group[key])
                )
                lines.setdefault(others, {})[place] = by_seed["dev"]
        if lines:
            label = key.removesuffix(".name")
            plots.append(bands_plot(f"Dev against {label}", lines, label, _measure(fields), f"sweep_{len(plots) + 1}"))
    return plots


def _truncation_blocks(fields: Fields) -> list[Block]:
    by_group: dict[str, Bands] = {}
    for name, by_seed in fields.get("by_seed", {}).items():
        for curves in by_seed["curves"]:
            for method, curve in curves.items():
                for k, score in curve.items():
                    by_group.setdefault(name, {}).setdefault(method, {}).setdefault(int(k), []).append(score)
    if not by_group:
        return []
    widths = sorted({k for lines in by_group.values() for line in lines.values() for k in line})
    rows: list[list[Value]] = [
        [name, method, *(fmean(line[k]) if k in line else None for k in widths)]
        for name, lines in by_group.items()
        for method, line in lines.items()
    ]
    header = ["settings", "method", *map(str, widths)]
    blocks: list[Block] = [
        Table(
            f"The first k dimensions: {_measure(fields)}",
            header,
            rows,
            "Means over the seeds.",
            printed=True,
            file="truncate",
        )
    ]
    for number, (name, lines) in enumerate(list(by_group.items())[:_MOST_PLOTS], 1):
        blocks.append(
            bands_plot(f"Truncation curves: {name}", lines, "dimensions kept", _measure(fields), f"truncate_{number}")
        )
    return blocks


def _learning_plots(fields: Fields) -> list[Block]:
    lines: Bands = {}
    for name, by_seed in fields.get("by_seed", {}).items():
        if curves := by_seed["learning_curves"]:
            millions = np.mean([curve["tokens"] for curve in curves], axis=0) / 1e6
            lines[name] = dict(
                zip(millions.tolist(), np.transpose([curve["dev"] for curve in curves]).tolist(), strict=True)
            )
    return (
        [bands_plot("Learning curves", lines, "million tokens read", _measure(fields), "learning_curves")]
        if lines
        else []
    )


def _measure(fields: Fields) -> str:
    return f"dev {(fields.get('metric') or 'score').split(',')[0]}"


def _shown(value: object) -> str | None:
    return None if value is None else as_typed(value)
