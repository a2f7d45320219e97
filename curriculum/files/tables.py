"""Rows of cells from delimited text, workbooks and JSON lines."""

import csv
import io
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
from curriculum.files.text import read_lines, split_words
from curriculum.runtime import limits
from curriculum.runtime.errors import CurriculumError, at_line, excerpt

_SEPARATORS = "\t;|,"  # in order of preference: a comma is the likeliest to be there by chance
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
_WORKBOOK_COLUMNS = 1024
_WORKBOOK_ROWS = 2**20


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        """A cell, or the empty string past the row's end."""
        return self.cells[column] if column < len(self.cells) else ""


def is_workbook(path: Path) -> bool:
    return plain_suffix(path) in (".xlsx", ".xlsm")


def read_rows(path: Path) -> list[Row]:
    """The rows that are not blank, with cells stripped and trailing empty cells left out. Every cell stays text."""
    rows = _workbook_rows(path) if is_workbook(path) else _delimited_rows(path)
    kept = []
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


def number(cell: str) -> float | None:
    """The value of a cell, with a decimal point or comma; None if it is not a finite number."""
    cell = cell.replace("−", "-")
    value = float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else math.nan
    return value if math.isfinite(value) else None


def find_column(header: Sequence[str], names: Sequence[str]) -> int | None:
    """The position of the first of `names` that the header has, ignoring case, spaces and punctuation."""
    keys = [_header_key(cell) for cell in header]
    return next((keys.index(key) for key in map(_header_key, names) if key in keys), None)


def _header_key(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def json_record(path: Path, line: int, text: str) -> dict[str, Any]:
    """One line of a JSON-lines file."""
    try:
        record = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise at_line(path, line, f"this is not valid JSON ({error}). Write one whole object on each line.") from None
    if not isinstance(record, dict):
        raise at_line(path, line, f"expected a JSON object but found {excerpt(text)}. Write one object on each line.")
    if any(isinstance(value, str) and re.search("[\ud800-\udfff\0]", value) for value in record.values()):
        raise at_line(path, line, "a string holds a NUL or half of a surrogate pair. Remove that escape.")
    return record


def looks_like_json(line: str) -> bool:
    return re.match(r'\s*\{\s*"[^"]*"\s*:', line) is not None


def _delimited_rows(path: Path) -> list[Row]:
    lines = [line for _, line in read_lines(path)]
    if lines and (declared := re.fullmatch(r'"?sep=(.)"?', lines[0])):  # Excel's hint
        return _split(path, ["", *lines[1:]], declared[1])
    sample = [line for line in lines[:500] if line.strip() and not line.startswith("# ")] or lines[:500]
    shares = {separator: _regularity(sample, separator) for separator in _SEPARATORS}
    best = max(shares.values(), default=0.0)
    spaced = sum(len(split_words(line)) > 2 and "\t" not in line for line in sample) > len(sample) / 2
    decimal_commas = spaced and all(re.fullmatch(r"[^,]*(\d,\d[^,]*)*", line) for line in sample)
    if best < 0.5 or (decimal_commas and shares[","] == best > max(shares[";"], shares["|"])):
        return [Row(line, split_words(text)) for line, text in enumerate(lines, 1)]
    return _split(path, lines, next(separator for separator in _SEPARATORS if shares[separator] >= 0.75 * best))


def _regularity(lines: list[str], separator: str) -> float:
    """The share of rows that hold the separator outside quotes, with a little extra if they agree in width."""
    text = re.sub(rf'(^|[{separator}]) *"(?:[^"\t]|"")*"(?=[{separator}]|$)', r"\1x", "\n".join(lines), flags=re.M)
    widths = Counter(line.count(separator) for line in text.split("\n"))
    total = widths.total()
    del widths[0]
    return (3 * widths.total() + max(widths.values(), default=0)) / (4 * total)


def _split(path: Path, lines: list[str], separator: str) -> list[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARS))
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, strict=True, skipinitialspace=True)
    rows, start = [], 1
    try:
        for cells in reader:
            if separator == "\t" and any("\n" in cell and "\t" in cell for cell in cells):
                raise csv.Error("a quote swallowed the next row")
            rows.append(Row(start, cells))
            start = reader.line_num + 1
    except csv.Error as error:
        if separator == "\t":  # most TSV has no quoting, so its quotes are text
            return [Row(line, text.split("\t")) for line, text in enumerate(lines, 1)]
        problem = f'the quoting is broken ({error}). Put quotes around the whole cell, and write a quote in it as "".'
        raise at_line(path, start, problem) from None
    return rows


def _workbook_rows(path: Path) -> list[Row]:
    import openpyxl

    with open_bytes(path) as stream:
        content = io.BytesIO(stream.read())
    try:
        with zipfile.ZipFile(content) as zipped:
            check_expansion(path, sum(entry.file_size for entry in zipped.infolist()))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            sheets = openpyxl.load_workbook(content, read_only=True, data_only=True).worksheets
            tables = [list(_sheet_rows(sheet)) for sheet in sheets if sheet.sheet_state == "visible"]
    except CurriculumError:
        raise
    except Exception as error:  # openpyxl lets any error of its XML and zip readers through
        raise CurriculumError(f"{path} is not a readable workbook ({error}). Save it again, or as CSV.") from None
    return max(tables, key=len, default=[])  # the other sheets are covers and notes


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # the stored ones are often wrong
    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        if line > _WORKBOOK_ROWS:
            raise ValueError("it has more rows than a sheet can")
        if any(value is not None for value in values):
            yield Row(line, [cell_text(value) for value in values[:_WORKBOOK_COLUMNS]])


def cell_text(value: object) -> str:
    """A workbook's or JSON's value as the text that was typed: spreadsheets turn the word `true` into a boolean."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and math.isnan(value):  # how pandas writes a missing value
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else unicodedata.normalize("NFC", str(value))
