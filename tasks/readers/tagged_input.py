"""Tagged data that `job=predict` is given, as a stream. Its own answers are passed over."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

from curriculum.files.reading import InputFile
from curriculum.files.tables import form_of, separator_of, stream_rows
from curriculum.files.text import split_fields, stream_lines
from curriculum.tasks.readers import conll
from curriculum.tasks.readers.brackets import holds_trees, tagged_trees
from curriculum.tasks.readers.schemes import Scheme, are_universal, detect_scheme, is_entity_tag
from curriculum.tasks.readers.sentence import Sentence
from curriculum.tasks.readers.tokens import column_blocks
from curriculum.tasks.readers.unlabelled import mostly
from curriculum.tasks.settings import NetworkSettings

_HEAD = 500  # lines
_BLOCK = 1000  # sentences


class Tagged(NamedTuple):
    sentence: Sentence  # with the file's own text around its answers
    scheme: Scheme


def is_tagged(file: InputFile, task: str, tags: Collection[str]) -> bool:
    """Whether a file plainly is CoNLL-U, trees, lists of tokens and tags, or a token and its answer a row."""
    if task == "pos" and holds_trees(file):
        return True
    if form_of(file) != "text":
        rows = [row.cells for row in itertools.islice(stream_rows(file), 1, _HEAD) if row.cells]
        if mostly([sum(cell.startswith('["') for cell in cells) > 1 for cells in rows]):
            return True
    else:
        lines = [text for text in _first_lines(file) if not text.startswith("#")]
        if mostly([re.match(r"[\d.-]+(\t[^\t]*){9}$", text) for text in lines]):
            return True
        mark = separator_of(lines) if lines else " "
        rows = [
            split_fields(text) if mark == " " else [cell.strip('" ') for cell in text.split(mark)] for text in lines
        ]
    width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
    are_tokens = mostly([len(cells) == width and not any(" " in cell for cell in cells[1:]) for cells in rows], 0.8)
    if (
        not are_tokens
        or len(rows) < 2
        or not 1 < width <= 10
        or mostly([cells[0].count(" ") > 1 for cells in rows], 0.5)
    ):
        return False
    columns = ([cells[column] for cells in rows if len(cells) == width] for column in range(width))
    return any(_holds_answers(column, task, tags) for column in columns)


def _holds_answers(column: list[str], task: str, tags: Collection[str]) -> bool:
    """Running text may have a full stop, an "I" or a number in the same place of each line."""

    def mostly_passes(test: Callable[[str], object]) -> bool:
        return mostly(list(map(test, column[len(column) > 2 :])), 0.8)  # the first may be a header

    if task == "ner":
        has_a_full_tag = any(cell in "Oo" or "-" in cell for cell in column)
        return has_a_full_tag and mostly_passes(lambda cell: is_entity_tag(conll.cased(cell)))
    if task == "pos":
        return mostly_passes(tags.__contains__) and any(cell.isalnum() and cell in tags for cell in column)
    return mostly_passes(str.isdigit) and "0" in column and column != list(map(str, range(len(column))))


def _first_lines(file: InputFile) -> list[str]:
    return [text for _, text in itertools.islice(stream_lines(file), _HEAD) if text.strip()]


def stream_tagged(file: InputFile, settings: NetworkSettings, tags: Collection[str]) -> Iterator[Tagged]:
    if settings.name == "pos" and holds_trees(file):
        yield from (Tagged(sentence, "IOB2") for sentence in tagged_trees(file))
        return
    blocks = column_blocks(file, settings, _BLOCK)
    first = next(blocks)
    scheme = detect_scheme([])
    if settings.name == "parse":
        word, answers = conll.arc_columns(first, settings)
    else:
        settings = replace(settings, tags="upos" if are_universal(tags) else "xpos")
        word, tag = (conll.entity_columns if settings.name == "ner" else conll.tag_columns)(first, settings)
        answers = range(tag, tag + 1)
        given = [[conll.cased(token.cells[tag]) for token in tokens] for tokens in first.sentences]
        scheme = detect_scheme([tags for tags in given if all(map(is_entity_tag, tags))])
    first.table.note({"word": word, "answer": answers.start})
    for block in itertools.chain([first], blocks):
        yield from (Tagged(sentence, scheme) for sentence in block.build(word, answers, lambda tokens: ([], [])))
