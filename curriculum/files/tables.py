"""Rows of cells from delimited text, workbooks and records."""

import csv
import io
import itertools
import re
import warnings
import zipfile
from collections import Counter, deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from curriculum.files.opening import check_expansion, open_bytes
from curriculum.files.reading import InputFile
from curriculum.files.records import cell_text, records
from curriculum.files.text import ended_lines, read_lines, split_fields, stream_lines
from curriculum.runtime import limits
from curriculum.runtime.errors import CurriculumError, excerpt
from curriculum.runtime.notes import note, unnoted
from curriculum.runtime.progress import log

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}  # in order of preference
ONE_COLUMN = "\x1f"  # a separator that no text has
TABLE_FORMATS = {
    ".csv": "CSV",
    ".tsv": "TSV",
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "JSON"),
    **dict.fromkeys((".xlsx", ".xlsm"), "workbook"),
    **dict.fromkeys((".parquet", ".pq"), "Parquet"),
    **dict.fromkeys((".arrow", ".feather"), "Arrow"),
}
_COLUMNS = 1024


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        """A cell, or the empty string past the row's end."""
        return self.cells[column] if column < len(self.cells) else ""


def form_of(file: InputFile, limit: int = limits.LINE_CHARS) -> str:
    """workbook, Parquet, Arrow, JSON lines, JSON array or text."""
    suffix = file.suffix
    if (named := TABLE_FORMATS.get(suffix)) in ("workbook", "Parquet", "Arrow"):
        return named
    lines = list(itertools.islice((text.strip() for _, text in stream_lines(file, limit) if text.strip()), 3))
    start = "".join(line[:200] for line in lines)
    is_one_value = suffix == ".json" and (len(lines) == 1 or not re.match(r"[{\[].*[}\]]$", "".join(lines[:1])))
    if is_one_value or re.match(r'\[\s*\{\s*"', start):
        return "JSON array"
    return "JSON lines" if named == "JSON" or re.match(r'\{\s*"[^"]*"\s*:', start) else "text"


def read_rows(file: InputFile, separator: str | None = None) -> list[Row]:
    """The rows that are not blank, without any empty columns to their left."""
    kept = [row for row in stream_rows(file, separator) if row.cells]
    if not kept:
        raise CurriculumError(f"{file} is empty. Give a file with data in it.")
    margin = min(next(column for column, cell in enumerate(row.cells) if cell) for row in kept)
    return [Row(row.line, row.cells[margin:]) for row in kept] if margin else kept


def stream_rows(file: InputFile, separator: str | None = None) -> Generator[Row, None, None]:
    """With cells stripped, as text, and without trailing empty ones. Records' field names are a row at line 0.

    Without a `separator`, that of delimited text is found, and may be a space.
    """
    form = form_of(file)
    rows: Iterable[Row]
    if form == "text":
        rows = _delimited_rows(file, separator)
    else:
        rows = _workbook_rows(file) if form == "workbook" else _record_rows(file)
    for line, cells in rows:
        if not file.verbatim:
            cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        yield Row(line, cells)


def _record_rows(file: InputFile) -> Iterator[Row]:
    with unnoted():  # a bad row counts once
        found = (record for _, record in records(file, form_of(file)) if isinstance(record, dict))
        names = list(dict.fromkeys(name for record in found for name in record))[:_COLUMNS]
    yield Row(0, names)
    for line, value in records(file, form_of(file)):
        if isinstance(value, dict):
            values = [value.get(name) for name in names]
        else:
            values = value if isinstance(value, list) else [value]
        yield Row(line, list(map(cell_text, values)))


def separator_of(lines: Sequence[str]) -> str:
    """The mark that splits the most lines alike, outside quotes. Failing any, a space."""

    def regularity(mark: str) -> float:
        text = re.sub(rf'(^|[{mark}]) *"(?:[^"\t]|"")*"(?=[{mark}]|$)', r"\1x", "\n".join(lines), flags=re.M)
        counts = [line.count(mark) for line in text.split("\n")]
        widths = Counter(filter(None, counts))
        alike = widths.total() if mark == "\t" else max(widths.values(), default=0)
        punctuation = mark != "\t" and 2 * text.count(f"{mark} ") > text.count(mark)
        return (widths.total() + alike) / (2 * len(counts)) - 0.01 * punctuation

    shares = {mark: regularity(mark) for mark in "\t;|,"}
    spaced = sum(len(split_fields(line)) > 2 for line in lines) > len(lines) / 2
    decimal = sum(bool(re.search(r"(?<!\d),|,(?!\d)", line)) for line in lines) <= len(lines) / 4
    if shares["\t"] > 0.75 or (decimal and (spaced or max(shares[mark] for mark in "\t;|") >= 0.5)):
        del shares[","]
    return max(shares, key=lambda mark: shares[mark]) if max(shares.values()) >= 0.5 else " "


def sample_lines(file: InputFile) -> list[str]:
    """The first lines of delimited text, without blank ones and comments."""
    lines = (text for _, text in itertools.islice(stream_lines(file), 500))
    return [text for text in lines if text.strip() and not text.startswith("# ")]


def declared_separator(file: InputFile) -> str | None:
    """The one that Excel's hint on the first line gives."""
    hint = re.fullmatch(r'"?sep=([\t;|,])"?', next(stream_lines(file), (0, ""))[1])
    return hint[1] if hint else None


def _delimited_rows(file: InputFile, mark: str | None) -> Iterator[Row]:
    head = sample_lines(file)
    declared = declared_separator(file)
    mark = declared or mark or separator_of(head)
    note(form="a table of one column" if mark == ONE_COLUMN else f"a table with {SEPARATORS[mark]}")

    def lines() -> Iterator[tuple[int, str]]:
        found = ended_lines(file) if file.verbatim else ((line, text + "\n") for line, text in read_lines(file))
        return _unfenced(itertools.islice(found, 1 if declared else 0, None))

    if mark == " ":
        yield from (Row(line, split_fields(text)) for line, text in lines())
        return
    dialect: dict[str, Any] = {
        "delimiter": mark,
        "quotechar": _quote_of(head, mark),
        "skipinitialspace": not file.verbatim or any(f'{mark} "' in text for text in head),
    }
    # Most TSV and lists have no quoting, so their quotes are text if they are broken, or swallow the next row.
    broken = None if mark in ",;|" else next((row for row, fault in _quoted_rows(lines(), dialect) if fault), None)
    if broken and mark == ONE_COLUMN:
        log.warning(f"{file}: the quotes of line {broken.line} are not a CSV's, so each line was read as it stands.")
    if broken:
        yield from (Row(line, text.strip("\r\n").split(mark)) for line, text in lines())
        return
    for row, fault in _quoted_rows(lines(), dialect):
        if fault:
            file.bad_row(row.line, f'the quoting is broken ({fault}). Quote the whole cell, and write " in it as "".')
        else:
            yield row


def _unfenced(lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Without Markdown's fence, if the first line that is not blank opens one."""
    for line, text in lines:
        if re.fullmatch(r"```\w*", text.strip()):
            break
        yield line, text
        if text.strip():
            yield from lines
    closing = list[tuple[int, str]]()  # a fence and the blank lines after it, which wait to see if more follows
    for line, text in lines:
        if text.strip():
            yield from closing
            closing.clear()
        if closing or text.strip() == "```":
            closing.append((line, text))
        else:
            yield line, text


def _quote_of(lines: Sequence[str], mark: str) -> str:
    """An apostrophe, if apostrophes and never double quotes stand around the cells that hold a separator."""

    def encloses(quote: str) -> bool:
        cell = re.compile(rf"(^|[{mark}]){quote}[^{quote}]*[{mark}][^{quote}]*{quote}([{mark}]|$)")
        return any(map(cell.search, lines))

    return "'" if mark in ",;|" and encloses("'") and not encloses('"') else '"'


def _quoted_rows(lines: Iterator[tuple[int, str]], dialect: dict[str, Any]) -> Iterator[tuple[Row, str]]:
    """Each row, and its fault if any. After a fault, reading goes on from the row's second line."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARS))
    taken = list[tuple[int, str]]()
    again = deque[tuple[int, str]]()

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(lines, None):
            taken.append(line)
            yield line[1]

    while True:
        try:
            for cells in csv.reader(feed(), strict=True, **dialect):
                swallowed = dialect["delimiter"] == "\t" and any("\n" in cell and "\t" in cell for cell in cells)
                yield Row(taken[0][0], cells), "a quote swallowed the next row" if swallowed else ""
                taken.clear()
            return
        except csv.Error as error:
            yield Row(taken[0][0], []), str(error)
            again.extendleft(reversed(taken[1:]))
            taken.clear()


def _workbook_rows(file: InputFile) -> list[Row]:
    """The longest sheet, with any others that begin with the same row."""
    import openpyxl

    with open_bytes(file.path) as stream:
        content = io.BytesIO(stream.read())
    try:
        check_expansion(file.path, sum(entry.file_size for entry in zipfile.ZipFile(content).infolist()))
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            sheets = openpyxl.load_workbook(content, read_only=True, data_only=True).worksheets
            tables = {sheet.title: rows for sheet in sheets if (rows := list(_sheet_rows(file, sheet)))}
    except CurriculumError:
        raise
    except Exception as error:  # openpyxl lets any error of its XML and zip readers through
        raise CurriculumError(f"{file} is not a readable workbook ({error}). Save it again, or as CSV.") from None
    visible = [sheet.title for sheet in sheets if sheet.sheet_state == "visible" and sheet.title in tables]
    first, *others = _sheets_to_read({name: tables[name] for name in visible}) or [""]
    note(form=f"a workbook, sheet {' and '.join([first, *others])}")
    unread = [f"{excerpt(name)} ({len(rows):,} rows)" for name, rows in tables.items() if name not in (first, *others)]
    if unread:
        log.warning(
            f"{file}: the sheet {excerpt(first)} was read, and not {', '.join(unread)}. To read another, save it alone."
        )
    return [*tables.get(first, []), *(row for name in others for row in tables[name][1:])]


def _sheets_to_read(sheets: dict[str, list[Row]]) -> list[str]:
    if not sheets:
        return []
    longest = max(sheets.values(), key=len)
    header = longest[0].cells
    is_a_title = sum(map(bool, header)) <= 1  # unrelated sheets may share one
    return [name for name, rows in sheets.items() if rows is longest or (rows[0].cells == header and not is_a_title)]


def _sheet_rows(file: InputFile, sheet: Any) -> Iterator[Row]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # the stored ones are often wrong
    last = 0
    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        check_expansion(file.path, 0, line)
        if any(value is not None for value in values):
            if file.verbatim and last:  # an empty row between two others keeps its place
                yield from (Row(empty, []) for empty in range(last + 1, line))
            last = line
            texts = (value if file.verbatim and isinstance(value, str) else cell_text(value) for value in values)
            yield Row(line, list(map(unescape, itertools.islice(texts, _COLUMNS))))  # the format has _x000D_ for a CR
