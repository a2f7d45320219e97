"""Tables of running text, for a corpus, for training and for predicting alike."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from statistics import median

from curriculum.files.columns import Table, find_columns, headed
from curriculum.files.reading import InputFile
from curriculum.files.tables import ONE_COLUMN, Row, declared_separator, form_of, sample_lines, separator_of
from curriculum.runtime.errors import CurriculumError, excerpt
from curriculum.runtime.progress import log

TEXT_NAMES = ("text", "sentence", "review", "tweet", "content", "body", "comment", "phrase", "document", "message")
ColumnChoice = int | str | Sequence[int | str] | None  # by position from 1 or by name. None is to be worked out

TITLE_NAMES = ("title", "heading", "headline", "subject", "question")
_PARTS = (*TITLE_NAMES, *TEXT_NAMES, "summary", "description", "abstract", "details")  # of one text
# What was written about a text may give its label away, and a new text will not have it.
_ABOUT_A_TEXT = re.compile(r"note|remark|reason|rationale|explanation|annotat|answer|reply|response|resolution", re.I)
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
        marks = [mark for mark in "\t;|," if is_header(line, mark, names, lines)]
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


def is_header(line: str, mark: str, names: Sequence[str], lines: Sequence[str]) -> bool:
    """Whether a line has one of the names, and is not a sentence such as "Review, then approve my order"."""
    cells = line.split(mark)
    named = find_columns(cells, names)
    if len(cells) < 2 or not named:
        return False
    if mark == "\t" or f"{mark} " not in line or len(named) > 1:
        return True
    are_names = all(len(cell.split()) == 1 and cell.strip()[-1].isalnum() for cell in cells)
    return are_names and len(lines) > 1 and all(mark in each for each in lines[lines.index(line) :][:_NOTES])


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
    *,
    longest: bool = False,
) -> int:
    """The column that `key` gives, or one with a usual name, or the only one that holds texts, or the `longest`."""
    columns = [column for column in range(min(table.width, 100)) if column not in taken]
    with_words = [column for column in columns if table.has_words(column)]
    texts = [column for column in with_words if _holds_texts(table, column)]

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
        if longest:
            return sorted(long, key=lambda column: (is_nested(table, column), -sizes[column]))[:1]
        return [column for column in long if not is_nested(table, column)] or long[:1]

    usual = [column for column in find_columns(table.header, names) if column not in taken]
    chosen = usual[0] if longest and usual and not choice else table.choose(key, choice, names, fitting)
    if is_nested(table, chosen):
        raise CurriculumError(
            f"{table.file}: column {table.name(chosen)} holds nested objects, and not texts. "
            f"Write flat records, or set {key}."
        )
    if not choice and chosen not in with_words and any(table.values(chosen)):
        raise CurriculumError(
            f"{table.file}: column {table.name(chosen)} holds only ids or numbers. Add texts, or set {key}."
        )
    return chosen


def text_columns(
    table: Table, choice: ColumnChoice, taken: Collection[int] = (), names: Sequence[str] = TEXT_NAMES
) -> list[int]:
    """The columns whose texts are joined: those that `task.text_column` gives, or else all that hold a part of it."""
    if choice:
        return [text_column(table, each, taken) for each in listed(choice)]
    free = [column for column in range(min(table.width, 100)) if column not in taken]
    parts = [column for column in find_columns(table.header, _PARTS) if column in free and table.has_words(column)]
    main = parts[:1] or [text_column(table, None, taken, names=names)]
    usual = find_columns(table.header, names)
    if parts and not usual and all(map(table.recurs, parts)):  # such as a subject that is the class
        main, parts = [text_column(table, None, taken, names=names)], []
    text_column(table, main[0] + 1)  # refuses nested objects

    def is_a_part(column: int) -> bool:
        name = table.header[column] if column < len(table.header) else ""
        is_about_it = bool(table.header) and (not name or _ABOUT_A_TEXT.search(name))
        return (
            not is_about_it and _holds_texts(table, column) and not (table.recurs(column) or is_nested(table, column))
        )

    return sorted({*main, *parts, *filter(is_a_part, free)})


def joined_text(parts: Iterable[str]) -> str:
    return "\n".join(filter(None, parts))


def listed(choice: ColumnChoice) -> list[int | str]:
    return [choice] if isinstance(choice, int | str) else list(choice or ())


def is_nested(table: Table, column: int) -> bool:
    return table.share(column, _NESTED.fullmatch) > 0.5 and form_of(table.file) != "text"


def _holds_texts(table: Table, column: int) -> bool:
    return table.has_words(column) and table.share(column, lambda cell: " " in cell.strip()) > 0.5


def too_many_cells(table: Table, row: Row) -> str | None:
    if len(row.cells) <= table.width:
        return None
    return (
        f"expected {table.width} cells but found {len(row.cells)}, with {excerpt(row.cells[-1])} in a column that has "
        "no name. If that is a part of the text, put the text in quotes. Otherwise name the column."
    )


def those_read_in_training(table: Table, usual: ColumnChoice) -> ColumnChoice:
    """None if the table has none of them. A model that read several is not given only some."""

    def is_there(column: int | str) -> bool:
        return bool(find_columns(table.header, [column])) if isinstance(column, str) else table.width >= max(column, 2)

    wanted = listed(usual)
    found = list(filter(is_there, wanted))
    if found and found != wanted:
        raise CurriculumError(
            f"{table.file} has the column {found[0]}, but the model reads {' and '.join(map(str, wanted))} together. "
            "Add what is missing, or set task.text_column."
        )
    return found or None
