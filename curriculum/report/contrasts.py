"""The page of `job=contrast`."""

from curriculum.report.differences import advice, few_seeds_caution, interval_of
from curriculum.report.page import Block, Fields, Page
from curriculum.report.plots import differences_plot
from curriculum.report.scores import task_of
from curriculum.report.tables import Table, Value


def page(fields: Fields) -> Page:
    """Dev chooses the recipe to recommend."""
    found = fields["contrasts"]
    first, *others = found
    challenger = max(others, key=lambda name: found[name]["dev"])
    gain = found[challenger]
    lead = advice(challenger, first, gain)
    if gain["verdict"] == "no_detectable_difference" and not gain["low"] <= 0 <= gain["high"]:
        lead = f"Use either {challenger} or {first}: their difference of {gain['mean']:+.2f} fails Holm's correction."
    seeds = len(fields["seeds"])
    plot = differences_plot({task_of(fields): {name: interval_of(found[name]) for name in others}})
    blocks: list[Block] = [_table(found, f"Each against {first}: {fields['metric']}"), plot]
    headline = f"Contrasted {len(found)} recipes on {seeds} fresh seeds."
    return Page(headline, few_seeds_caution(seeds), blocks, gain["verdict"], lead)


def _table(found: Fields, title: str) -> Table:
    columns = ("dev", "test", "mean", "low", "high", "holm_p_value")
    rows: list[list[Value]] = [
        [name, *map(each.get, columns), each.get("verdict", "").replace("_", " ")] for name, each in found.items()
    ]
    header = ["recipe", "dev", "test", "difference", "low", "high", "p (Holm)", "verdict"]
    note = "Means over the seeds. The 95% intervals are each one's own; the verdicts are after Holm's correction."
    return Table(title, header, rows, note, printed=True, file="contrast", digits=".3f")
