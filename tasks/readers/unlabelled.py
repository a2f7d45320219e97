"""Texts without labels, as a stream, each as it was written and with where it came from. No text is passed over."""

import itertools
import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from curriculum.files.columns import Table, find_columns, names_in
from curriculum.files.reading import InputFile
from curriculum.files.records import cell_text, records
from curriculum.files.tables import ONE_COLUMN, form_of, stream_rows
from curriculum.files.text import ended_lines, stream_lines
from curriculum.files.text_tables import TEXT_NAMES, text_column, text_separator, text_table, too_many_cells
from curriculum.runtime.errors import CurriculumError, at_line, excerpt
from curriculum.runtime.notes import note
from curriculum.runtime.progress import log
from curriculum.tasks.readers.brackets import looks_like_tree, sentiment_trees
from curriculum.tasks.readers.labels import LABEL_NAMES, MARK
from curriculum.tasks.readers.sentence import Item, Text
from curriculum.tasks.settings import Column

_HEAD = 500  # lines
TABLES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xlsm")
_MARKED = re.compile(rf"(?:^|\s){MARK}\S+")


def are_documents(pattern: str, files: Sequence[InputFile]) -> bool:
    """Whether each file is one text. So it is in a folder or under a glob, however few there are, but for a table."""
    if len(files) == 1 and files[0].suffix in TABLES:
        return False
    path = Path(pattern).expanduser()
    return len(files) > 1 or path.is_dir() or (not path.exists() and path != files[0].path)


def stream_items(
    pattern: str, files: Sequence[InputFile], column: Column, usual: Column, classes: Collection[str] | None = ()
) -> Iterator[Item]:
    """`usual` is the column that training read. `classes` are a classifier's, or None for a tagger or a parser."""
    if are_documents(pattern, files):
        return documents(files)
    (file,) = files
    names = [*names_in(column, usual), *TEXT_NAMES]
    if column or file.suffix in TABLES or form_of(file) != "text":
        return _rows(file, column, usual, names)
    head = [text.lstrip() for _, text in itertools.islice(stream_lines(file), _HEAD)]
    filled = list(filter(None, head))
    mark = text_separator(file, names) or ONE_COLUMN
    has_header = any(mark in line and find_columns(line.split(mark), names) for line in filled[:1])
    if has_header or mostly(["\t" in line for line in filled]):
        return _rows(file, column, usual, names)
    if classes is not None and looks_like_tree(filled):
        note(form="sentiment trees, without the neutral ones")
        trees = enumerate(sentiment_trees(file), 1)
        return (Item(sentence.words, _place(file, number)) for number, sentence in trees if sentence)
    if classes is None and len(filled) < len(head) / 1.02 and mostly([len(text.split()) == 1 for text in filled]):
        return _token_lines(file)
    if mostly([_MARKED.search(text) for text in filled]):
        note(form="fastText's lines, without their labels")
        return (Item(_MARKED.sub("", text).strip(), _place(file, line)) for line, text in stream_lines(file))
    _warn_of_labels(file, filled, classes or ())
    note(form="a text a line")
    return (Item(text, _place(file, line)) for line, text in stream_lines(file))


def mostly(answers: Sequence[object], share: float = 0.9) -> bool:
    return sum(map(bool, answers)) > share * len(answers)


def documents(files: Sequence[InputFile]) -> Iterator[Item]:
    if tables := [file for file in files if file.suffix in TABLES]:
        raise CurriculumError(f"{tables[0]} is a table among several files, which are a text each. Give it alone.")
    note(form="a file for each text")
    root = os.path.commonpath([file.path.absolute().parent for file in files])
    for file in files:
        text = "".join(line for _, line in ended_lines(file))
        yield Item(text, {"file": file.path.absolute().relative_to(root).as_posix()})


def _place(file: InputFile, line: int) -> dict[str, Any]:
    return {"file": file.name, "line": line}


def _warn_of_labels(file: InputFile, lines: Sequence[str], classes: Collection[str]) -> None:
    ends = ((words[0], words[-1]) for words in (re.split(r"[\s,;|@]+", line.strip()) for line in lines))
    if mostly([first in classes or last in classes for first, last in ends]):
        log.warning(
            f"{file}: most lines start or end with the name of a class, as in {excerpt(lines[0])}. That was read as "
            "part of the text. If it is a label, put a tab between the two."
        )


def _token_lines(file: InputFile) -> Iterator[Item]:
    note(form="a token a line")
    for present, run in itertools.groupby(stream_lines(file), lambda line: bool(line[1].strip())):
        if present and (lines := list(run)):
            yield Item([text.strip() for _, text in lines], _place(file, lines[0][0]))


def _rows(file: InputFile, column: Column, usual: Column, names: Sequence[str]) -> Iterator[Item]:
    rows = stream_rows(replace(file, verbatim=True), text_separator(file, names))
    head = list(itertools.islice(rows, _HEAD))
    if not (filled := [row for row in head if row.cells]):
        raise CurriculumError(f"{file} is empty. Give a file with texts in it.")
    table = text_table(file, filled, [*names, *LABEL_NAMES], names_in(column))
    header = next((row for row in filled if row.cells == table.header), None)
    if header and header is not filled[0] and not find_columns(table.header, [*names, *LABEL_NAMES]):
        doubt = (
            "this may be a header below notes, or those may be texts. Set task.text_column to its name, or remove it."
        )
        raise at_line(file, header.line, doubt)
    usual_fits = find_columns(table.header, [usual]) if isinstance(usual, str) else table.width >= max(usual or 0, 2)
    chosen = text_column(table, column or (usual if usual_fits else None))
    table.note({"text": chosen})
    others = _other_columns(table, chosen)
    if (form := form_of(file)) not in ("text", "workbook"):
        rows.close()
        yield from _records(file, form, table, chosen, others)
        return
    for row in itertools.chain(head, rows):
        if header and row.line <= header.line:
            continue
        if problem := too_many_cells(table, row):
            raise at_line(file, row.line, problem)
        origin = {name: row.cell(place) for place, name in others.items()}
        yield Item(row.cell(chosen), origin or _place(file, row.line))


def _other_columns(table: Table, chosen: int) -> dict[int, str]:
    """Each other column's name in the output, by its place."""
    names = [name.strip() for name in table.header] + [""] * table.width
    others = (place for place in range(table.width) if place != chosen)
    return {
        place: names[place] if names[place] and names.count(names[place]) == 1 else f"column {place + 1}"
        for place in others
    }


def _records(file: InputFile, form: str, table: Table, chosen: int, others: dict[int, str]) -> Iterator[Item]:
    """The texts of records, whose other fields keep their types."""
    for line, record in records(file, form):
        values = [record.get(name) for name in table.header] if isinstance(record, dict) else record
        if not isinstance(values, list):
            values = [values]
        values = values + [None] * table.width
        origin = {name: values[place] for place, name in others.items()}
        yield Item(_as_text(file, line, values[chosen]), origin or _place(file, line))


def _as_text(file: InputFile, line: int, value: Any) -> Text:
    if isinstance(value, str) or (isinstance(value, list) and all(isinstance(token, str) for token in value)):
        return value
    if isinstance(value, list | dict):
        raise at_line(
            file, line, "the text is a nested object. Give a string or a list of tokens, or set task.text_column."
        )
    return cell_text(value)
