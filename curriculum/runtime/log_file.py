"""A run's log, kept in its folder."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from curriculum.runtime.progress import log

LOG_FILE = "run.log"


class LogFile(logging.Handler):
    """It holds the lines until the run is sure to go ahead, and from then on appends them to the file."""

    def __init__(self) -> None:
        super().__init__()
        self.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S"))
        self._waiting: list[str] = []
        self._path: Path | None = None

    def begin(self, folder: Path) -> None:
        self._path = folder / LOG_FILE
        self.write("")

    def emit(self, record: logging.LogRecord) -> None:
        self.write(self.format(record) + "\n")

    def write(self, text: str) -> None:
        self._waiting.append(text)
        if self._path:
            with suppress(OSError), self._path.open("a", encoding="utf-8", errors="backslashreplace") as stream:
                stream.writelines(self._waiting)
                self._waiting.clear()


@contextmanager
def log_file() -> Iterator[LogFile]:
    """It also records the error that ends a run."""
    handler = LogFile()
    handlers: list[logging.Handler] = [handler]
    if logging.lastResort and not log.hasHandlers():  # Python shows warnings through it only while there is no other
        handlers.append(logging.lastResort)
    for each in handlers:
        log.addHandler(each)
    try:
        yield handler
    except BaseException as error:
        handler.write(f"Stopped by {type(error).__name__}: {error}\n")
        raise
    finally:
        for each in handlers:
            log.removeHandler(each)
