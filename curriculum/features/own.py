"""A user's own features: a function of a paragraph's tokens, or a table with a row for each paragraph."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.corpus import Corpus
from curriculum.files.tables import number, read_rows
from curriculum.runtime.errors import CurriculumError, at_line, excerpt
from curriculum.runtime.progress import progress_bar

FeatureFunction = Callable[[list[str]], float]


def apply_function(name: str, function: FeatureFunction, corpus: Corpus) -> NDArray[np.float64]:
    """These are never cached, since a function can change in ways that no checksum sees."""
    values = np.empty(len(corpus))
    with progress_bar(name, len(corpus), " paragraphs") as bar:
        for paragraph in range(len(corpus)):
            try:
                values[paragraph] = value = float(function(corpus.paragraph(paragraph)))
                if not math.isfinite(value):
                    raise ValueError(f"it returned {value}")
            except Exception as error:
                raise CurriculumError(
                    f"The feature {name} failed on paragraph {paragraph + 1}, {excerpt(corpus.text(paragraph))}: "
                    f"{error!r}. It must return a finite number for any list of tokens."
                ) from error
            bar.update()
    return values


def read_table(path: Path, paragraphs: int) -> dict[str, NDArray[np.float64]]:
    """Columns of numbers under a header of names."""
    rows = read_rows(path)
    width = len(rows[-1].cells)
    numeric = (len(row.cells) >= width and any(number(cell) is not None for cell in row.cells) for row in rows)
    start = next((index for index, is_data in enumerate(numeric) if is_data), len(rows))
    if not start:
        raise at_line(path, rows[0].line, "there is no header. Put the features' names in the first row.")
    header, rows = rows[start - 1], rows[start:]
    if len(set(header.cells)) < len(header.cells) or not all(header.cells):
        raise at_line(path, header.line, "each column needs a name of its own. Leave out any index column.")
    if len(rows) != paragraphs:
        raise CurriculumError(
            f"{path} has {len(rows):,} rows, but the corpus has {paragraphs:,} paragraphs. Give one row for each line "
            "that is not blank; `job=export order=original` writes those lines."
        )
    values = np.empty((len(rows), len(header.cells)))
    for index, row in enumerate(rows):
        numbers = [number(cell) for cell in row.cells]
        if len(numbers) != len(header.cells) or None in numbers:
            found = excerpt(" | ".join(row.cells))
            raise at_line(
                path, row.line, f"expected {len(header.cells)} finite number(s) but found {found}. Mend the row."
            )
        values[index] = numbers
    return dict(zip(header.cells, values.T, strict=True))
