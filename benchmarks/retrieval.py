"""Search over documents: its scores beside other models', what a search of settings adds, and its training speed."""

import itertools
import json
import tempfile
from collections.abc import Iterator
from statistics import fmean, stdev
from typing import Any

import numpy as np

from benchmarks.bench import Bench
from benchmarks.distilling import model2vec
from benchmarks.measuring import timed
from curriculum.features.matrix import Features
from curriculum.jobs.engine.running import checked_request, load, run_job
from curriculum.learners.contrastive.learner import BATCH, Contrastive, ContrastiveSettings
from curriculum.report.tables import Table, Value, signed_interval
from curriculum.runtime.workers import Pool, single_threaded

COLLECTIONS = ("scifact", "cranfield", "obliqa")
_SEEDS = range(3)
_TIMED_STEPS = 40


def _run(bench: Bench, name: str, job: str = "train", model: str = "full", **values: Any) -> dict[str, Any]:
    task = {"name": "retrieval", "documents": f"{bench.workspace.data.given}/retrieval/{name}", "model": model}
    return run_job(job, task=task, workers=1, **bench.places, **values).fields


def scores(bench: Bench) -> Iterator[Table]:
    """Test, as a mean over three seeds. Cranfield has no splits of its own, so the mean with dev is given too."""
    for name in COLLECTIONS:
        by_seed: dict[str, list[float]] = {}
        for seed, pairs in itertools.product(_SEEDS, (0, None) if name != "cranfield" else (0,)):
            fields = _run(bench, name, learner={"pairs": pairs}, seed=seed)
            label = "without pairs" if pairs == 0 else "with pairs"
            for kind, score in ({"full": fields["test"]} | fields["details"]["test"]).items():
                if kind in ("full", "vectors_alone", "on_new_documents"):
                    by_seed.setdefault(f"{kind}, {label}", []).append(score)
            if name == "cranfield":
                by_seed.setdefault("full, with dev", []).append(fmean([fields["dev"], fields["test"]]))
        rows: list[list[Value]] = [[label, fmean(each), stdev(each)] for label, each in by_seed.items()]
        rows += [[baseline, each["test"], None] for baseline, each in fields["baselines"].items()]
        yield Table(f"{name}: {fields['queries']}", ["", "test", "standard deviation"], rows)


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
    """The vectors alone at 32 dimensions, as a mean over three seeds."""
    for name in COLLECTIONS[:2]:
        options = {
            "learner": {"pairs": 0},
            "truncate": {"k": [32], "methods": ["nested_loss", "prefix_task", "alpha_decay"]},
        }
        curves = [_run(bench, name, "truncate", "mean", seed=seed, **options)["curves_test"] for seed in _SEEDS]
        scores = {method: [each[method][32] for each in curves] for method in curves[0]}
        rows: list[list[Value]] = [[method, fmean(each), stdev(each)] for method, each in scores.items()]
        yield Table(name, ["method", "test", "standard deviation"], rows)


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
