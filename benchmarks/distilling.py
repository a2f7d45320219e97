"""Our distilled vectors beside model2vec's own distillation of the same teacher, through the same tasks."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from benchmarks.bench import Bench
from benchmarks.measuring import timed
from curriculum.jobs.engine.running import run_job
from curriculum.learners.distil.teacher import DEFAULT_TEACHER
from curriculum.report.tables import Table, Value
from curriculum.vectors.piece_vectors import PieceVectors
from curriculum.vectors.pieces import PieceTokeniser

_WIDTH = 256
_SHORT = 32
TASKS: dict[str, dict[str, Any]] = {
    "STS Benchmark": {"name": "similarity", "dataset": "stsb"},
    "Banking77": {"name": "sentiment", "dataset": "banking77"},
    "SST": {"name": "sentiment"},
}


@cache
def model2vec_model() -> Any:
    from model2vec.distill import distill

    return distill(DEFAULT_TEACHER, pca_dims=_WIDTH, device="cpu")


def model2vec() -> PieceVectors:
    """Its rows and its tokeniser in our class, which encodes as it does."""
    model = model2vec_model()
    rows = np.asarray(model.embedding, np.float32)
    if model.token_mapping is not None:
        rows = rows[model.token_mapping]
    if model.weights is not None:
        rows = rows * model.weights[:, None]
    pieces = PieceTokeniser(PieceTokeniser.plain(model.tokenizer.to_str()))
    return PieceVectors.of(pieces, rows * ~pieces.is_mark[:, None])


def against_model2vec(bench: Bench) -> Iterator[Table]:
    places = bench.places
    corpus = {"name": "enwiki2015", "max_tokens": 19_000_000, "add": ["task"]}
    theirs = timed(model2vec)
    rows: list[list[Value]] = []
    for name, task in TASKS.items():
        ours = run_job("train", learner="distil", corpus=corpus, task=task, workers=1, **places)
        rival = run_job("evaluate", vectors=theirs.result, task=task, **places).fields["test"]
        baselines = ours.fields["baselines"]
        rows.append([name, rival, baselines["token_table"]["test"], ours.fields["test"], baselines["teacher"]["test"]])
        if name == "Banking77":
            short: dict[str, Any] = {"task": task | {"dims": [_SHORT]}, "dimensions": "prefix_task", **places}
            rival, own = (
                run_job("evaluate", vectors=each, **short).fields["test"] for each in (theirs.result, ours.vectors)
            )
            rows.append([f"{name}, the first {_SHORT} by prefix_task", rival, None, own, None])
    header = ["test", "model2vec", "token table", "distil", "teacher"]
    yield Table(f"Distilled to {_WIDTH} dimensions", header, rows, f"model2vec took {theirs.seconds:.0f} CPU seconds.")
