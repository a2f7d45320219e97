"""A fitted task model that stands alone, and its folder: JSON and plain arrays, never a pickle."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.tokeniser import Tokeniser
from curriculum.runtime.atomic import whole_file, write_json
from curriculum.runtime.cache import digest
from curriculum.runtime.errors import CurriculumError, newer_format
from curriculum.vectors.model import Model
from curriculum.vectors.packing import packed, unpacked
from curriculum.vectors.vectors import Vectors

FORMAT = 1
FOLDER, FILE = "model", "model.json"
_VECTORS, _WEIGHTS = "vectors.npz", "weights.npz"


@dataclass(frozen=True, eq=False)
class Standalone:
    task: str
    vectors: Model
    weights: dict[str, NDArray[Any]]
    facts: dict[str, Any]  # labels and sizes, as JSON values
    tokeniser: Tokeniser = field(default_factory=lambda: Tokeniser("en"))
    columns: dict[str, int | str | None] = field(default_factory=dict)  # those that the task's settings chose

    def save(self, folder: Path) -> None:
        assert isinstance(self.vectors, Vectors)
        for name, arrays in ((_VECTORS, packed(self.vectors)), (_WEIGHTS, self.weights)):
            with whole_file(folder / name) as stream:
                np.savez(stream, allow_pickle=False, **arrays)
        described = {"task": self.task, "facts": self.facts, "tokeniser": asdict(self.tokeniser)}
        checksums = {name: digest(folder / name) for name in (_VECTORS, _WEIGHTS)}
        write_json(folder / FILE, {"format": FORMAT, **described, "columns": self.columns, "sha256": checksums})


def read_standalone(folder: Path) -> Standalone:
    def arrays(name: str) -> dict[str, NDArray[Any]]:
        if not (folder / name).is_file() or digest(folder / name) != described["sha256"][name]:
            raise _unusable(folder / name)
        with np.load(folder / name, allow_pickle=False) as stored:
            return dict(stored)

    try:
        described = json.loads((folder / FILE).read_bytes())
        if described["format"] != FORMAT:
            raise newer_format(folder / FILE, described["format"], FORMAT)
        parts = described["task"], unpacked(arrays(_VECTORS)), arrays(_WEIGHTS), described["facts"]
        return Standalone(*parts, Tokeniser(**described["tokeniser"]), dict(described["columns"]))
    except (FileNotFoundError, ValueError, KeyError, TypeError, RecursionError):
        raise _unusable(folder / FILE) from None


def _unusable(path: Path) -> CurriculumError:
    fault = "damaged, or from another model" if path.exists() else "missing"
    return CurriculumError(f"{path} is {fault}. Copy the model's folder again, or repeat the run that made it.")


def words_array(words: list[str]) -> NDArray[np.uint8]:
    return np.frombuffer(json.dumps(words).encode(), dtype=np.uint8)


def words_of(array: NDArray[np.uint8]) -> list[str]:
    return list(json.loads(array.tobytes()))
