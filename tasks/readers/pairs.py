"""Word pairs with a similarity rating."""

import re
from pathlib import Path
from typing import NamedTuple

from curriculum.files.tables import Row, find_column, number, read_rows
from curriculum.runtime.errors import CurriculumError, at_line, excerpt
from curriculum.runtime.progress import log
from curriculum.tasks.settings import Column

_RATING_NAMES = ("SimLex999", "Human (mean)", "score", "similarity", "sim", "rating", "mean", "relatedness")
_FIRST_NAMES, _SECOND_NAMES = ("word1", "w1", "term1", "word_a"), ("word2", "w2", "term2", "word_b")
_BAD_RATING = re.compile(r"n/?a|nan|-?inf|null|none|[-?]|#\S+|.*\d\W\d+", re.I)


class Pair(NamedTuple):
    first: str
    second: str
    rating: float


def read_pairs(path: Path, rating_column: Column = None) -> list[Pair]:
    """Two words and a rating in each row, under any title, header or comments."""
    rows = [row for row in read_rows(path) if not row.cells[0].startswith("# ")]
    start = next((index for index, row in enumerate(rows) if _is_data(row)), None)
    if start is None:
        raise CurriculumError(f"{path} holds no word pairs. Write two words and a rating on each line.")
    # A first pair with a bad rating must be refused below, not taken as the header.
    named = [index for index, row in enumerate(rows[:start]) if len(row.cells) > 2 and _has_known_names(row.cells)]
    if named:
        start = named[-1] + 1
    while not named and start and len(rows[start - 1].cells) > 2 and _BAD_RATING.fullmatch(rows[start - 1].cells[-1]):
        start -= 1
    header = rows[start - 1].cells if start else []
    first, second, rating = _columns(path, header, rows[start:], rating_column)
    for row in rows[: max(start - 1, 0)]:
        log.info(f"{path}: line {row.line}, {excerpt(' '.join(row.cells))}, was taken as a title.")
    if len(header) > 1 and not _has_known_names(header) and not rating_column:
        log.warning(f"{path}: line {rows[start - 1].line}, {excerpt(' '.join(header))}, was taken as a header.")
    pairs = []
    for row in rows[start:]:
        value = number(row.cell(rating))
        if value is None or not row.cell(first) or not row.cell(second):
            found = excerpt(" | ".join(row.cells))
            raise at_line(
                path, row.line, f"expected two words and a rating, but found {found}. Mend or remove the row."
            )
        if len(header) > rating and len(row.cells) > len(header) and row.cell(rating + 1).isdigit():
            raise at_line(path, row.line, "a decimal comma seems to have split the rating. Use points, or semicolons.")
        pairs.append(Pair(row.cells[first], row.cells[second], value))
    return pairs


def _has_known_names(cells: list[str]) -> bool:
    return find_column(cells, _FIRST_NAMES) is not None or find_column(cells[2:], _RATING_NAMES) is not None


def _is_data(row: Row) -> bool:
    numbers = sum(number(cell) is not None for cell in row.cells)
    return len(row.cells) >= 3 and numbers > 0 and find_column(row.cells, _FIRST_NAMES) is None


def _split_at_comma(rows: list[Row], column: int) -> bool:
    whole = all(row.cell(column).isdigit() and len(row.cells) <= column + 2 for row in rows)
    return whole and sum(row.cell(column + 1).isdigit() for row in rows) > len(rows) / 2


def _columns(path: Path, header: list[str], rows: list[Row], choice: Column) -> tuple[int, int, int]:
    width = min(len(rows[0].cells), 100)
    numeric = [sum(number(row.cell(column)) is not None for row in rows) > len(rows) / 2 for column in range(width)]
    words = [column for column in range(width) if not numeric[column] and any(row.cell(column) for row in rows)]
    first, second = find_column(header, _FIRST_NAMES), find_column(header, _SECOND_NAMES)
    if first is None or second is None:
        first, second = words[:2] if len(words) > 1 else (0, 1)
    if isinstance(choice, int):
        return first, second, choice - 1
    rating = find_column(header, [choice] if choice else _RATING_NAMES)
    if rating is None and not choice:
        candidates = [column for column in range(width) if numeric[column] and column not in (first, second)]
        rating = next((column for column in candidates if column > second), candidates[0] if candidates else None)
        if rating is not None and _split_at_comma(rows, rating):
            problem = "two whole numbers follow the words, as if a decimal comma had split the rating."
            raise at_line(path, rows[0].line, f"{problem} Use points, or set task.label_column.")
    if rating is None:
        raise at_line(path, rows[0].line, "the rating's column was not found. Set task.label_column to its position.")
    return first, second, rating
