"""A file with a user's own order of the paragraphs, or a score for each."""

import numpy as np
from numpy.typing import NDArray

from curriculum.files.columns import find_columns, headed, without_title
from curriculum.files.reading import InputFile
from curriculum.files.tables import read_rows
from curriculum.runtime.errors import CurriculumError, at_line, excerpt
from curriculum.runtime.notes import note
from curriculum.runtime.progress import log

_IDS = ("paragraph", "order", "id", "index", "line")
_SCORES = ("score", "scores", "weight")


def read_order(file: InputFile, paragraphs: int) -> NDArray[np.float64]:
    """Scores, the highest to be read first. The file has paragraph numbers in reading order, scores, or both."""
    table = without_title(headed(file, read_rows(file), [*_IDS, *_SCORES]))
    ids, scores = (find_columns(table.header, names)[:1] for names in (_IDS, _SCORES))
    if not (ids + scores) and table.width > 1:
        raise CurriculumError(f"{file}: give one column of numbers, or name the columns paragraph and score.")
    used = ids + scores or [0]
    if len(used) < 2 and (others := [c for c in range(table.width) if c not in used and table.numeric(c)]):
        raise CurriculumError(
            f"{file}: column {table.name(others[0])} could be paragraph or score. Rename or remove it."
        )
    if len(table.rows) != paragraphs:
        raise CurriculumError(
            f"{file} has {len(table.rows):,} rows, but the corpus has {paragraphs:,} paragraphs. Give one for each."
        )
    values = np.array([table.numbers(column) for column in used], dtype=np.float64)
    for row, unread in zip(table.rows, np.isnan(values).sum(axis=0).tolist(), strict=True):
        if unread or len(row.cells) > table.width:
            raise at_line(
                file, row.line, f"expected numbers, but found {excerpt(' | '.join(row.cells))}. Mend the row."
            )
    table.note(dict(zip(["paragraph"] * len(ids) + ["score"] * len(scores), used, strict=False)) or {"number": 0})
    numbers = values[0]
    permutation = numbers.min() in (0, 1) and np.array_equal(np.sort(numbers), np.arange(paragraphs) + numbers.min())
    if ids and not permutation:
        raise CurriculumError(f"{file}: column {table.name(ids[0])} must give each paragraph's number once, from 1.")
    if not ids and (scores or not permutation):
        note(form="a score for each paragraph")
        return values[0]
    if not ids:
        log.warning(f"{file} was read as paragraph numbers in reading order. If they are scores, add the header score.")
    note(form="paragraph numbers and their scores" if scores else "paragraph numbers")
    return (values[1] if scores else -np.arange(paragraphs, dtype=np.float64))[np.argsort(numbers)]
