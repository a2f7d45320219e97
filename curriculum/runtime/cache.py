"""Costly results, kept under a key made from their inputs' content, their settings and their code's version."""

import dataclasses
import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from curriculum.runtime.atomic import write_json
from curriculum.runtime.locks import has_locks, locked

_MANIFEST = "manifest.json"


def fingerprint(*parts: object) -> str:
    """A short hash of JSON values, dataclasses and arrays."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=_as_json).encode()).hexdigest()[:24]


def _as_json(value: Any) -> object:
    if isinstance(value, np.ndarray):
        return [value.shape, str(value.dtype), hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()]
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}


@dataclasses.dataclass(frozen=True)
class Cache:
    """A folder that concurrent runs may share, and that may be deleted whenever none is running."""

    root: Path

    def entry(self, kind: str, key: str, build: Callable[[Path], None]) -> Path:
        """The folder of an entry, which `build` fills if it is missing or damaged. It appears whole or not at all."""
        folder = self.root / kind / key
        partial = self.root / kind / f"{key}.partial"
        if self.has(kind, key):
            return folder
        folder.parent.mkdir(parents=True, exist_ok=True)
        if not has_locks(folder.parent):  # others may build it too, and the first to finish stands
            partial = partial.with_suffix(f".{uuid.uuid4().hex}")
        with locked(partial.with_suffix(".lock")):
            if not self.has(kind, key):
                for stale in (folder, partial):
                    shutil.rmtree(stale, ignore_errors=True)
                partial.mkdir()
                try:
                    build(partial)
                    write_json(partial / _MANIFEST, {file.name: _sealed(file) for file in partial.iterdir()})
                    if not self.has(kind, key):
                        partial.rename(folder)
                finally:
                    shutil.rmtree(partial, ignore_errors=True)
        return folder

    def has(self, kind: str, key: str) -> bool:
        """Whether an entry is there as it was built. A file is read only if it has been touched since."""
        folder = self.root / kind / key
        try:
            files = json.loads((folder / _MANIFEST).read_bytes())
            return all(
                _stamp(folder / name) == stamp or digest(folder / name) == sha for name, (stamp, sha) in files.items()
            )
        except (OSError, ValueError):
            return False

    def sweep(self) -> None:
        """Removes the half-built entries of runs that were killed. A live run holds the lock of its own."""
        for partial in self.root.glob("*/*.partial/"):
            with suppress(OSError), locked(partial.with_suffix(".lock"), blocking=False):
                shutil.rmtree(partial)


def digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _stamp(file: Path) -> list[int]:
    return [file.stat().st_size, file.stat().st_mtime_ns]


def _sealed(file: Path) -> tuple[list[int], str]:
    with file.open("rb+") as stream:
        os.fsync(stream.fileno())
    return _stamp(file), digest(file)
