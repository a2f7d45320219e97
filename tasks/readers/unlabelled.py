"""The texts that `job=predict` is given, as a stream, each as it was written and with where it came from."""

import itertools
import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

from curriculum.files.columns import Table, find_columns, names_in
from curriculum.files.reading import InputFile
from curriculum.files.records import cell_text, records
from curriculum.files.tables import ONE_COLUMN, form_of, stream_rows
from curriculum.files.text import ended_lines, stream_lines
from curriculum.files.text_tables import TEXT_NAMES, text_separator, text_table
from curriculum.runtime.errors import CurriculumError, at_line, excerpt
from curriculum.runtime.notes import note
from curriculum.runtime.progress import log
from curriculum.tasks.readers.brackets import looks_like_tree, sentiment_trees
from curriculum.tasks.readers.labelled import LABEL_NAMES, text_column
from curriculum.tasks.readers.labels import MARK
from curriculum.tasks.readers.sentence import Item, Text
from curriculum.tasks.settings import Column

_HEAD = 500  # lines
_TABLES = (".csv", ".tsv", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xlsm")
_MARKED = re.compile(rf"(?:^|\s){MARK}\S+")


def stream_items(files: Sequence[InputFile], column: Column, usual: Column, classes: Collection[str]) -> Iterator[Item]:
    """Several files are a text each. `usual` is the column that training read, and `classes` are a classifier's."""
    if len(files) > 1:
        return _documents(files)
    (file,) = files
    names = [*names_in(column, usual), *TEXT_NAMES]
    if column or file.suffix in _TABLES or form_of(file) != "text":
        return _rows(file, column, usual, names)
    head = [text.strip(" ") for _, text in itertools.islice(stream_lines(file), _HEAD)]
    filled = [text for text in head if text.strip()]
    mark = text_separator(file, names) or ONE_COLUMN
    has_header = any(mark in line and find_columns(line.split(mark), names) for line in filled[:1])
    if has_header or _mostly(["\t" in line for line in filled]):
        return _rows(file, column, usual, names)
    if classes and looks_like_tree(filled):
        note(form="sentiment trees, without the neutral ones")
        trees = enumerate(sentiment_trees(file), 1)
        return (Item(sentence.words, _place(file, number)) for number, sentence in trees if sentence)
    if not classes and len(filled) < len(head) / 1.02 and _mostly([len(text.split()) == 1 for text in filled]):
        return _token_lines(file)
    if _mostly([_MARKED.search(text) for text in filled]):
        note(form="fastText's lines, without their labels")
        return (Item(_MARKED.sub("", text).strip(), _place(file, line)) for line, text in stream_lines(file))
    _warn_of_labels(file, filled, classes)
    note(form="a text a line")
    return (Item(text, _place(file, line)) for line, text in stream_lines(file))


def _mostly(answers: Sequence[object]) -> bool:
    return sum(map(bool, answers)) > 0.9 * len(answers)


def _place(file: InputFile, line: int) -> dict[str, Any]:
    return {"file": file.name, "line": line}


def _warn_of_labels(file: InputFile, lines: Sequence[str], classes: Collection[str]) -> None:
    ends = ((words[0], words[-1]) for words in (re.split(r"[\s,;|@]+", line) for line in lines))
    if _mostly([first in classes or last in classes for first, last in ends]):
        log.warning(
            f"{file}: most lines start or end with the name of a class, as in {excerpt(lines[0])}. That was read as "
            "part of the text. If it is a label, put a tab between the two."
        )


def _documents(files: Sequence[InputFile]) -> Iterator[Item]:
    if tables := [file for file in files if file.suffix in _TABLES]:
        raise CurriculumError(f"{tables[0]} is a table among several files, which are a text each. Give it alone.")
    note(form="a file for each text")
    root = os.path.commonpath([file.path.absolute() for file in files])
    for file in files:
        text = "".join(line for _, line in ended_lines(file))
        yield Item(text, {"file": file.path.absolute().relative_to(root).as_posix()})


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
    chosen = _chosen_column(table, column, usual)
    table.note({"text": chosen})
    others = _other_columns(table, chosen)
    if (form := form_of(file)) not in ("text", "workbook"):
        rows.close()
        yield from _records(file, form, table, chosen, others)
        return
    header_line = next((row.line for row in filled if row.cells == table.header), None)
    start = header_line or (table.rows[0].line - 1 if table.rows[0] is not filled[0] else 0)
    for row in itertools.chain(head, rows):
        if row.line <= start:
            continue
        if len(row.cells) > table.width:
            raise at_line(file, row.line, f"expected {table.width} cells but found {len(row.cells)}. Quote the text.")
        yield Item(
            row.cell(chosen), {name: row.cell(place) for place, name in others.items()} or _place(file, row.line)
        )


def _chosen_column(table: Table, column: Column, usual: Column) -> int:
    usual_fits = find_columns(table.header, [usual]) if isinstance(usual, str) else table.width >= max(usual or 0, 2)
    return text_column(
        table, column or (usual if usual_fits else None), "task.text_column", range(min(table.width, 100))
    )


def _other_columns(table: Table, chosen: int) -> dict[int, str]:
    """Each one's name in the output, by its place."""
    names = [name.strip() for name in table.header] + [""] * table.width
    others = (place for place in range(table.width) if place != chosen)
    return {
        place: names[place] if names[place] and names.count(names[place]) == 1 else f"column {place + 1}"
        for place in others
    }


def _records(file: InputFile, form: str, table: Table, chosen: int, others: dict[int, str]) -> Iterator[Item]:
    """Their other fields keep their types."""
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
