"""The model of a training and its fits to the tasks, kept on disk while they may be needed again."""

import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from curriculum.runtime.atomic import whole_file
from curriculum.tasks.task import Fitted
from curriculum.vectors.model import Arrays
from curriculum.vectors.registry import packed

KEPT_FOLDER = "trials"


@dataclass(frozen=True)
class KeptFiles:
    folder: Path
    key: str

    @property
    def model_file(self) -> Path:
        return self.folder / f"{self.key}.vectors.npz"

    def fit_file(self, task: str) -> Path:
        return self.folder / f"{self.key}.{task}.npz"

    def save_model(self, model: Any) -> None:
        """A user's own kind of object cannot be stored, so its file is empty."""
        save_arrays(self.model_file, packed(model))

    def save_fit(self, task: str, fitted: Fitted) -> None:
        save_arrays(self.fit_file(task), fitted)

    def discard(self) -> None:
        for file in self.folder.glob(f"{self.key}.*.npz"):
            file.unlink(missing_ok=True)


def save_arrays(path: Path, arrays: Arrays) -> None:
    with whole_file(path) as stream:
        np.savez(stream, allow_pickle=False, **arrays)


def load_arrays(path: Path) -> Arrays | None:
    """The arrays of a file, or None if it is missing or damaged."""
    try:
        with np.load(path, allow_pickle=False) as arrays:
            return dict(arrays)
    except (FileNotFoundError, ValueError, EOFError, zipfile.BadZipFile):
        return None
