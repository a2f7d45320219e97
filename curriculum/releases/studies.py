"""Brings `study.sqlite` up to today's format. Every stored score stays."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from curriculum.files.database import UNVERIFIED, Database
from curriculum.files.runs import CONFIG_FILE, RESULT_FILE, read_config
from curriculum.runtime.errors import OUT_OF_MEMORY

_TO_2 = """
CREATE TABLE files (name TEXT, sha256 TEXT, PRIMARY KEY (name, sha256));
CREATE TABLE warnings (training TEXT, message TEXT, PRIMARY KEY (training, message));
CREATE TABLE began (format INTEGER NOT NULL);
INSERT INTO began VALUES (1);
"""
# Format 2 knew a collapse by its warning, kept checkpoints as the scores of tasks named "TASK at 1 of 4", and marked
# the features of folds in the names of a round's weights.
_TO_3 = """
CREATE TABLE statuses (training TEXT PRIMARY KEY, status TEXT NOT NULL, bytes INTEGER);
INSERT INTO statuses SELECT DISTINCT training, 'collapsed', NULL FROM warnings WHERE message LIKE 'Training collapsed%';
REPLACE INTO statuses SELECT DISTINCT training, 'diverged', NULL FROM runs WHERE error LIKE 'Training diverged%';
CREATE TABLE checkpoints (
    training TEXT, task TEXT, number INTEGER, tokens INTEGER, dev REAL, PRIMARY KEY (training, task, number)
);
INSERT INTO checkpoints
    SELECT training, substr(task, 1, instr(task, ' at ') - 1), CAST(substr(task, instr(task, ' at ') + 4) AS INTEGER),
        json_extract(details, '$.tokens'), value
    FROM scores WHERE task GLOB '* at [0-9]* of [0-9]*';
UPDATE rounds SET weights = replace(weights, ' (part)":', '":');
CREATE TABLE clock (seconds REAL NOT NULL);
CREATE TABLE generations (number INTEGER PRIMARY KEY, reason TEXT NOT NULL);
"""
_TO_4 = """
CREATE TABLE losses (training TEXT, tokens INTEGER, value REAL, PRIMARY KEY (training, tokens));
DROP TABLE began;
"""


def stored_identity(database: Database) -> dict[str, Any]:
    """A study's identity as it will be once it is migrated."""
    identity = database.identity
    if database.format >= 4 or not identity:
        return identity
    config = read_config(database.folder)
    if "trainer version" in identity:
        identity["method version"] = 1
    if identity.get("search.minutes") and identity["search.trials"] == 10:  # the default, which stood for no limit
        identity["search.trials"] = None
    if config.get("recipes"):
        identity["recipes"] = [Path(name).name for name in config["recipes"]]
    if identity.pop("learner.custom (code)", None):
        identity["learner"] = "custom"
    return identity


def own_files(database: Database, outputs: Sequence[str]) -> set[tuple[str, str]]:
    """The name and checksum of each file that a study wrote. Format 1 kept no record, so its outputs are presumed."""
    if database.format > 1:
        return set(database.rows("SELECT name, sha256 FROM files"))
    is_finished = (database.folder / RESULT_FILE).exists()
    return {(name, UNVERIFIED) for name in outputs if is_finished or name == CONFIG_FILE}


def migrate(database: Database, outputs: Sequence[str]) -> None:
    """`outputs` are the names of the files that its job writes."""
    if database.format == 1:  # it stored a lack of memory as the recipe's failure
        failed = database.rows("SELECT rowid, error FROM runs WHERE error IS NOT NULL")
        retried = ", ".join(str(row) for row, error in failed if OUT_OF_MEMORY.search(error))
        files = "".join(_insertion("files", *file) for file in own_files(database, outputs))
        database.migrate(f"DELETE FROM runs WHERE rowid IN ({retried}); {_TO_2} {files}", 2)
    if database.format == 2:
        database.migrate(_TO_3, 3)
    if database.format == 3:
        entries = (_insertion("identity", name, json.dumps(value)) for name, value in stored_identity(database).items())
        database.migrate("DELETE FROM identity;" + "".join(entries) + _TO_4, 4)


def _insertion(table: str, *texts: str) -> str:
    """A migration is one script, which takes no parameters."""
    values = ", ".join(f"CAST(x'{text.encode().hex()}' AS TEXT)" for text in texts)
    return f"INSERT INTO {table} VALUES ({values});"
