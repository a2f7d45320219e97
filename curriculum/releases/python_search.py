"""A migration of a `study.sqlite` of format 1 that a Python search left: it gains the `result.json` that it lacks."""

import json
import math
from statistics import fmean
from typing import Any

from numpy.typing import NDArray

from curriculum.files.arrays import read_arrays
from curriculum.files.database import Database
from curriculum.files.runs import RESULT_FILE
from curriculum.releases.results import upgraded_result
from curriculum.runtime.atomic import write_json
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.seeds import derive_seed
from curriculum.stats.interval import paired_difference
from curriculum.stats.scores import SCORE_COLUMNS, Scores

WINNER_FILE = "trials/winner.npz"  # it kept its winner's matrix without the words, so this needs the corpus
_METRICS = {"similarity": "Spearman's rho × 100", "ner": "F1", "parse": "UAS", "custom": "score"}
_FIXED_ORDERS = ("long_first", "short_first", "original")


def add_missing_result(database: Database) -> bool:
    """Whether it is such a search that had finished. It then has a result from now on."""
    if is_missing := is_finished_without_a_result(database):
        _write_result(database)
    return is_missing


def is_finished_without_a_result(database: Database) -> bool:
    identity = database.identity
    if database.format != 1 or identity.get("job") != "search" or (database.folder / RESULT_FILE).exists():
        return False
    looks = len(_looks(database))
    if looks:  # one for the winner, and one for each of three conditions on each fresh seed
        return bool(looks >= 1 + 3 * identity["search.confirm_seeds"])
    ((trials,),) = database.rows("SELECT count(DISTINCT label) FROM runs WHERE label GLOB 'trial *'")
    return bool(identity.get("task.test", fingerprint([])) == fingerprint([]) and trials >= identity["search.trials"])


def _write_result(database: Database) -> None:
    identity = database.identity
    task = database.rows("SELECT task FROM scores LIMIT 1")[0][0]
    dev, test = (_scores(database, split) for split in ("dev", "test"))
    trials = _trials(database)
    winner = max((trial for trial in trials if trial["dev"] is not None), key=lambda trial: trial["dev"])
    label = f"trial {trials.index(winner) + 1}"
    scores = {split: found[label] for split, found in (("dev", dev), ("test", test)) if label in found}
    (seconds,) = database.rows("SELECT total(train_seconds), total(evaluate_seconds) FROM runs")
    fields = {
        "format": 1,
        "job": "search",
        "dev": winner["dev"],
        "test": scores["test"].value if "test" in scores else None,
        "metric": _METRICS.get(task, "accuracy"),
        "details": {split: each.details for split, each in scores.items()},
        "weights": winner["weights"],
        "verdict": "unconfirmed",
        "trials": trials,
        "seconds": dict(zip(("train", "evaluate"), seconds, strict=True)),
        "seed": identity["seed"],
        "test_looks": _looks(database),
        "settings": identity,
    }
    if "winner, fresh seed 1" in test:
        fields["confirmation"] = _confirmation(dev, test, identity["seed"], identity["search.confirm_seeds"])
        fields["verdict"] = fields["confirmation"]["verdict"]
    write_json(database.folder / RESULT_FILE, upgraded_result(fields) | {"vectors": {"file": WINNER_FILE}})


def wordless_winners(database: Database) -> list[NDArray[Any]]:
    """The matrices that such a search kept, unless one has been made into `WINNER_FILE`."""
    if database.format != 1 or (database.folder / WINNER_FILE).exists():
        return []
    return [read_arrays(file)["matrix"] for file in database.folder.glob("trials/*.vectors.npz")]


def _scores(database: Database, split: str) -> dict[str, Scores]:
    rows = database.rows(f"SELECT label, {SCORE_COLUMNS} FROM scores WHERE split = ? ORDER BY rowid", split)
    return {label: Scores.from_row(*stored) for label, *stored in rows}


def _looks(database: Database) -> list[dict[str, Any]]:
    rows = database.rows("SELECT task, label, value FROM scores WHERE split = 'test' ORDER BY task, label, value")
    return [{"task": task, "vectors": label, "test": value} for task, label, value in rows]


def _unit_length(weights: dict[str, float]) -> dict[str, float]:
    return {name: weight / math.hypot(*weights.values()) for name, weight in weights.items()}


def _trials(database: Database) -> list[dict[str, Any]]:
    rounds = database.rows("SELECT weights FROM rounds ORDER BY first_trial")
    points = [point for (weights,) in rounds for point in json.loads(weights)][: database.identity["search.trials"]]
    by_weights: dict[str, dict[str, Any]] = {}  # equal trials shared one training, under the first one's label
    for number, weights in enumerate(map(_unit_length, points), 1):
        label = f"trial {number}"
        repeats = database.rows("SELECT value FROM scores WHERE split = 'dev' AND label = ?", label)
        ((error,),) = database.rows("SELECT max(error) FROM runs WHERE label = ?", label)
        dev = fmean(value for (value,) in repeats) if repeats and not error else None
        by_weights.setdefault(repr(weights), {"weights": weights, "dev": dev, "error": error})
    return [by_weights[repr(_unit_length(point))] for point in points]


def _confirmation(dev: dict[str, Scores], test: dict[str, Scores], seed: int, count: int) -> dict[str, Any]:
    def on_fresh_seeds(scores: dict[str, Scores], condition: str) -> list[Scores]:
        return [scores[f"{condition}, fresh seed {number + 1}"] for number in range(count)]

    fixed = {str(order): dev[order].value for order in _FIXED_ORDERS}
    best = max(fixed, key=fixed.__getitem__)
    won = on_fresh_seeds(test, "winner")
    fields = paired_difference(won, on_fresh_seeds(test, "shuffled"), seed).as_gain().as_json()
    for condition in ("winner", "shuffled"):
        for split, scores in (("dev", dev), ("test", test)):
            fields[f"{condition}_{split}"] = [each.value for each in on_fresh_seeds(scores, condition)]
    return fields | {
        "seeds": [derive_seed(seed, "confirm", number) for number in range(count)],
        "fixed_orders_dev": fixed,
        "best_fixed_order": best,
        "against_best_fixed_order": paired_difference(won, on_fresh_seeds(test, best), seed).as_gain().as_json(),
    }
