"""Rows of cells from delimited text, workbooks, Parquet and JSON."""

import csv
import io
import itertools
import json
import math
import re
import unicodedata
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from curriculum.files.opening import check_expansion, open_bytes, plain_suffix
from curriculum.files.text import read_lines, split_words, stream_lines
from curriculum.runtime import limits
from curriculum.runtime.errors import CurriculumError, excerpt
from curriculum.runtime.notes import bad_row, note
from curriculum.runtime.progress import log

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}  # in order of preference
_FORMS = {
    ".xlsx": "workbook",
    ".xlsm": "workbook",
    ".parquet": "Parquet",
    ".jsonl": "JSON lines",
    ".ndjson": "JSON lines",
}
_WORKBOOK_COLUMNS = 1024


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        """A cell, or the empty string past the row's end."""
        return self.cells[column] if column < len(self.cells) else ""


def form_of(path: Path, limit: int = limits.LINE_CHARS) -> str:
    """workbook, Parquet, JSON lines, JSON array or text."""
    if (suffix := plain_suffix(path)) in _FORMS:
        return _FORMS[suffix]
    start = "".join(itertools.islice((text[:200] for _, text in stream_lines(path, limit) if text.strip()), 3))
    if re.match(r'\s*\[\s*\{\s*"', start) or (suffix == ".json" and start.lstrip().startswith("[")):
        return "JSON array"
    return "JSON lines" if re.match(r'\s*\{\s*"[^"]*"\s*:', start) else "text"


def records(path: Path, form: str, limit: int = limits.LINE_CHARS) -> Iterator[tuple[int, Any]]:
    """The values in Parquet or JSON, each with its line, or else its number."""
    note(form=form)
    if form == "Parquet":
        yield from enumerate(_parquet_records(path), 1)
    elif form == "JSON array":
        yield from enumerate(
            next(_json(path, 1, "\n".join(text for _, text in stream_lines(path, limits.CORPUS_LINE_CHARS))), ()), 1
        )
    else:
        yield from (
            (line, value)
            for line, text in stream_lines(path, limit)
            if text.strip()
            for value in _json(path, line, text)
        )


def _json(path: Path, line: int, text: str) -> Iterator[Any]:
    try:
        value = json.loads(text)
        if "\\u" in text and re.search(rb"(?<!\\)\\u0000", json.dumps(value, ensure_ascii=False).encode()):
            raise ValueError("a string holds a NUL")
    except (ValueError, RecursionError) as error:  # half of a surrogate pair fails to encode
        bad_row(
            path,
            line + getattr(error, "lineno", 1) - 1,
            f"this is not valid JSON ({error}). Write one whole object on each line, or one array.",
        )
    else:
        yield value


def _parquet_records(path: Path) -> Iterator[dict[str, Any]]:
    import pyarrow.parquet

    with open_bytes(path) as stream:
        try:
            file, size = (
                pyarrow.parquet.ParquetFile(
                    path if path.is_file() and path.suffix == ".parquet" else io.BytesIO(stream.read())
                ),
                0,
            )
            for batch in file.iter_batches(256, use_threads=False):
                check_expansion(path, size := size + batch.nbytes, file.metadata.num_rows)
                yield from batch.to_pylist()
        except (pyarrow.ArrowException, OSError, ValueError) as error:
            raise CurriculumError(f"{path} is not a readable Parquet file ({error}). Write it again.") from None


def read_rows(path: Path) -> list[Row]:
    """The rows that are not blank, with cells stripped and trailing empty cells left out. Every cell stays text.

    The names of records' fields become a row at line 0.
    """
    form, kept = form_of(path), []
    rows = (
        _delimited_rows(path)
        if form == "text"
        else _workbook_rows(path)
        if form == "workbook"
        else _record_rows(path, form)
    )
    for line, cells in rows:
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            kept.append(Row(line, cells))
    if not kept:
        raise CurriculumError(f"{path} is empty. Give a file with data in it.")
    margin = min(next(column for column, cell in enumerate(row.cells) if cell) for row in kept)
    return [Row(row.line, row.cells[margin:]) for row in kept] if margin else kept


def _record_rows(path: Path, form: str) -> list[Row]:
    found = list(records(path, form))
    names = list(dict.fromkeys(name for _, record in found if isinstance(record, dict) for name in record))[
        :_WORKBOOK_COLUMNS
    ]
    rows = (
        (line, map(value.get, names) if isinstance(value, dict) else value if isinstance(value, list) else [value])
        for line, value in found
    )
    return [Row(0, names), *(Row(line, [cell_text(value) for value in values]) for line, values in rows)]


def separator_of(lines: Sequence[str]) -> str:
    """The mark that splits the most lines alike, outside quotes. Failing any, a space."""

    def regularity(mark: str) -> float:
        text = re.sub(rf'(^|[{mark}]) *"(?:[^"\t]|"")*"(?=[{mark}]|$)', r"\1x", "\n".join(lines), flags=re.M)
        counts = [line.count(mark) for line in text.split("\n")]
        widths = Counter(filter(None, counts))
        return (widths.total() + (widths.total() if mark == "\t" else max(widths.values(), default=0))) / (
            2 * len(counts)
        )

    shares = {mark: regularity(mark) for mark in "\t;|,"}
    spaced = sum(len(split_words(line)) > 2 for line in lines) > len(lines) / 2
    decimal = sum(bool(re.search(r"(?<!\d),|,(?!\d)", line)) for line in lines) <= len(lines) / 4
    if shares["\t"] > 0.75 or (decimal and (spaced or max(shares[mark] for mark in "\t;|") >= 0.5)):
        del shares[","]
    return max(shares, key=lambda mark: shares[mark]) if max(shares.values()) >= 0.5 else " "


def _delimited_rows(path: Path) -> list[Row]:
    lines = [line for _, line in read_lines(path)]
    if declared := re.fullmatch(r'"?sep=([\t;|,])"?', lines[0] if lines else ""):  # Excel's hint
        lines[0] = ""
    mark = (
        declared[1]
        if declared
        else separator_of([text for text in lines[:500] if text.strip() and not text.startswith("# ")])
    )
    note(form=f"a table with {SEPARATORS[mark]}")
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARS))
    rows, done = list[Row](), 0
    while mark != " " and done < len(lines):
        reader, before = (
            csv.reader(
                (lines[n] + "\n" for n in range(done, len(lines))), delimiter=mark, strict=True, skipinitialspace=True
            ),
            done,
        )
        try:
            for cells in reader:
                if mark == "\t" and any("\n" in cell and "\t" in cell for cell in cells):
                    raise csv.Error("a quote swallowed the next row")
                rows.append(Row(done + 1, cells))
                done = before + reader.line_num
        except csv.Error as error:
            if mark == "\t":  # most TSV has no quoting, so its quotes are text
                return [Row(line, text.split("\t")) for line, text in enumerate(lines, 1)]
            bad_row(
                path,
                done := done + 1,
                f'the quoting is broken ({error}). Put quotes around the whole cell, and write a quote in it as "".',
            )
    return rows if mark != " " else [Row(line, split_words(text)) for line, text in enumerate(lines, 1)]


def _workbook_rows(path: Path) -> list[Row]:
    """The longest sheet, with any others that begin with the same row."""
    import openpyxl

    with open_bytes(path) as stream:
        content = io.BytesIO(stream.read())
    try:
        check_expansion(path, sum(entry.file_size for entry in zipfile.ZipFile(content).infolist()))
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            sheets = openpyxl.load_workbook(content, read_only=True, data_only=True).worksheets
            tables = {sheet.title: rows for sheet in sheets if (rows := list(_sheet_rows(path, sheet)))}
    except CurriculumError:
        raise
    except Exception as error:  # openpyxl lets any error of its XML and zip readers through
        raise CurriculumError(f"{path} is not a readable workbook ({error}). Save it again, or as CSV.") from None
    shown = {
        sheet.title: tables[sheet.title] for sheet in sheets if sheet.sheet_state == "visible" and sheet.title in tables
    }
    longest = max(shown.values(), key=len, default=[Row(0, [])])
    first, *others = [
        name
        for name, rows in shown.items()
        if rows[0].cells == longest[0].cells and (rows is longest or sum(map(bool, rows[0].cells)) > 1)
    ] or [""]
    note(form=f"a workbook, sheet {' and '.join([first, *others])}")
    if left := [
        f"{excerpt(name)} ({len(rows):,} rows)" for name, rows in tables.items() if name not in (first, *others)
    ]:
        log.warning(
            f"{path}: the sheet {excerpt(first)} was read, and not {', '.join(left)}. To read another, save it alone."
        )
    return [*tables.get(first, []), *(row for name in others for row in tables[name][1:])]


def _sheet_rows(path: Path, sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # the stored ones are often wrong
    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        check_expansion(path, 0, line)
        if any(value is not None for value in values):
            yield Row(line, [cell_text(value) for value in values[:_WORKBOOK_COLUMNS]])


def cell_text(value: object) -> str:
    """A workbook's or JSON's value as the text that was typed: spreadsheets turn the word `true` into a boolean."""
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, float) and (value.is_integer() or math.isnan(value)):  # pandas writes NaN for a missing value
        return "" if math.isnan(value) else str(int(value))
    return "" if value is None else unicodedata.normalize("NFC", str(value))
