"""The documents of a search: from a folder of pages, from tables, or from records that a program gives."""

import itertools
import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from curriculum.files.columns import Table, find_columns, names_in, without_title
from curriculum.files.listing import PAGES, Listing
from curriculum.files.pages import html_page, markdown_page, without_markup
from curriculum.files.reading import InputFile
from curriculum.files.records import cell_text, json_fallback, records, storable_text
from curriculum.files.tables import form_of, read_rows
from curriculum.files.text_tables import (
    TEXT_NAMES,
    TITLE_NAMES,
    ColumnChoice,
    joined_text,
    text_column,
    text_columns,
    text_separator,
    text_table,
    too_many_cells,
)
from curriculum.runtime.errors import CurriculumError, excerpt
from curriculum.runtime.notes import note, unnoted
from curriculum.tasks.readers.unlabelled import are_documents, whole_text_of

DOCUMENT_IDS = ("doc_id", "document_id", "corpus_id", "docno", "passage_id", "article_id", "pid")
OWN_IDS = ("id", *DOCUMENT_IDS, "key", "url")
TEXTS = (*TEXT_NAMES, "contents", "passage", "abstract", "answer", "description")


class Document(NamedTuple):
    id: str
    text: str
    title: str = ""
    fields: str = "{}"  # its row's other columns, as JSON
    keywords: str = ""  # those of them that are searched too


def as_fields(values: Mapping[str, Any]) -> str:
    plain = {name: None if isinstance(value, float) and math.isnan(value) else value for name, value in values.items()}
    return json.dumps(plain, default=json_fallback)


def is_searched(value: object) -> bool:
    """Whether a further field holds words or a product's code, and not a number, an address or an object."""
    return isinstance(value, str) and any(map(str.isalpha, value)) and not re.match(r"\w+://\S+$|/\S+$|[{\[]", value)


def document_of(record: Mapping[str, Any], text_names: Sequence[str] = ()) -> Document:
    """`text_names` are those that the collection's own table had."""
    names = list(map(str, record))
    values = list(record.values())
    ids = find_columns(names, OWN_IDS)[:1]
    if not (ids and cell_text(values[ids[0]])):
        raise CurriculumError(f"Added documents need ids, and {excerpt(str(record))} has none. Give it the field id.")
    texts = find_columns(names, text_names) or find_columns(names, TEXTS)[:1]
    titles = [place for place in find_columns(names, TITLE_NAMES) if place not in texts][:1]
    others = {names[place]: values[place] for place in range(len(names)) if place not in (*ids, *texts, *titles)}
    document = Document(
        id=cell_text(values[ids[0]]),
        text=joined_text(without_markup(storable_text(cell_text(values[place]))) for place in texts),
        title=joined_text(storable_text(cell_text(values[place])) for place in titles),
        fields=as_fields(others),
        keywords=storable_text(" ".join(filter(is_searched, others.values()))),
    )
    if not (texts or document.title or document.keywords):
        raise CurriculumError(f"The document {excerpt(document.id)} has no text. Give it the field text.")
    return document


def read_documents(
    listing: Listing, files: Sequence[InputFile], column: ColumnChoice = None, *, needs_ids: bool = False
) -> list[Document]:
    """A file's id is its path within the folder. Rows without ids are numbered from 1."""
    if are_documents(listing) or files[0].suffix in PAGES:
        note(form="a file for each text")
        return [_page(listing.name_of(file.path), file) for file in files]
    found: dict[str, Document] = {}
    numbers = itertools.count(1)
    for file in files:
        for line, document in _rows(file, column, None if needs_ids else numbers):
            if not document.id:
                file.bad_row(line, "this document has no id. Give it one.")
            elif found.setdefault(document.id, document)[:3] != document[:3]:
                file.bad_row(line, f"another document has the id {excerpt(document.id)} too. Give each its own.")
    return list(found.values())


def _page(name: str, file: InputFile) -> Document:
    source = whole_text_of(file)
    if file.suffix not in PAGES:
        return Document(name, source)
    page = html_page(source) if PAGES[file.suffix] == "HTML" else markdown_page(source)
    return Document(name, page.text, page.title, as_fields(page.fields))


def _rows(file: InputFile, column: ColumnChoice, numbers: Iterator[int] | None) -> Iterator[tuple[int, Document]]:
    names = [*names_in(column), *TEXTS, *OWN_IDS]
    table = without_title(text_table(file, read_rows(file, text_separator(file, names)), names, names_in(column)))
    ids = find_columns(table.header, OWN_IDS)[:1]
    titles = [place for place in find_columns(table.header, TITLE_NAMES) if table.width > 1][:1]
    if column:
        texts = text_columns(table, column)
    elif len({*ids, *titles}) == table.width:
        texts = titles or [0]
    else:
        texts = [text_column(table, None, [*ids, *titles], names=TEXTS, longest=True)]
    titles = [place for place in titles if place not in texts]
    has_named_ids = bool(ids)
    ids = ids or _unnamed_ids(table, [*texts, *titles])
    if not (ids or numbers):
        raise CurriculumError(
            "Added documents need ids. Give a dict of texts by id, or a table with a column named id."
        )
    others = table.other_names([*texts, *titles, *(ids if has_named_ids or not table.header else ())])
    searched = [] if column else [place for place in others if table.share(place, is_searched) > 0.5]
    table.note({"text": texts, "id": ids, "title": titles, "also searched": searched})
    typed = _typed_records(file) if others else itertools.repeat(None)
    for row, record in zip(table.rows, typed, strict=False):
        number = next(numbers) if numbers else 0
        if problem := too_many_cells(table, row):
            file.bad_row(row.line, problem)
            continue
        while record is not None and record[0] < row.line:  # a blank record has no row
            record = next(typed)
        own = record[1] if record and isinstance(record[1], dict) else {}
        yield (
            row.line,
            Document(
                id=row.cell(ids[0]) if ids else str(number),
                text=joined_text(without_markup(row.cell(place)) for place in texts),
                title=joined_text(map(row.cell, titles)),
                fields=as_fields({name: own.get(name, row.cell(place)) for place, name in others.items()}),
                keywords=" ".join(filter(None, map(row.cell, searched))),
            ),
        )


def _typed_records(file: InputFile) -> Iterator[Any]:
    """The records of JSON or Parquet again, each with its line, so that their fields keep their types."""
    if (form := form_of(file)) in ("text", "workbook"):
        return itertools.repeat(None)
    with unnoted():
        return iter(list(records(file, form)))


def _unnamed_ids(table: Table, taken: Sequence[int]) -> list[int]:
    others = (place for place in range(min(table.width, 100)) if place not in taken)
    fitting = [
        place for place in others if not table.recurs(place) and table.share(place, lambda cell: " " in cell) < 0.5
    ]
    named = [place for place in fitting if re.search(r"id$|sku|code|number|^no$", table.name(place).strip(")"), re.I)]
    fitting = named if len(named) == 1 else fitting
    if len(fitting) > 1:
        columns = " or ".join(map(table.name, fitting[:4]))
        raise CurriculumError(f"{table.file}: the ids could be in column {columns}. Name theirs id, in a header.")
    return fitting
