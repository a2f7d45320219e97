"""How often the confirmation's verdict is wrong, on simulated scores whose true difference is known.

Each system gives each item a latent quality: the item's own, plus how well the system suits that item (item noise),
plus the run's luck (seed noise). Correctness, spans or a cosine follow from that.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from benchmarks.bench import Bench
from curriculum.corpus.settings import CorpusSettings
from curriculum.features.matrix import Features
from curriculum.jobs.engine.running import run_job
from curriculum.report.tables import Table, Value
from curriculum.runtime.workers import single_threaded
from curriculum.stats.interval import Difference, paired_difference
from curriculum.stats.scores import Scores

NOISES = {"seeds": (0.25, 0.0), "items": (0.0, 0.5), "both": (0.1, 0.5)}
METRICS = ("accuracy", "f1", "rho")


@dataclass(frozen=True)
class Simulation:
    metric: str
    noise: str
    items: int = 300
    seeds: int = 5

    def _systems(self, advantage: float, items: int, seeds: int, rng: np.random.Generator) -> list[list[Scores]]:
        of_seeds, of_items = NOISES[self.noise]
        shared, ratings, systems = rng.normal(size=items), rng.normal(size=items), []
        for level in (advantage, 0.0):
            suited = shared + of_items * rng.normal(size=items)
            lucks = level + of_seeds * rng.normal(size=seeds)
            systems.append([self._scores(luck, suited + of_seeds * rng.normal(size=items), ratings) for luck in lucks])
        return systems

    def _scores(self, level: float, latent: np.ndarray, ratings: np.ndarray) -> Scores:
        quality, ones = 0.5 + level + latent, np.ones_like(latent)
        columns = {
            "accuracy": [quality > 0, ones],
            "f1": [np.digitize(quality, [-0.5, 0.3]), 2.0 + (quality < -1) - (np.abs(quality + 0.1) < 0.2), 2 * ones],
            "rho": [ratings, ratings * np.exp(level) + latent, 0 * ones],
        }[self.metric]
        return Scores(self.metric, np.stack(columns, axis=1)[None].astype(np.float64), np.arange(len(latent)))

    def studies(self, advantage: float, runs: int, seed: int) -> list[Difference]:
        rng = np.random.default_rng(seed)
        with single_threaded():
            systems = (self._systems(advantage, self.items, self.seeds, rng) for _ in range(runs))
            return [paired_difference(first, second, run) for run, (first, second) in enumerate(systems)]

    def advantage_for(self, effect: float) -> float:
        """The latent advantage whose true effect is this many points, by bisection on a large population."""

        def gain(advantage: float) -> float:
            first = self._systems(advantage, 4000, 20, np.random.default_rng(0))[0]
            return fmean(scores.value for scores in first)

        low, high, baseline = 0.0, 3.0, gain(0.0)
        for _ in range(11):
            middle = (low + high) / 2
            low, high = (middle, high) if gain(middle) - baseline < effect else (low, middle)
        return (low + high) / 2

    def rates(self, runs: int) -> tuple[float, float, float]:
        """Percent of false `better` and false `worse`, and of `better` at the mean stated detectable effect."""
        null = self.studies(0.0, runs, 1)
        verdicts = Counter(study.verdict for study in null)
        real = self.studies(self.advantage_for(fmean(study.detectable for study in null)), runs, 2)
        found = sum(study.verdict == "better" for study in real)
        return 100 * verdicts["better"] / runs, 100 * verdicts["worse"] / runs, 100 * found / runs


def table(bench: Bench) -> Iterator[Table]:
    rows: list[list[Value]] = [
        [metric, noise, *Simulation(metric, noise).rates(2000)] for metric in METRICS for noise in NOISES
    ]
    header = ["metric", "noise", "false better (%)", "false worse (%)", "detectable effect found (%)"]
    yield Table("Calibration over 2,000 studies a case", header, rows, digits=".1f")


def by_seeds(bench: Bench) -> Iterator[Table]:
    def false_verdicts(noise: str, seeds: int) -> float:
        null = Simulation("accuracy", noise, seeds=seeds).studies(0.0, 2000, 1)
        return 100 * fmean(study.verdict != "no_detectable_difference" for study in null)

    rows: list[list[Value]] = [[seeds, *(false_verdicts(noise, seeds) for noise in NOISES)] for seeds in (2, 3, 4, 10)]
    header = ["seeds", *(f"noise from {noise}" for noise in NOISES)]
    yield Table("False verdicts of either kind (%), for accuracy", header, rows, digits=".1f")


def noise_feature(bench: Bench) -> Iterator[Table]:
    """Real ladders whose only feature is noise, so that sampling and ordering by it can gain nothing but luck."""
    corpus, found = bench.prepared(CorpusSettings(max_tokens=100_000)), []
    for seed in range(60):
        features = Features({"noise": np.random.default_rng(seed).normal(size=len(corpus))})
        search = {"name": "random", "space": ["sampling", "order"], "trials": 6}
        given: dict[str, Any] = {
            "search": search,
            "embedding": {"dim": 32, "epochs": 10},
            "task": {"dev": "men"},
            "workers": 1,
        }
        found.append(
            run_job(corpus=corpus, features=features, seed=seed, data_dir=bench.workspace.data.given, **given).fields
        )
    verdicts = Counter(each["verdict"] for each in found)
    with_a_dev_gain = sum(len(each["dropped"]) < 2 for each in found)
    row: list[Value] = [len(found), with_a_dev_gain, verdicts["better"], verdicts["worse"]]
    yield Table("Searches over a feature of pure noise", ["searches", "with a gain on dev", "better", "worse"], [row])
