"""The page of `job=contrast`."""

from collections.abc import Mapping

from curriculum.fields.result import Fields
from curriculum.fields.searches import Gain
from curriculum.report.differences import CONTRAST_HEADER, advice, contrast_cells, few_seeds_caution
from curriculum.report.page import Block, Page
from curriculum.report.plots import differences_plot
from curriculum.report.tables import Table, Value


def page(fields: Fields) -> Page:
    """Dev chooses the recipe to recommend."""
    found = fields.contrasts
    first, *others = found
    challenger = max(others, key=lambda name: fields.sign * (found[name].dev or 0))
    gain = found[challenger]
    lead = advice(challenger, first, gain, fields)
    if gain.verdict == "no_detectable_difference" and not gain.low <= 0 <= gain.high:
        lead = f"Use either {challenger} or {first}: their difference of {gain.mean:+.2f} fails Holm's correction."
    seeds = len(fields.seeds)
    plot = differences_plot({fields.task: {name: found[name].interval for name in others}})
    blocks: list[Block] = [_table(found, f"Each against {first}: {fields.metric}"), plot]
    headline = f"Contrasted {len(found)} recipes on {seeds} fresh seeds."
    return Page(headline, few_seeds_caution(seeds), blocks, gain.verdict, lead)


def _table(found: Mapping[str, Gain], title: str) -> Table:
    rows: list[list[Value]] = [[name, each.dev, each.test, *contrast_cells(each)] for name, each in found.items()]
    header = ["recipe", "dev", "test", *CONTRAST_HEADER]
    note = "Means over the seeds. The 95% intervals are each one's own; the verdicts are after Holm's correction."
    return Table(title, header, rows, note, printed=True, file="contrast", digits=".3f")
