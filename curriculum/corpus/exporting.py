"""Writes a corpus's paragraphs in a plan's order, as its files have them."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.corpus import LINE_BITS, Corpus, SourceFiles
from curriculum.corpus.sources import RECORD_FORMS, corpus_table, form_of_corpus
from curriculum.files.reading import InputFile
from curriculum.files.records import json_fallback, records
from curriculum.files.text import bulk_lines
from curriculum.runtime import limits
from curriculum.runtime.atomic import whole_file
from curriculum.runtime.notes import unnoted
from curriculum.runtime.progress import collected_warnings

LINES_FILE = "corpus.txt"
RECORDS_FILE = "corpus.jsonl"


def exported_name(corpus: Corpus) -> str:
    """Whole records keep their other fields. Any lines among them become records too, so that there is one order."""
    forms = (
        _form(origin, path) for origin in corpus.origins if origin.settings.unit == "record" for path in origin.files
    )
    return RECORDS_FILE if any(form in RECORD_FORMS for form in forms) else LINES_FILE


def export_text(corpus: Corpus, order: NDArray[np.int64], path: Path) -> None:
    with whole_file(path) as stream, tempfile.TemporaryFile(dir=path.parent) as chosen:
        if path.name == LINES_FILE:
            with (corpus.folder / "text.bin").open("rb") as text:
                stream.writelines(line + b"\n" for line in _slices(text, corpus.text_offsets, order))
            return
        wanted = np.unique(order)
        offsets = np.cumsum([0, *(chosen.write(record.encode() + b"\n") for record in _records(corpus, wanted))])
        stream.writelines(_slices(chosen, offsets, wanted.searchsorted(order)))


def _slices(stream: IO[bytes], offsets: NDArray[np.int64], order: NDArray[np.int64]) -> Iterator[bytes]:
    for start, stop in zip(offsets[order].tolist(), offsets[order + 1].tolist(), strict=True):
        stream.seek(start)
        yield stream.read(stop - start)


def _records(corpus: Corpus, paragraphs: NDArray[np.int64]) -> Iterator[str]:
    """The JSON of each of these paragraphs, which are in the corpus's order."""
    for origin, span in zip(corpus.origins, corpus.sources.values(), strict=True):
        own = paragraphs[(paragraphs >= span.start) & (paragraphs < span.stop)]
        files, lines = np.divmod(corpus.lines[own], 2**LINE_BITS)
        field = origin.settings.text_field
        for number in np.unique(files).tolist():
            is_here = files == number
            path = origin.files[number]
            form = _form(origin, path)
            if form in RECORD_FORMS and not origin.settings.is_task:
                file = InputFile(path, origin.encoding, skip_bad_rows=True)
                yield from _of_lines(_numbered_records(file, form, field), lines[is_here].tolist(), form)
            else:
                yield from (_as_json({field: corpus.text(paragraph)}) for paragraph in own[is_here].tolist())


def _numbered_records(file: InputFile, form: str, field: str) -> Iterator[tuple[int, Any]]:
    if form == "JSON lines":
        return bulk_lines(file, limits.CORPUS_LINE_CHARS)
    if form not in ("table", "workbook"):
        return records(file, form, limits.CORPUS_LINE_CHARS)
    table = corpus_table(file, field)
    names = table.other_names(()) if table.header else {0: field}
    return enumerate(({name: row.cell(place) for place, name in names.items()} for row in table.rows), 1)


def _of_lines(found: Iterator[tuple[int, Any]], lines: list[int], form: str) -> Iterator[str]:
    line, record = 0, None
    for wanted in lines:
        while line < wanted:
            line, record = next(found)
        yield str(record) if form == "JSON lines" else _as_json(record)


def _as_json(record: object) -> str:
    return json.dumps(record, ensure_ascii=False, default=json_fallback)


def _form(origin: SourceFiles, path: Path) -> str:
    with unnoted(), collected_warnings(hidden=True):
        return form_of_corpus(InputFile(path, origin.encoding), origin.settings.text_field)
