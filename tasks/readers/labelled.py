"""Texts with one label each: tables, JSON, `label text`, fastText's `__label__`, sentiment trees and class folders."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

from curriculum.corpus.tokeniser import Tokeniser, warn_if_unsplit
from curriculum.files.columns import Table, find_columns, names_in, without_title
from curriculum.files.reading import InputFile
from curriculum.files.tables import form_of, read_rows, sample_lines, separator_of
from curriculum.files.text import first_lines, read_lines, split_words
from curriculum.files.text_tables import TEXT_NAMES, text_column, text_table, too_many_cells
from curriculum.runtime import limits
from curriculum.runtime.errors import CurriculumError, at_line
from curriculum.runtime.notes import note, unnoted
from curriculum.runtime.progress import collected_warnings, log
from curriculum.tasks.readers.brackets import looks_like_tree, read_sentiment_trees
from curriculum.tasks.readers.labels import LABEL_NAMES, MARK, Record, fault_of, plain_label, warn_of_doubtful_labels
from curriculum.tasks.readers.sentence import Sentence, check_length
from curriculum.tasks.settings import FileSettings

_MOST_CATEGORIES = 100  # in a column that might be the label
_LABEL_FIRST = re.compile(r"\s*(?P<label>[^\s,;|\"]+) +(?P<text>.*)", re.S)
_LABEL_LAST = re.compile(r"""(?P<text>.*)(?:@|(?<=[.!?"')\]]) +)(?P<label>[\w-]+)\s*""", re.S)
_LINE_FORMS = {"a label and then its text": _LABEL_FIRST, "a text and then its label": _LABEL_LAST}


def read_labelled_files(files: Sequence[InputFile], settings: FileSettings, tokeniser: Tokeniser) -> list[Sentence]:
    """The files of one split."""
    if records := _class_folders(files, settings):
        return _sentences(records, tokeniser)
    heads = [first_lines(file, 500) if form_of(file) == "text" else [] for file in files]
    if all(map(looks_like_tree, heads)):
        sentences, neutrals = zip(*map(read_sentiment_trees, files), strict=True)
        note(form="sentiment trees", skipped=[f"{sum(neutrals):,} neutral sentences"])
        return [sentence for each in sentences for sentence in each]
    for file, head in zip(files, heads, strict=True):
        if len(files) > 1 and len(head) >= 10 and all(re.fullmatch(r"\s*[\w.-]+\s*", line) for line in head):
            raise CurriculumError(f"{file} holds only labels. Paste them beside their texts, in one table.")
    records = [record for file, head in zip(files, heads, strict=True) for record in _records(file, head, settings)]
    return _sentences(records, tokeniser)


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
    return len({sentence.labels[0] for sentence in sentences}) <= len(sentences) / 2


def _sentences(records: list[Record], tokeniser: Tokeniser) -> list[Sentence]:
    plain = cache(plain_label)
    records = [record._replace(label=plain(record.label)) for record in records]
    labels = {record.label for record in records}
    faults = {label: fault_of(label, labels) for label in labels}
    tokens_of = cache(tokeniser.task_tokens)
    sentences = []
    used = []
    for record in records:
        file, line, label, text = record
        chunks = tokeniser.chunks(text)
        if fault := faults[label] if chunks else "the text is empty. Fill it in, or remove the row.":
            file.bad_row(line, fault)
            continue
        check_length(file, line, chunks, limits.DOCUMENT_TOKENS)
        sentences.append(Sentence([token for chunk in chunks for token in tokens_of(chunk)], [label], raw=text))
        used.append(record)
    if used:
        warn_if_unsplit(used[0].file, (record.text for record in used[:200]), tokeniser)
        warn_of_doubtful_labels(used)
    return sentences


def _records(file: InputFile, head: list[str], settings: FileSettings) -> Iterable[Record]:
    if sum(MARK in line for line in head) > len(head) / 2:
        return _marked_records(file, head)
    is_delimited = sum(bool(re.search(r"\t|^\S+[,;|]\S|[,;|]\w+\s*$", line)) for line in head) >= 0.8 * len(head)
    if settings.text_column or settings.label_column or file.suffix in (".csv", ".tsv") or is_delimited:
        return _table_records(file, settings)
    if fitting := [form for form, pattern in _LINE_FORMS.items() if _shows_labels(pattern, head)]:
        note(form=fitting[0])
        lines = (
            (line, _LINE_FORMS[fitting[0]].fullmatch(text), text) for line, text in read_lines(file) if text.strip()
        )
        return (Record(file, n, *(found.group("label", "text") if found else ("", text))) for n, found, text in lines)
    if sum(bool(re.search(r"[,;|]\S|^\S+[,;|]", line)) for line in head) > 0.8 * len(head):
        return _table_records(file, settings)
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
        labels = [word.removeprefix(MARK).rstrip(",") for word in split_words(text) if word.startswith(MARK)]
        if len(labels) == 1:
            yield Record(
                file, line, labels[0], " ".join(word for word in split_words(text) if not word.startswith(MARK))
            )
        elif text.strip():
            file.bad_row(line, f"found {len(labels)} labels. Give each line exactly one {MARK}.")


def _table_records(file: InputFile, settings: FileSettings) -> Iterator[Record]:
    separator = separator_of(sample_lines(file) or [""]).replace(" ", ",") if form_of(file) == "text" else None
    given = names_in(settings.label_column, settings.text_column)
    table = without_title(text_table(file, read_rows(file, separator), [*TEXT_NAMES, *LABEL_NAMES], given))
    if table.width < 2:
        raise at_line(file, table.rows[0].line, "expected a label and a text, with a tab or a comma between.")
    named = find_columns(table.header, LABEL_NAMES)
    if settings.label_column:
        named = [table.choose("task.label_column", settings.label_column, [], list)]
    text = text_column(table, settings.text_column, named)
    label = _label_column(table, settings, text)
    table.note({"text": text, "label": label})
    first = table.rows[0]
    if not table.header and first.cell(text).isalpha() and table.share(text, str.isalpha) < 2 / len(table.rows):
        log.warning(
            f"{file}: line {first.line} was read as a text with its label, though it is the only lone word. If it is a "
            "header, remove it or set task.text_column to its name."
        )
    for row in table.rows:
        if problem := too_many_cells(table, row):
            file.bad_row(row.line, problem)
        elif re.fullmatch(r'\["[^"]*"(, ".*")?\]', row.cell(text)):
            file.bad_row(row.line, "the text is a list. Join its tokens with spaces.")
        else:
            yield Record(file, row.line, row.cell(label), row.cell(text))


def _label_column(table: Table, settings: FileSettings, text: int) -> int:
    others = [column for column in range(min(table.width, 100)) if column != text]
    classes = [column for column in others if table.recurs(column) and len(table.values(column).keys() - {""}) > 1]
    label = table.choose(
        "task.label_column", settings.label_column, LABEL_NAMES, lambda: classes if others[1:] else others
    )
    if label == text or (len(table.rows) >= 20 and len(table.values(label)) > 0.8 * len(table.rows)):
        raise CurriculumError(
            f"{table.file}: column {table.name(label)} holds no labels, since its values are texts or seldom repeat. "
            "Set task.label_column."
        )
    for column in () if settings.label_column else classes:
        pairs = {(row.cell(column), row.cell(label)) for row in table.rows}
        mirrors = len(pairs) == len(table.values(column)) == len(table.values(label))  # as a label and its number do
        if not mirrors and len(table.values(column)) <= _MOST_CATEGORIES:
            log.warning(
                f"{table.file}: column {table.name(label)} was read as the label, but column {table.name(column)} "
                "holds categories too. task.label_column decides."
            )
    return label
