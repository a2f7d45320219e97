"""Sentences with one label each: tables, JSON lines, `label text`, fastText's `__label__`, and sentiment trees."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from curriculum.corpus.tokeniser import Tokeniser
from curriculum.files.opening import plain_suffix
from curriculum.files.tables import (
    Row,
    cell_text,
    find_column,
    is_workbook,
    json_record,
    looks_like_json,
    number,
    read_rows,
)
from curriculum.files.text import first_lines, read_lines, split_words
from curriculum.runtime import limits
from curriculum.runtime.errors import CurriculumError, at_line, excerpt
from curriculum.runtime.progress import log
from curriculum.tasks.readers.brackets import looks_like_tree, read_sentiment_trees
from curriculum.tasks.readers.sentence import Sentence, check_length
from curriculum.tasks.settings import Column, TaskSettings

Record = tuple[int, str, str]  # line, label, text
_TEXT_NAMES = ("text", "sentence", "review", "tweet", "content", "body", "comment", "phrase", "document", "message")
_LABEL_NAMES = ("label", "labels", "sentiment", "class", "category", "target", "polarity", "topic", "rating", "stars")
_MARK = "__label__"
_HEADER_ROWS = 20
_CHOOSE = "Set task.text_column and task.label_column, by name or by position from 1."


def read_labelled(path: Path, settings: TaskSettings, tokeniser: Tokeniser) -> list[Sentence]:
    head = [] if is_workbook(path) else first_lines(path, 500)
    if head and looks_like_tree(head[0]):
        sentences, neutral = read_sentiment_trees(path)
        log.debug(f"{path}: left out {neutral} neutral sentences.")
        return sentences
    sentences, memo = [], {}
    for line, label, text in _records(path, head, settings):
        chunks = tokeniser.chunks(text)
        if not label or not chunks:
            raise at_line(path, line, f"the {'text' if label else 'label'} is empty. Fill it in, or remove the row.")
        check_length(path, line, chunks, limits.DOCUMENT_TOKENS)
        for chunk in chunks:
            if chunk not in memo:
                memo[chunk] = [chunk] if re.fullmatch(r"-[LRlr][RSCrsc][Bb]-", chunk) else tokeniser.tokens(chunk)
        value = number(label)  # a spreadsheet may turn 1 into 1.0
        label = label if value is None else cell_text(value)
        sentences.append(Sentence([token for chunk in chunks for token in memo[chunk]], [label]))
    return sentences


def _records(path: Path, head: list[str], settings: TaskSettings) -> Iterator[Record]:
    if head and (plain_suffix(path) in (".jsonl", ".ndjson", ".json") or looks_like_json(head[0])):
        return _json_records(path, settings)
    if sum(_MARK in line for line in head) > len(head) / 2:
        return _marked_records(path)
    chosen = settings.text_column or settings.label_column
    if head and not chosen and plain_suffix(path) not in (".csv", ".tsv") and _starts_with_labels(head):
        return _leading_records(path)
    return _table_records(path, read_rows(path), settings)


def _starts_with_labels(lines: list[str]) -> bool:
    firsts = [re.split(r" ", line.strip(), maxsplit=1)[0] for line in lines]
    if any(re.search(r"[,;|\t\"]", first) for first in firsts) or all("\t" in line for line in lines):
        return False
    if all(re.search(r"[,;|]\w+$", line.rstrip()) for line in lines):  # text first, then a label
        return False
    return len(set(firsts)) <= max(5, len(firsts) / 2)


def _leading_records(path: Path) -> Iterator[Record]:
    for line, text in read_lines(path):
        if words := split_words(text):
            yield line, words[0], " ".join(words[1:])


def _marked_records(path: Path) -> Iterator[Record]:
    for line, text in read_lines(path):
        if words := split_words(text):
            labels = [word.removeprefix(_MARK) for word in words if word.startswith(_MARK)]
            if len(labels) != 1:
                raise at_line(path, line, f"found {len(labels)} labels. Give each line exactly one {_MARK}.")
            yield line, labels[0], " ".join(word for word in words if not word.startswith(_MARK))


def _json_records(path: Path, settings: TaskSettings) -> Iterator[Record]:
    for line, text in read_lines(path):
        if text.strip():
            record = json_record(path, line, text)
            columns = _named_columns(list(record), settings)
            if columns is None or max(columns) >= len(record):
                raise at_line(path, line, f"the text and label are not among the fields {list(record)[:10]}. {_CHOOSE}")
            label, content = (list(record.values())[column] for column in columns)
            if isinstance(label, list | dict) or isinstance(content, list | dict):
                raise at_line(path, line, "the text and the label must each be a single value, not a list or object.")
            yield line, cell_text(label).strip(), cell_text(content)


def _named_columns(header: Sequence[str], settings: TaskSettings) -> tuple[int, int] | None:
    """The label's column and the text's, if this header has both. With two columns, one settles the other."""

    def locate(choice: Column, names: Sequence[str]) -> int | None:
        return choice - 1 if isinstance(choice, int) else find_column(header, [choice] if choice else names)

    label, text = locate(settings.label_column, _LABEL_NAMES), locate(settings.text_column, _TEXT_NAMES)
    if len(header) == 2 and label is None and text in (0, 1) and not settings.label_column:
        label = 1 - text
    if len(header) == 2 and text is None and label in (0, 1) and not settings.text_column:
        text = 1 - label
    return None if label is None or text is None or label == text else (label, text)


def _table_records(path: Path, rows: list[Row], settings: TaskSettings) -> Iterator[Record]:
    start, (label, text) = _layout(path, rows, settings)
    width = max(
        len(rows[start - 1].cells) if start else 0, Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    )
    if start > 1:
        log.info(
            f"{path}: the data starts at line {rows[start - 1].line + 1}; what stands above it is a title or header."
        )
    for row in rows[start:]:
        if len(row.cells) > width:
            raise at_line(path, row.line, f"expected {width} cells but found {len(row.cells)}. Put the text in quotes.")
        if not start or row.cells != rows[start - 1].cells:  # joined files repeat their header
            yield row.line, row.cell(label), row.cell(text)


def _layout(path: Path, rows: list[Row], settings: TaskSettings) -> tuple[int, tuple[int, int]]:
    """The index of the first row of data, and the columns of the label and the text."""
    first = next((index for index, row in enumerate(rows) if sum(map(bool, row.cells)) > 1), None)
    if first is None:
        raise at_line(path, rows[0].line, "expected a label and a text, with a tab or a comma between.")

    def is_header(index: int, label: int) -> bool:
        below = Counter(row.cell(label) for row in rows[index + 1 :])
        return rows[index].cell(label) not in below and all(len(split_words(cell)) < 4 for cell in rows[index].cells)

    by_name = isinstance(settings.label_column, str) or isinstance(settings.text_column, str)
    for index in range(first, min(first + _HEADER_ROWS, len(rows))):
        columns = _named_columns(rows[index].cells, settings)
        named = find_column(rows[index].cells, _TEXT_NAMES + _LABEL_NAMES) is not None
        if columns and (named or by_name) and (isinstance(settings.label_column, str) or is_header(index, columns[0])):
            return index + 1, columns
    if by_name:
        raise at_line(path, rows[first].line, f"the columns you named are not in {rows[first].cells[:10]}. {_CHOOSE}")
    columns = _named_columns([""] * len(rows[first].cells), settings) or _guessed_columns(path, rows[first:])
    if header := is_header(first, columns[0]):
        log.warning(f"{path}: line {rows[first].line}, {excerpt(', '.join(rows[first].cells))}, was taken as a header.")
    return first + header, columns


def _guessed_columns(path: Path, rows: list[Row]) -> tuple[int, int]:
    """The text is the longest column, and the label is the only other whose values repeat."""
    columns = [[row.cell(column) for row in rows] for column in range(min(len(rows[-1].cells), 100))]
    text = max(range(len(columns)), key=lambda column: sum(map(len, columns[column])))
    others = [column for column in range(len(columns)) if column != text]
    labels = others if len(others) == 1 else [c for c in others if 1 < len(set(columns[c])) <= len(rows) / 2]
    if len(labels) != 1:
        raise CurriculumError(f"{path}: the label's column cannot be told from {rows[0].cells[:10]}. {_CHOOSE}")
    return labels[0], text
