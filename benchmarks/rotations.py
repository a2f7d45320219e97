"""The rotations against each other, as means over three trainings. MEN is where `prefix_cosine` was developed."""

from collections.abc import Iterator
from statistics import fmean

from benchmarks.bench import Bench
from curriculum.api import train
from curriculum.learners.rotating import rotated
from curriculum.learners.word2vec.settings import EmbeddingSettings
from curriculum.models.rotations import ROTATIONS
from curriculum.report.tables import Table, Value

_WIDTHS = (5, 10, 20, 50, 100)
_HELD_OUT = ("wordsim353", "simlex999", "rw", "mturk287", "mturk771")


def table(bench: Bench) -> Iterator[Table]:
    corpus, task = bench.quarter(lowercase=True, min_count=5), bench.task(dev="men", test=_HELD_OUT)
    plain = [train(corpus, embedding=EmbeddingSettings(negatives=5, epochs=10), seed=seed) for seed in range(3)]
    methods = {method: [rotated(vectors, method) for vectors in plain] for method in ("plain", *ROTATIONS)}
    for split in task.splits:
        scores = {
            method: [[task.score({}, vectors.cut(k), split, "cpu") for vectors in seeds] for k in _WIDTHS]
            for method, seeds in methods.items()
        }
        name = "MEN" if split == "dev" else "mean of the other five"
        rows: list[list[Value]] = [
            [name, method, *(fmean(s.value for s in seeds) for seeds in curve)] for method, curve in scores.items()
        ]
        rows += [
            [name, method, *(fmean(s.details[name] for s in seeds) for seeds in scores[method])]
            for name in (_HELD_OUT if split == "test" else ())
            for method in ROTATIONS
        ]
        yield Table(f"The first k dimensions: {split}", ["set", "method", *map(str, _WIDTHS)], rows, digits=".1f")
