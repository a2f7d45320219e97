"""A fitted task model that stands alone, and its folder: JSON and plain arrays, never a pickle."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from curriculum.corpus.tokeniser import Tokeniser
from curriculum.runtime.atomic import whole_file, write_json, write_text
from curriculum.runtime.cache import digest
from curriculum.runtime.errors import CurriculumError, newer_format
from curriculum.tasks.saving.requirements import requirements_of
from curriculum.vectors.model import Arrays, Model
from curriculum.vectors.registry import packed, unpacked
from curriculum.vectors.saving import Precision, quantised

FORMAT = 3
MODEL_FOLDER = "model"
MODEL_FILE = "model.json"
CARD_FILE = "README.md"
_REQUIREMENTS = "requirements.txt"
_VECTORS = "vectors.npz"
_WEIGHTS = "weights.npz"
_SCALES = "_scales"


@dataclass(frozen=True, eq=False)
class SavedModel:
    task: str
    vectors: Model
    weights: Arrays
    facts: dict[str, Any]  # labels and sizes, as JSON values
    tokeniser: Tokeniser
    columns: dict[str, int | str | None]  # those that the task's settings chose
    dtype: Precision = "float32"  # that its vectors have been rounded to, and so are stored in

    @property
    def labels(self) -> list[str]:
        """The model's classes, tags or relations, if it has any."""
        head = self.facts.get("head", {})
        return list(
            dict.fromkeys(filter(None, self.facts.get("classes") or head.get("tags") or head.get("relations", ())))
        )

    def save(self, folder: Path) -> None:
        checksums = {}
        for name, arrays in ((_VECTORS, _narrowed(packed(self.vectors), self.dtype)), (_WEIGHTS, self.weights)):
            with whole_file(folder / name) as stream:
                np.savez(stream, allow_pickle=False, **arrays)
            checksums[name] = digest(folder / name)
        description = {
            "format": FORMAT,
            "task": self.task,
            "facts": self.facts,
            "tokeniser": asdict(self.tokeniser),
            "columns": self.columns,
            "sha256": checksums,
        }
        write_text(folder / _REQUIREMENTS, requirements_of(self.task, self.vectors, self.weights))
        write_json(folder / MODEL_FILE, description)

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            description = json.loads((folder / MODEL_FILE).read_bytes())
            if description["format"] not in range(1, FORMAT + 1):
                raise newer_format(folder / MODEL_FILE, description["format"], FORMAT)
            return cls(
                task=description["task"],
                vectors=unpacked(_widened(_checked_arrays(folder / _VECTORS, description["sha256"]))),
                weights=_checked_arrays(folder / _WEIGHTS, description["sha256"]),
                facts=description["facts"],
                tokeniser=Tokeniser(**description["tokeniser"]),
                columns=dict(description["columns"]),
            )
        except (FileNotFoundError, ValueError, KeyError, TypeError, RecursionError):
            raise _unusable(folder / MODEL_FILE) from None


def model_files(folder: str = MODEL_FOLDER) -> list[str]:
    """The names of a saved model's files, within a run's folder."""
    return [f"{folder}/{name}" for name in (MODEL_FILE, _VECTORS, _WEIGHTS, _REQUIREMENTS, CARD_FILE)]


def _narrowed(arrays: Arrays, dtype: Precision) -> Arrays:
    for name in arrays.keys() & {"matrix", "pieces"} if dtype != "float32" else ():
        arrays[name], arrays[f"{name}{_SCALES}"] = quantised(arrays[name], dtype)
    return arrays


def _widened(arrays: Arrays) -> Arrays:
    for name in [name for name in arrays if f"{name}{_SCALES}" in arrays]:
        arrays[name] = arrays[name] * arrays.pop(f"{name}{_SCALES}")
    return arrays


def _checked_arrays(path: Path, checksums: Mapping[str, str]) -> Arrays:
    if not path.is_file() or digest(path) != checksums[path.name]:
        raise _unusable(path)
    with np.load(path, allow_pickle=False) as stored:
        return dict(stored)


def _unusable(path: Path) -> CurriculumError:
    fault = "damaged, or from another model" if path.exists() else "missing"
    return CurriculumError(f"{path} is {fault}. Copy the model's folder again, or repeat the run that made it.")
