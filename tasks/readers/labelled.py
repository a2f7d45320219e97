"""Texts with one label each: tables, JSON, `label text`, fastText's `__label__`, sentiment trees and class folders."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

from curriculum.corpus.tokeniser import Tokeniser, warn_if_unsplit
from curriculum.files.columns import Table, find_columns, headed, names_in
from curriculum.files.reading import InputFile
from curriculum.files.tables import form_of, read_rows, sample_lines, separator_of
from curriculum.files.text import first_lines, read_lines, split_words
from curriculum.files.text_tables import TEXT_NAMES
from curriculum.runtime import limits
from curriculum.runtime.errors import CurriculumError, at_line, excerpt
from curriculum.runtime.notes import note, unnoted
from curriculum.runtime.progress import collected_warnings, log
from curriculum.tasks.readers.brackets import looks_like_tree, read_sentiment_trees
from curriculum.tasks.readers.labels import MARK, fault_of, unwrapped, warn_of_doubtful_labels
from curriculum.tasks.readers.sentence import Sentence, check_length
from curriculum.tasks.settings import FileSettings

Record = tuple[InputFile, int, str, str]  # file, line, label, text
LABEL_NAMES = ("label", "labels", "sentiment", "class", "category", "target", "polarity", "topic", "rating", "stars")
_MOST_CATEGORIES = 100  # in a column that might be the label
_OPENERS = re.compile(
    "the|this|that|these|those|every|our|my|his|her|their|its|it|i|we|you|he|she|they|there|in|on|at|an|as|but|and|if"
    "|what|when"
)
_NESTED = re.compile(r'\[["{\[].*\]|\{".*\}', re.S)
_LABEL_LAST = re.compile(r"""(.*)(?:@|(?<=[.!?"')\]]) +)([\w-]+)\s*""")


def read_labelled(file: InputFile, settings: FileSettings, tokeniser: Tokeniser) -> list[Sentence]:
    head = first_lines(file, 500) if form_of(file) == "text" else []
    if looks_like_tree(head):
        sentences, neutral = read_sentiment_trees(file)
        note(form="sentiment trees", skipped=[f"{neutral:,} neutral sentences"])
        return sentences
    return _sentences(list(_records(file, head, settings)), tokeniser)


def refuse_a_file_of_labels(files: Sequence[InputFile]) -> None:
    """Among a few files, one with a recurring word a line holds the labels of another."""
    for file in files if 1 < len(files) <= 10 else ():
        head = first_lines(file, 500) if form_of(file) == "text" else []
        if len(head) >= 10 and all(re.fullmatch(r"[\w.-]+", line.strip()) for line in head) and _repeat(head):
            raise CurriculumError(f"{file} holds only labels. Paste them beside their texts, in one table.")


def read_class_folders(
    files: Sequence[InputFile], settings: FileSettings, tokeniser: Tokeniser
) -> list[Sentence] | None:
    """A folder for each class, with a file for each text. None if the files are something else."""
    depth = Counter(len(file.path.parts) for file in files).most_common(1)[0][0]
    texts = [file for file in files if len(file.path.parts) == depth]
    folders = {file.path.parent for file in texts}
    if len(folders) < 2 or all(_is_labelled(file, settings) for file in texts[:: len(texts) // 3 + 1]):
        return None
    if len({folder.parent for folder in folders}) > 1:
        raise CurriculumError(
            f"The class folders lie in several places, such as {min(folders)} and {max(folders)}. "
            "Name one split's folder in each of task.train, task.dev and task.test."
        )
    if others := [file.name for file in files if len(file.path.parts) != depth]:
        log.warning(f"{len(others)} file(s), such as {others[0]}, are in no class's folder and were left out.")
    if any(folder.name.startswith(("unsup", "unlabel")) for folder in folders):
        log.warning("A folder of unlabelled texts was read as a class. Move it, or name the others with a glob.")
    note(form="a folder for each class", skipped=others)
    return _sentences(
        [(file, 1, file.path.parent.name, " ".join(text for _, text in read_lines(file))) for file in texts], tokeniser
    )


def _is_labelled(file: InputFile, settings: FileSettings) -> bool:
    if file.suffix in (".csv", ".tsv") or form_of(file) != "text":
        return True
    try:
        with unnoted(), collected_warnings(hidden=True):
            sentences = read_labelled(replace(file, skip_bad_rows=False), settings, Tokeniser(None))
    except CurriculumError:
        return False
    return len({sentence.labels[0] for sentence in sentences}) <= len(sentences) / 2


def _sentences(records: list[Record], tokeniser: Tokeniser) -> list[Sentence]:
    records = [(file, line, unwrapped(label), text) for file, line, label, text in records]
    labels = {label for _, _, label, _ in records}
    faults = {label: fault_of(label, labels) for label in labels}
    tokens_of = cache(tokeniser.task_tokens)
    sentences = []
    lines = []
    for file, line, label, text in records:
        chunks = tokeniser.chunks(text)
        if not label or not chunks:
            file.bad_row(line, f"the {'text' if label else 'label'} is empty. Fill it in, or remove the row.")
        elif fault := faults[label]:
            file.bad_row(line, fault)
        else:
            check_length(file, line, chunks, limits.DOCUMENT_TOKENS)
            sentences.append(Sentence([token for chunk in chunks for token in tokens_of(chunk)], [label], raw=text))
            lines.append(line)
    if sentences:
        warn_if_unsplit(records[0][0], (text for *_, text in records[:200]), tokeniser)
        warn_of_doubtful_labels(records[0][0], lines, [sentence.labels[0] for sentence in sentences])
    return sentences


def _records(file: InputFile, head: list[str], settings: FileSettings) -> Iterable[Record]:
    if sum(MARK in line for line in head) > len(head) / 2:
        if all(re.search(rf"{MARK}[^\s,]+,(?!{MARK})\S", line) for line in head):
            raise at_line(file, 1, "a comma joins the label to its text. Put a space after the label.")
        return _marked_records(file)
    firsts = [line.strip().partition(" ")[0] for line in head]
    delimited = any(re.search(r'[,;|\t"]', first) for first in firsts)
    has_tabs = sum("\t" in line for line in head) >= 0.8 * len(head)
    if settings.text_column or settings.label_column or file.suffix in (".csv", ".tsv") or has_tabs:
        return _table_records(file, settings)
    if all(re.search(r"[,;|]\w+$", line.rstrip()) for line in head):  # text first, then a label
        return _table_records(file, settings)
    prose = sum(bool(_OPENERS.fullmatch(first.lower())) for first in firsts) > len(firsts) / 4
    if not (delimited or prose) and _repeat(firsts):
        note(form="a label and then its text")
        lowercase_seconds = sum(line.partition(" ")[2][:1].islower() for line in head)
        if all(first.istitle() for first in firsts) and lowercase_seconds > 0.8 * len(head):
            log.warning(
                f"{file} reads like prose, but its first words, such as {excerpt(firsts[0])}, were taken as labels."
            )
        return (
            (file, n, words[0], " ".join(words[1:])) for n, text in read_lines(file) if (words := split_words(text))
        )
    lasts = [found[2] for found in map(_LABEL_LAST.fullmatch, head) if found]
    if len(lasts) > 0.9 * len(head) and len(set(lasts)) <= len(lasts) / 4:
        note(form="a text and then its label")
        split = ((n, re.fullmatch(r"(.*)[@ ](\S+)\s*|.*", text, re.S)) for n, text in read_lines(file) if text.strip())
        return ((file, n, found[2] or "", found[1] or "") for n, found in split if found)
    if sum(bool(re.search(r"[,;|\t]\S|^\S+[,;|]", line)) for line in head) <= 0.8 * len(head):
        raise CurriculumError(
            f"{file} seems to have no labels: its lines' first words, such as {firsts[:4]}, are not classes. Write a "
            "label, a tab and the text on each line; give text without labels as corpus.path."
        )
    return _table_records(file, settings)


def _repeat(values: Sequence[str]) -> bool:
    """Whether they recur as classes do. Many of prose's first words come only once."""
    counts = Counter(values)
    once = sum(count == 1 for count in counts.values())
    return len(counts) <= 5 or (
        len(counts) <= len(values) / 2 and (once <= len(values) / 10 or all(map(str.isdigit, counts)))
    )


def _marked_records(file: InputFile) -> Iterator[Record]:
    note(form="fastText's lines")
    for line, text in read_lines(file):
        labels = [word.removeprefix(MARK).rstrip(",") for word in split_words(text) if word.startswith(MARK)]
        if len(labels) == 1:
            yield file, line, labels[0], " ".join(word for word in split_words(text) if not word.startswith(MARK))
        elif text.strip():
            file.bad_row(line, f"found {len(labels)} labels. Give each line exactly one {MARK}.")


def text_column(table: Table, settings_choice: int | str | None, key: str, others: Sequence[int]) -> int:
    """The column with a usual name, or the longest. Any other that holds text gets a warning."""
    size = {column: sum(len(row.cell(column)) for row in table.rows) for column in others}
    text = table.choose(key, settings_choice, TEXT_NAMES, lambda: sorted(size, key=lambda column: -size[column])[:1])
    for column in others if not settings_choice else ():
        if (
            column != text
            and table.share(column, lambda cell: len(cell.split()) > 1) > 0.5
            and not _repeat(list(table.values(column).elements()))
        ):
            log.warning(
                f"{table.file}: the text of column {table.name(column)} is left out, "
                f"and column {table.name(text)} is read. Join them, or set {key}."
            )
    return text


def _mirrors(table: Table, column: int, other: int) -> bool:
    """Whether two columns name the same classes, as a label and its number do."""
    pairs = {(row.cell(column), row.cell(other)) for row in table.rows}
    return len(pairs) == len(table.values(column)) == len(table.values(other))


def _table_records(file: InputFile, settings: FileSettings) -> Iterator[Record]:
    separator = None
    if form_of(file) == "text":
        separator = separator_of(sample_lines(file) or [""]).replace(" ", ",")
    given = names_in(settings.label_column, settings.text_column)
    table = headed(file, read_rows(file, separator), [*TEXT_NAMES, *LABEL_NAMES], given=given)
    if table.width < 2:
        raise at_line(file, table.rows[0].line, "expected a label and a text, with a tab or a comma between.")
    columns = range(min(table.width, 100))
    taken = (
        [table.choose("task.label_column", settings.label_column, [], list)]
        if settings.label_column
        else find_columns(table.header, LABEL_NAMES)
    )
    text = text_column(table, settings.text_column, "task.text_column", [c for c in columns if c not in taken])
    others = [column for column in columns if column != text]
    if form_of(file) != "text" and table.share(text, _NESTED.fullmatch) > 0.5:
        raise CurriculumError(
            f"{file}: column {table.name(text)} holds lists or nested objects, and not texts. Write flat records with "
            "a text and a label, or set task.text_column."
        )

    def repeating() -> list[int]:
        return others if len(others) == 1 else [c for c in others if 1 < len(table.values(c)) <= len(table.rows) / 2]

    label = table.choose("task.label_column", settings.label_column, LABEL_NAMES, repeating)
    if label == text or (len(table.rows) >= 20 and len(table.values(label)) > 0.8 * len(table.rows)):
        raise CurriculumError(
            f"{file}: column {table.name(label)} holds no labels, since its values are texts or seldom repeat. "
            "Set task.label_column."
        )
    if not settings.text_column and table.share(text, str.isdigit) == 1:
        raise CurriculumError(
            f"{file}: column {table.name(text)} holds only numbers. Add texts, or set task.text_column."
        )
    for column in () if settings.label_column else repeating():
        if column != label and len(table.values(column)) <= _MOST_CATEGORIES and not _mirrors(table, column, label):
            log.warning(
                f"{file}: column {table.name(label)} was read as the label, but column {table.name(column)} holds "
                "categories too. task.label_column decides."
            )
    table.note({"text": text, "label": label})
    for row in table.rows:
        if len(row.cells) > table.width:
            file.bad_row(row.line, f"expected {table.width} cells but found {len(row.cells)}. Put the text in quotes.")
        elif re.fullmatch(r'\["[^"]*"(, ".*")?\]', row.cell(text)):
            file.bad_row(row.line, "the text is a list. Join its tokens with spaces.")
        else:
            yield file, row.line, row.cell(label), row.cell(text)
