"""A fitted task model that stands alone, and its folder: JSON and plain arrays, never a pickle."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from curriculum.corpus.tokeniser import Tokeniser
from curriculum.files.arrays import Arrays, read_arrays, write_arrays
from curriculum.files.models import packed, unpacked
from curriculum.releases.models import upgraded_model
from curriculum.runtime.atomic import write_json, write_text
from curriculum.runtime.cache import digest
from curriculum.runtime.errors import CurriculumError, newer_format
from curriculum.tasks.saving.requirements import requirements_of
from curriculum.vectors.model import Model
from curriculum.vectors.table import Precision, narrowed

FORMAT = 4
MODEL_FOLDER = "model"
MODEL_FILE = "model.json"
CARD_FILE = "README.md"
_REQUIREMENTS = "requirements.txt"
_VECTORS = "vectors.npz"
WEIGHTS = "weights.npz"
_ATTEMPTS = 50  # to read a model that is being replaced


@dataclass(frozen=True, eq=False)
class SavedModel:
    task: str
    vectors: Model
    weights: Arrays
    facts: dict[str, Any]  # labels and sizes, as JSON values
    tokeniser: Tokeniser
    columns: dict[str, Any]  # those that were read
    dtype: Precision = "float32"  # that its vectors have been rounded to, and so are stored in
    packages: Sequence[str] = ()  # that it needs, beside those of its task and its vectors
    checksums: Mapping[str, str] = field(default_factory=dict)  # of the arrays that it was loaded from
    folder: Path | None = None

    @property
    def labels(self) -> list[str]:
        """The model's classes, tags or relations, if it has any."""
        head = self.facts.get("head", {})
        return list(
            dict.fromkeys(filter(None, self.facts.get("classes") or head.get("tags") or head.get("relations", ())))
        )

    def save(self, folder: Path) -> None:
        """A model that is there stays whole until `model.json` is replaced, which makes this one the folder's."""
        earlier = _array_files(description_in(folder)) if (folder / MODEL_FILE).exists() else {}
        files = {}
        checksums = {}
        for role, arrays in ((_VECTORS, narrowed(packed(self.vectors), self.dtype)), (WEIGHTS, self.weights)):
            files[role] = f"next.{role}" if earlier.get(role) == role else role
            write_arrays(folder / files[role], arrays)
            checksums[role] = digest(folder / files[role])
        description = {
            "format": FORMAT,
            "task": self.task,
            "facts": self.facts,
            "tokeniser": asdict(self.tokeniser),
            "columns": self.columns,
            "files": files,
            "sha256": checksums,
        }
        write_text(folder / _REQUIREMENTS, requirements_of(self.task, self.vectors, self.packages))
        write_json(folder / MODEL_FILE, description)
        for name in earlier.values():
            (folder / name).unlink(missing_ok=True)

    @classmethod
    def load(cls, folder: Path) -> Self:
        """A save may replace the files meanwhile, and the new model is then read."""
        for _ in range(_ATTEMPTS):
            stamp = _stamp(folder)
            try:
                return cls._loaded(folder)
            except CurriculumError:
                if _stamp(folder) == stamp:
                    raise
        return cls._loaded(folder)

    @classmethod
    def _loaded(cls, folder: Path) -> Self:
        description = description_in(folder)
        try:
            files = _array_files(description)
            vectors, weights = (_checked_arrays(folder / files[role], description["sha256"][role]) for role in files)
            description, vectors, weights = upgraded_model(description, vectors, weights)
            return cls(
                task=description["task"],
                vectors=unpacked(vectors),
                weights=weights,
                facts=description["facts"],
                tokeniser=Tokeniser.from_json(description["tokeniser"]),
                columns=dict(description["columns"]),
                checksums=description["sha256"],
                folder=folder,
            )
        except (ValueError, KeyError, TypeError):
            raise _unusable(folder / MODEL_FILE) from None


def description_in(folder: Path) -> dict[str, Any]:
    try:
        description = dict(json.loads((folder / MODEL_FILE).read_bytes()))
        if description["format"] not in range(1, FORMAT + 1) and "sha256" in description:
            raise newer_format(folder / MODEL_FILE, description["format"], FORMAT)
        return {key: description[key] for key in ("task", "sha256")} | description
    except (FileNotFoundError, ValueError, KeyError, TypeError, RecursionError):
        raise _unusable(folder / MODEL_FILE) from None


def model_files(folder: str = MODEL_FOLDER) -> list[str]:
    """The names of a saved model's files, within a run's folder."""
    return [f"{folder}/{name}" for name in (MODEL_FILE, _VECTORS, WEIGHTS, _REQUIREMENTS, CARD_FILE)]


def _array_files(description: Mapping[str, Any]) -> dict[str, str]:
    """The names of the files that hold the vectors and the weights. Each has two, which saves take in turn."""
    named = description.get("files", {})
    return {role: f"next.{role}" if named.get(role, role) != role else role for role in (_VECTORS, WEIGHTS)}


def _stamp(folder: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = (folder / MODEL_FILE).stat()
        return status.st_ino, status.st_mtime_ns
    return None


def _checked_arrays(path: Path, checksum: str) -> Arrays:
    """The file is opened once, so that what is checked is what is read."""
    try:
        with path.open("rb") as stream:
            if hashlib.file_digest(stream, "sha256").hexdigest() == checksum:
                return read_arrays(path, stream=stream)
    except FileNotFoundError:
        pass
    raise _unusable(path)


def _unusable(path: Path) -> CurriculumError:
    fault = "damaged, or from another model" if path.exists() else "missing"
    return CurriculumError(f"{path} is {fault}. Copy the model's folder again, or repeat the run that made it.")
