"""Lists and data frames given in Python become files, so that one set of readers serves both."""

import json
import os
import tempfile
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from curriculum.runtime.cache import fingerprint
from curriculum.runtime.errors import CurriculumError


@cache
def _folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="curriculum-")  # it goes when the program ends


def temporary_folder() -> Path:
    return Path(_folder().name)


def as_path(data: Any, name: str) -> str:
    """The path itself, or that of JSON lines with a frame's rows or a list's items."""
    if isinstance(data, str | os.PathLike):
        return os.fspath(data)
    if not isinstance(data, Iterable) or isinstance(data, bytes | dict):
        raise CurriculumError(f"{name}: give a path, a list or a data frame, not a {type(data).__name__}.")
    items = data.to_dict("records") if hasattr(data, "columns") and hasattr(data, "to_dict") else data
    lines = "".join(json.dumps(item, default=_plain) + "\n" for item in items)
    path = temporary_folder() / fingerprint(lines) / f"{name}.jsonl"
    path.parent.mkdir(exist_ok=True)
    path.write_text(lines)
    return str(path)


def _plain(value: Any) -> object:
    return value.tolist() if hasattr(value, "tolist") else None if str(value) in ("<NA>", "NaT") else str(value)
