"""A saved search in use: after documents are added, for queries without accents, and among 500,000 passages."""

import itertools
import json
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean, median
from typing import Any
from unittest import mock

import numpy as np

from benchmarks.bench import Bench
from benchmarks.measuring import isolated, timed
from curriculum.files.reading import InputFile
from curriculum.files.text import read_lines
from curriculum.jobs.engine.running import run_job
from curriculum.report.tables import Table, Value
from curriculum.runtime.workers import single_threaded
from curriculum.serving.loading import load_model
from curriculum.tasks.readers.documents import Document
from curriculum.tasks.retrieval import ranking
from curriculum.tasks.retrieval.judgements import Query, ndcg
from curriculum.text.terms import imported_bm25s, stemmer_for
from curriculum.text.words import without_accents

_PASSAGES = 500_000
_SHORTEST = 12  # tokens of a passage
_TREEBANKS = {"fr": "fr-partut-r2.16/fr_partut-ud-train.conllu.gz", "fi": "fi-pud-r2.16/fi_pud-ud-test.conllu.gz"}


def _collection(bench: Bench, name: str) -> Any:
    return bench.task(name="retrieval", documents=f"{bench.workspace.data.given}/retrieval/{name}")


def _records(documents: Iterable[Document]) -> list[dict[str, str]]:
    return [{"id": each.id, "title": each.title, "text": each.text} for each in documents]


def _built(bench: Bench, documents: Any, **values: Any) -> Any:
    with tempfile.TemporaryDirectory() as out:
        run_job(task={"name": "retrieval", "documents": documents}, out=out, workers=1, **bench.places, **values)
        return load_model(out)


def _ndcg(search: Any, queries: Sequence[Query], ids: Sequence[str]) -> float:
    places = dict(zip(ids, itertools.count()))
    answers = search.predict(query.text for query in queries)
    return fmean(
        ndcg(q, [places.get(hit["id"], -1) for hit in each["hits"]]) for q, each in zip(queries, answers, strict=True)
    )


def added(bench: Bench) -> Iterator[Table]:
    shares = (0.02, 0.2, 0.5, 0.9)
    rows: list[list[Value]] = []
    for name in ("scifact", "cranfield", "obliqa"):
        task = _collection(bench, name)
        records = _records(task.documents)
        rows.append([name, *(task.baselines()[each]()["test"].value for each in ("bm25", "bm25_our_terms"))])
        for share in shares:
            first = round(share * len(records))
            search = _built(bench, records[:first])
            search.add(records[first:])
            rows[-1].append(_ndcg(search, task.queries["test"], [each.id for each in task.documents]))
    yield Table(
        "nDCG@10, by the share that was trained on", ["", "bm25s", "BM25 on our terms", *map(str, shares)], rows
    )


def accents(bench: Bench) -> Iterator[Table]:
    """Each sentence of a treebank is a document, and three of its longer words are its query."""
    rows: list[list[Value]] = []
    for language, path in _TREEBANKS.items():
        lines = read_lines(InputFile(Path(f"{bench.workspace.data.given}/treebanks/{path}")))
        texts = [text.removeprefix("# text = ") for _, text in lines if text.startswith("# text = ")]
        search = _built(bench, texts, corpus={"language": language})
        rng = np.random.default_rng(0)
        asked = [" ".join(rng.permutation([word for word in text.split() if len(word) > 3])[:3]) for text in texts]
        ids = [str(number + 1) for number in range(len(texts))]
        rows.append([language])
        for typed in (asked, [without_accents(text.lower()) for text in asked]):
            rows[-1].append(_ndcg(search, [Query("", text, {n: 1}) for n, text in enumerate(typed)], ids))
    yield Table("nDCG@10", ["", "as written", "in lower case, without accents"], rows)


def _milliseconds(answer: Callable[[str], object], queries: Sequence[str]) -> float:
    with single_threaded():
        return 1000 * median(timed(partial(answer, query)).wall_seconds for query in queries)


def _bm25s_milliseconds(texts: list[str], queries: Sequence[str], backend: str) -> float:
    bm25s = imported_bm25s()
    tokenised = partial(bm25s.tokenize, stemmer=stemmer_for("en"), show_progress=False)
    peer = bm25s.BM25(backend=backend)
    peer.index(tokenised(texts), show_progress=False)
    return _milliseconds(lambda query: peer.retrieve(tokenised(query), show_progress=False), queries)


def _index(documents: Path, folder: Path) -> None:
    run_job(
        task={"name": "retrieval", "documents": documents}, workers=1, cache_dir=folder / "cache", out=folder / "run"
    )


def scale(bench: Bench) -> Iterator[Table]:
    """SciFact, alone and among paragraphs of Wikipedia. From an empty cache, on one worker, without judgements."""
    task = _collection(bench, "scifact")
    queries = task.queries["test"]
    asked = [query.text for query in queries]
    ids = [each.id for each in task.documents]
    long = (bench.corpus.lengths >= _SHORTEST).nonzero()[0].tolist()
    header = ["passages", "seconds", "private GB", "model MB", "ms a query", "bm25s", "with numba", "ms to add"]
    for count in (len(ids), _PASSAGES):
        records = _records(
            [*task.documents, *(Document(f"w{n}", bench.corpus.text(n)) for n in long[: count - len(ids)])]
        )
        with tempfile.TemporaryDirectory() as name:
            documents = Path(name, "documents.jsonl")
            documents.write_text("".join(json.dumps(record) + "\n" for record in records))
            run = isolated(partial(_index, documents, Path(name)))
            megabytes = sum(path.stat().st_size for path in Path(name, "run/model").iterdir()) / 1e6
            search: Any = load_model(Path(name, "run"))
        texts = [f"{record['title']} {record['text']}" for record in records]
        row: list[Value] = [count, run.wall_seconds, run.gigabytes, megabytes]
        row.append(_milliseconds(lambda query, search=search: search.predict([query]), asked))  # type: ignore[misc]
        row += [_bm25s_milliseconds(texts, asked, backend) for backend in ("numpy", "numba")]
        shortlisted = _ndcg(search, queries, ids)
        with mock.patch.object(ranking, "SCANNED", 10**9):
            scanned = _ndcg(search, queries, ids)
        row.append(_milliseconds(lambda text, search=search: search.add({text: text}), asked))  # type: ignore[misc]
        yield Table("Indexing", [*header, "nDCG@10", "with a full scan"], [[*row, shortlisted, scanned]])
