"""A study's SQLite file, opened under its folder's lock, with errors that name the file and the fix."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

from filelock import Timeout

from curriculum.files.runs import RESULT_FILE, STUDY_FILE
from curriculum.runtime.errors import CurriculumError, newer_format
from curriculum.runtime.locks import has_locks, locked
from curriculum.runtime.progress import log

FORMAT = 4
UNVERIFIED = ""  # in the place of a checksum: the study wrote a file of this name, but kept no record of its content
_SCHEMA = """
CREATE TABLE identity (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE rounds (search TEXT, first_trial INTEGER, weights TEXT NOT NULL, PRIMARY KEY (search, first_trial));
CREATE TABLE runs (training TEXT NOT NULL, label TEXT, error TEXT, train_seconds REAL, evaluate_seconds REAL);
CREATE TABLE scores (
    training TEXT, task TEXT, split TEXT, label TEXT, value REAL, reducer TEXT, details TEXT,
    shape TEXT, items BLOB, groups BLOB, PRIMARY KEY (training, task, split)
);
CREATE TABLE checkpoints (
    training TEXT, task TEXT, number INTEGER, tokens INTEGER, dev REAL, PRIMARY KEY (training, task, number)
);
CREATE TABLE statuses (training TEXT PRIMARY KEY, status TEXT NOT NULL, bytes INTEGER);
CREATE TABLE clock (seconds REAL NOT NULL);
CREATE TABLE warnings (training TEXT, message TEXT, PRIMARY KEY (training, message));
CREATE TABLE files (name TEXT, sha256 TEXT, PRIMARY KEY (name, sha256));
CREATE TABLE generations (number INTEGER PRIMARY KEY, reason TEXT NOT NULL);
CREATE TABLE losses (training TEXT, tokens INTEGER, value REAL, PRIMARY KEY (training, tokens));
"""


class Database:
    """Holds the folder's lock until it is closed. Opening an existing file changes nothing in it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._path = folder / STUDY_FILE
        with ExitStack() as stack:
            _lock(folder, stack)
            unlocked = not has_locks(folder)
            if unlocked:
                log.warning(f"out={folder} is on a file system without locks. Never start two runs there at once.")
            connection = connected(self._path, f"nolock={unlocked:d}")
            self._connection = stack.enter_context(closing(connection))
            if not self.format:
                if self.tables():
                    raise CurriculumError(f"{self._path} is another program's database. Name a new out= folder.")
                self.migrate(_SCHEMA, FORMAT)
            self._resources = stack.pop_all()

    def close(self) -> None:
        self._resources.close()

    @property
    def format(self) -> int:
        with named_errors(self._path):
            return known_format(self._connection, self._path)

    @property
    def identity(self) -> dict[str, Any]:
        """What the study is bound to. A run that failed before it had anything to keep binds nothing."""
        has_trials = self.rows("SELECT 1 FROM runs WHERE error IS NULL LIMIT 1")
        if not (has_trials or (self.folder / RESULT_FILE).exists()):
            return {}
        return {name: json.loads(value) for name, value in self.rows("SELECT name, value FROM identity")}

    def tables(self) -> set[str]:
        return {name for (name,) in self.rows("SELECT name FROM sqlite_master")}

    def rows(self, query: str, *values: object) -> list[Any]:
        with named_errors(self._path):
            return self._connection.execute(query, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with named_errors(self._path), self._connection as connection:
            yield connection

    def migrate(self, script: str, to_format: int) -> None:
        """Runs a script and sets the format, all or nothing."""
        with self.transaction() as connection:
            connection.executescript(f"BEGIN; {script} PRAGMA user_version = {to_format}; COMMIT;")


@contextmanager
def named_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise CurriculumError(
            f"{path} cannot be used ({error}). If the disk is full, free some space and run the same "
            "command again; finished trials are kept. If the file is damaged, name a new out= folder."
        ) from None


def connected(path: Path, option: str) -> sqlite3.Connection:
    """SQLite refuses the host that `Path.as_uri` makes of a Windows share, and takes it as part of the path."""
    address = quote(path.absolute().as_posix(), safe="/:", errors="surrogateescape")
    return sqlite3.connect(f"file://{'' if address.startswith('/') else '/'}{address}?{option}", uri=True)


def known_format(connection: sqlite3.Connection, path: Path) -> int:
    found: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if found > FORMAT:
        raise newer_format(path, found, FORMAT)
    return found


def _lock(folder: Path, stack: ExitStack) -> None:
    path = folder / ".lock"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if path.exists() and path.stat().st_size:  # locking would empty it
            raise CurriculumError(f"out={folder} holds another program's .lock file. Name another folder.")
        stack.enter_context(locked(path, blocking=False))
    except Timeout:
        raise CurriculumError(f"out={folder} is in use by another run. Wait for it, or name another folder.") from None
    except OSError as error:
        raise CurriculumError(f"out={folder} cannot be written ({error.strerror}). Name another folder.") from None
