"""What a text's label may be, and the signs that a column of labels is something else."""

import ast
import re
from collections import Counter
from collections.abc import Container, Sequence

from curriculum.files.columns import number
from curriculum.files.reading import InputFile
from curriculum.runtime.errors import excerpt
from curriculum.runtime.progress import log

MARK = "__label__"
_JOINER = re.compile(r"[,;|]")
_MOST_RATINGS = 11  # distinct values, as of 0 to 5 in halves
_HEADER_ROWS = 3
_RECURRING = 3  # times


def unwrapped(label: str) -> str:
    """The name in a list of one. Any other label is itself."""
    found = _literal(label)
    if isinstance(found, list) and len(found) < 2 and not any(isinstance(item, list | dict) for item in found):
        return "".join(map(str, found)).strip()
    return label


def fault_of(label: str, labels: Container[str]) -> str | None:
    """Why a label is no class, given all those of its file."""
    found = _literal(label)
    if isinstance(found, dict) or (isinstance(found, list) and any(isinstance(item, list | dict) for item in found)):
        return f"the label {excerpt(label)} is a nested object. Write the name of the class in its place."
    parts = {part.strip().removeprefix(MARK) for part in _JOINER.split(label)}
    is_joined = len(parts) > 1 and all(part in labels for part in parts) and number(label) is None
    if isinstance(found, list) or MARK in label or is_joined:
        return f"{excerpt(label)} is several labels. Give each text exactly one."
    return None


def warn_of_doubtful_labels(file: InputFile, lines: Sequence[int], labels: Sequence[str]) -> None:
    counts = Counter(labels)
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
    parts = Counter(part.strip() for label in counts.keys() - values for part in set(_JOINER.split(label)))
    joined = [label for label in counts if _JOINER.search(label) and label not in values]
    if joined := [label for label in joined if any(parts[part.strip()] > 1 for part in _JOINER.split(label))]:
        log.warning(f"{file}: {excerpt(joined[0])} looks like several labels joined, but counts as one class.")
    once = [place for place, label in enumerate(labels) if counts[label] == 1]
    rest_recur = all(count == 1 or count >= _RECURRING for count in counts.values())
    if once and once[-1] < _HEADER_ROWS < len(labels) / 4 and rest_recur:
        log.warning(
            f"{file}: the label {excerpt(labels[once[0]])} of line {lines[once[0]]} occurs only once, and counts as a "
            "class. If that line is a header or a note, remove it."
        )


def _literal(cell: str) -> object:
    """A list or an object, as JSON or Python writes it."""
    if not cell.startswith(("[", "{")):
        return None
    try:
        return ast.literal_eval(re.sub(r"\b(true|false|null)\b(?=\s*[,\]}])", r'"\1"', cell))
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None
