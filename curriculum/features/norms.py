"""Psycholinguistic norms, in the forms that their makers publish, or as any table of words and numbers."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from curriculum.files.columns import Table, find_columns, headed, number, without_title
from curriculum.files.reading import InputFile
from curriculum.files.tables import read_rows
from curriculum.files.text import read_lines
from curriculum.runtime.errors import CurriculumError, at_line, excerpt
from curriculum.runtime.notes import note
from curriculum.runtime.progress import log

_WORD_NAMES = ("word", "words", "lemma", "term", "token")
_MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-")
_TOTAL = re.compile(r"(grand )?total:?|sum:?", re.I)
_SEED_LABELS = {"A": 0.0, "C": 1.0}  # Tsvetkov et al. 2014: abstract and concrete
_MRC_WORD = 51  # where the word starts in a line of mrc2.dct
_MRC_IMAGEABILITY = slice(31, 34)


class Norm(NamedTuple):
    """A kind of rating: the key under `features.` that names its file, and its column's names, the best first."""

    setting: str
    columns: Sequence[str]
    alone: bool = True  # whether a table with one column of numbers may be taken to hold it


AGE = Norm("aoa", ("AoA_Kup_lem", "Rating.Mean", "AoA_Kup", "AoA", "age of acquisition", "age"))
SYLLABLES = Norm("aoa", ("Nsyll", "syllables"), alone=False)
CONCRETENESS = Norm("concreteness", ("Conc.M", "concreteness", "CONC"))
IMAGEABILITY = Norm("mrc", ("IMAG", "imageability"))


def read_norm(file: InputFile, norm: Norm) -> dict[str, float]:
    """Each rated word's value. Where a word is listed twice, its first rating stands."""
    if file.suffix == ".dct" and norm == IMAGEABILITY:
        return _read_mrc_dictionary(file)
    table = without_title(headed(file, read_rows(file), [*norm.columns, *_WORD_NAMES]))
    word, column = _columns(table, norm)
    ratings: dict[str, float] = {}
    unrated = 0
    for row, value in zip(table.rows, table.numbers(column), strict=True):
        cell = row.cell(column)
        value = _SEED_LABELS.get(cell, value) if norm == IMAGEABILITY else value
        if value is None and cell.lower() not in _MISSING:
            raise at_line(file, row.line, f"{excerpt(cell)} is not a number. Mend it, or leave the cell empty.")
        if table.header and len(row.cells) == len(table.header) + 1 and row.cells[-1].isdigit():
            raise at_line(
                file, row.line, "there are more cells than headers. If a decimal comma split one, use points."
            )
        summed = row is table.rows[-1] and len(ratings) > 2 and _TOTAL.fullmatch(row.cell(word))
        if summed and abs(value or 0) > 2 * max(map(abs, ratings.values())):
            log.warning(f"{file}: line {row.line} was taken as a total, and not as a word.")
            break
        if value is None or not row.cell(word):
            unrated += 1
        else:
            ratings.setdefault(row.cell(word), value)
    if all(number(word) is not None for word in ratings):
        raise CurriculumError(f"{file} has no rated words. Check features.{norm.setting}.")
    table.note({"word": word, "rating": column})
    note(
        counts={"rated words": len(ratings), "rows without a rating": unrated},
        first="{} {:g}".format(*next(iter(ratings.items()))),
    )
    return ratings


def _columns(table: Table, norm: Norm) -> tuple[int, int]:
    """The word's and the value's. The published tables have several versions of a rating, and the best is taken."""
    if (found := find_columns(table.header, norm.columns)) and table.width > 1:
        return next(iter(find_columns(table.header, _WORD_NAMES)), int(found[0] == 0)), found[0]
    if norm.alone and max(len(row.cells) for row in table.rows) == 2:
        return 0, 1
    raise CurriculumError(
        f"{table.file} has no column named {' or '.join(norm.columns)}. Rename one, or set features.{norm.setting} "
        "to a file that has it."
    )


def _read_mrc_dictionary(file: InputFile) -> dict[str, float]:
    """The original fixed-width file, in which 0 means unrated."""
    ratings: dict[str, float] = {}
    for line, text in read_lines(file):
        if text.strip():
            if len(text) <= _MRC_WORD or not re.fullmatch("[0-9]{3}", text[_MRC_IMAGEABILITY]):
                raise at_line(file, line, "this is not a line of MRC's mrc2.dct. Give that file, or a table.")
            if value := int(text[_MRC_IMAGEABILITY]):
                ratings.setdefault(text[_MRC_WORD:].split("|")[0].lower(), value / 100)
    return ratings
