"""What a text's label may be, and the signs that a column of labels is something else."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence, Set
from types import MappingProxyType
from typing import Any, NamedTuple

from curriculum.files.columns import number
from curriculum.files.reading import InputFile
from curriculum.runtime.errors import CurriculumError, excerpt
from curriculum.runtime.progress import log
from curriculum.tasks.readers.label_lists import MARK, joining_sign, labels_in, listed_labels

LABEL_NAMES = ("label", "labels", "sentiment", "class", "category", "target", "polarity", "topic", "rating", "stars")
LIST_NAMES = ("labels", "tags", "topics", "categories", "classes", "intents", "genres")
USE_MULTILABEL = "For texts with any number of labels, use task=multilabel."
_ERROR_CELL = re.compile(r"#(N/A|NV|[A-ZÀ-Ý¡¿/0]{3,}[!?])|Err:\d{3}")  # as spreadsheets write them, in any language
_MOST_RATINGS = 11  # distinct values, as of 0 to 5 in halves
# Each has a pattern, and the least share of the lines that match it.
_OTHER_FORMATS = {
    "in Weka's ARFF format": (re.compile(r"\s*@attribute\s+\S+\s+(\{|string|numeric|real)", re.I), 0.001),
    "a list in Markdown or YAML, as Rasa's intents are": (re.compile(r"\s*([-*+] +\S|#+ |[\w .-]+: *\|?\s*$)"), 0.9),
}
_HEADER_ROWS = 3
_RECURRING = 3  # times


class Record(NamedTuple):
    file: InputFile
    line: int
    label: str
    text: str
    layout: Mapping[str, Any] = MappingProxyType({})


def plain_label(label: str) -> str:
    """Without invisible characters, and out of a list of one."""
    listed = listed_labels(label)
    if listed is not None and len(listed) < 2:
        label = "".join(listed)
    return " ".join("".join(char for char in label if unicodedata.category(char) != "Cf").split())


def label_key(label: str) -> str:
    """What the spellings of one class share. A single letter, such as a grade, keeps its case.

    pandas writes 1 as 1.0 in a column that has an empty cell. 1.1 and 1.10 stay two classes.
    """
    label = re.sub(r"^(-?\d+)\.0$", r"\1", label)
    return label.casefold() if len(label) > 1 else label


def fault_of(label: str, labels: Set[str]) -> str | None:
    """Why a label is no class, given all those of its split."""
    if not label:
        return f"the label is empty. Fill it in, or remove the row. {USE_MULTILABEL}"
    if _ERROR_CELL.fullmatch(label):
        return f"the label {label} is a spreadsheet's error value. Mend its formula, or remove the row."
    if label == "-1" and _marks_no_label(labels - {"-1", ""}):
        return "the label is -1, which marks a text that has no label. Remove such rows, or rename the class."
    if label.startswith(("[{", "[[", '{"', "{'")) and listed_labels(label) is None:
        return f"the label {excerpt(label)} is a nested object. Write the name of the class in its place."
    return None


def _marks_no_label(others: Set[str]) -> bool:
    """Whether -1 stands beside names, or beside numbers that start at 0."""
    return all(number(label) is None for label in others) or ({"0", "1", "2"} <= others and "-2" not in others)


def faults_of_single(labels: Set[str]) -> dict[str, str | None]:
    """Each label's fault, where a text must have exactly one."""
    sign = joining_sign({label for label in labels if listed_labels(label) is None})
    faults = {label: fault_of(label, labels) for label in labels}
    for label in labels:
        if MARK in label or len(labels_in(label, sign)) > 1:
            other = (
                "If it is one class, rename it." if number(label) is None else "Write a number with a decimal point."
            )
            faults[label] = faults[label] or f"{excerpt(label)} is several labels. {USE_MULTILABEL} {other}"
    return faults


def warn_of_doubtful_labels(records: Sequence[Record]) -> None:
    file = records[0].file
    counts = Counter(record.label for record in records)
    values = {label: value for label in counts if (value := number(label)) is not None}
    if len(values) == len(counts) > _MOST_RATINGS and not all(value.is_integer() for value in values.values()):
        log.warning(
            f"{file}: the labels look like continuous ratings, such as {list(counts)[:3]}, and each of the "
            f"{len(counts):,} counts as a class. Round them to a few classes."
        )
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
            f"{excerpt(other.text)} is both {excerpt(first.label)} and {excerpt(other.label)}. {USE_MULTILABEL}"
        )


def refuse_other_formats(file: InputFile, head: Sequence[str]) -> None:
    """Their marks would otherwise be taken for classes."""
    for name, (pattern, fewest) in _OTHER_FORMATS.items():
        if sum(bool(pattern.match(line)) for line in head) >= fewest * len(head) > 0:
            raise CurriculumError(
                f"{file} is {name}, and not a table. Write a label, a tab and the text on each line, or a CSV file."
            )
