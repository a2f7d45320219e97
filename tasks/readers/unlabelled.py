"""Texts without labels, as a stream, each as it was written and with where it came from. No text is passed over."""

import itertools
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

from curriculum.files.columns import Table, find_columns, names_in
from curriculum.files.listing import Listing, is_table
from curriculum.files.reading import InputFile
from curriculum.files.records import cell_text, records
from curriculum.files.tables import ONE_COLUMN, form_of, stream_rows
from curriculum.files.text import ended_lines, stream_lines
from curriculum.files.text_tables import (
    TEXT_NAMES,
    ColumnChoice,
    is_header,
    joined_text,
    text_columns,
    text_separator,
    text_table,
    those_read_in_training,
    too_many_cells,
)
from curriculum.runtime.errors import CurriculumError, at_line
from curriculum.runtime.notes import note
from curriculum.tasks.readers.brackets import looks_like_tree, sentiment_trees
from curriculum.tasks.readers.label_lists import MARK
from curriculum.tasks.readers.labels import LABEL_NAMES
from curriculum.tasks.readers.sentence import Item, Text

_ENOUGH_LINES = 10  # to tell labels from first words
_HEAD = 500  # lines
_MARKED = re.compile(rf"(?:^|\s){MARK}\S+")


def are_documents(listing: Listing) -> bool:
    """Whether each file is one text. So it is in a folder or under a glob, however few there are, but for tables."""
    return listing.root is not None and not is_table(listing.files[0])


def stream_items(
    listing: Listing,
    encoding: str | None,
    column: ColumnChoice,
    usual: ColumnChoice,
    classes: Collection[str] | None = (),
) -> Iterator[Item]:
    """`usual` is what training read. `classes` are a classifier's, or None for a tagger or a parser."""
    files = [InputFile(path, encoding) for path in listing.files]
    if not are_documents(listing):
        return (item for file in files for item in _items(file, column, usual, classes))
    note(form="a file for each text")
    return (Item(whole_text_of(file), {"file": listing.name_of(file.path)}) for file in files)


def whole_text_of(file: InputFile) -> str:
    return "".join(line for _, line in ended_lines(file))


def _items(
    file: InputFile, column: ColumnChoice, usual: ColumnChoice, classes: Collection[str] | None
) -> Iterator[Item]:
    names = [*names_in(column, usual), *TEXT_NAMES]
    if column or is_table(file.path) or form_of(file) != "text":
        return _rows(file, column, usual, names)
    head = [text.lstrip() for _, text in itertools.islice(stream_lines(file), _HEAD)]
    filled = list(filter(None, head))
    mark = text_separator(file, names) or ONE_COLUMN
    has_header = any(is_header(line, mark, names, filled) for line in filled[:1])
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
    if label := _label_pattern(filled, classes or ()):
        note(form="a text a line, without its label")
        return (Item(label.sub("", text), _place(file, line)) for line, text in stream_lines(file))
    note(form="a text a line")
    return (Item(text, _place(file, line)) for line, text in stream_lines(file))


def mostly(answers: Sequence[object], share: float = 0.9) -> bool:
    return sum(map(bool, answers)) > share * len(answers)


def _place(file: InputFile, line: int) -> dict[str, Any]:
    return {"file": file.name, "line": line}


def _label_pattern(lines: Sequence[str], classes: Collection[str]) -> re.Pattern[str] | None:
    """What finds the class that nearly every line starts or ends with, as in a labelled file."""
    if len(lines) < _ENOUGH_LINES or not classes:
        return None
    names = "|".join(map(re.escape, sorted(classes, key=len, reverse=True)))
    patterns = re.compile(rf"^\s*(?:{names})[\s,;|:]+", re.I), re.compile(rf"[\s,;|@](?:{names})\s*$", re.I)
    return next((pattern for pattern in patterns if mostly(list(map(pattern.search, lines)))), None)


def _token_lines(file: InputFile) -> Iterator[Item]:
    note(form="a token a line")
    for present, run in itertools.groupby(stream_lines(file), lambda line: bool(line[1].strip())):
        if present and (lines := list(run)):
            yield Item([text.strip() for _, text in lines], _place(file, lines[0][0]))


def _rows(file: InputFile, column: ColumnChoice, usual: ColumnChoice, names: Sequence[str]) -> Iterator[Item]:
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
    chosen = text_columns(table, column or those_read_in_training(table, usual), find_columns(table.header, ["label"]))
    table.note({"text": chosen})
    others = table.other_names(chosen)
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
        yield Item(joined_text(map(row.cell, chosen)), origin or _place(file, row.line))


def _records(file: InputFile, form: str, table: Table, chosen: Sequence[int], others: dict[int, str]) -> Iterator[Item]:
    """The texts of records, whose other fields keep their types."""
    for line, record in records(file, form):
        values = [record.get(name) for name in table.header] if isinstance(record, dict) else record
        if not isinstance(values, list):
            values = [values]
        values = values + [None] * table.width
        origin = {name: values[place] for place, name in others.items()}
        parts = [_as_text(file, line, values[column]) for column in chosen]
        text = (
            joined_text(part if isinstance(part, str) else " ".join(part) for part in parts) if parts[1:] else parts[0]
        )
        yield Item(text, origin or _place(file, line))


def _as_text(file: InputFile, line: int, value: Any) -> Text:
    if isinstance(value, str) or (isinstance(value, list) and all(isinstance(token, str) for token in value)):
        return value
    if isinstance(value, list | dict):
        raise at_line(
            file, line, "the text is a nested object. Give a string or a list of tokens, or set task.text_column."
        )
    return cell_text(value)
