"""Pairs of words or sentences with a similarity rating."""

from typing import NamedTuple

import numpy as np

from curriculum.files.columns import Table, find_columns, headed, names_in
from curriculum.files.reading import InputFile
from curriculum.files.tables import form_of, read_rows
from curriculum.files.text import first_lines
from curriculum.runtime.errors import CurriculumError, at_line, excerpt
from curriculum.runtime.notes import note
from curriculum.runtime.progress import log
from curriculum.tasks.settings import Column

_MEAN_NAMES = ("mean", "average", "avg")
_RATING_NAMES = ("score", "SimLex999", "Human (mean)", "similarity", "sim", "rating", *_MEAN_NAMES, "relatedness")
_FIRST_NAMES = ("word1", "w1", "term1", "word_a", "sentence1", "sentence_a", "text1", "text_a", "question1")
_SECOND_NAMES = ("word2", "w2", "term2", "word_b", "sentence2", "sentence_b", "text2", "text_b", "question2")


class Pair(NamedTuple):
    first: str
    second: str
    rating: float


def read_pairs(file: InputFile, rating_column: Column = None) -> list[Pair]:
    """Two words and a rating in each row, under any title, header or comments."""
    rows = [row for row in read_rows(file) if not row.cells[0].startswith("# ")]
    names = [*_FIRST_NAMES, *_RATING_NAMES]
    if not rows or (table := headed(file, rows, names, given=names_in(rating_column))).width < 3:
        raise CurriculumError(f"{file} holds no word pairs. Write two words and a rating on each line.")
    columns = range(min(table.width, 100))
    words = [*find_columns(table.header, _FIRST_NAMES)[:1], *find_columns(table.header, _SECOND_NAMES)[:1]]
    if len(words) < 2:
        words = [column for column in columns if not table.numeric(column) and table.share(column, bool) > 0.5]
        varied = [column for column in words if len(table.values(column)) > min(10, len(table.rows) / 10)]
        words = varied if len(words) > 2 and len(varied) > 1 else words  # not a part of speech, or the set's name
        texts = [column for column in words if table.share(column, lambda cell: len(cell.split()) > 2) > 0.5]
        words = texts if len(texts) > 1 else words  # not the genre or the source of a pair of sentences
    first, second = words[:2] if len(words) > 1 else (0, 1)
    numeric = [column for column in columns if table.numeric(column) and column not in (first, second)]
    rating = table.choose("task.label_column", rating_column, _RATING_NAMES, lambda: _ratings(table, numeric, second))
    are_texts = table.share(second, lambda cell: len(cell.split()) > 2) > 0.5
    may_split = are_texts and form_of(file) == "text" and not any("\t" in line for line in first_lines(file, 5))
    pairs = []
    for row, value in zip(table.rows, table.numbers(rating), strict=True):
        if value is None or not row.cell(first) or not row.cell(second):
            found = excerpt(" | ".join(row.cells))
            file.bad_row(row.line, f"expected two words and a rating, but found {found}. Mend or remove the row.")
        elif may_split and any(row.cells[table.width :]):
            file.bad_row(row.line, f"expected {table.width} cells but found {len(row.cells)}. Put the texts in quotes.")
        elif len(row.cells) > len(table.header) > rating and row.cell(rating + 1).isdigit():
            raise at_line(file, row.line, "a decimal comma seems to have split the rating. Use points, or semicolons.")
        else:
            pairs.append(Pair(row.cells[first], row.cells[second], value))
    if not pairs:
        raise CurriculumError(f"{file} holds no word pairs. Write two words and a rating on each line.")
    if len({pair.rating for pair in pairs}) == 1:
        log.warning(
            f"{file}: all ratings in column {table.name(rating)} are equal, so a correlation with them means nothing."
        )
    table.note({"first": first, "second": second, "rating": rating})
    note(counts={"pairs": len(pairs)}, first="{} {} {:g}".format(*pairs[0]))
    return pairs


def _ratings(table: Table, numeric: list[int], second: int) -> list[int]:
    """Of several columns of numbers, the mean of the others; or else those with fractions, since raters give none."""
    numeric = [column for column in numeric if column > second] or numeric
    whole = [column for column in numeric if table.share(column, lambda cell: cell.isdigit() or not cell) == 1]
    if len(numeric) == len(whole) == 2 and not table.header:
        problem = "two whole numbers follow the words, as if a decimal comma had split the rating."
        raise at_line(table.file, table.rows[0].line, f"{problem} Use points, or set task.label_column.")
    values = np.array([table.numbers(column) for column in numeric], dtype=np.float64)
    for column, own in zip(numeric, values, strict=True):
        if len(numeric) > 2 and np.mean(np.abs((values.sum(axis=0) - own) / (len(numeric) - 1) - own) < 0.051) > 0.9:
            return [column]
    return [column for column in numeric if column not in whole] or numeric
