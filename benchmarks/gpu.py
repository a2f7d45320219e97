"""The Triton kernel beside the torch backend and one CPU core.

Given its file of tokens, it needs only torch, Triton and numba, so that it runs on a bare GPU machine.
"""

import json
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch

from curriculum.learners.word2vec.batched import train_batched
from curriculum.learners.word2vec.fused import train_fused
from curriculum.learners.word2vec.gpu import side_by_side, train_on_gpu
from curriculum.models.word2vec.cbow import CBOW

_WARM_UP = 3  # stretches, which compile the kernel


def write_tokens(path: Path, corpus: Any, task: Any) -> None:
    """A corpus as word numbers, a similarity task's dev pairs, and the default settings."""
    from curriculum.learners.word2vec.settings import EmbeddingSettings
    from curriculum.vectors.vectors import blank_vectors

    words, settings = blank_vectors(corpus), EmbeddingSettings()
    pairs = [pair for pairs in task.sets["dev"].values() for pair in pairs if pair[0] in words and pair[1] in words]
    derived = {name: getattr(settings, name) for name in ("passes", "lr_decay")}
    with path.open("wb") as stream:
        np.savez(
            stream,
            tokens=corpus.vocabulary.rows[corpus.tokens].astype(np.int32),
            offsets=corpus.offsets,
            pairs=[(words.row(first), words.row(second)) for first, second, _ in pairs],
            ratings=[pair.rating for pair in pairs],
            settings=json.dumps(asdict(settings) | derived),
        )


def _shuffled(tokens: Any, offsets: Any) -> Any:
    """All that the backends ask of a `Plan`."""
    lengths, counts = np.diff(offsets), np.maximum(np.bincount(tokens), 1)
    order = np.random.default_rng(0).permutation(len(lengths))

    def stretches(size: int, passes: int) -> Iterator[tuple[Any, int]]:
        runs = np.split(order, np.flatnonzero(np.diff((lengths[order].cumsum() - lengths[order]) // size)) + 1)
        return ((run, int(lengths[run].sum())) for run in runs)

    return SimpleNamespace(
        corpus=SimpleNamespace(tokens=tokens, offsets=offsets, lengths=lengths, text_key=""),
        vocabulary=SimpleNamespace(rows=np.arange(len(counts)), counts=counts),
        times=np.ones_like(lengths),
        weights=np.ones(len(lengths), dtype=np.float32),
        tokens=len(tokens),
        order=lambda number: order,
        stretches=stretches,
    )


def _ranks(values: Any) -> Any:
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - counts / 2)[places]


def run(path: Path) -> Iterator[str]:
    """The lines of a Markdown table. The times include moving the corpus to the device."""
    device = "cpu" if os.environ.get("TRITON_INTERPRET") == "1" else "cuda"
    if device == "cuda" and not torch.cuda.is_available():
        raise SystemExit(f"PyTorch sees no CUDA GPU. Copy {path} and this checkout to a machine that has one.")
    stored = dict(np.load(path, allow_pickle=False))
    plan, defaults = _shuffled(stored["tokens"], stored["offsets"]), json.loads(str(stored["settings"]))

    def row(name: str, backend: Callable[..., Iterator[int]], device: str, trials: int = 1) -> str:
        settings = SimpleNamespace(**defaults | {"device": device})
        new = partial(CBOW, len(plan.vocabulary.counts), settings.dim)
        list(zip(range(_WARM_UP), backend(new(), plan, settings, 0), strict=False))
        models, start = [new(seed=seed) for seed in range(trials)], time.perf_counter()
        side_by_side([backend(model, plan, settings, seed) for seed, model in enumerate(models)], device)
        speed = trials * plan.tokens / (time.perf_counter() - start) / 1e6
        cosines = torch.cosine_similarity(*models[0].inputs.detach().cpu()[stored["pairs"].T]).numpy()
        return f"| {name} | {speed:.1f} | {100 * np.corrcoef(_ranks(cosines), _ranks(stored['ratings']))[0, 1]:.1f} |"

    torch.set_num_threads(1)
    where = torch.cuda.get_device_name() if device == "cuda" else "Triton's interpreter, whose speed means nothing"
    yield f"One pass over {plan.tokens:,} tokens on {where}\n\n| | M tokens/s in all | MEN |\n|---|---:|---:|"
    yield row("one CPU core", train_fused, "cpu")
    yield row("torch", train_batched, device)
    for trials in (1, 2, 8) if device == "cuda" else (2,):
        yield row(f"triton, {trials} at once", train_on_gpu, device, trials)
