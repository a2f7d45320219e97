"""What a study has stored: what it ran on, what was proposed, and each finished trial."""

import json
from contextlib import closing
from pathlib import Path
from typing import Any

from curriculum.fields.training import Look
from curriculum.files.database import Database, connected, known_format, named_errors
from curriculum.files.runs import STUDY_FILE
from curriculum.learners.learner import Status
from curriculum.runtime.ranges import Point
from curriculum.stats.scores import SCORE_COLUMNS, Scores
from curriculum.study.identity import PEEKED, SEEDS, Identity, changes
from curriculum.study.trial import Checkpoint, Outcome

_OF_THE_TRIALS = ("identity", "rounds", "runs", "scores", "checkpoints", "losses", "statuses", "warnings", "clock")


class Store:
    """Holds the folder's lock until it is closed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.database = Database(folder)

    def close(self) -> None:
        self.database.close()

    @property
    def identity(self) -> Identity:
        return self.database.identity

    def bind(self, identity: Identity) -> None:
        """Records an identity that the study accepts."""
        seeds = {name: identity[name] for name in SEEDS if name in identity}
        if changes(self.identity, seeds) and self.test_looks():
            identity = identity | {PEEKED: True}
        is_bound = bool(self.identity)
        with self.database.transaction() as database:
            if not is_bound:
                for table in _OF_THE_TRIALS:
                    database.execute(f"DELETE FROM {table}")
            rows = [(name, json.dumps(value)) for name, value in identity.items()]
            database.executemany("INSERT OR REPLACE INTO identity VALUES (?, ?)", rows)

    @property
    def peeked(self) -> bool:
        """Whether seeds were added after test data had been scored, so that the intervals are not calibrated."""
        return PEEKED in self.identity

    def start_generation(self, reason: str) -> None:
        """Keeps all stored trials and rounds, but finds none of them again, so that today's code runs them afresh."""
        with self.database.transaction() as database:
            database.execute("INSERT INTO generations (reason) VALUES (?)", (reason,))
            database.execute("DELETE FROM clock")

    def in_generation(self, name: str) -> str:
        """The name under which the present generation stores a training or a search."""
        ((number,),) = self.database.rows("SELECT max(number) FROM generations")
        return f"{name}-{number}" if number else name

    @property
    def clock(self) -> float:
        """The seconds of a search's budget that earlier runs in this folder have spent."""
        return float(self.database.rows("SELECT total(seconds) FROM clock")[0][0])

    def set_clock(self, seconds: float) -> None:
        with self.database.transaction() as database:
            database.execute("DELETE FROM clock")
            database.execute("INSERT INTO clock VALUES (?)", (seconds,))

    def written(self) -> set[tuple[str, str]]:
        """The name and SHA-256 of every file that was ever written beside the store."""
        return set(self.database.rows("SELECT name, sha256 FROM files"))

    def add_file(self, name: str, sha256: str) -> None:
        with self.database.transaction() as database:
            database.execute("INSERT OR IGNORE INTO files VALUES (?, ?)", (name, sha256))

    def round(self, search: str, first_trial: int) -> list[Point] | None:
        query = "SELECT weights FROM rounds WHERE search = ? AND first_trial = ?"
        rows = self.database.rows(query, self.in_generation(search), first_trial)
        return json.loads(rows[0][0]) if rows else None

    def add_round(self, search: str, first_trial: int, points: list[Point]) -> None:
        row = self.in_generation(search), first_trial, json.dumps(points)
        with self.database.transaction() as database:
            database.execute("INSERT INTO rounds VALUES (?, ?, ?)", row)

    def add(self, key: str, label: str, outcome: Outcome) -> None:
        """Stores a finished run in one transaction. A score that is there already stands."""
        key = self.in_generation(key)
        with self.database.transaction() as database:
            run = key, label, outcome.error, outcome.seconds.get("train", 0), outcome.seconds.get("evaluate", 0)
            database.execute("INSERT INTO runs VALUES (?, ?, ?, ?, ?)", run)
            database.execute(
                "INSERT OR IGNORE INTO statuses VALUES (?, ?, ?)", (key, outcome.status.value, outcome.bytes)
            )
            database.executemany(
                "INSERT OR IGNORE INTO losses VALUES (?, ?, ?)", [(key, *each) for each in outcome.loss]
            )
            for warning in outcome.warnings:
                database.execute("INSERT OR IGNORE INTO warnings VALUES (?, ?)", (key, warning))
            for (task, split), scores in outcome.scores.items():
                row = key, task, split, label, scores.value, *scores.as_row()
                database.execute("INSERT OR IGNORE INTO scores VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
            for task, checkpoints in outcome.checkpoints.items():
                rows = [(key, task, number, *checkpoint) for number, checkpoint in enumerate(checkpoints, 1)]
                database.executemany("INSERT OR IGNORE INTO checkpoints VALUES (?, ?, ?, ?, ?)", rows)

    def outcome(self, key: str) -> Outcome:
        """All that is stored about a training."""
        key = self.in_generation(key)

        def select(columns: str, table: str, order: str = "rowid") -> list[Any]:
            return self.database.rows(f"SELECT {columns} FROM {table} WHERE training = ? ORDER BY {order}", key)

        outcome = Outcome()
        for task, split, *stored in select(f"task, split, {SCORE_COLUMNS}", "scores"):
            outcome.scores[task, split] = Scores.from_row(*stored)
        for task, tokens, dev in select("task, tokens, dev", "checkpoints", "number"):
            outcome.checkpoints.setdefault(task, []).append(Checkpoint(tokens, dev))
        outcome.loss = select("tokens, value", "losses", "tokens")
        for status, size in select("status, bytes", "statuses"):
            outcome.status = Status(status)
            outcome.bytes = size
        outcome.error = select("max(error)", "runs")[0][0]
        for train, evaluate in select("train_seconds, evaluate_seconds", "runs")[:1]:
            outcome.seconds = {"train": train, "evaluate": evaluate}
        outcome.warnings = [message for (message,) in select("message", "warnings")]
        return outcome

    def test_looks(self) -> list[Look]:
        """Every score that was ever computed on test data in this folder."""
        query = "SELECT task, label, value FROM scores WHERE split = 'test' ORDER BY task, label, value"
        return [Look(task=task, vectors=label, test=value) for task, label, value in self.database.rows(query)]

    def count_trainings(self) -> int:
        return int(self.database.rows("SELECT count(DISTINCT training) FROM runs")[0][0])

    def best_trial(self, task: str, sign: int) -> tuple[str, float] | None:
        """The label and the dev score of the best sound trial of a search so far."""
        rows = self.database.rows(
            "SELECT label, value FROM scores LEFT JOIN statuses USING (training) WHERE task = ? AND split = 'dev' "
            "AND label GLOB '*trial *' AND status IS NOT 'collapsed' ORDER BY value * ? DESC LIMIT 1",
            task,
            sign,
        )
        return rows[0] if rows else None

    def seconds(self) -> dict[str, float]:
        ((train, evaluate),) = self.database.rows("SELECT total(train_seconds), total(evaluate_seconds) FROM runs")
        return {"train": train, "evaluate": evaluate}


def read_scores(folder: Path, task: str, split: str) -> dict[str, Scores]:
    """A task's stored scores by their trials' labels, the latest of each."""
    return dict(_read(folder, "task = ? AND split = ?", task, split))


def read_split_scores(folder: Path, split: str) -> list[Scores]:
    return [scores for _, scores in _read(folder, "split = ?", split)]


def _read(folder: Path, condition: str, *values: str) -> list[tuple[str, Scores]]:
    """It takes no lock and writes nothing."""
    path = folder / STUDY_FILE
    with named_errors(path), closing(connected(path, "mode=ro")) as database:
        known_format(database, path)
        query = f"SELECT label, {SCORE_COLUMNS} FROM scores WHERE {condition} ORDER BY rowid"
        return [(label, Scores.from_row(*stored)) for label, *stored in database.execute(query, values)]
