"""The speed of choosing text beside the DSIR library's, and that of our transformer beside nanoGPT's design."""

import itertools
import math
import shutil
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F

from benchmarks.bench import WHOLE, Bench
from benchmarks.language import library_weights, pool_settings, study_of, write_records
from benchmarks.measuring import Measured, command_measured, timed
from curriculum.corpus.settings import CorpusSettings
from curriculum.corpus.sources import corpus_files
from curriculum.files.opening import open_bytes
from curriculum.learners.language.pieces import corpus_pieces
from curriculum.learners.language.transformer import TrainedDecoder, Transformer, TransformerSettings
from curriculum.plans.plan import Plan
from curriculum.report.tables import Table, Value
from curriculum.runtime.allocating import keep_freed_memory
from curriculum.runtime.devices import has_fast_bfloat16
from curriculum.runtime.workers import single_threaded
from curriculum.study.trial import Trial
from curriculum.tasks.language.task import LanguageModel

_POOL_BYTES = 58_000_000
_COPIES = 5  # of the four parts of Wikipedia, which come to 2 GB
_ADAMW = tuple(itertools.product((0.0005, 0.001, 0.002, 0.004), (8, 32)))  # learning rates and batches


def _command(bench: Bench, cache: Path, *overrides: str) -> Measured[None]:
    places = f"data_dir={bench.workspace.data.given}", f"cache_dir={cache}"
    return command_measured([sys.executable, "-m", "curriculum.run", *overrides, *places])


def choosing(bench: Bench) -> Iterator[Table]:
    """Each command starts from the files, with an empty cache."""
    corpus = bench.prepared(CorpusSettings(**pool_settings(bench), tokenizer="unicode", unit="record"))
    step = math.ceil(corpus.text_offsets[-1] / _POOL_BYTES * 100)
    texts = (corpus.text(paragraph) for paragraph in range(len(corpus)) if paragraph % step < 100)
    sample = bench.task(name="language_model", dataset="bc5cdr").text().training
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pool = write_records(folder / "pool.jsonl", texts)
        target = write_records(folder / "target.jsonl", sample)
        search = "task=language_model", f"task.train={target}", "learner=ngram", "search.confirm_seeds=0"
        export = "job=export", f"recipe={folder}/run"
        large = folder / "large"
        large.mkdir()
        for copy, part in itertools.product(range(_COPIES), corpus_files(WHOLE, bench.workspace).files):
            with open_bytes(part) as source, (large / f"{copy}-{part.stem}").open("wb") as text:
                shutil.copyfileobj(source, text)
        runs: dict[str, Measured[Any]] = {
            "the library's weights": timed(lambda: library_weights(pool, target, folder / "library")),
            "a search": _command(bench, folder / "a", *search, f"corpus.path={pool}", f"out={folder}/run"),
            "an export": _command(bench, folder / "b", *export, f"corpus.path={pool}", f"out={folder}/small"),
            "an export from 2 GB": _command(
                bench, folder / "c", *export, f"corpus.path={large}", "plan.tokens=40000000", f"out={folder}/big"
            ),
        }
    rows: list[list[Value]] = [
        [name, run.seconds, run.wall_seconds, run.gigabytes or None] for name, run in runs.items()
    ]
    yield Table("A pool of 58 MB", ["", "CPU seconds", "seconds", "private GB"], rows)


def _gpt2(plan: Plan, rate: float, batch_size: int) -> LanguageModel:
    """nanoGPT's design is GPT-2's, with AdamW, a warm-up, a cosine decay and clipping. It reads our windows."""
    from transformers import GPT2Config, GPT2LMHeadModel, get_cosine_schedule_with_warmup

    settings = TransformerSettings(batch=batch_size)
    pieces, encoded = corpus_pieces(plan.corpus, settings.pieces)
    shape = {"n_positions": settings.context, "n_embd": settings.dim, "n_layer": settings.layers, "n_head": 3}
    plain = {"resid_pdrop": 0, "embd_pdrop": 0, "attn_pdrop": 0, "activation_function": "gelu", "use_cache": False}
    torch.manual_seed(0)
    network = GPT2LMHeadModel(GPT2Config(vocab_size=len(pieces), attn_implementation="eager", **shape, **plain))

    def losses(windows: torch.Tensor) -> torch.Tensor:
        logits = network(windows[:, :-1]).logits
        return F.cross_entropy(logits.flatten(0, 1), windows[:, 1:].flatten(), reduction="none").view(len(windows), -1)

    batches = Transformer(settings)._batches(plan, encoded)
    optimiser = torch.optim.AdamW(network.parameters(), rate, (0.9, 0.95), weight_decay=0.1, fused=True)
    schedule = get_cosine_schedule_with_warmup(optimiser, len(batches) // 10, len(batches))
    keep_freed_memory()
    for batch in batches:
        with torch.autocast("cpu", torch.bfloat16, enabled=has_fast_bfloat16("cpu")):
            loss = losses(torch.from_numpy(batch.astype(np.int64))).mean()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()

    class Scored(TrainedDecoder):
        def _decoder(self) -> Any:
            return SimpleNamespace(losses=losses)

    return Scored(pieces, {}, settings.layers, settings.context)


def against_nanogpt(bench: Bench) -> Iterator[Table]:
    """On shuffled text, scored on BC5CDR's dev."""
    with study_of(bench, "bc5cdr") as (study, recipe), single_threaded():

        def plan(tokens: int) -> Plan:
            return study.plan(Trial(recipe.control().with_curriculum(tokens=tokens), 0, (), ""))

        def ours(tokens: int) -> LanguageModel:
            return recipe.learner.train(plan(tokens), 0).model

        corpus_pieces(study.corpus, TransformerSettings.pieces)
        trainings = {f"GPT-2 at {rate}, by {size}": partial(_gpt2, plan(10**6), rate, size) for rate, size in _ADAMW}
        trainings |= {f"ours on {tokens:,} tokens": partial(ours, tokens) for tokens in (125_000, 250_000, 10**6)}
        rows: list[list[Value]] = []
        for name, training in trainings.items():
            run = timed(training)
            rows.append(
                [name, run.seconds, study.tasks["language_model"].task.score({}, run.result, "dev", "cpu").value]
            )
    yield Table("Transformers of width 96", ["", "CPU seconds", "dev bits per byte"], rows, digits=".3f")
