"""The documents of a search, and tables of queries with their relevant documents."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from curriculum.files.columns import Table, find_columns, names_in, without_title
from curriculum.files.reading import InputFile
from curriculum.files.tables import form_of, read_rows, sample_lines, separator_of
from curriculum.files.text_tables import TEXT_NAMES, text_column, text_separator, text_table, too_many_cells
from curriculum.runtime.errors import CurriculumError, at_line, excerpt
from curriculum.tasks.readers.unlabelled import are_documents, documents
from curriculum.tasks.settings import Column

_DOCUMENT_IDS = ("doc_id", "document_id", "corpus_id", "docno", "passage_id", "article_id", "pid")
_OWN_IDS = ("id", *_DOCUMENT_IDS, "key", "url")
_TITLES = ("title", "heading", "subject", "question")
_TEXTS = (*TEXT_NAMES, "contents", "passage", "abstract", "answer", "description")
_QUERIES = ("query", "question", *TEXT_NAMES)
_QUERY_IDS = ("query_id", "qid")
_GRADES = ("relevance", "score", "grade", "rel", "relevant", "label")
_WORDED_GRADES = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


class Document(NamedTuple):
    id: str
    text: str
    title: str = ""


class Judgement(NamedTuple):
    query_id: str
    query: str
    document: int  # its place
    grade: float


def read_documents(
    pattern: str, files: Sequence[InputFile], column: Column = None, *, needs_ids: bool = False
) -> list[Document]:
    """A file's id is its path within the folder. Rows without ids are numbered from 1."""
    if are_documents(pattern, files):
        return [Document(item.origin["file"], str(item.text)) for item in documents(files)]
    (file,) = files
    names = [*names_in(column), *_TEXTS, *_OWN_IDS]
    table = without_title(text_table(file, read_rows(file, text_separator(file, names)), names, names_in(column)))
    titles = [place for place in find_columns(table.header, _TITLES) if table.width > 1][:1]
    ids = find_columns(table.header, _OWN_IDS)[:1]
    if len({*ids, *titles}) == table.width or (column and table.choose("task.text_column", column, [], list) in titles):
        text, titles = titles[0] if titles else 0, []
    else:
        text = text_column(table, column, [*ids, *titles], names=_TEXTS)
    ids = ids or _unnamed_ids(table, [text, *titles])
    if needs_ids and not ids:
        raise CurriculumError(
            "Added documents need ids. Give a dict of texts by id, or a table with a column named id."
        )
    table.note({"text": text} | dict(zip(["id"], ids, strict=False)) | dict(zip(["title"], titles, strict=False)))
    found: dict[str, Document] = {}
    for number, row in enumerate(table.rows, 1):
        document = Document(row.cell(ids[0]) if ids else str(number), row.cell(text), "".join(map(row.cell, titles)))
        if problem := too_many_cells(table, row):
            file.bad_row(row.line, problem)
        elif not document.id:
            file.bad_row(row.line, "this document has no id. Give it one.")
        elif found.setdefault(document.id, document) != document:
            file.bad_row(row.line, f"another document has the id {excerpt(document.id)} too. Give each its own.")
    return list(found.values())


def _unnamed_ids(table: Table, taken: Sequence[int]) -> list[int]:
    others = (place for place in range(min(table.width, 100)) if place not in taken)
    fitting = [
        place for place in others if not table.recurs(place) and table.share(place, lambda cell: " " in cell) < 0.5
    ]
    if len(fitting) > 1:
        columns = " or ".join(map(table.name, fitting[:4]))
        raise CurriculumError(f"{table.file}: the ids could be in column {columns}. Name theirs id, in a header.")
    return fitting


def read_judgements(
    file: InputFile, places: Mapping[str, int], queries: Mapping[str, str], column: Column = None
) -> Iterator[Judgement]:
    """`places` are the documents' by id, and `queries` the texts of any queries that have ids."""
    names = [*_QUERIES, *_QUERY_IDS, *_OWN_IDS]
    separator = separator_of(sample_lines(file) or [""]).replace(" ", ",") if form_of(file) == "text" else None
    table = without_title(text_table(file, read_rows(file, separator), names, names_in(column)))
    if table.width < 2:
        raise at_line(file, table.rows[0].line, "expected a query and a document's id, with a tab or a comma between.")
    grades = find_columns(table.header, _GRADES)[:1]
    query_ids = find_columns(table.header, _QUERY_IDS)[:1]

    def holding_ids() -> list[int]:
        others = [place for place in range(min(table.width, 100)) if place not in (*grades, *query_ids)]
        if fitting := [place for place in others if table.share(place, places.__contains__) > 0.5]:
            return fitting
        raise CurriculumError(
            f"{file}: no column holds ids of task.documents, which are such as {list(places)[:3]}. Its first row is "
            f"{table.rows[0].cells[:5]}. Give each query beside a relevant document's id."
        )

    document = table.choose("task.label_column", column, _DOCUMENT_IDS, holding_ids)
    by_id = bool(query_ids and queries) and not find_columns(table.header, _QUERIES)
    taken = [document, *grades, *query_ids]
    others = query_ids if by_id else [place for place in range(table.width) if place not in taken]
    query = others[0] if len(others) == 1 else text_column(table, None, taken, "its header to query", _QUERIES)
    if not table.header:
        grades = [place for place in range(table.width) if place not in (query, document)][:1]
    table.note({"query": query, "id": document} | dict(zip(["relevance"], grades, strict=False)))
    numbers = table.numbers(grades[0]) if grades else [1.0] * len(table.rows)
    for row, number in zip(table.rows, numbers, strict=True):
        text = queries.get(row.cell(query), "") if by_id else row.cell(query)
        grade = _WORDED_GRADES.get(row.cell(grades[0]).lower()) if number is None else number
        if problem := too_many_cells(table, row):
            file.bad_row(row.line, problem)
        elif not text:
            file.bad_row(row.line, f"the query {excerpt(row.cell(query))} has no text. Add it, or remove the row.")
        elif row.cell(document) not in places:
            file.bad_row(row.line, f"no document has the id {excerpt(row.cell(document))}. Mend or remove the row.")
        elif grade is None:
            file.bad_row(row.line, f"the relevance {excerpt(row.cell(grades[0]))} is not a number. Mend it.")
        else:
            yield Judgement(row.cell(query_ids[0]) if query_ids else "", text, places[row.cell(document)], grade)
