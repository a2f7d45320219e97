"""A study's SQLite file: what it ran on, what was proposed, and each finished trial."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from filelock import Timeout

from curriculum.runtime.errors import OUT_OF_MEMORY, CurriculumError, newer_format
from curriculum.runtime.locks import has_locks, locked
from curriculum.runtime.progress import log
from curriculum.search.space import Point
from curriculum.study.recipe import LATER
from curriculum.study.trial import Outcome
from curriculum.tasks.scores import Scores

FORMAT = 2
FILE = "study.sqlite"
_SCHEMA_1 = """
CREATE TABLE identity (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE rounds (search TEXT, first_trial INTEGER, weights TEXT NOT NULL, PRIMARY KEY (search, first_trial));
CREATE TABLE runs (training TEXT NOT NULL, label TEXT, error TEXT, train_seconds REAL, evaluate_seconds REAL);
CREATE TABLE scores (
    training TEXT, task TEXT, split TEXT, label TEXT, value REAL, reducer TEXT, details TEXT,
    shape TEXT, items BLOB, groups BLOB, PRIMARY KEY (training, task, split)
);
"""
_ADDED_IN_2 = """
CREATE TABLE files (name TEXT, sha256 TEXT, PRIMARY KEY (name, sha256));
CREATE TABLE warnings (training TEXT, message TEXT, PRIMARY KEY (training, message));
CREATE TABLE began (format INTEGER NOT NULL);
"""
_SEEDS = ("search.confirm_seeds", "compare.contrast_seeds")
_MAY_GROW = ("search.trials", *_SEEDS)
_PEEKED = "seeds added after a look at test"
_SCORES = "reducer, details, shape, items, groups"


def _decoded(reducer: str, details: str, shape: str, items: bytes, groups: bytes) -> Scores:
    values = np.frombuffer(items, "<f8").reshape(json.loads(shape))
    return Scores(reducer, values, np.frombuffer(groups, "<i8"), json.loads(details))


def _grown(name: str, before: Any, now: Any) -> bool:
    """Whether a count that may extend a study was raised. None is no limit."""
    return name in _MAY_GROW and before is not None and (now is None or now > before)


def _known_format(database: sqlite3.Connection, folder: Path) -> int:
    found: int = database.execute("PRAGMA user_version").fetchone()[0]
    if found > FORMAT:
        raise newer_format(folder / FILE, found, FORMAT)
    return found


def read_scores(folder: Path, task: str, split: str) -> dict[str, Scores]:
    """A task's stored scores by their trials' labels. It takes no lock and writes nothing."""
    with closing(sqlite3.connect(f"{(folder / FILE).absolute().as_uri()}?mode=ro", uri=True)) as database:
        _known_format(database, folder)
        rows = database.execute(f"SELECT label, {_SCORES} FROM scores WHERE task = ? AND split = ?", (task, split))
        return {label: _decoded(*stored) for label, *stored in rows}


class Store:
    """Holds the folder's lock until it is closed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.frozen: str | None = None  # why no trial may be added, if that is so
        self._lock = ExitStack()
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if (folder / ".lock").exists() and (folder / ".lock").stat().st_size:  # locking would empty it
                raise CurriculumError(f"out={folder} holds another program's .lock file. Name another folder.")
            self._lock.enter_context(locked(folder / ".lock", blocking=False))
        except Timeout:
            raise CurriculumError(
                f"out={folder} is in use by another run. Wait for it, or name another folder."
            ) from None
        except OSError as error:
            raise CurriculumError(f"out={folder} cannot be written ({error.strerror}). Name another folder.") from None
        if unlocked := not has_locks(folder):
            log.warning(f"out={folder} is on a file system without locks. Never start two runs there at once.")
        self._database = sqlite3.connect(f"{(folder / FILE).absolute().as_uri()}?nolock={unlocked:d}", uri=True)
        try:
            self._open()
        except CurriculumError:
            self.close()
            raise

    def _open(self) -> None:
        with self._named_errors():
            self._format = _known_format(self._database, self.folder)
        if not self._format:
            if self._rows("SELECT 1 FROM sqlite_master"):
                raise CurriculumError(f"{self.folder / FILE} is another program's database. Name a new out= folder.")
            self._upgrade(_SCHEMA_1, FORMAT)
        # A run that failed before it had anything to keep does not bind the folder.
        if not (self._rows("SELECT 1 FROM runs WHERE error IS NULL LIMIT 1") or (self.folder / "result.json").exists()):
            with self._transaction() as database:
                for table in ("identity", "rounds", "runs", "scores", *["warnings"] * (self._format > 1)):
                    database.execute(f"DELETE FROM {table}")

    def _upgrade(self, script: str, began: int) -> None:
        with self._transaction() as database:
            ending = f"INSERT INTO began VALUES ({began}); PRAGMA user_version = {FORMAT};"
            database.executescript(f"BEGIN; {script} {_ADDED_IN_2} {ending} COMMIT;")
        self._format = FORMAT

    def close(self) -> None:
        self._database.close()
        self._lock.close()

    @property
    def began(self) -> int:
        """The format in which the study began. It keeps that release's controls and conditions."""
        return 1 if self._format == 1 else self._rows("SELECT format FROM began")[0][0]

    @property
    def identity(self) -> dict[str, Any]:
        return {name: json.loads(value) for name, value in self._rows("SELECT name, value FROM identity")}

    def check(self, identity: Mapping[str, object]) -> bool:
        """Refuses inputs or settings that differ from those stored. Returns whether they extend the study."""
        stored = self.identity
        stored, given = LATER | stored if stored else {}, json.loads(json.dumps(dict(identity)))
        differing = [name for name, value in given.items() if value != stored.get(name, value)]
        if changes := [name for name in differing if not _grown(name, stored[name], given[name])]:
            named = (
                f"{name} was {json.dumps(stored[name])} and is now {json.dumps(given[name])}" for name in changes[:8]
            )
            raise CurriculumError(
                f"out={self.folder} holds a run with other inputs or settings: {'; '.join(named)}. "
                "Restore them to resume it, or name a new out= folder."
            )
        return bool(differing)

    @property
    def peeked(self) -> bool:
        """Whether seeds were added after test data had been scored, so that the intervals are not calibrated."""
        return bool(self._rows("SELECT 1 FROM identity WHERE name = ?", _PEEKED))

    def bind(self, identity: Mapping[str, object]) -> None:
        self.check(identity)
        if self.check({name: identity[name] for name in _SEEDS if name in identity}) and self.test_looks():
            identity = {**identity, _PEEKED: True}
        if self._format == 1:  # it stored a lack of memory as the recipe's failure
            failed = self._rows("SELECT rowid, error FROM runs WHERE error IS NOT NULL")
            retried = ", ".join(str(row) for row, error in failed if OUT_OF_MEMORY.search(error))
            self._upgrade(f"DELETE FROM runs WHERE rowid IN ({retried});", began=1)
        with self._transaction() as database:
            rows = [(name, json.dumps(value)) for name, value in identity.items()]
            database.executemany("INSERT OR REPLACE INTO identity VALUES (?, ?)", rows)

    def written(self) -> set[tuple[str, str]]:
        """The name and SHA-256 of every file that was ever written beside the store."""
        return set() if self._format == 1 else set(self._rows("SELECT name, sha256 FROM files"))

    def add_file(self, name: str, sha256: str) -> None:
        with self._transaction() as database:
            database.execute("INSERT OR IGNORE INTO files VALUES (?, ?)", (name, sha256))

    def round(self, search: str, first_trial: int) -> list[Point] | None:
        rows = self._rows("SELECT weights FROM rounds WHERE search = ? AND first_trial = ?", search, first_trial)
        return json.loads(rows[0][0]) if rows else None

    def add_round(self, search: str, first_trial: int, weights: list[Point]) -> list[Point]:
        with self._transaction() as database:
            database.execute("INSERT INTO rounds VALUES (?, ?, ?)", (search, first_trial, json.dumps(weights)))
        return weights

    def add(self, key: str, label: str, outcome: Outcome) -> None:
        """Stores a finished run in one transaction. A score that is there already stands."""
        with self._transaction() as database:
            run = key, label, outcome.error, outcome.seconds.get("train", 0), outcome.seconds.get("evaluate", 0)
            database.execute("INSERT INTO runs VALUES (?, ?, ?, ?, ?)", run)
            database.executemany("INSERT OR IGNORE INTO warnings VALUES (?, ?)", [(key, w) for w in outcome.warnings])
            for (task, split), scores in outcome.scores.items():
                summary = scores.value, scores.reducer, json.dumps(scores.details), json.dumps(scores.items.shape)
                arrays = scores.items.astype("<f8").tobytes(), scores.groups.astype("<i8").tobytes()
                database.execute(
                    f"INSERT OR IGNORE INTO scores VALUES ({', '.join('?' * 10)})",
                    (key, task, split, label, *summary, *arrays),
                )

    def outcome(self, key: str) -> Outcome:
        """All that is stored about a training."""
        outcome = Outcome()
        for task, split, *stored in self._rows(f"SELECT task, split, {_SCORES} FROM scores WHERE training = ?", key):
            outcome.scores[task, split] = _decoded(*stored)
        outcome.error = self._rows("SELECT max(error) FROM runs WHERE training = ?", key)[0][0]
        outcome.warnings += (row[0] for row in self._rows("SELECT message FROM warnings WHERE training = ?", key))
        return outcome

    def test_looks(self) -> list[dict[str, Any]]:
        """Every score that was ever computed on test data in this folder."""
        rows = self._rows("SELECT task, label, value FROM scores WHERE split = 'test' ORDER BY task, label, value")
        return [{"task": task, "vectors": label, "test": value} for task, label, value in rows]

    def seconds(self) -> dict[str, float]:
        train, evaluate = self._rows("SELECT total(train_seconds), total(evaluate_seconds) FROM runs")[0]
        return {"train": train, "evaluate": evaluate}

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._named_errors():
            return self._database.execute(query, values).fetchall()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._named_errors(), self._database as database:
            yield database

    @contextmanager
    def _named_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise CurriculumError(
                f"{self.folder / FILE} cannot be used ({error}). If the disk is full, free some space and run the same "
                "command again; finished trials are kept. If the file is damaged, name a new out= folder."
            ) from None
