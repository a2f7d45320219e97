"""The tables and the plot of `job=compare`."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from curriculum.plans.orders import sort_by
from curriculum.report.differences import corrected_verdict, difference_fields, few_seeds_caution, in_words
from curriculum.report.findings import by_size, trial_fields
from curriculum.report.page import Page
from curriculum.report.plans import ends_of
from curriculum.report.plots import Plot, differences_plot
from curriculum.report.tables import Table, Value, table_files
from curriculum.search.comparison import CONTRASTS, Comparison, TaskComparison
from curriculum.study.study import Study

Results = Mapping[str, TaskComparison]
_NO_WINNER = "Shuffle the text: no learned order was shown to beat that, on any of these tasks."


def holm_verdict(result: TaskComparison) -> str:
    if result.holm_p_value is None:
        return "unconfirmed"
    return corrected_verdict(result.differences["winner"], result.holm_p_value)


def comparison_fields(results: Results) -> dict[str, Any]:
    return {
        task: asdict(result)
        | {
            "trials": {group: trial_fields(history) for group, history in result.trials.items()},
            "differences": {label: difference_fields(d) for label, d in result.differences.items()},
            "verdict": holm_verdict(result),
        }
        for task, result in results.items()
    }


def comparison_files(comparison: Comparison) -> list[str]:
    tables = ["table2", "table3", "table4", "table5", "fixed_orders", "weights", "paragraphs"]
    if comparison.settings.controls:
        tables.append("controls")
    if not comparison.search.confirm_seeds:
        return table_files(*tables)
    return [*table_files(*tables, "winners"), "differences.png"]


def comparison_page(results: Results, study: Study, seed: int) -> Page:
    summary = []
    for task, result in results.items():
        gain = result.differences.get("winner")
        interval = f" ({gain.mean:+.2f}, 95% interval {gain.low:+.2f} to {gain.high:+.2f})" if gain else ""
        summary.append(
            f"{task}: the group '{result.best_group}' is best on dev. Against shuffling, after Holm's correction: "
            f"{holm_verdict(result).replace('_', ' ')}{interval}."
        )
    first = next(iter(results.values()))
    pairs: list[list[Value]] = [
        [pair, *(result.correlations[pair] for result in results.values())] for pair in first.correlations
    ]
    weights: list[list[Value]] = [
        [
            task,
            group,
            result.length_correlations[group],
            ", ".join(f"{name} {weight:+.2f}" for name, weight in by_size(chosen)),
        ]
        for task, result in results.items()
        for group, chosen in result.weights.items()
    ]
    ends: list[list[Value]] = [
        [task, *row]
        for task, result in results.items()
        for row in ends_of(study.corpus, sort_by(study.features.scores(result.weights[result.best_group]), seed), 3)
    ]
    seeds = len(first.differences["original"].differences) if first.differences else 1
    summary += few_seeds_caution(seeds) if first.differences else []
    fresh = f"Test scores are means over {seeds} fresh seed(s); low and high bound the 95% interval of the difference."
    tables = [
        _orders(results),
        _winners(results),
        _contrasts(
            results, "Fixed orders against shuffles", "fixed_orders", fresh, "long_first", "short_first", "original"
        ),
        _contrasts(results, "Table 3: the weighted loss", "table3", fresh, "winner, weighted loss"),
        Table(
            "Table 4: Spearman correlations between curricula",
            ["groups", *results],
            pairs,
            "Duplicate lines are left out.",
            printed=bool(pairs),
            file="table4",
        ),
        _contrasts(results, "Table 5: data selection", "table5", fresh, "winner, top 10%"),
        _contrasts(results, "Controls", "controls", fresh, "winner reversed", "winner, constant rate"),
        Table("Learned weights", ["task", "group", "correlation with length", "weights"], weights, file="weights"),
        Table("First and last paragraphs of each winner", ["task", "place", "text"], ends, file="paragraphs"),
    ]
    tables = [table for table in tables if table.rows or table.file == "table4"]
    won = [task for task, result in results.items() if holm_verdict(result) == "better"]
    gains = (f"{task}, where it gains {in_words(results[task].differences['winner'])}" for task in won)
    lead = f"Use the learned order for {'; and for '.join(gains)}." if won else _NO_WINNER
    return Page(
        "Curricula compared", summary, [_plot(results), *tables] if first.differences else [*tables], advice=lead
    )


def _plot(results: Results) -> Plot:
    return differences_plot(
        {
            task: {f"{label} − {CONTRASTS[label]}": (d.mean, d.low, d.high) for label, d in result.differences.items()}
            for task, result in results.items()
        }
    )


def _orders(results: Results) -> Table:
    rows: list[list[Value]] = [
        [
            order,
            *(value for result in results.values() for value in (result.orders[order].dev, result.orders[order].test)),
        ]
        for order in next(iter(results.values())).orders
    ]
    header = ["order", *(f"{task} {split}" for task in results for split in ("dev", "test"))]
    note = "One run a cell, chosen on dev, as in the paper. Read differences from the tables with intervals."
    return Table("Table 2: orders", header, rows, note, printed=True, file="table2")


def _winners(results: Results) -> Table:
    rows: list[list[Value]] = [
        [
            task,
            result.best_group,
            d.mean,
            d.low,
            d.high,
            d.detectable,
            d.p_value,
            result.holm_p_value,
            holm_verdict(result),
        ]
        for task, result in results.items()
        if (d := result.differences.get("winner"))
    ]
    header = ["task", "group", "difference", "low", "high", "detectable", "p", "Holm p", "verdict"]
    note = "Test differences on all fresh seeds. The 95% intervals are unadjusted; the verdict follows Holm's p."
    return Table("Winners against shuffles", header, rows, note, printed=True, file="winners", digits=".3f")


def _contrasts(results: Results, title: str, file: str, note: str, *labels: str) -> Table:
    rows: list[list[Value]] = []
    for task, result in results.items():
        for label in filter(result.conditions.__contains__, labels):
            other = CONTRASTS[label]
            d = result.differences.get(label)
            interval = (d.mean, d.low, d.high) if d else (None, None, None)
            test, other_test = d.sides if d else (result.conditions[label].test, result.conditions[other].test)
            rows.append([task, label, test, other, other_test, *interval])
    header = ["task", "condition", "test", "against", "its test", "difference", "low", "high"]
    return Table(title, header, rows, note, printed=True, file=file)
