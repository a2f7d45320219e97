"""What `job=predict` is given, as a stream: texts, or tagged data in its own form. Labels in it are passed over."""

import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from curriculum.files.columns import find_columns, headed
from curriculum.files.reading import InputFile
from curriculum.files.tables import form_of, parted_rows, stream_rows
from curriculum.files.text import split_words, stream_lines
from curriculum.runtime.errors import CurriculumError, at_line
from curriculum.runtime.notes import note
from curriculum.tasks.readers import conll
from curriculum.tasks.readers.brackets import looks_like_tree, sentiment_trees, tagged_trees
from curriculum.tasks.readers.labelled import LABEL_NAMES, MARK, TEXT_NAMES, text_column
from curriculum.tasks.readers.sentence import Sentence, Text
from curriculum.tasks.readers.tokens import column_blocks
from curriculum.tasks.schemes import Scheme, are_universal, detect_scheme, is_entity_tag
from curriculum.tasks.settings import Column, TaskSettings

_HEAD, _BLOCK = 500, 1000
_PARTED = re.compile(r'\t|^"|[,;|]([^ \d]|$)|\D[,;|]\d|^[^ ]*[,;|]\d')  # unlike prose's punctuation and numbers


class Tagged(NamedTuple):
    sentence: Sentence  # with the file's own text around its answers
    scheme: Scheme


def _head(file: InputFile) -> list[str]:
    return [text for _, text in itertools.islice(stream_lines(file), _HEAD)] if form_of(file) == "text" else []


def _mostly(answers: Sequence[object]) -> bool:
    return sum(map(bool, answers)) > 0.9 * len(answers)


def stream_texts(
    files: Sequence[InputFile], column: Column, usual: Column, classes: Collection[str]
) -> Iterator[tuple[InputFile, int, Text]]:
    """Each text with its file and line. Several files are a text each. `usual` is the column that training read."""
    if len(files) > 1:
        note(form="a file for each text")
        yield from ((file, 1, " ".join(text for _, text in stream_lines(file))) for file in files)
        return
    (file,), head = files, _head(files[0])
    filled = [text.strip() for text in head if text.strip()]
    if column or file.suffix in (".csv", ".tsv") or form_of(file) != "text" or _is_table(filled, classes):
        yield from _cells(file, column, usual)
    elif classes and filled and looks_like_tree(filled[0]):
        note(form="sentiment trees, without the neutral ones")
        yield from ((file, n, sentence.words) for n, sentence in enumerate(sentiment_trees(file), 1) if sentence)
    elif not classes and len(filled) < len(head) / 1.02 and _mostly([len(text.split()) == 1 for text in filled]):
        note(form="a token a line")
        for present, run in itertools.groupby(stream_lines(file), lambda line: bool(line[1].strip())):
            if present and (lines := list(run)):
                yield file, lines[0][0], [text.strip() for _, text in lines]
    else:
        names = "|".join(map(re.escape, classes))
        labels = [rf"(?:^|\s){MARK}\S+", *([rf"^\s*(?:{names})(?!\S)", rf"[@ ](?:{names})\s*$"] if classes else [])]
        label = next((re.compile(each) for each in labels if _mostly([re.search(each, t) for t in filled])), None)
        note(form="a text a line, without its label" if label else "a text a line")
        yield from ((file, n, label.sub("", text).strip() if label else text) for n, text in stream_lines(file))


def _is_table(lines: Sequence[str], classes: Collection[str]) -> bool:
    """Without a table's name, a file needs tabs, a header or a column of the model's classes to be read as one."""
    rows = [[cell.strip(' "') for cell in re.split("[,;|]", line)] for line in lines]
    header = rows and len(rows[0]) > 1 and find_columns(rows[0], TEXT_NAMES) and " " not in "".join(rows[0])
    labelled = _mostly([len(row) > 1 and (row[0] in classes or row[-1] in classes) for row in rows[len(rows) > 1 :]])
    return bool(header) or labelled or _mostly(["\t" in line for line in lines])


def _cells(file: InputFile, column: Column, usual: Column) -> Iterator[tuple[InputFile, int, Text]]:
    if lines := [text.strip() for text in _head(file) if text.strip()]:
        named = bool(find_columns(lines[:1], [str(column)] if isinstance(column, str) else TEXT_NAMES))
        if named or not (column or any(map(_PARTED.search, (re.sub(r'^"(""|[^"])*"$', "", t) for t in lines)))):
            note(form="a table of one column")
            cells = ((file, row.line, row.cell(0)) for row in parted_rows(file, "\x1f"))
            yield from itertools.islice(itertools.dropwhile(lambda item: named and not item[2], cells), named, None)
            return
    rows = stream_rows(file)
    head = list(itertools.islice(rows, _HEAD))
    if not (filled := [row for row in head if row.cells]):
        raise CurriculumError(f"{file} is empty. Give a file with texts in it.")
    names = [*(name for name in (column, usual) if isinstance(name, str)), *TEXT_NAMES, *LABEL_NAMES]
    table = headed(file, filled, names)
    fits = find_columns(table.header, [usual]) if isinstance(usual, str) else table.width >= max(usual or 0, 2)
    start = next((row.line for row in filled if row.cells == table.header), table.rows[0].line - 1)
    chosen = text_column(table, column or (usual if fits else None), "task.text_column", range(min(table.width, 100)))
    table.note({"text": chosen})
    for row in itertools.chain(head, rows):
        if len(row.cells) > table.width:
            raise at_line(file, row.line, f"expected {table.width} cells but found {len(row.cells)}. Quote the text.")
        if row.line > start:
            yield file, row.line, row.cell(chosen)


def is_tagged(file: InputFile, task: str, tags: Collection[str]) -> bool:
    """Whether a file is CoNLL-U, trees, records with lists of tokens, or rows that hold the answers of this task."""
    if form_of(file) != "text":
        rows = [row.cells for row in itertools.islice(stream_rows(file), 1, _HEAD) if row.cells]
        if _mostly([sum(cell.startswith('["') for cell in cells) > 1 for cells in rows]):
            return True
    else:
        lines = [text for text in _head(file) if text.strip() and not text.startswith("#")]
        if (lines and task == "pos" and looks_like_tree(lines[0])) or file.suffix == ".mrg":
            return True
        if _mostly([re.match(r"[\d.-]+(\t[^\t]*){9}$", text) for text in lines]):
            return True
        rows = [[cell.strip('"') for cell in re.split(r"[\t,;|]", text) + split_words(text)[1:]] for text in lines[1:]]
    is_answer = {"ner": lambda cell: is_entity_tag(conll.cased(cell)), "pos": tags.__contains__, "parse": str.isdigit}
    answers = Counter(place for cells in rows for place, cell in enumerate(cells[::-1]) if is_answer[task](cell))
    return max(answers.values(), default=0) > 0.8 * len(rows) > 1


def stream_tagged(file: InputFile, settings: TaskSettings, tags: Collection[str]) -> Iterator[Tagged]:
    if settings.name == "pos" and (file.suffix == ".mrg" or any(map(looks_like_tree, _head(file)[:1]))):
        yield from (Tagged(sentence, "IOB2") for sentence in tagged_trees(file))
        return
    blocks = column_blocks(file, _BLOCK)
    first, scheme = next(blocks), detect_scheme([])
    if settings.name == "parse":
        word, answers = conll.arc_columns(first, settings)
    else:
        settings = replace(settings, tags="upos" if are_universal(tags) else "xpos")
        word, tag = (conll.entity_columns if settings.name == "ner" else conll.tag_columns)(first, settings)
        answers, given = (
            range(tag, tag + 1),
            [[conll.cased(t.cells[tag]) for t in tokens] for tokens in first.sentences],
        )
        scheme = detect_scheme([tags for tags in given if all(map(is_entity_tag, tags))])
    first.table.note({"word": word, "answer": answers.start})
    for block in itertools.chain([first], blocks):
        yield from (Tagged(sentence, scheme) for sentence in block.build(word, answers, lambda tokens: ([], [])))
