"""Rows as CSV or TSV in which a user's text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

_FORMULA = re.compile(r"\s*(=|[+\-@](?![\d.]*$))")


def csv_row(values: Sequence[Any]) -> list[Any]:
    """An apostrophe keeps a spreadsheet from running text as a formula. A number, or a lone sign, is harmless."""
    return [f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value for value in values]


def tsv(rows: Iterable[Sequence[Any]]) -> str:
    """A line for each row: tabs and line breaks in a cell become spaces."""
    stream = io.StringIO()
    breaks = re.compile(r"[\t\n-\r\x1c-\x1e\x85\u2028\u2029]")
    flat = ([breaks.sub(" ", cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(stream, delimiter="\t", lineterminator="\n").writerows(map(csv_row, flat))
    return stream.getvalue()
