"""The page of `job=report`."""

from curriculum.report.page import Block, Fields, Page
from curriculum.report.tables import Table, Value

_NUMBERS = ("seeds", "dev", "dev_low", "dev_high", "test", "test_low", "test_high")


def page(fields: Fields) -> Page:
    groups, entries = fields["groups"], fields["runs"]
    top = groups[0]
    blocks: list[Block] = [
        Table("Settings, best mean on dev first", list(top), _rows(groups), "", printed=True, file="groups"),
        Table("Single runs", list(entries[0]), _rows(entries), "Their order is partly the luck of seeds.", file="runs"),
    ]
    seeds = f"a mean of {top['seeds']} seeds" if top["seeds"] > 1 else "one seed, so it may be luck"
    return Page(f"Joined {len(entries)} run(s). The best on dev is {top['runs']} ({seeds}).", blocks=blocks)


def _rows(entries: list[Fields]) -> list[list[Value]]:
    return [
        [value if value is None or key in _NUMBERS else str(value) for key, value in entry.items()] for entry in entries
    ]
