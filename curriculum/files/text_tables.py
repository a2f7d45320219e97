"""Tables of running text, whose spaces and punctuation must not be taken for separators."""

import re
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from curriculum.files.columns import Table, find_columns, headed
from curriculum.files.reading import InputFile
from curriculum.files.tables import ONE_COLUMN, Row, declared_separator, form_of, sample_lines, separator_of
from curriculum.runtime.errors import excerpt
from curriculum.runtime.progress import log

TEXT_NAMES = ("text", "sentence", "review", "tweet", "content", "body", "comment", "phrase", "document", "message")
_QUOTED = re.compile(r'"(?:[^"]|"")*"')
_NOTES = 20  # lines that may stand above a header


def text_separator(file: InputFile, names: Sequence[str]) -> str | None:
    """That of a table of texts, or `ONE_COLUMN`. A header that has one of the `names` settles it."""
    if form_of(file) != "text":
        return None
    lines = sample_lines(file)
    if declared := declared_separator(file):
        return declared
    mark = separator_of(lines) if lines else " "
    if mark == " ":
        return ONE_COLUMN
    unquoted = _QUOTED.sub("x", "\n".join(lines)).split("\n")
    if any(mark in line and find_columns(line.split(mark), names) for line in lines[:_NOTES]) or mark == "\t":
        return mark
    # Prose has a space after its punctuation, except within a number.
    parted = re.compile(rf"[{mark}](?![ \d])|(?<!\d)[{mark}]\d|^\d+[{mark}]")
    is_parted = sum(bool(parted.search(line)) for line in unquoted) > 0.8 * len(unquoted)
    return mark if is_parted and not find_columns(lines[:1], names) else ONE_COLUMN


def text_table(file: InputFile, rows: list[Row], names: Sequence[str], given: Sequence[str] = ()) -> Table:
    """In a single column, a lone word above longer texts is a header, whatever it is."""
    table = headed(file, rows, names, given=given)
    first, *rest = table.rows
    if table.header or table.width > 1 or len(first.cells[0].split()) > 1 or not rest:
        return table
    if median(len(row.cells[0].split()) for row in rest[:500]) < 3 or not re.fullmatch(r"\w+", first.cells[0]):
        return table
    log.warning(f"{file}: line {first.line}, {excerpt(first.cells[0])}, was taken as a header.")
    return replace(table, header=first.cells, rows=rest)
