"""Tables of running text, for a corpus, for training and for predicting alike."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from statistics import median

from curriculum.files.columns import Table, find_columns, headed
from curriculum.files.reading import InputFile
from curriculum.files.tables import ONE_COLUMN, Row, declared_separator, form_of, sample_lines, separator_of
from curriculum.runtime.errors import CurriculumError, excerpt
from curriculum.runtime.progress import log

TEXT_NAMES = ("text", "sentence", "review", "tweet", "content", "body", "comment", "phrase", "document", "message")
_QUOTED = re.compile(r'"(?:[^"]|"")*"')
_NESTED = re.compile(r'\[[{\[].*\]|\{".*\}', re.S)
_NOTES = 20  # lines that may stand above a header
_RIVAL = 0.25  # a column of texts that is this long, against the longest, might be the one that was meant


def text_separator(file: InputFile, names: Sequence[str]) -> str | None:
    """The separator of a table of texts, or `ONE_COLUMN`. A header that has one of the `names` settles it."""
    if form_of(file) != "text":
        return None
    lines = sample_lines(file)
    if declared := declared_separator(file):
        return declared
    for line in lines[:_NOTES]:
        marks = [mark for mark in "\t;|," if mark in line and find_columns(line.split(mark), names)]
        if marks and (line is lines[0] or marks[0] == separator_of(lines)):
            return marks[0]
    mark = separator_of(lines) if lines else " "
    if mark in "\t ":
        return "\t" if mark == "\t" or any("\t" in line.strip() for line in lines) else ONE_COLUMN
    # Prose has a space after its punctuation, except within a number.
    parted = re.compile(rf"[{mark}](?![ \d])|(?<!\d)[{mark}]\d|^\d+[{mark}]")
    unquoted = _QUOTED.sub("x", "\n".join(lines)).split("\n")
    is_parted = sum(bool(parted.search(line)) for line in unquoted) > 0.8 * len(unquoted)
    return mark if is_parted and not find_columns(lines[:1], names) else ONE_COLUMN


def text_table(file: InputFile, rows: list[Row], names: Sequence[str], given: Sequence[str] = ()) -> Table:
    """In a single column, a lone word above longer texts is a header, whatever it is."""
    table = headed(file, rows, names, given=given)
    first, *rest = table.rows
    if table.header or table.width > 1 or not rest or not re.fullmatch(r"\w+", " ".join(first.cells)):
        return table
    if median(len(row.cells[0].split()) for row in rest[:500]) < 3:
        return table
    log.warning(f"{file}: line {first.line}, {excerpt(first.cells[0])}, was taken as a header.")
    return replace(table, header=first.cells, rows=rest)


def text_column(
    table: Table,
    choice: int | str | None,
    taken: Collection[int] = (),
    key: str = "task.text_column",
    names: Sequence[str] = TEXT_NAMES,
) -> int:
    """The column that `key` gives, or one with a usual name, or the only one that holds texts."""
    columns = [column for column in range(min(table.width, 100)) if column not in taken]
    with_words = [column for column in columns if table.has_words(column)]
    texts = [column for column in with_words if table.share(column, lambda cell: " " in cell.strip()) > 0.5]

    def is_nested(column: int) -> bool:
        return form_of(table.file) != "text" and table.share(column, _NESTED.fullmatch) > 0.5

    def fitting() -> list[int]:
        candidates = texts or [column for column in with_words if len(columns) == 1 or not table.recurs(column)]
        if not candidates:
            shown = ", ".join(
                f"{table.name(column)} has {excerpt(table.rows[0].cell(column))}" for column in columns[:5]
            )
            raise CurriculumError(
                f"{table.file} has no column of texts, but only ids, numbers, dates or classes: column {shown}. "
                f"Add the texts, or set {key}."
            )
        sizes = {column: sum(map(len, table.values(column))) for column in candidates}
        long = [column for column in candidates if sizes[column] > _RIVAL * max(sizes.values())]
        return [column for column in long if not is_nested(column)] or long[:1]

    chosen = table.choose(key, choice, names, fitting)
    if is_nested(chosen):
        raise CurriculumError(
            f"{table.file}: column {table.name(chosen)} holds nested objects, and not texts. "
            f"Write flat records, or set {key}."
        )
    if not choice and chosen not in with_words and any(table.values(chosen)):
        raise CurriculumError(
            f"{table.file}: column {table.name(chosen)} holds only ids or numbers. Add texts, or set {key}."
        )
    if not choice and (others := [column for column in texts if column != chosen and not table.recurs(column)]):
        log.warning(
            f"{table.file}: the text of column {table.name(others[0])} is left out, and column {table.name(chosen)} is "
            f"read. Join them, or set {key}."
        )
    return chosen


def too_many_cells(table: Table, row: Row) -> str | None:
    if len(row.cells) <= table.width:
        return None
    return (
        f"expected {table.width} cells but found {len(row.cells)}, with {excerpt(row.cells[-1])} in a column that has "
        "no name. If that is a part of the text, put the text in quotes. Otherwise name the column."
    )
