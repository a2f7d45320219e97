"""Labelled texts: tables, JSON, `label text`, fastText's `__label__`, sentiment trees and class folders."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from curriculum.corpus.tokeniser import Tokeniser, warn_if_unsplit
from curriculum.files.columns import Table, find_columns, names_in, without_title
from curriculum.files.reading import InputFile
from curriculum.files.tables import Row, form_of, read_rows, sample_lines, separator_of
from curriculum.files.text import first_lines, read_lines, split_fields
from curriculum.files.text_tables import (
    TEXT_NAMES,
    joined_text,
    text_columns,
    text_table,
    those_read_in_training,
    too_many_cells,
)
from curriculum.runtime.errors import CurriculumError, at_line
from curriculum.runtime.notes import note, unnoted
from curriculum.runtime.progress import collected_warnings, log
from curriculum.tasks.readers.brackets import looks_like_tree, read_sentiment_trees
from curriculum.tasks.readers.label_lists import MARK, form_of_lists, labels_in, separator_in
from curriculum.tasks.readers.labels import (
    LABEL_NAMES,
    LIST_NAMES,
    USE_MULTILABEL,
    Record,
    fault_of,
    faults_of_single,
    plain_label,
    refuse_other_formats,
    warn_of_doubtful_labels,
)
from curriculum.tasks.readers.sentence import Sentence, length_fault
from curriculum.tasks.settings import FileSettings

_MOST_CATEGORIES = 100  # in a column that might be the label
_WHAT_A_TEXT_IS_ABOUT = ("target", "topic")  # and so the label only where no other column could be
_FLAGS = dict.fromkeys(("1", "1.0", "true", "yes", "x"), True) | dict.fromkeys(("0", "0.0", "false", "no", ""), False)
_LABEL_FIRST = re.compile(r"\s*(?P<label>[^\s,;|\"]+) +(?P<text>.*)", re.S)
_LABEL_LAST = re.compile(r"""(?P<text>.*)(?:@|(?<=[.!?"')\]]) +)(?P<label>[\w-]+)\s*""", re.S)
_LINE_FORMS = {"a label and then its text": _LABEL_FIRST, "a text and then its label": _LABEL_LAST}


def read_labelled_files(
    files: Sequence[InputFile], settings: FileSettings, tokeniser: Tokeniser, usual: Mapping[str, Any] | None = None
) -> list[Sentence]:
    """The files of one split. `usual` are the columns that train had, which are read where a table has them too."""
    if records := _class_folders(files, settings):
        return _sentences(records, settings, tokeniser, usual or {})
    heads = [first_lines(file, 500) if form_of(file) == "text" else [] for file in files]
    if all(map(looks_like_tree, heads)):
        sentences, neutrals = zip(*map(read_sentiment_trees, files), strict=True)
        note(form="sentiment trees", skipped=[f"{sum(neutrals):,} neutral sentences"])
        return [sentence for each in sentences for sentence in each]
    for file, head in zip(files, heads, strict=True):
        if len(files) > 1 and len(head) >= 10 and all(re.fullmatch(r"\s*[\w.-]+\s*", line) for line in head):
            raise CurriculumError(f"{file} holds only labels. Paste them beside their texts, in one table.")
    records = [
        record
        for file, head in zip(files, heads, strict=True)
        for record in _records(file, head, settings, usual or {})
    ]
    return _sentences(records, settings, tokeniser, usual or {})


def splits_reader(settings: FileSettings, tokeniser: Tokeniser) -> Callable[[list[InputFile]], list[Sentence]]:
    """Reads one split after another, each by the columns of the first."""
    usual: dict[str, Any] = {}

    def read(files: list[InputFile]) -> list[Sentence]:
        sentences = read_labelled_files(files, settings, tokeniser, usual)
        if sentences and not usual:
            usual.update(sentences[0].layout)
        return sentences

    return read


def _class_folders(files: Sequence[InputFile], settings: FileSettings) -> list[Record]:
    """A folder for each class, with a file for each text. Empty if the files are something else."""
    depth = Counter(len(file.path.parts) for file in files).most_common(1)[0][0]
    texts = [file for file in files if len(file.path.parts) == depth]
    folders = {file.path.parent for file in texts}
    if len(folders) < 2 or all(_is_labelled(file, settings) for file in texts[:: len(texts) // 3 + 1]):
        return []
    if len({folder.parent for folder in folders}) > 1:
        raise CurriculumError(
            f"The class folders lie in several places, such as {min(folders)} and {max(folders)}. "
            "Name one split's folder in each of task.train, task.dev and task.test."
        )
    texts = [file for file in texts if not file.path.parent.name.lower().startswith(("unsup", "unlabel"))]
    if others := sorted({*files} - {*texts}, key=str):
        log.warning(f"{len(others)} file(s), such as {others[0]}, are in no class's folder and were left out.")
    note(form="a folder for each class", skipped=[f"{len(others):,} other files"] if others else [])
    return [Record(file, 1, file.path.parent.name, " ".join(text for _, text in read_lines(file))) for file in texts]


def _is_labelled(file: InputFile, settings: FileSettings) -> bool:
    if file.suffix in (".csv", ".tsv") or form_of(file) != "text":
        return True
    try:
        with unnoted(), collected_warnings(hidden=True):
            sentences = read_labelled_files([replace(file, skip_bad_rows=False)], settings, Tokeniser(None))
    except CurriculumError:
        return False
    return len({label for sentence in sentences for label in sentence.labels}) <= len(sentences) / 2


def _sentences(
    records: list[Record], settings: FileSettings, tokeniser: Tokeniser, usual: Mapping[str, Any]
) -> list[Sentence]:
    cells = {record.label for record in records}
    lists: dict[str, Any] = {}
    if _has_several(settings):
        separator = settings.get("label_separator") or usual.get("separator") or separator_in(cells)
        lists = {"separator": separator, "form": form_of_lists(cells)}
        labels = {cell: list(dict.fromkeys(map(plain_label, labels_in(cell, separator)))) for cell in cells}
        known = set().union(*labels.values())
        faults = {cell: next(filter(None, (fault_of(each, known) for each in labels[cell])), None) for cell in cells}
    else:
        labels = {cell: [plain_label(cell)] for cell in cells}
        by_label = faults_of_single({label for (label,) in labels.values()})
        faults = {cell: by_label[label] for cell, (label,) in labels.items()}
    split = tokeniser.splitter()
    sentences = []
    used = []
    for record in records:
        file, line, cell, text, layout = record
        if fault := faults[cell] if text.strip() else "the text is empty. Fill it in, or remove the row.":
            file.bad_row(line, fault)
            continue
        if fault := length_fault(text):
            raise at_line(file, line, fault)
        sentences.append(Sentence(split(text), labels[cell], raw=text, layout=lists | dict(layout)))
        used.append(record._replace(label=", ".join(labels[cell])))
    if used:
        warn_if_unsplit(used[0].file, (record.text for record in used[:200]), tokeniser)
    if used and not lists:
        warn_of_doubtful_labels(used)
    return sentences


def _has_several(settings: FileSettings) -> bool:
    return settings.name == "multilabel"


def _records(file: InputFile, head: list[str], settings: FileSettings, usual: Mapping[str, Any]) -> Iterable[Record]:
    if sum(MARK in line for line in head) > len(head) / (10 if _has_several(settings) else 2):
        return _marked_records(file, head)
    refuse_other_formats(file, head)
    is_delimited = sum(bool(re.search(r"\t|^\S+[,;|]\S|[,;|]\w+\s*$", line)) for line in head) >= 0.8 * len(head)
    if settings.text_column or settings.label_column or file.suffix in (".csv", ".tsv") or is_delimited:
        return _table_records(file, settings, usual)
    if fitting := [form for form, pattern in _LINE_FORMS.items() if _shows_labels(pattern, head)]:
        note(form=fitting[0])
        lines = (
            (line, _LINE_FORMS[fitting[0]].fullmatch(text), text) for line, text in read_lines(file) if text.strip()
        )
        return (
            Record(file, n, found["label"], found["text"]) if found else Record(file, n, "", text)
            for n, found, text in lines
        )
    if sum(bool(re.search(r"[,;|]\S|^\S+[,;|]", line)) for line in head) > 0.8 * len(head):
        return _table_records(file, settings, usual)
    raise CurriculumError(
        f"{file} seems to have no labels: its lines' first words, such as {[line.split()[0] for line in head[:4]]}, "
        "read like a part of the text. Write a label, a tab and the text on each line; give text without labels as "
        "corpus.path or task.unlabelled."
    )


def _shows_labels(pattern: re.Pattern[str], lines: Sequence[str]) -> bool:
    """Whether the words that it finds recur as classes do, and are not the words that sentences begin with."""
    found = list(filter(None, map(pattern.fullmatch, lines)))
    labels = Counter(each["label"] for each in found)
    once = sum(count == 1 for count in labels.values())
    recur = len(labels) <= 5 or (
        len(labels) <= len(found) / 2 and (once <= len(found) / 10 or "".join(labels).isdigit())
    )
    words = Counter(word for each in found for word in each["text"].lower().split())
    are_words = (
        sum(min(words[label.lower()], count) for label, count in labels.items() if label.isalpha()) > len(found) / 2
    )
    opens = sum(each["label"].istitle() and each["text"][:1].islower() for each in found) > 0.8 * len(found)
    return len(found) > 0.9 * len(lines) and recur and not are_words and not (opens and pattern is _LABEL_FIRST)


def _marked_records(file: InputFile, head: Sequence[str]) -> Iterator[Record]:
    if all(re.search(rf"{MARK}[^\s,]+,(?!{MARK})\S", line) for line in head):
        raise at_line(file, 1, "a comma joins the label to its text. Put a space after the label.")
    note(form="fastText's lines")
    for line, text in read_lines(file):
        labels = [word.removeprefix(MARK).rstrip(",") for word in split_fields(text) if word.startswith(MARK)]
        words = [word for word in split_fields(text) if not word.startswith(MARK)]
        cell = labels[0] if len(labels) == 1 else json.dumps(labels, ensure_ascii=False)
        if labels or words:
            yield Record(file, line, cell, " ".join(words), {"form": "fasttext"})


def _table_records(file: InputFile, settings: FileSettings, usual: Mapping[str, Any]) -> Iterator[Record]:
    separator = separator_of(sample_lines(file) or [""]).replace(" ", ",") if form_of(file) == "text" else None
    given = names_in(settings.label_column, settings.text_column)
    label_names = (*LIST_NAMES, *LABEL_NAMES) if _has_several(settings) else LABEL_NAMES
    names = [*names_in(usual.get("text_column"), usual.get("label_column")), *TEXT_NAMES, *label_names]
    table = without_title(text_table(file, read_rows(file, separator), names, given))
    if table.width < 2:
        raise at_line(file, table.rows[0].line, "expected a label and a text, with a tab or a comma between.")
    if (
        not settings.label_column
        and (known := names_in(usual.get("label_column")))
        and find_columns(table.header, known)
    ):
        settings = replace(settings, label_column=known[0])
    named = find_columns(table.header, label_names)
    if settings.label_column:
        named = [table.choose("task.label_column", settings.label_column, [], list)]
    texts = text_columns(table, settings.text_column or those_read_in_training(table, usual.get("text_column")), named)
    layout: dict[str, Any] = {"text_column": read} if (read := table.names_of(texts)) else {}
    flags = [] if settings.label_column else _flag_columns(table, settings, texts, named)
    labels = flags or [_label_column(table, settings, texts, label_names)]
    table.note({"text": texts, "label": labels})
    layout |= {"form": "columns"} if flags else {}
    classes = {row.cell(labels[0]) for row in table.rows if len(row.cells) <= table.width}

    def label_of(row: Row) -> str:
        if flags:
            return json.dumps([table.header[flag] for flag in flags if _FLAGS[row.cell(flag).lower()]])
        return row.cell(labels[0])

    def has_a_remark(row: Row) -> bool:
        """Had a separator in its text moved its label along, no class would stand in the label's column."""
        return labels[0] > max(texts) and label_of(row) in classes - {""} and row.cells[-1] not in classes

    text = texts[0]
    first = table.rows[0]
    if not table.header and first.cell(text).isalpha() and table.share(text, str.isalpha) < 2 / len(table.rows):
        log.warning(
            f"{file}: line {first.line} was read as a text with its label, though it is the only lone word. If it is a "
            "header, remove it or set task.text_column to its name."
        )
    for row in table.rows:
        if (problem := too_many_cells(table, row)) and not has_a_remark(row):
            file.bad_row(row.line, problem)
        elif re.fullmatch(r'\["[^"]*"(, ".*")?\]', row.cell(text)):
            file.bad_row(row.line, "the text is a list. Join its tokens with spaces.")
        else:
            yield Record(file, row.line, label_of(row), joined_text(map(row.cell, texts)), layout)


def _flag_columns(table: Table, settings: FileSettings, texts: Sequence[int], named: Sequence[int]) -> list[int]:
    """The columns that each say whether a text has one label. Empty if the labels are written in one column."""
    others = [column for column, name in enumerate(table.header) if name and column not in texts]
    flags = [column for column in others if all(value.lower() in _FLAGS for value in table.values(column))]
    if len(flags) < 2 or set(named) - set(flags):
        return []
    if _has_several(settings):
        return flags
    filled = [table.name(flag) for flag in flags if table.values(flag).keys() - {""}]
    if named or len(filled) < 2 or any(table.recurs(column) for column in others if column not in flags):
        return []
    raise CurriculumError(
        f"{table.file} seems to have a column for each of several labels: {', '.join(filled[:10])}. {USE_MULTILABEL} "
        "To learn one of them alone, set task.label_column."
    )


def _label_column(table: Table, settings: FileSettings, texts: Sequence[int], names: Sequence[str]) -> int:
    others = [column for column in range(min(table.width, 100)) if column not in texts]
    classes = [column for column in others if table.recurs(column) and len(table.values(column).keys() - {""}) > 1]
    label = table.choose("task.label_column", settings.label_column, names, lambda: classes if others[1:] else others)
    cells = table.values(label)
    separator = settings.get("label_separator") or separator_in(cells)
    parts = Counter(part for cell in cells.elements() for part in labels_in(cell, separator))
    if label in texts or (
        len(table.rows) >= 20 and min(len(cells) / cells.total(), len(parts) / (parts.total() or 1)) > 0.8
    ):
        raise CurriculumError(
            f"{table.file}: column {table.name(label)} holds no labels, since its values are texts or seldom repeat. "
            "Set task.label_column."
        )
    for column in () if settings.label_column else classes:
        pairs = {(row.cell(column), row.cell(label)) for row in table.rows}
        mirrors = len(pairs) == len(table.values(column)) == len(table.values(label))  # as a label and its number do
        if not mirrors and len(table.values(column)) <= _MOST_CATEGORIES:
            if label in find_columns(table.header, _WHAT_A_TEXT_IS_ABOUT) and not table.numeric(label):
                raise CurriculumError(
                    f"{table.file}: the label could be in column {table.name(label)} or in column "
                    f"{table.name(column)}, which both hold categories. Set task.label_column."
                )
            log.warning(
                f"{table.file}: column {table.name(label)} was read as the label, but column {table.name(column)} "
                "holds categories too. task.label_column decides."
            )
    return label
