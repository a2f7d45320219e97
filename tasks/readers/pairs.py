"""Pairs of words or sentences with a similarity rating."""

from typing import NamedTuple

from curriculum.files.columns import Table, find_columns, headed, names_in, without_title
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
    if not rows or (table := without_title(headed(file, rows, names, given=names_in(rating_column)))).width < 3:
        raise CurriculumError(f"{file} holds no word pairs. Write two words and a rating on each line.")
    first, second = _text_columns(table)
    numeric = [
        column for column in range(min(table.width, 100)) if table.numeric(column) and column not in (first, second)
    ]
    rating = table.choose("task.label_column", rating_column, _RATING_NAMES, lambda: _ratings(table, numeric, second))
    may_split = (
        _holds_sentences(table, second)
        and form_of(file) == "text"
        and not any("\t" in line for line in first_lines(file, 5))
    )
    pairs = []
    for row, value in zip(table.rows, table.numbers(rating), strict=True):
        if not row.cell(rating) and row.cell(first) and row.cell(second):
            file.bad_row(row.line, "the rating is missing. Fill it in, or set task.skip_bad_rows=true.")
        elif value is None or not row.cell(first) or not row.cell(second):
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


def _holds_sentences(table: Table, column: int) -> bool:
    return table.share(column, lambda cell: len(cell.split()) > 2) > 0.5


def _text_columns(table: Table) -> list[int]:
    """The columns with usual names, or else the two of sentences, or else the first two of words that vary."""
    named = [*find_columns(table.header, _FIRST_NAMES)[:1], *find_columns(table.header, _SECOND_NAMES)[:1]]
    if len(named) == 2:
        return named
    words = [
        column for column in range(min(table.width, 100)) if not table.numeric(column) and any(table.values(column))
    ]
    sentences = [column for column in words if _holds_sentences(table, column)]
    varied = [column for column in words if len(table.values(column)) > min(10, len(table.rows) / 10)]
    worded = [column for column in varied if table.has_words(column)]
    found = next((columns for columns in (sentences, worded, varied, words) if len(columns) > 1), [])[:2]
    if not found or table.has_words(found[0]) != table.has_words(found[1]):
        raise CurriculumError(
            f"{table.file} needs two columns of texts, but has only one beside ids and numbers: "
            f"{excerpt(' | '.join(table.rows[0].cells))}. Give each word or sentence a column of its own."
        )
    return found


def _ratings(table: Table, numeric: list[int], second: int) -> list[int]:
    """Of several columns of numbers, those with fractions, since single raters and ids have none."""
    numeric = [column for column in numeric if column > second] or numeric
    whole = [column for column in numeric if table.share(column, str.isdigit) == 1]
    if len(numeric) == len(whole) == 2 and not table.header:
        problem = "two whole numbers follow the words, as if a decimal comma had split the rating."
        raise at_line(table.file, table.rows[0].line, f"{problem} Use points, or set task.label_column.")
    return [column for column in numeric if column not in whole] or numeric
