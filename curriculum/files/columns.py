"""A table's header, its numbers, and which column holds what: decided here for every reader."""

import itertools
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from curriculum.files.reading import InputFile
from curriculum.files.tables import Row
from curriculum.runtime.errors import CurriculumError, at_line, excerpt
from curriculum.runtime.notes import note
from curriculum.runtime.progress import log

_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+(\{other}\d+)?") for mark, other in (",.", ".,")}
_NO_NAME = re.compile(r"n/?a|nan|-?inf|null|none|[-?]|#\S+|.*\d\W\d+|", re.I)  # a bad value, and so not a header
_WORD = re.compile(r"(?<!\S)[^\s\d]*[^\W\d_][^\s\d]*(?!\S)|[^\x00-\x7f]")
_HEADER_ROWS = 20
_LONGEST_NAME = 3  # words, unless it is a question
_TITLE_ROWS = 3
_MOST_CLASSES = 20  # among more, a row's own class may well be one that does not recur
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


def _is_mostly_digits(cell: str) -> bool:
    return sum(map(str.isdigit, cell)) > sum(map(str.isalpha, cell))


def names_in(*choices: int | str | Sequence[int | str] | None) -> list[str]:
    """The user's choices of column that are names, and not positions."""
    each = (choice if isinstance(choice, list | tuple) else [choice] for choice in choices)
    return [name for names in each for name in names if isinstance(name, str)]


@dataclass(frozen=True)
class Table:
    file: InputFile
    header: list[str]  # empty if there is none
    rows: list[Row]

    @cached_property
    def width(self) -> int:
        """Rows end at their last filled cell, so a second column counts if a fifth of them reach it."""
        lengths = Counter(len(row.cells) for row in self.rows)
        usual = lengths.most_common(1)[0][0]
        if self.header:
            return max(len(self.header), usual)
        return max(usual, 2 * (5 * lengths[2] > len(self.rows)))

    def share(self, column: int, test: Callable[[str], object]) -> float:
        """Among the cells that are filled."""
        cells = list(filter(None, (row.cell(column) for row in self.rows[:: len(self.rows) // _SAMPLE + 1])))
        return sum(bool(test(cell)) for cell in cells) / max(len(cells), 1)

    def has_words(self, column: int) -> bool:
        """Ids, dates and numbers have none."""
        return self.share(column, lambda cell: _WORD.search(cell[:200]) and not _is_mostly_digits(cell[:200])) > 0.5

    def recurs(self, column: int) -> bool:
        """Whether its values repeat, as classes do."""
        values = self.values(column)
        del values[""]
        return len(values) <= values.total() / 2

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

    def note(self, used: Mapping[str, int | Sequence[int]]) -> None:
        by_role = {role: [columns] if isinstance(columns, int) else columns for role, columns in used.items()}
        taken = {column for columns in by_role.values() for column in columns}
        left = [self.name(column) for column in range(min(self.width, 100)) if column not in taken]
        note(columns={role: " + ".join(map(self.name, each)) for role, each in by_role.items() if each}, left_out=left)

    def names_of(self, columns: Sequence[int]) -> list[str]:
        """Empty unless each has a name."""
        names = [self.header[column] if column < len(self.header) else "" for column in columns]
        return names if all(names) else []

    def other_names(self, chosen: Sequence[int]) -> dict[int, str]:
        """Each other column's name, by its place."""
        names = [name.strip() for name in self.header] + [""] * self.width
        others = (place for place in range(self.width) if place not in chosen)
        return {
            place: names[place] if names[place] and names.count(names[place]) == 1 else f"column {place + 1}"
            for place in others
        }


def headed(
    file: InputFile, rows: list[Row], names: Sequence[str] = (), *, given: Sequence[str] = (), sure: bool = False
) -> Table:
    """Parts a header, and any notes above it, from the data. Without a header, every row is data.

    The header has the names that the user has `given`, or the most of the usual `names`. Failing that, it is unlike
    its columns' values, which gets a warning unless the table is `sure` to have one.
    """
    width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    searched = rows[: min(_HEADER_ROWS, len(rows) - 1)]
    if width == 1:  # rows that lack their last cells make a table seem so
        searched = searched[:1]
    places = [place for place, row in enumerate(searched) if filled(row) > 1 or width == 1]
    place = 0 if not rows[0].line else _named_header(file, rows, places, names, given)
    if place is None:
        place = _unnamed_header(file, rows, [each for each in places if len(rows[each].cells) >= width])
        if place is not None and not sure:
            log.warning(
                f"{file}: line {rows[place].line}, {excerpt(', '.join(rows[place].cells))}, was taken as a header."
            )
    if place is None:
        return Table(file, [], rows)
    note_titles(rows[:place])
    header = rows[place].cells
    data = [row for row in rows[place + 1 :] if row.cells != header or width == 1]  # joined files repeat their header
    if not data:
        raise CurriculumError(f"{file} has a header but no rows below it. Give a file with data in it.")
    return Table(file, header, data)


def without_title(table: Table) -> Table:
    """Where every row needs several cells, up to three lone cells at the top are a title."""
    titles = list(itertools.takewhile(lambda row: len(row.cells) == 1, table.rows))
    if table.header or table.width == 1 or len(titles) > _TITLE_ROWS:
        return table
    note_titles(titles)
    return replace(table, rows=table.rows[len(titles) :])


def note_titles(rows: Sequence[Row]) -> None:
    note(skipped=[f"line {row.line} as a title ({excerpt(' '.join(row.cells))})" for row in rows])


def filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def _named_header(
    file: InputFile, rows: list[Row], places: Sequence[int], names: Sequence[str], given: Sequence[str]
) -> int | None:
    """A usual name that is also a value of its column, as the label `topic` may be, names nothing."""

    def named(place: int) -> int:
        cells = rows[place].cells
        if given and all(find_columns(cells, [name]) for name in given):
            return len(cells) + 1
        below = Table(file, [], rows[place + 1 :])
        count = sum(
            cells[column] not in below.values(column) or len(cells) == 1
            for column in find_columns(cells, [*given, *names])
        )
        if not count:
            return 0
        follows_data = any(_is_like(rows[above], below) for above in places if above < place)
        return count if count > follows_data and len(cells) >= below.width else 0

    return max(filter(named, places), key=named, default=None)


def _unnamed_header(file: InputFile, rows: list[Row], places: Sequence[int]) -> int | None:
    """The last row that stands out, above the first that is like the rest."""
    found = None
    for place in places:
        below = Table(file, [], rows[place + 1 :])
        if _stands_out(rows[place], below):
            found = place
        elif _is_like(rows[place], below) or (len(rows[place].cells) == below.width and not _has_classes(below)):
            break
    return found


def _is_like(row: Row, below: Table) -> bool:
    """Whether it has a number where they have numbers, or a value that recurs below."""
    return any(
        number(cell) is not None if below.numeric(column) else below.recurs(column) and cell in below.values(column)
        for column, cell in enumerate(row.cells[:100])
        if cell
    )


def _stands_out(row: Row, below: Table) -> bool:
    """Whether it has a name above numbers, or nothing but names and one of them above recurring values."""
    cells = dict(enumerate(row.cells[:100]))
    if any(
        below.numeric(n) and not (_NO_NAME.fullmatch(cell) or number(cell) is not None or cell[0].isdigit())
        for n, cell in cells.items()
    ):
        return True
    are_names = all(len(cell.split()) <= _LONGEST_NAME or cell.endswith("?") for cell in row.cells)
    return are_names and _has_classes(below, [n for n, cell in cells.items() if cell]) and not _is_like(row, below)


def _has_classes(table: Table, columns: Iterable[int] = range(100)) -> bool:
    return any(n < table.width and table.recurs(n) and len(table.values(n)) <= _MOST_CLASSES for n in columns)
