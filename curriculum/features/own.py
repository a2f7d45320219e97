"""A user's own features: a function of a paragraph's tokens, or a table with a row for each paragraph."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.corpus import Corpus
from curriculum.files.columns import headed, without_title
from curriculum.files.reading import InputFile
from curriculum.files.tables import read_rows
from curriculum.runtime.errors import CurriculumError, at_line, excerpt
from curriculum.runtime.notes import described, note
from curriculum.runtime.progress import progress_bar

FeatureFunction = Callable[[list[str]], float]


def apply_function(name: str, function: FeatureFunction, corpus: Corpus) -> NDArray[np.float64]:
    """A user's feature is never cached, since a function can change in ways that no checksum sees."""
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


def read_table(file: InputFile, paragraphs: int) -> dict[str, NDArray[np.float64]]:
    """Columns of numbers under a header of names."""
    with described("features.table", [file.name]):
        table = without_title(headed(file, read_rows(file), sure=True))
        if not table.header:
            raise at_line(file, table.rows[0].line, "there is no header. Put the features' names in the first row.")
        if len(set(table.header)) < len(table.header) or not all(table.header):
            raise CurriculumError(f"{file}: each column needs a name of its own. Leave out any index column.")
        if len(table.rows) != paragraphs:
            raise CurriculumError(
                f"{file} has {len(table.rows):,} rows, but the corpus has {paragraphs:,} paragraphs. Give one row for "
                "each line that is not blank; `job=export order=original` writes those lines."
            )
        for column in range(len(table.header)):
            if table.share(column, lambda cell: any(map(str.isdigit, cell))) == 0:
                raise CurriculumError(f"{file}: column {table.name(column)} holds no numbers. Leave it out.")
        values = np.array([table.numbers(column) for column in range(len(table.header))], dtype=np.float64)
        for row, bad in zip(table.rows, np.isnan(values).sum(axis=0).tolist(), strict=True):
            if bad or len(row.cells) != len(table.header):
                found = excerpt(" | ".join(row.cells))
                raise at_line(
                    file, row.line, f"expected {len(table.header)} finite number(s) but found {found}. Mend the row."
                )
        table.note({name: column for column, name in enumerate(table.header)})
        note(counts={"rows": paragraphs}, first=" ".join(f"{value:g}" for value in values[:, 0]))
    return dict(zip(table.header, values, strict=True))
