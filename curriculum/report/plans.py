"""The tables and the plot of what a plan reads."""

from curriculum.fields.result import Fields
from curriculum.report.page import Block
from curriculum.report.plots import shares_plot
from curriculum.report.tables import Table, Value


def plan_blocks(fields: Fields) -> list[Block]:
    reading = fields.reading
    sources = fields.plan.sources if fields.plan else {}
    blocks: list[Block] = []
    if reading.ends:
        blocks.append(Table("First and last paragraphs", ["place", "text"], reading.ends))
    if len(sources) > 1:
        rows: list[list[Value]] = [
            [name, source.tokens, 100 * source.share, source.repeats] for name, source in sources.items()
        ]
        blocks.append(Table("Sources in an epoch", ["source", "tokens", "share (%)", "repeats"], rows, printed=True))
    if reading.sources:
        blocks.append(shares_plot(reading.sources))
    if never := reading.never:
        note = f"{never.paragraphs:,} paragraphs, with {never.share:.0%} of the corpus's tokens, are never read."
        blocks.append(Table("Paragraphs read most often, and never", ["times", "text"], reading.times, note))
    if reading.lengths:
        quartiles: list[list[Value]] = [[name, *each] for name, each in reading.lengths.items()]
        blocks.append(
            Table(
                "Lengths of paragraphs, in tokens",
                ["", "lower quartile", "median", "upper quartile"],
                quartiles,
                digits=".0f",
            )
        )
    if reading.repeats:
        shares: list[list[Value]] = [[int(times), 100 * share] for times, share in reading.repeats.items()]
        blocks.append(Table("Repeats", ["times that a paragraph is read", "share of the tokens (%)"], shares))
    if reading.ranked:
        blocks.append(
            Table("Texts from the top, the middle and the bottom of the scores", ["", "times", "text"], reading.ranked)
        )
    return blocks
