"""Costly results, kept under a key made from their inputs' content, their settings and their code's version."""

import dataclasses
import hashlib
import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from curriculum.files.atomic import write_text
from curriculum.files.opening import stored_file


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
        """The folder of an entry, which `build` fills if it is not there yet. It appears whole or not at all."""
        folder = self.root / kind / key
        if folder.is_dir():
            return folder
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.is_dir():
                partial = folder.with_suffix(".partial")
                shutil.rmtree(partial, ignore_errors=True)  # left by a run that was killed
                partial.mkdir()
                try:
                    build(partial)
                    for file in partial.iterdir():
                        with file.open("rb+") as stream:
                            os.fsync(stream.fileno())
                    partial.rename(folder)
                finally:
                    shutil.rmtree(partial, ignore_errors=True)
        return folder

    def has(self, kind: str, key: str) -> bool:
        return (self.root / kind / key).is_dir()

    def checksum(self, path: Path) -> str:
        """The SHA-256 of a stored file, with a member's name added. It is remembered by the file's size and times."""
        stored = stored_file(path)
        status = stored.stat()
        key = fingerprint(str(stored.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        note = self.root / "checksums" / key
        if not note.exists():
            with stored.open("rb") as stream:
                write_text(note, hashlib.file_digest(stream, "sha256").hexdigest())
        digest = note.read_text()
        return digest if stored == path else f"{digest}/{path.relative_to(stored).as_posix()}"
