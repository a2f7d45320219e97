"""A trial: train vectors in one order, and score them. It is a picklable function of order, settings and seed."""

import time
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from curriculum.cache import fingerprint
from curriculum.corpus.corpus import Corpus
from curriculum.errors import CurriculumError
from curriculum.features.matrix import Features
from curriculum.files.atomic import whole_file
from curriculum.parallel import Parcel, single_threaded
from curriculum.tasks.scores import Scores
from curriculum.tasks.task import Fitted, Split, Task
from curriculum.training.orders import Baseline, baseline_scores
from curriculum.training.settings import EmbeddingSettings
from curriculum.training.train import train_vectors

Order = Baseline | Mapping[str, float]  # a baseline's name, or weights by feature


def paragraph_scores(order: Order, corpus: Corpus, features: Features, seed: int) -> NDArray[np.float64]:
    return baseline_scores(order, corpus.lengths, seed) if isinstance(order, str) else features.scores(order)


@dataclass(frozen=True)
class Training:
    """All that decides one set of vectors. The seed also fixes a shuffle, and the fit of each task."""

    order: Order
    embedding: EmbeddingSettings
    seed: int
    share: float = 1.0  # of the tokens, from the start of the order

    @property
    def key(self) -> str:
        return fingerprint(self)


@dataclass(frozen=True)
class Trial:
    training: Training
    tasks: tuple[str, ...]
    label: str  # for people
    test: bool = False  # only for an order that is already fixed
    keep: bool = False  # whether the vectors and fitted models may be needed again


@dataclass
class Outcome:
    scores: dict[tuple[str, Split], Scores] = field(default_factory=dict)  # by task and split
    error: str | None = None
    train_seconds: float = 0.0
    evaluate_seconds: float = 0.0


@dataclass(frozen=True)
class Work:
    """A trial with all that a worker needs to run it."""

    trial: Trial
    corpus: Corpus
    scores: NDArray[np.float64]
    tasks: Mapping[str, Parcel[Task]]
    folder: Path
    device: str

    def run(self) -> Outcome:
        outcome = Outcome()
        try:
            with single_threaded():
                self._fill(outcome)
        except (OSError, MemoryError):
            raise  # the machine's fault, not the trial's: it is run again on resuming
        except Exception as error:
            outcome.error = str(error) if isinstance(error, CurriculumError) else f"{type(error).__name__}: {error}"
        return outcome

    def _fill(self, outcome: Outcome) -> None:
        trial, training = self.trial, self.trial.training
        start = time.perf_counter()
        embedding = replace(training.embedding, device=self.device)
        vectors = train_vectors(self.corpus, self.scores, embedding, training.seed, share=training.share)
        outcome.train_seconds = time.perf_counter() - start
        if trial.keep:
            save_arrays(kept_file(self.folder, training), {"matrix": vectors.matrix})
        start = time.perf_counter()
        for name, parcel in self.tasks.items():
            task = parcel.value
            fitted = task.fit(vectors, training.seed, self.device)
            for split in task.splits if trial.test else task.splits[:1]:
                outcome.scores[name, split] = task.score(fitted, vectors, split, self.device)
            if trial.keep:
                save_arrays(kept_file(self.folder, training, name), fitted)
        outcome.evaluate_seconds = time.perf_counter() - start


def kept_file(folder: Path, training: Training, task: str = "vectors") -> Path:
    return folder / f"{training.key}.{task}.npz"


def save_arrays(path: Path, arrays: Fitted) -> None:
    with whole_file(path) as stream:
        np.savez(stream, allow_pickle=False, **arrays)


def load_arrays(path: Path) -> Fitted:
    try:
        with np.load(path, allow_pickle=False) as arrays:
            return dict(arrays)
    except (ValueError, EOFError, zipfile.BadZipFile):
        raise CurriculumError(f"{path} is damaged. Delete it and run the command again; it will be remade.") from None
