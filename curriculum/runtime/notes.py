"""What was read: readers note how they understood an input, so that the user can see it before any long work."""

import codecs
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from curriculum.runtime.errors import CurriculumError, at_line, excerpt
from curriculum.runtime.progress import log

_SHOWN_LABELS = 8


@dataclass(frozen=True)
class Reading:
    encoding: str | None = None  # of the inputs that are not UTF-8
    first_rules: bool = False  # whether corpora are read as in format 1, for a study that began then
    skip_bad_rows: bool = False
    inputs: dict[str, dict[str, Any]] = field(default_factory=dict)  # the notes, by the key that names the input
    current: dict[str, Any] | None = None


_READING: ContextVar[Reading | None] = ContextVar("reading", default=None)


def now() -> Reading:
    return _READING.get() or Reading()


@contextmanager
def reading(**changes: Any) -> Iterator[Reading]:
    try:
        codecs.encode("", changes.get("encoding") or "utf-8").decode()
    except (LookupError, TypeError, AttributeError):
        raise CurriculumError(f"encoding={changes['encoding']} is not known. Give a name such as cp1250.") from None
    token = _READING.set(replace(now(), **changes))
    try:
        yield now()
    finally:
        _READING.reset(token)


@contextmanager
def described(key: str, files: Iterable[Path], **changes: Any) -> Iterator[None]:
    """Gathers the notes on one input, and says them in a line."""
    first, *others = files
    notes: dict[str, Any] = {"file": first.name} | ({"files": 1 + len(others)} if others else {})
    with reading(current=notes, **changes) as outer:
        yield
    outer.inputs[key] = notes
    log.info(f"{key}: {in_words(notes)}")
    if skipped := notes.get("skipped_rows"):
        log.warning(f"{key}: skipped {skipped:,} malformed row(s). The first is {notes['first_skipped']}")


def note(**facts: Any) -> None:
    if (notes := now().current) is not None:
        notes |= {name: value for name, value in facts.items() if value not in (None, [], {})}


def note_labels(labels: Iterable[str]) -> None:
    counts = Counter(labels)
    note(labels={label: count / counts.total() for label, count in counts.most_common()})


def bad_row(path: Path, line: int, problem: str) -> None:
    """Refuses a malformed row, or counts it if such rows are skipped."""
    if not now().skip_bad_rows:
        raise at_line(path, line, problem)
    notes = now().current or {}
    first = notes.get("first_skipped", f"{path.name}, line {line}: {problem}")
    note(skipped_rows=notes.get("skipped_rows", 0) + 1, first_skipped=first)


def in_words(notes: dict[str, Any]) -> str:
    labels = [f"{excerpt(label)} {share:.0%}" for label, share in notes.get("labels", {}).items()]
    more = f" and {len(labels) - _SHOWN_LABELS:,} more" * (len(labels) > _SHOWN_LABELS)
    files = notes["file"] + (f" and {notes['files'] - 1:,} more file(s)" if "files" in notes else "")
    parts = {
        "": ", ".join([files, *(notes[name] for name in ("form", "encoding") if name in notes)]),
        "Columns: ": ", ".join(f"{role} = {column}" for role, column in notes.get("columns", {}).items()),
        "Left out: ": ", ".join(notes.get("left_out", [])[:12]),
        "Skipped: ": ", ".join(notes.get("skipped", [])[:5]),
        "Read: ": ", ".join(f"{count:,} {unit}" for unit, count in notes.get("counts", {}).items()),
        "Labels: ": ", ".join(labels[:_SHOWN_LABELS]) + more,
        "First: ": excerpt(notes["first"]) if "first" in notes else "",
    }
    return " ".join(f"{heading}{text}." for heading, text in parts.items() if text)
