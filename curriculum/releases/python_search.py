"""A search that release 1 ran from Python wrote no `result.json`, and kept its winner's matrix without the words."""

import json
from contextlib import closing
from pathlib import Path
from statistics import fmean
from typing import Any

from curriculum.corpus.corpus import Corpus
from curriculum.features.matrix import unit_length
from curriculum.files.runs import RESULT_FILE, STUDY_FILE
from curriculum.releases.results import upgraded_result
from curriculum.runtime.atomic import write_json
from curriculum.runtime.cache import fingerprint
from curriculum.search.ladder import FIXED_ORDERS
from curriculum.stats.interval import paired_difference
from curriculum.stats.scores import Scores
from curriculum.study.confirmation import fresh_label, fresh_seeds
from curriculum.study.kept import KEPT_FOLDER, load_arrays
from curriculum.study.store import Store, read_scores
from curriculum.vectors.vectors import corpus_vectors

_WINNER = f"{KEPT_FOLDER}/winner.npz"
_METRICS = {"similarity": "Spearman's rho × 100", "ner": "F1", "parse": "UAS", "custom": "score"}


def write_missing_result(folder: Path) -> bool:
    """Whether the folder held such a search that had finished. It then has a result from now on."""
    if not (folder / STUDY_FILE).exists():
        return False
    with closing(Store(folder)) as store:
        if not is_finished_without_a_result(store):
            return False
        write_result(store)
    return True


def is_finished_without_a_result(store: Store) -> bool:
    identity = store.identity
    if store.database.format != 1 or identity.get("job") != "search" or (store.folder / RESULT_FILE).exists():
        return False
    looks = len(store.test_looks())
    if looks:  # one for the winner, and one for each of three conditions on each fresh seed
        return bool(looks >= 1 + 3 * identity["search.confirm_seeds"])
    ((trials,),) = store.database.rows("SELECT count(DISTINCT label) FROM runs WHERE label GLOB 'trial *'")
    return bool(identity.get("task.test", fingerprint([])) == fingerprint([]) and trials >= identity["search.trials"])


def write_result(store: Store) -> None:
    identity = store.identity
    task = store.database.rows("SELECT task FROM scores LIMIT 1")[0][0]
    dev, test = (read_scores(store.folder, task, split) for split in ("dev", "test"))
    trials = _trials(store)
    winner = max((trial for trial in trials if trial["dev"] is not None), key=lambda trial: trial["dev"])
    label = f"trial {trials.index(winner) + 1}"
    scores = {split: found[label] for split, found in (("dev", dev), ("test", test)) if label in found}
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
        "seconds": store.seconds(),
        "seed": identity["seed"],
        "test_looks": store.test_looks(),
        "settings": identity,
    }
    if fresh_label("winner", 1) in test:
        fields["confirmation"] = _confirmation(dev, test, identity["seed"], identity["search.confirm_seeds"])
        fields["verdict"] = fields["confirmation"]["verdict"]
    write_json(store.folder / RESULT_FILE, upgraded_result(fields) | {"vectors": {"file": _WINNER}})


def add_words(store: Store, corpus: Corpus) -> None:
    """Makes a vector file of the winner's matrix, now that its corpus is at hand."""
    if store.database.format != 1 or (store.folder / _WINNER).exists():
        return
    for file in (store.folder / KEPT_FOLDER).glob("*.vectors.npz"):
        matrix = (load_arrays(file) or {}).get("matrix")
        if matrix is not None and len(matrix) == len(corpus.vocabulary.words):
            corpus_vectors(corpus, matrix).save(store.folder / _WINNER)


def _trials(store: Store) -> list[dict[str, Any]]:
    rounds = store.database.rows("SELECT weights FROM rounds ORDER BY first_trial")
    points = [point for (weights,) in rounds for point in json.loads(weights)][: store.identity["search.trials"]]
    by_weights: dict[str, dict[str, Any]] = {}  # equal trials shared one training, under the first one's label
    for number, weights in enumerate(map(unit_length, points), 1):
        label = f"trial {number}"
        repeats = store.database.rows("SELECT value FROM scores WHERE split = 'dev' AND label = ?", label)
        ((error,),) = store.database.rows("SELECT max(error) FROM runs WHERE label = ?", label)
        dev = fmean(value for (value,) in repeats) if repeats and not error else None
        by_weights.setdefault(repr(weights), {"weights": weights, "dev": dev, "error": error})
    return [by_weights[repr(unit_length(point))] for point in points]


def _confirmation(dev: dict[str, Scores], test: dict[str, Scores], seed: int, count: int) -> dict[str, Any]:
    def on_fresh_seeds(scores: dict[str, Scores], condition: str) -> list[Scores]:
        return [scores[fresh_label(condition, number + 1)] for number in range(count)]

    fixed = {str(order): dev[order].value for order in FIXED_ORDERS}
    best = max(fixed, key=fixed.__getitem__)
    won = on_fresh_seeds(test, "winner")
    fields = paired_difference(won, on_fresh_seeds(test, "shuffled"), seed).fields()
    for condition in ("winner", "shuffled"):
        for split, scores in (("dev", dev), ("test", test)):
            fields[f"{condition}_{split}"] = [each.value for each in on_fresh_seeds(scores, condition)]
    return fields | {
        "seeds": fresh_seeds(seed, count),
        "fixed_orders_dev": fixed,
        "best_fixed_order": best,
        "against_best_fixed_order": paired_difference(won, on_fresh_seeds(test, best), seed).fields(),
    }
