"""Shares the batches of a long input among workers, each of which loads the model for itself."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import psutil

from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.workers import Pool, single_threaded
from curriculum.serving.batches import Batch, Piece
from curriculum.serving.loading import load_model
from curriculum.serving.predictor import Predictor

_SECONDS_ALONE = 2.0  # about what a worker takes to start
_MOST_WORKERS = 8


def answered(model: Predictor, batches: Iterator[Batch], pool: Pool) -> Iterator[Piece]:
    """In the batches' order, and the same on any number of workers. A short input starts none."""
    assert model.saved.folder
    answer = _Answering(model.saved.folder.resolve(), model.saved.checksums, model)
    deadline = time.perf_counter() + _SECONDS_ALONE
    for batch in batches:
        yield answer(batch)
        if time.perf_counter() >= deadline:
            break
    early: dict[int, Piece] = {}
    due = 0
    for position, piece in pool.beside(_room_for_workers()).run(answer, batches):
        early[position] = piece
        while due in early:
            yield early.pop(due)
            due += 1


def _room_for_workers() -> int:
    """Each grows to the size of this process, and half of the free memory is left free."""
    room: int = psutil.virtual_memory().available // (2 * psutil.Process().memory_info().rss)
    return max(min(room, _MOST_WORKERS), 1)


@dataclass(frozen=True)
class _Answering:
    folder: Path
    checksums: Mapping[str, str]
    model: Predictor | None  # it stays in this process

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.folder, self.checksums, None)

    def __call__(self, batch: Batch) -> Piece:
        model = _loaded(self.folder) if self.model is None else self.model
        if model.saved.checksums != self.checksums:
            raise CurriculumError(f"The model in {self.folder} was replaced while it was predicting. Run this again.")
        with single_threaded():
            return batch(model)


@lru_cache(maxsize=1)
def _loaded(folder: Path) -> Predictor:
    return load_model(folder)
