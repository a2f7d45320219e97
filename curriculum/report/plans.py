"""The tables and the plot of what a plan reads."""

from curriculum.report.page import Block, Fields
from curriculum.report.plots import shares_plot
from curriculum.report.tables import Table, Value


def plan_blocks(fields: Fields) -> list[Block]:
    reading = fields.get("reading", {})
    sources = fields.get("plan", {}).get("sources", {})
    blocks: list[Block] = []
    if "ends" in reading:
        blocks.append(Table("First and last paragraphs", ["place", "text"], reading["ends"]))
    if len(sources) > 1:
        rows: list[list[Value]] = [
            [name, source["tokens"], 100 * source["share"], source["repeats"]] for name, source in sources.items()
        ]
        blocks.append(Table("Sources in an epoch", ["source", "tokens", "share (%)", "repeats"], rows, printed=True))
    if "sources" in reading:
        blocks.append(shares_plot(reading["sources"]))
    if never := reading.get("never"):
        note = f"{never['paragraphs']:,} paragraphs, with {never['share']:.0%} of the corpus's tokens, are never read."
        blocks.append(Table("Paragraphs read most often, and never", ["times", "text"], reading["times"], note))
    return blocks
