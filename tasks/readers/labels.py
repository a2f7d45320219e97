"""What a text's label may be, and the signs that a column of labels is something else."""

import ast
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence, Set
from typing import NamedTuple

from curriculum.files.columns import number
from curriculum.files.reading import InputFile
from curriculum.runtime.errors import excerpt
from curriculum.runtime.progress import log

MARK = "__label__"
LABEL_NAMES = ("label", "labels", "sentiment", "class", "category", "target", "polarity", "topic", "rating", "stars")
_JOINER = re.compile(r"[,;|]")
_ERROR_CELL = re.compile(r"#(N/A|NV|[A-ZÀ-Ý¡¿/0]{3,}[!?])|Err:\d{3}")  # as spreadsheets write them, in any language
_MOST_RATINGS = 11  # distinct values, as of 0 to 5 in halves
_HEADER_ROWS = 3
_RECURRING = 3  # times


class Record(NamedTuple):
    file: InputFile
    line: int
    label: str
    text: str


def plain_label(label: str) -> str:
    """Without invisible characters, and out of a list of one."""
    found = _literal(label)
    if isinstance(found, list) and len(found) < 2 and not any(isinstance(item, list | dict) for item in found):
        label = "".join(map(str, found))
    return " ".join("".join(char for char in label if unicodedata.category(char) != "Cf").split())


def fault_of(label: str, labels: Set[str]) -> str | None:
    """Why a label is no class, given all those of its split."""
    if not label:
        return "the label is empty. Fill it in, or remove the row."
    if _ERROR_CELL.fullmatch(label):
        return f"the label {label} is a spreadsheet's error value. Mend its formula, or remove the row."
    if label == "-1" and (labels <= {"-1", ""} or ({"0", "1", "2"} <= labels and "-2" not in labels)):
        return "the label is -1, which marks a text that has no label. Remove such rows, or rename the class."
    found = _literal(label)
    if isinstance(found, dict) or (isinstance(found, list) and any(isinstance(item, list | dict) for item in found)):
        return f"the label {excerpt(label)} is a nested object. Write the name of the class in its place."
    parts = {part.strip().removeprefix(MARK) for part in _JOINER.split(label)}
    if isinstance(found, list) or MARK in label or (len(parts) > 1 and parts <= labels):
        decimal = " If it is one number, write it with a decimal point." if number(label) else ""
        return f"{excerpt(label)} is several labels. Give each text exactly one.{decimal}"
    return None


def warn_of_doubtful_labels(records: Sequence[Record]) -> None:
    file = records[0].file
    counts = Counter(record.label for record in records)
    values = {label: value for label in counts if (value := number(label)) is not None}
    if len(values) == len(counts) > _MOST_RATINGS and not all(value.is_integer() for value in values.values()):
        log.warning(
            f"{file}: the labels look like continuous ratings, such as {list(counts)[:3]}, and each of the "
            f"{len(counts):,} counts as a class. Round them to a few classes."
        )
    elif len(set(values.values())) < len(values):
        twice = Counter(values.values()).most_common(1)[0][0]
        alike = [label for label, value in values.items() if value == twice]
        log.warning(f"{file}: the labels {alike} are equal as numbers, but labels are text, so each is a class.")
    joined = Counter(part for label in counts for part in set(_JOINER.split(label)))
    for label in (label for label in counts if label not in values):
        parts = re.split(r"\s*[,;|/+&]\s*|\s+", label)
        shares_a_part = _JOINER.search(label) and any(joined[part] > 1 for part in _JOINER.split(label))
        if len(parts) > 1 and (shares_a_part or counts.keys() >= set(parts)):
            log.warning(f"{file}: {excerpt(label)} looks like several labels joined, but counts as one class.")
            break
    once = [place for place, record in enumerate(records) if counts[record.label] == 1]
    rest_recur = all(count == 1 or count >= _RECURRING for count in counts.values())
    if once and once[-1] < _HEADER_ROWS < len(records) / 4 and rest_recur:
        log.warning(
            f"{file}: the label {excerpt(records[once[0]].label)} of line {records[once[0]].line} occurs only once, "
            "and counts as a class. If that line is a header or a note, remove it."
        )
    _warn_of_conflicts(records)


def _warn_of_conflicts(records: Sequence[Record]) -> None:
    firsts: dict[str, Record] = {}
    pairs = [(firsts.setdefault(record.text.casefold().strip(), record), record) for record in records]
    if conflicts := [(first, other) for first, other in pairs if first.label.casefold() != other.label.casefold()]:
        first, other = conflicts[0]
        log.warning(
            f"{other.file}: {len(conflicts):,} row(s) give a text two different labels, as line {other.line} does: "
            f"{excerpt(other.text)} is both {excerpt(first.label)} and {excerpt(other.label)}. A classifier gives one."
        )


def _literal(cell: str) -> object:
    """A list or an object, as JSON or Python writes it."""
    if not cell.startswith(("[", "{")):
        return None
    try:
        return ast.literal_eval(re.sub(r"\b(true|false|null)\b(?=\s*[,\]}])", r'"\1"', cell))
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None
