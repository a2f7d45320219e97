"""The library's log, progress bars and stage timer. Bars appear only when the log shows INFO."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

log = logging.getLogger("curriculum")


class _Lines:
    """Standard error when it is a log file: each drawing of a bar becomes a line."""

    def write(self, text: str) -> None:
        if text := text.replace("\x1b[A", "").strip():
            print(text, file=sys.stderr, flush=True)

    def flush(self) -> None:
        pass


def progress_bar(description: str, total: int | None, unit: str) -> tqdm:
    """A bar on standard error. In a log file it is redrawn seldom."""
    terminal = sys.stderr.isatty()
    return tqdm(
        desc=description,
        total=total,
        unit=unit,
        unit_scale=total is None or total > 10_000,
        leave=False,
        file=sys.stderr if terminal else _Lines(),
        disable=not log.isEnabledFor(logging.INFO),
        delay=0.5 if terminal else 30,
        mininterval=0.2 if terminal else 30,
        maxinterval=30,
    )


class Stopwatch:
    """Wall-clock seconds by stage."""

    def __init__(self) -> None:
        self.seconds = dict.fromkeys(("prepare", "features", "train", "evaluate"), 0.0)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            self.seconds[name] += time.perf_counter() - start
