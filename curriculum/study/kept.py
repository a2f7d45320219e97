"""The model of a training and its fits to the tasks, kept on disk while they may be needed again."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from curriculum.files.arrays import Arrays, DamagedArrays, read_arrays, write_arrays
from curriculum.files.models import packed
from curriculum.tasks.task import Fitted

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
        write_arrays(self.model_file, packed(model))

    def save_fit(self, task: str, fitted: Fitted) -> None:
        write_arrays(self.fit_file(task), fitted)

    def discard(self) -> None:
        for file in self.folder.glob(f"{self.key}.*.npz"):
            file.unlink(missing_ok=True)


def load_arrays(path: Path) -> Arrays | None:
    """The arrays of a file, or None if it is missing or damaged."""
    try:
        return read_arrays(path)
    except DamagedArrays:
        return None
