"""Brings `study.sqlite` up to today's format. Every stored score stays."""

from curriculum.files.runs import RESULT_FILE, read_config, read_result
from curriculum.runtime.errors import OUT_OF_MEMORY
from curriculum.study.store import Store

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
_DISTRUSTED = "INSERT INTO generations (reason) VALUES ('format 2 did not record what a training withheld');"


def migrate(store: Store) -> None:
    database = store.database
    if database.format == 1:  # it stored a lack of memory as the recipe's failure
        failed = database.rows("SELECT rowid, error FROM runs WHERE error IS NOT NULL")
        retried = ", ".join(str(row) for row, error in failed if OUT_OF_MEMORY.search(error))
        database.migrate(f"DELETE FROM runs WHERE rowid IN ({retried}); {_TO_2}", 2)
    if database.format == 2:
        database.migrate(_TO_3 + _DISTRUSTED if _withheld_under_a_plain_key(store) else _TO_3, 3)


def _withheld_under_a_plain_key(store: Store) -> bool:
    """A run of `recipe=` shared its key with the run that withheld nothing, so its stored model may be either's."""
    if store.first_format != 2 or not read_config(store.folder).get("recipe"):
        return False
    if not (store.folder / RESULT_FILE).exists():
        return True
    return read_result(store.folder).get("plan", {}).get("withheld", 1) > 0
