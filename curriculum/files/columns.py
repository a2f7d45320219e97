"""A table's header, its numbers, and which column holds what: decided here for every reader."""

import itertools
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from curriculum.files.reading import InputFile
from curriculum.files.tables import Row
from curriculum.runtime.errors import CurriculumError, at_line, excerpt
from curriculum.runtime.notes import note
from curriculum.runtime.progress import log

_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+(\{other}\d+)?") for mark, other in (",.", ".,")}
_NO_NAME = re.compile(r"n/?a|nan|-?inf|null|none|[-?]|#\S+|.*\d\W\d+|", re.I)  # a bad value, and so not a header
_HEADER_ROWS = 20
_SAMPLE = 2000


def number(cell: str) -> float | None:
    """The value of a cell, with a decimal point or comma; None if it is not a finite number."""
    cell = cell.replace("−", "-")
    value = float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else math.nan
    return value if math.isfinite(value) else None


def find_columns(header: Sequence[str], names: Iterable[str]) -> list[int]:
    """The positions of those `names` that the header has, ignoring case, spaces and punctuation."""
    keys, wanted = (list(map(_key, each)) for each in (header, names))
    return list(dict.fromkeys(column for name in wanted for column, key in enumerate(keys) if key == name))


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFC", name)).casefold() or name.strip() or " "


def names_in(*choices: int | str | None) -> list[str]:
    """Those of the user's choices of column that are names."""
    return [choice for choice in choices if isinstance(choice, str)]


@dataclass(frozen=True)
class Table:
    file: InputFile
    header: list[str]  # empty if there is none
    rows: list[Row]

    @cached_property
    def width(self) -> int:
        return max(len(self.header), Counter(len(row.cells) for row in self.rows).most_common(1)[0][0])

    def share(self, column: int, test: Callable[[str], object]) -> float:
        rows = self.rows[:: len(self.rows) // _SAMPLE + 1]
        return sum(bool(test(row.cell(column))) for row in rows) / len(rows)

    def numeric(self, column: int) -> bool:
        return self.share(column, lambda cell: re.fullmatch(r"[-+−.,]*\d[\d.,]*(e[-+]?\d+)?", cell, re.I)) > 0.5

    def values(self, column: int) -> Counter[str]:
        return Counter(row.cell(column) for row in self.rows)

    def name(self, column: int) -> str:
        if column < len(self.header) and self.header[column]:
            return f"{column + 1} ({self.header[column]})"
        return str(column + 1)

    def numbers(self, column: int) -> list[float | None]:
        """In "1,037" the comma groups digits if other cells have decimal points, and likewise the point in "1.037"."""
        cells = [row.cell(column) for row in self.rows]
        marks = self._decimal_marks
        if grouped := [cell for cell in cells if _GROUPED[","].fullmatch(cell) and not marks]:
            problem = f"{excerpt(grouped[0])} in column {self.name(column)}: a decimal or a thousands comma?"
            if any(re.fullmatch(r"\d{3}|.*,.*,.*", cell) for cell in cells):
                raise CurriculumError(f"{self.file}: {problem} Write numbers without either, or with decimal points.")
            log.warning(f"{self.file}: {problem} It was read as a decimal comma.")
        mark = {".": ",", ",": "."}.get(marks, "")
        return [number(cell.replace(mark, "") if mark and _GROUPED[mark].fullmatch(cell) else cell) for cell in cells]

    @cached_property
    def _decimal_marks(self) -> str:
        cells = {cell for row in self.rows[:: len(self.rows) // _SAMPLE + 1] for cell in row.cells}
        sure = {
            mark
            for cell in cells
            for mark in ",."
            if re.fullmatch(rf"[-+\d.,]*\{mark}\d+", cell) and not _GROUPED[mark].fullmatch(cell)
        }
        return "".join(sorted(sure))

    def choose(self, key: str, choice: int | str | None, names: Sequence[str], fitting: Callable[[], list[int]]) -> int:
        """The column that `key` gives, or the one with a usual name, or the only one whose content fits."""
        is_position = isinstance(choice, int) and choice <= self.width
        if not is_position and self.header.count(str(choice)) == 1:
            return self.header.index(str(choice))
        named = find_columns(self.header, [choice] if isinstance(choice, str) else names)
        if isinstance(choice, int) or (choice and not named):
            if choice not in range(1, self.width + 1):
                known = ", ".join(map(self.name, range(min(self.width, 20))))
                raise CurriculumError(f"{key}={choice}: {self.file} has the columns {known}. Give one of those.")
            return int(choice) - 1
        if len(named) > 1 and len(best := find_columns(self.header, names[:1])) == 1:
            log.warning(
                f"{self.file}: column {self.name(best[0])} was read, and not {self.name(named[1])}. {key} decides."
            )
            return best[0]
        if len(found := named or fitting()) != 1:
            shown = " or ".join(
                f"{self.name(column)}, with {[value[:40] for value in self.values(column)][:3]},"
                for column in found[:4]
            )
            cause = f"it could be column {shown[:-1]}" if found else f"no column of {self.rows[0].cells[:10]} fits"
            raise at_line(self.file, self.rows[0].line, f"{cause}. Set {key}, by name or by position from 1.")
        return found[0]

    def note(self, used: Mapping[str, int]) -> None:
        left = [self.name(column) for column in range(min(self.width, 100)) if column not in used.values()]
        note(columns={role: self.name(column) for role, column in used.items()}, left_out=left)


def headed(
    file: InputFile, rows: list[Row], names: Sequence[str] = (), *, given: Sequence[str] = (), sure: bool = False
) -> Table:
    """Parts a header, and any notes above it, from the data.

    The header has a name that the user has `given`, or one of the usual `names`. Failing that, it is unlike its
    columns' values, which gets a warning unless the table is `sure` to have one.
    """
    width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    place = _named_header(file, rows, width, names, given)
    if place is None:
        place = _unnamed_header(file, rows, width)
        if place is not None and not sure:
            line, cells = rows[place]
            log.warning(f"{file}: line {line}, {excerpt(', '.join(cells))}, was taken as a header.")
    if place is None:
        titles = itertools.takewhile(lambda row: _filled(row) == 1 < width, rows[: min(_HEADER_ROWS, len(rows) - 1)])
        notes = list(titles)
        header = []
    else:
        notes = rows[:place]
        header = rows[place].cells
    note(skipped=[f"line {row.line} as a title ({excerpt(' '.join(row.cells))})" for row in notes])
    start = len(notes) + (place is not None)
    data = [row for row in rows[start:] if row.cells != header or width == 1]  # joined files repeat their header
    if not data or not data[0].line:
        raise CurriculumError(f"{file} has a header but no rows below it. Give a file with data in it.")
    return Table(file, header, data)


def _filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def _named_header(
    file: InputFile, rows: list[Row], width: int, names: Sequence[str], given: Sequence[str]
) -> int | None:
    if not rows[0].line:  # the names of records' fields
        return 0
    searched = rows[: min(_HEADER_ROWS if width > 1 else 1, len(rows) - 1)]
    full = [(place, row) for place, row in enumerate(searched) if _filled(row) > 1 or width == 1]
    for place, row in full:
        if given and all(find_columns(row.cells, [name]) for name in given):
            return place
    named = {place: len(find_columns(row.cells, [*given, *names])) for place, row in full if len(row.cells) >= width}
    for place in sorted(filter(named.get, named), key=lambda place: -named[place]):
        below = Table(file, [], rows[place + 1 :])
        data_above = sum(len(row.cells) == width and _unlike(row, below) is False for row in rows[:place])
        if _unlike(rows[place], below) is not False and data_above < 2:
            return place
    return None


def _unnamed_header(file: InputFile, rows: list[Row], width: int) -> int | None:
    """The last row of the table's width that stands out, above the first that is like the rest."""
    found = None
    for place, row in enumerate(rows[: min(_HEADER_ROWS, len(rows) - 1)]):
        if _filled(row) == 1 < width:
            continue
        stands_out = _unlike(row, Table(file, [], rows[place + 1 :]))
        may_be_data = stands_out is None and len(row.cells) == width and (width == 1 or len(rows) < _HEADER_ROWS)
        if stands_out is False or may_be_data:
            break
        if stands_out and len(row.cells) >= width:
            found = place
    return found


def _unlike(row: Row, below: Table) -> bool | None:
    """Whether a row stands out from the numbers or the repeating values below it. None if nothing tells."""
    verdict = None
    brief = all(len(cell.split()) < 4 for cell in row.cells)
    for column, cell in enumerate(row.cells[:100]):
        if below.numeric(column):
            if number(cell) is None and not _NO_NAME.fullmatch(cell) and not any(char.isdigit() for char in cell[:1]):
                return True
            verdict = False if cell else verdict
        elif len(values := below.values(column)) <= len(below.rows) / 2 and cell:
            if cell in values:
                verdict = False
            elif verdict is None and (
                cell.endswith("?")
                or len(cell.split()) > 1 + max(len(value.split()) for value in values)
                or (brief and len(values) <= 20)
            ):
                verdict = True
    return verdict
