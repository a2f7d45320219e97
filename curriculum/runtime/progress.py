"""The library's log, progress bars and stage timer. Bars appear only when the log shows INFO."""

import logging
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tqdm import tqdm

log = logging.getLogger("curriculum")

_NESTED_BARS_HIDDEN = ContextVar("whether one line shows all progress", default=False)


class _Lines:
    """Standard error when it is a log file: each drawing of a bar becomes a line."""

    def write(self, text: str) -> None:
        if text := text.replace("\x1b[A", "").strip():
            print(text, file=sys.stderr, flush=True)

    def flush(self) -> None:
        pass


def progress_bar(description: str, total: int | None, unit: str, *, hidden: bool = False, nested: bool = True) -> tqdm:
    """A bar on standard error. In a log file it is redrawn seldom. A `nested` one gives way to a status line."""
    terminal = sys.stderr.isatty()
    return tqdm(
        desc=description,
        total=total,
        unit=unit,
        unit_scale=total is None or total > 10_000,
        leave=False,
        file=sys.stderr if terminal else _Lines(),
        disable=hidden or (nested and _NESTED_BARS_HIDDEN.get()) or not log.isEnabledFor(logging.INFO),
        delay=0.5 if terminal else 30,
        mininterval=0.2 if terminal else 30,
        maxinterval=30,
    )


@contextmanager
def status_line(description: str) -> Iterator[Callable[[str], None]]:
    """One line that shows all progress meanwhile, and the function that sets its text."""
    with progress_bar(description, None, "") as bar:
        bar.bar_format = "{desc} [{elapsed}]"

        def show(text: str) -> None:
            bar.set_description_str(f"{description}: {text}", refresh=False)
            bar.update()

        token = _NESTED_BARS_HIDDEN.set(True)
        try:
            yield show
        finally:
            _NESTED_BARS_HIDDEN.reset(token)


@contextmanager
def quietly() -> Iterator[None]:
    """Hides a library's warnings and chatter, which concern objects that the user never sees."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(before)


@contextmanager
def timed(seconds: dict[str, float], stage: str) -> Iterator[None]:
    """Adds the wall-clock time of a block to a stage's."""
    start = time.perf_counter()
    yield
    seconds[stage] = seconds.get(stage, 0.0) + time.perf_counter() - start


@contextmanager
def collected_warnings(*, hidden: bool = False) -> Iterator[dict[str, None]]:
    """The distinct warnings that are logged meanwhile, in order. If `hidden`, they go no further."""
    messages: dict[str, None] = {}

    def note(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING:
            messages[record.getMessage()] = None
        return not hidden or record.levelno < logging.WARNING

    log.filters.insert(0, note)
    try:
        yield messages
    finally:
        log.removeFilter(note)


def in_units(seconds: float) -> str:
    if seconds > 5400:
        return f"{seconds / 3600:.1f} hours"
    if seconds > 90:
        return f"{seconds / 60:.0f} minutes"
    return f"{seconds:.0f} seconds"
