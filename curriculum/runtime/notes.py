"""A log of what was read: readers note how they understood an input, so that the user sees it before any long work.

Like any log, it only collects. Nothing that is noted here changes how a file is read.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from curriculum.runtime.errors import excerpt
from curriculum.runtime.progress import log

Notes = dict[str, Any]
_SHOWN_LABELS = 8
_ALL_INPUTS: ContextVar[dict[str, Notes] | None] = ContextVar("notes by input", default=None)
_CURRENT_INPUT: ContextVar[Notes | None] = ContextVar("notes on the input being read", default=None)


@contextmanager
def _set(variable: ContextVar[Any], value: object) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


@contextmanager
def collected_notes() -> Iterator[dict[str, Notes]]:
    """Collects the notes on every input that is read meanwhile, by the key that names the input."""
    notes: dict[str, Notes] = {}
    with _set(_ALL_INPUTS, notes):
        yield notes


@contextmanager
def unnoted() -> Iterator[None]:
    """Drops what is noted meanwhile, for a file that is only being looked at."""
    with _set(_CURRENT_INPUT, None):
        yield


@contextmanager
def kept_notes() -> Iterator[Notes]:
    """Hands what is noted meanwhile to the caller."""
    notes: Notes = {}
    with _set(_CURRENT_INPUT, notes):
        yield notes


@contextmanager
def described(key: str, names: Sequence[str]) -> Iterator[None]:
    """Gathers the notes on one input, whose files have these names, and logs them in a line."""
    notes: Notes = {"file": names[0]}
    if len(names) > 1:
        notes["files"] = len(names)
    with _set(_CURRENT_INPUT, notes):
        yield
    if (all_inputs := _ALL_INPUTS.get()) is not None:
        all_inputs[key] = notes
    log.info(f"{key}: {notes_in_words(notes)}")
    if skipped := notes.get("skipped_rows"):
        log.warning(f"{key}: skipped {skipped:,} malformed row(s). The first is {notes['first_skipped']}")


def note(**facts: Any) -> None:
    if (notes := _CURRENT_INPUT.get()) is not None:
        notes |= {name: value for name, value in facts.items() if value not in (None, [], {})}


def unnote(*names: str) -> None:
    for name in names:
        (_CURRENT_INPUT.get() or {}).pop(name, None)


def note_labels(labels: Iterable[str]) -> None:
    counts = Counter(labels)
    note(labels={label: count / counts.total() for label, count in counts.most_common()})


def note_skipped_row(description: str) -> None:
    notes = _CURRENT_INPUT.get() or {}
    note(skipped_rows=notes.get("skipped_rows", 0) + 1, first_skipped=notes.get("first_skipped", description))


def notes_in_words(notes: Notes) -> str:
    files = notes["file"]
    if "files" in notes:
        files += f" and {notes['files'] - 1:,} more file(s)"
    shares = [f"{excerpt(label)} {share:.0%}" for label, share in notes.get("labels", {}).items()]
    labels = ", ".join(shares[:_SHOWN_LABELS])
    if len(shares) > _SHOWN_LABELS:
        labels += f" and {len(shares) - _SHOWN_LABELS:,} more"
    passed_over = ""
    if count := notes.get("files_passed_over"):
        passed_over = f"{count:,} other file(s), such as {', '.join(notes['passed_over'])}"
    parts = {
        "": ", ".join([files, *(notes[name] for name in ("form", "encoding") if name in notes)]),
        "Columns: ": ", ".join(f"{role} = {column}" for role, column in notes.get("columns", {}).items()),
        "Left out: ": ", ".join(notes.get("left_out", [])[:12]),
        "Passed over: ": passed_over,
        "Skipped: ": ", ".join(notes.get("skipped", [])[:5]),
        "Read: ": ", ".join(f"{count:,} {unit}" for unit, count in notes.get("counts", {}).items()),
        "Labels: ": labels,
        "First: ": excerpt(notes["first"]) if "first" in notes else "",
    }
    return " ".join(f"{heading}{text}." for heading, text in parts.items() if text)
