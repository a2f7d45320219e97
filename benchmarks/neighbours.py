"""Keeping neighbours in a prefix, and finding them fast, beside gensim and faiss."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.bench import Bench
from benchmarks.measuring import timed
from curriculum.models.rotations import ROTATIONS
from curriculum.report.tables import Table, Value
from curriculum.runtime.workers import single_threaded
from curriculum.vectors.loading import load_vectors
from curriculum.vectors.nearest import NeighbourSearch, unit
from curriculum.vectors.rotation import Rotation, principal_axes
from curriculum.vectors.vectors import save_vectors

_WIDTHS, _QUERIES = (5, 10, 20, 50, 75, 100), 2000


def rotations(bench: Bench) -> Iterator[Table]:
    """Each is fitted to the even rows, and queried with odd ones."""
    matrix = bench.fused.result.matrix
    rows = np.random.default_rng(1).permutation(np.arange(1, len(matrix), 2))[:_QUERIES]

    def nearest(changed: Any) -> list[set[int]]:
        return [set(found.tolist()) for found, _ in NeighbourSearch(changed).exact(changed[rows], rows, 10)]

    methods = {name: fit(matrix[::2]) for name, fit in ROTATIONS.items()}
    methods["uncentred PCA"] = Rotation(np.zeros(1, np.float32), principal_axes(matrix[::2]))
    truths, turned = nearest(matrix), {name: rotation.apply(matrix) for name, rotation in methods.items()}
    table: list[list[Value]] = [
        [name, *(_recall(nearest(np.ascontiguousarray(each[:, :k])), truths) for k in _WIDTHS)]
        for name, each in turned.items()
    ]
    yield Table(
        "Recall of the ten nearest (%), by the first k dimensions", ["", *map(str, _WIDTHS)], table, digits=".1f"
    )


def _recall(found: list[set[Any]], truths: list[set[Any]]) -> float:
    return 10 * float(np.mean([len(ours & true) for ours, true in zip(found, truths, strict=True)]))


def search(bench: Bench) -> Iterator[Table]:
    import faiss
    from gensim.models import KeyedVectors

    vectors, keyed, rows = bench.trained(bench.corpus, dim=300).result, KeyedVectors(300), list[list[Value]]()
    keyed.add_vectors(vectors.words, vectors.matrix)
    words = [vectors.words[row] for row in np.random.default_rng(1).permutation(len(vectors))[:1000]]
    words = [word for word in words if vectors.words[vectors.row(word)] == word]
    units, megabytes = unit(vectors.matrix), vectors.matrix.nbytes / 1e6
    faiss.omp_set_num_threads(1)
    flat, graph = faiss.IndexFlatIP(300), faiss.IndexHNSWFlat(300, 16, faiss.METRIC_INNER_PRODUCT)

    def in_faiss(index: Any, word: str) -> list[tuple[str, float]]:
        found = index.search(units[[own := vectors.row(word)]], 11)[1][0].tolist()
        return [(vectors.words[row], 0.0) for row in found if row != own][:10]

    def measure(name: str, ask: Callable[[str], Any], build: float, size: float) -> None:
        run = timed(lambda: [set(dict(ask(word))) for word in words])
        rows.append(
            [
                name,
                _recall(run.result, truths),
                1e3 * run.seconds / len(words),
                exact.seconds / run.seconds,
                build,
                size,
            ]
        )

    with single_threaded(), tempfile.TemporaryDirectory() as folder:
        build = timed(keyed.fill_norms).seconds
        exact = timed(lambda: [set(dict(keyed.most_similar(word))) for word in words])
        truths = exact.result
        rows.append(["gensim", 100.0, 1e3 * exact.seconds / len(words), 1.0, build, megabytes])
        save_vectors(vectors, Path(folder, "vectors.npz"), dtype="int8")
        for name, each, size in (
            ("nearest", vectors, megabytes),
            ("nearest, mapped int8", load_vectors(Path(folder, "vectors.npz"), mmap=True), 0),
        ):
            build, plan = timed(partial(each.nearest, words[0])).seconds, each._neighbours._search.plan(10, 0.97)
            assert plan
            measure(
                f"{name} (prefix {plan.prefix}, shortlist {plan.shortlist})",
                each.nearest,
                build,
                size + plan.prefix * len(each) / 1e6,
            )
        measure("faiss, flat", partial(in_faiss, flat), timed(lambda: flat.add(units)).seconds, megabytes)
        build, size = timed(lambda: graph.add(units)).seconds, faiss.serialize_index(graph).nbytes / 1e6
        for effort in (32, 64, 128, 256):
            graph.hnsw.efSearch = effort
            measure(f"faiss, HNSW16, efSearch {effort}", partial(in_faiss, graph), build, size)
    header = ["", "recall (%)", "ms a query", "× gensim", "build seconds", "MB in memory"]
    yield Table(f"The ten nearest of {len(vectors):,} words at width 300, one query at a time", header, rows)
