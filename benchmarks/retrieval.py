"""Search over documents: its scores beside other models', what a search of settings adds, and its speed and size."""

import itertools
import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from benchmarks.bench import Bench
from benchmarks.distilling import model2vec
from benchmarks.measuring import isolated, timed
from curriculum.features.matrix import Features
from curriculum.jobs.engine.running import checked_request, load, run_job
from curriculum.learners.contrastive.learner import BATCH, Contrastive, ContrastiveSettings
from curriculum.report.tables import Table, Value, signed_interval
from curriculum.runtime.workers import Pool, single_threaded
from curriculum.serving.loading import load_model

COLLECTIONS = ("scifact", "cranfield", "obliqa")
_PASSAGES = (100_000, 500_000)
_SHORTEST = 12  # tokens of a passage
_TIMED_STEPS = 40


def _run(bench: Bench, name: str, job: str = "train", model: str = "full", **values: Any) -> dict[str, Any]:
    task = {"name": "retrieval", "documents": f"{bench.workspace.data.given}/retrieval/{name}", "model": model}
    return run_job(job, task=task, workers=1, **bench.places, **values).fields


def scores(bench: Bench) -> Iterator[Table]:
    for name in COLLECTIONS:
        rows: list[list[Value]] = []
        for pairs in (0, None) if name != "cranfield" else (0,):
            fields = _run(bench, name, learner={"pairs": pairs})
            dev, test = fields["details"].values()
            label = "without pairs" if pairs == 0 else "with pairs"
            rows.append([f"vectors alone, {label}", dev["vectors_alone"], test["vectors_alone"], None])
            rows.append([f"full, {label}", fields["dev"], fields["test"], test.get("on_new_documents")])
        rows += [[baseline, each["dev"], each["test"], None] for baseline, each in fields["baselines"].items()]
        yield Table(f"{name}: {fields['queries']}", ["", "dev", "test", "on new documents"], rows)


def rivals(bench: Bench) -> Iterator[Table]:
    """All rank by their vectors alone."""
    for name in COLLECTIONS:
        theirs = _run(bench, name, "evaluate", "mean", vectors=model2vec())
        ours = _run(bench, name, model="mean", learner="distil")
        found = {"model2vec": theirs, "learner=distil": ours, "the teacher": ours["baselines"]["teacher"]}
        yield Table(name, ["", "dev", "test"], [[label, each["dev"], each["test"]] for label, each in found.items()])


def searches(bench: Bench) -> Iterator[Table]:
    for name in COLLECTIONS:
        fields = _run(bench, name, "search", learner={"pairs": 0}, search={"minutes": 3, "confirm_seeds": 2})
        gain = fields["gains"]["total"]
        row: list[Value] = [
            len(fields["trials"]),
            fields["rungs"]["default"],
            signed_interval(gain["mean"], gain["low"], gain["high"]),
        ]
        yield Table(name, ["trials", "default", "gain", "changes"], [[*row, json.dumps(fields["changes"])]])


def short_vectors(bench: Bench) -> Iterator[Table]:
    methods = [
        "nested_loss",
        "prefix_task",
        "nested_dropout",
        "alpha_decay",
        "lambda_growth",
        "linear_sweep",
        "chi2_sweep",
    ]
    for name in COLLECTIONS[:2]:
        options = {"learner": {"pairs": 0}, "truncate": {"k": [32], "methods": methods}}
        fields = _run(bench, name, "truncate", "mean", **options)
        rows: list[list[Value]] = [[method, curve[32]] for method, curve in fields["curves"].items()]
        yield Table(
            name,
            ["method", "dev at 32 dimensions"],
            rows,
            f"{fields['best_overall']} has {fields['test']:.2f} on test.",
        )


def _milliseconds(answer: Callable[[str], object], queries: Sequence[str]) -> float:
    with single_threaded():
        return 1000 * median(timed(partial(answer, query)).wall_seconds for query in queries)


def _query_times(folder: Path, texts: Sequence[str], queries: Sequence[str]) -> list[Value]:
    """Ours and bm25s's, each from the query's text to its ten hits."""
    import bm25s
    import Stemmer

    model = load_model(folder)
    tokenised = partial(bm25s.tokenize, stemmer=Stemmer.Stemmer("en"), show_progress=False)
    peer = bm25s.BM25()
    peer.index(tokenised(list(texts)), show_progress=False)
    answers = (lambda query: model.predict([query]), lambda query: peer.retrieve(tokenised(query), show_progress=False))
    return [_milliseconds(answer, queries) for answer in answers]


def _index(documents: Path, folder: Path) -> None:
    run_job(
        task={"name": "retrieval", "documents": documents}, workers=1, cache_dir=folder / "cache", out=folder / "run"
    )


def scale(bench: Bench) -> Iterator[Table]:
    """From an empty cache, on one worker, without judgements."""
    scifact: Any = bench.task(name="retrieval", documents=f"{bench.workspace.data.given}/retrieval/scifact")
    queries = [query.text for query in scifact.queries["test"]][:100]
    long = (bench.corpus.lengths >= _SHORTEST).nonzero()[0]
    collections = [[f"{each.title} {each.text}" for each in scifact.documents]]
    collections += [list(map(bench.corpus.text, long[:count].tolist())) for count in _PASSAGES]
    for texts in collections:
        with tempfile.TemporaryDirectory() as name:
            documents = Path(name, "documents.jsonl")
            documents.write_text("".join(json.dumps({"id": n, "text": text}) + "\n" for n, text in enumerate(texts)))
            run = isolated(partial(_index, documents, Path(name)))
            megabytes = sum(path.stat().st_size for path in Path(name, "run/model").iterdir()) / 1e6
            row = [
                len(texts),
                run.wall_seconds,
                run.gigabytes,
                megabytes,
                *_query_times(Path(name, "run"), texts, queries),
            ]
        yield Table("Indexing", ["documents", "seconds", "private GB", "model MB", "ms a query", "bm25s"], [row])


def _their_trainer(pairs: list[tuple[str, str]], terms: list[str], rows: Any) -> float:
    """The seconds of sentence-transformers' own training of a static model with these rows, on texts of terms."""
    from datasets import Dataset
    from sentence_transformers import SentenceTransformer, SentenceTransformerTrainer, losses, models
    from sentence_transformers import SentenceTransformerTrainingArguments as Arguments
    from tokenizers import Tokenizer, pre_tokenizers
    from tokenizers.models import WordLevel

    tokenizer = Tokenizer(WordLevel({term: number for number, term in enumerate(terms)}, terms[0]))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    model = SentenceTransformer(modules=[models.StaticEmbedding(tokenizer, rows)], device="cpu")
    loss = losses.MultipleNegativesRankingLoss(model, scale=ContrastiveSettings.scale)
    data = Dataset.from_dict(dict(zip(("anchor", "positive"), map(list, zip(*pairs, strict=True)), strict=True)))
    with tempfile.TemporaryDirectory() as folder:
        quiet = {"save_strategy": "no", "report_to": "none", "disable_tqdm": True}
        arguments = Arguments(folder, per_device_train_batch_size=BATCH, num_train_epochs=1, **quiet)
        return timed(SentenceTransformerTrainer(model, arguments, data, loss=loss).train).wall_seconds


def training(bench: Bench) -> Iterator[Table]:
    """Steps of the same size on SciFact, from the same rows. Their texts hold each stem once."""
    scifact = f"{bench.workspace.data.given}/retrieval/scifact"
    with Pool(1) as pool:
        text = load(checked_request({"task": {"name": "retrieval", "documents": scifact}, **bench.places}), pool).text
    plan = text.recipe.curriculum.plan(text.corpus, Features({}), 0)
    learner = Contrastive(ContrastiveSettings(epochs=10), "contrastive")
    collection = learner._collection(plan)
    with single_threaded():
        encoder, optimiser = learner._started(collection, plan, 0)
        rows = encoder.bag.weight.detach().clone()
        ours = timed(lambda: list(itertools.islice(learner._steps(optimiser, collection, plan, 0), _TIMED_STEPS)))
        rng = np.random.default_rng(0)
        examples = collection.of_paragraphs(
            np.resize(plan.order(0), BATCH * _TIMED_STEPS), ContrastiveSettings.dropout, rng
        )
        terms = np.array(collection.terms)
        queries, passages = ([" ".join(terms[row]) for row in each.tolil().rows] for each in examples[:2])
        theirs = _their_trainer(list(zip(queries, passages, strict=True)), collection.terms, rows)
    row: list[Value] = [ours.wall_seconds, theirs, theirs / ours.wall_seconds]
    yield Table(f"Seconds for {_TIMED_STEPS} steps", ["ours", "sentence-transformers", "times as fast"], [row])
