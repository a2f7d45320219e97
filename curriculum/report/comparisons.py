"""The page of `job=compare`: the tables of Tsvetkov et al. 2016, and a plot of the differences."""

from collections.abc import Mapping

from curriculum.fields.result import Fields
from curriculum.fields.searches import Compared, Gain
from curriculum.report.differences import few_seeds_caution, in_words
from curriculum.report.page import Block, Page
from curriculum.report.plots import Plot, differences_plot
from curriculum.report.searches import weights_in_words
from curriculum.report.tables import Table, Value, p_value

_NO_WINNER = "Shuffle the text: no learned order was shown to beat that, on any of these tasks."


def page(fields: Fields) -> Page:
    tasks = fields.tasks
    summary = []
    for task, result in tasks.items():
        gain = result.differences.get("winner")
        interval = " ({:+.2f}, 95% interval {:+.2f} to {:+.2f})".format(*gain.interval) if gain else ""
        summary.append(
            f"{task}: the group '{result.best_group}' is best on dev. Against shuffling, after Holm's correction: "
            f"{result.verdict.replace('_', ' ')}{interval}."
        )
    differences = next(iter(tasks.values())).differences
    seeds = len(differences["original"].differences) if differences else 1
    summary += few_seeds_caution(seeds) if differences else []
    blocks: list[Block] = [_plot(tasks)] if differences else []
    blocks += [table for table in _tables(tasks, seeds) if table.rows or table.file == "table4"]
    won = {task: result.differences["winner"] for task, result in tasks.items() if result.verdict == "better"}
    gains = (f"{task}, where it gains {in_words(gain, fields)}" for task, gain in won.items())
    lead = f"Use the learned order for {'; and for '.join(gains)}." if won else _NO_WINNER
    return Page("Curricula compared", summary, blocks, advice=lead)


def _tables(tasks: Mapping[str, Compared], seeds: int) -> list[Table]:
    pairs: list[list[Value]] = [
        [pair, *(result.correlations[pair] for result in tasks.values())]
        for pair in next(iter(tasks.values())).correlations
    ]
    weights: list[list[Value]] = [
        [task, group, result.length_correlations[group], weights_in_words(chosen)]
        for task, result in tasks.items()
        for group, chosen in result.weights.items()
    ]
    ends: list[list[Value]] = [[task, *row] for task, result in tasks.items() for row in result.ends]
    fresh = f"Test scores are means over {seeds} fresh seed(s); low and high bound the 95% interval of the difference."
    correlations = "Table 4: Spearman correlations between curricula"
    return [
        _orders(tasks),
        _winners(tasks),
        _contrasts(
            tasks, "Fixed orders against shuffles", "fixed_orders", fresh, "long_first", "short_first", "original"
        ),
        _contrasts(tasks, "Table 3: the weighted loss", "table3", fresh, "winner, weighted loss"),
        Table(
            correlations, ["groups", *tasks], pairs, "Duplicate lines are left out.", printed=bool(pairs), file="table4"
        ),
        _contrasts(tasks, "Table 5: data selection", "table5", fresh, "winner, top 10%"),
        _contrasts(tasks, "Controls", "controls", fresh, "winner reversed", "winner, constant rate"),
        Table("Learned weights", ["task", "group", "correlation with length", "weights"], weights, file="weights"),
        Table("First and last paragraphs of each winner", ["task", "place", "text"], ends, file="paragraphs"),
    ]


def _plot(tasks: Mapping[str, Compared]) -> Plot:
    by_task = {}
    for task, result in tasks.items():
        differences = result.differences.items()
        by_task[task] = {f"{label} − {result.controls[label]}": each.interval for label, each in differences}
    return differences_plot(by_task)


def _orders(tasks: Mapping[str, Compared]) -> Table:
    rows: list[list[Value]] = [
        [order, *(result.orders[order].on(split) for result in tasks.values() for split in ("dev", "test"))]
        for order in next(iter(tasks.values())).orders
    ]
    header = ["order", *(f"{task} {split}" for task in tasks for split in ("dev", "test"))]
    note = "One run a cell, chosen on dev, as in the paper. Read differences from the tables with intervals."
    return Table("Table 2: orders", header, rows, note, printed=True, file="table2")


def _winners(tasks: Mapping[str, Compared]) -> Table:
    rows: list[list[Value]] = []
    for task, result in tasks.items():
        if gain := result.differences.get("winner"):
            tests = gain.detectable, p_value(gain.p_value), p_value(result.holm_p_value), result.verdict
            rows.append([task, result.best_group, *gain.interval, *tests])
    header = ["task", "group", "difference", "low", "high", "detectable", "p", "Holm p", "verdict"]
    note = "Test differences on all fresh seeds. The 95% intervals are unadjusted; the verdict follows Holm's p."
    return Table("Winners against shuffles", header, rows, note, printed=True, file="winners", digits=".3f")


def _contrasts(tasks: Mapping[str, Compared], title: str, file: str, note: str, *labels: str) -> Table:
    rows: list[list[Value]] = []
    for task, result in tasks.items():
        conditions = result.conditions
        for label in filter(conditions.__contains__, labels):
            other = result.controls[label]
            difference = result.differences.get(label, Gain())
            test, other_test = difference.sides or (conditions[label].test, conditions[other].test)
            rows.append([task, label, test, other, other_test, *difference.cells])
    header = ["task", "condition", "test", "against", "its test", "difference", "low", "high"]
    return Table(title, header, rows, note, printed=True, file=file)
