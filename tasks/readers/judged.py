"""Tables of queries with their relevant documents."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from curriculum.files.columns import find_columns, names_in, without_title
from curriculum.files.reading import InputFile
from curriculum.files.tables import form_of, read_rows, sample_lines, separator_of
from curriculum.files.text_tables import TEXT_NAMES, text_column, text_table, too_many_cells
from curriculum.runtime.errors import CurriculumError, at_line, excerpt
from curriculum.tasks.readers.documents import DOCUMENT_IDS, OWN_IDS
from curriculum.tasks.readers.unlabelled import mostly
from curriculum.tasks.settings import Column

_QUERIES = ("query", "question", *TEXT_NAMES)
_QUERY_IDS = ("query_id", "qid")
_GRADES = ("relevance", "score", "grade", "rel", "relevant", "label")
_WORDED_GRADES = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_WITH_TEXT = "Give a table with the columns query and id, or a folder in BEIR's layout."
_QUERY_ID = re.compile(r"(q|qid|query|topic)[-_]?\d+", re.I)
_TREC = re.compile(r"\S+\s+(0|Q0)\s+\S+\s+-?\d+\s*")


class Judgement(NamedTuple):
    query_id: str
    query: str
    document: int  # its place
    grade: float


def read_judgements(
    file: InputFile, places: Mapping[str, int], queries: Mapping[str, str], column: Column = None
) -> Iterator[Judgement]:
    """`places` are the documents' by id, and `queries` the texts of any queries that have ids."""
    names = [*_QUERIES, *_QUERY_IDS, *OWN_IDS]
    if form_of(file) == "text" and not queries and mostly(list(map(_TREC.fullmatch, sample_lines(file)))):
        raise CurriculumError(f"{file} is in TREC's layout, which lacks the queries' text. {_WITH_TEXT}")
    separator = separator_of(sample_lines(file) or [""]).replace(" ", ",") if form_of(file) == "text" else None
    table = without_title(text_table(file, read_rows(file, separator), names, names_in(column)))
    if table.width < 2:
        raise at_line(file, table.rows[0].line, "expected a query and a document's id, with a tab or a comma between.")
    grades = find_columns(table.header, _GRADES)[:1]
    query_ids = find_columns(table.header, _QUERY_IDS)[:1]

    def documents_in(cell: str) -> list[str]:
        """A cell may list several ids."""
        names = [cell] if cell in places else re.findall(r"""[^\s,;|\[\]'"]+""", cell)
        return names if all(name in places for name in names) else []

    def holding_ids() -> list[int]:
        others = [place for place in range(min(table.width, 100)) if place not in (*grades, *query_ids)]
        if fitting := [place for place in others if table.share(place, documents_in) > 0.5]:
            return fitting
        raise CurriculumError(
            f"{file}: no column holds ids of task.documents, which are such as {list(places)[:3]}. Its first row is "
            f"{table.rows[0].cells[:5]}. Give each query beside a relevant document's id."
        )

    id_names = [*DOCUMENT_IDS, *(f"{name}s" for name in DOCUMENT_IDS)]
    document = table.choose("task.label_column", column, id_names, holding_ids)
    by_id = bool(query_ids and queries) and not find_columns(table.header, _QUERIES)
    taken = [document, *grades, *query_ids]
    others = query_ids if by_id else [place for place in range(table.width) if place not in taken]
    query = others[0] if len(others) == 1 else text_column(table, None, taken, "its header to query", _QUERIES)
    if not by_id and (table.numeric(query) or table.share(query, _QUERY_ID.fullmatch) > 0.9):
        raise CurriculumError(
            f"{file}: column {table.name(query)} holds only ids, and not the queries' text. {_WITH_TEXT}"
        )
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
        elif not documents_in(row.cell(document)):
            file.bad_row(row.line, f"no document has the id {excerpt(row.cell(document))}. Mend or remove the row.")
        elif grade is None:
            file.bad_row(row.line, f"the relevance {excerpt(row.cell(grades[0]))} is not a number. Mend it.")
        else:
            query_id = row.cell(query_ids[0]) if query_ids else ""
            yield from (Judgement(query_id, text, places[name], grade) for name in documents_in(row.cell(document)))
