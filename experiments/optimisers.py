"""Compares optimisers by training the winners of their searches again, on seeds that no search saw.

    python -m experiments.optimisers SWEEP OUT

SWEEP holds a search for each optimiser and seed, alike in all else. OUT keeps the new trainings, and may be resumed.
"""

import itertools
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from curriculum.files.runs import RESULT_FILE, read_config, read_result
from curriculum.plans.curriculum import Order
from curriculum.report.tables import Table, Value, signed_interval
from curriculum.search.ladder import FIXED_ORDERS
from curriculum.stats.interval import paired_difference
from curriculum.stats.scores import Scores
from curriculum.study.confirmation import fresh_seeds
from curriculum.study.trial import Outcome, Trial
from curriculum.tasks.task import Split
from experiments.studies import study_of

FRESH_SEEDS = 3  # for each search
_SPLITS: tuple[Split, ...] = ("dev", "test")
Orders = dict[str, dict[int, Order]]  # by optimiser and the search's seed


def retrained(run: Path, orders: Orders, out: Path) -> dict[tuple[str, Split], list[Scores]]:
    """By optimiser and split, one score for each search: its winner's mean over the fresh seeds."""
    with study_of(read_config(run) | {"workers": None}, out) as (study, recipe):
        (task,) = study.tasks
        trials = {
            (name, seed, fresh): Trial(recipe.with_curriculum(order=order), fresh, (task,), f"{name} {seed}", test=True)
            for name, by_seed in orders.items()
            for seed, order in by_seed.items()
            for fresh in fresh_seeds(seed, FRESH_SEEDS)
        }
        outcomes = dict(zip(trials, study.run(list(trials.values())), strict=True))
    return {
        (name, split): [
            _mean([outcomes[name, seed, fresh] for fresh in fresh_seeds(seed, FRESH_SEEDS)], task, split)
            for seed in sorted(by_seed)
        ]
        for name, by_seed in orders.items()
        for split in _SPLITS
    }


def _mean(outcomes: Sequence[Outcome], task: str, split: Split) -> Scores:
    scores = [outcome.scores[task, split] for outcome in outcomes]
    return Scores(scores[0].reducer, np.concatenate([one.items for one in scores]), scores[0].groups)


def main(sweep: Path, out: Path) -> None:
    runs = {path.parent: read_result(path) for path in sorted(sweep.glob(f"*/{RESULT_FILE}"))}
    baselines: tuple[Order, ...] = ("shuffled", *FIXED_ORDERS)
    orders: Orders = {str(order): {run["seed"]: order for run in runs.values()} for order in baselines}
    claimed: dict[str, list[float]] = {}
    for run in runs.values():
        orders.setdefault(name := run["settings"]["search.name"], {})[run["seed"]] = run["weights"]
        claimed.setdefault(name, []).append(run["dev"])
    scores = retrained(min(runs), orders, out)
    rows: list[list[Value]] = [
        [name, fmean(claimed[name]) if name in claimed else None]
        + [fmean(search.value for search in scores[name, split]) for split in _SPLITS]
        for name in orders
    ]
    print(Table("Winners", ["order", "dev in the search", "dev, fresh seeds", "test, fresh seeds"], rows).markdown())
    rows = []
    fixed = max(map(str, FIXED_ORDERS), key=lambda name: fmean(search.value for search in scores[name, "dev"]))
    for first, second in (*itertools.product(claimed, ("shuffled", fixed)), *itertools.combinations(claimed, 2)):
        differences = (paired_difference(scores[first, split], scores[second, split], 0) for split in _SPLITS)
        rows.append([f"{first} − {second}", *(signed_interval(d.mean, d.low, d.high) for d in differences)])
    print(Table("Differences on fresh seeds", ["", *_SPLITS], rows).markdown())
    weights = {name: [run["weights"][name] for run in runs.values()] for name in runs[min(runs)]["weights"]}
    largest = sorted(weights, key=lambda name: -abs(fmean(weights[name])))[:5]
    rows = [[name, fmean(weights[name]), sum(weight > 0 for weight in weights[name])] for name in largest]
    print(Table("Largest mean weights", ["feature", "mean", f"positive, of {len(runs)}"], rows).markdown())
    lengths = [run["length_correlation"] for run in runs.values()]
    print(f"The winners' rank correlations with length: {min(lengths):+.2f} to {max(lengths):+.2f}.")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
