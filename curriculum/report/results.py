"""`result.json`: writing it, and reading the results of earlier runs."""

import json
import platform
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from curriculum.errors import CurriculumError, newer_format
from curriculum.files.atomic import write_json
from curriculum.files.text import read_lines

FORMAT = 1
FILE = "result.json"
_LIBRARIES = ("curriculum-embeddings", "torch", "numba", "numpy", "spacy", "scikit-learn", "ax-platform", "optuna")


def write_result(folder: Path, job: str, fields: Mapping[str, Any]) -> None:
    versions = {"python": platform.python_version()} | {library: version(library) for library in _LIBRARIES}
    write_json(folder / FILE, {"format": FORMAT, "job": job, "dev": None, "test": None, **fields, "versions": versions})


def read_result(run: Path) -> dict[str, Any]:
    """From a run's folder, or from its result file."""
    path = run / FILE if run.is_dir() else run
    try:
        result = json.loads("\n".join(line for _, line in read_lines(path)))
        newer = result["format"] > FORMAT
    except (ValueError, KeyError, TypeError, RecursionError):
        raise CurriculumError(f"{path} is not the result of a run. Name a folder that a run has finished in.") from None
    if newer:
        raise newer_format(path, result["format"], FORMAT)
    return result


def read_weights(run: Path) -> dict[str, float]:
    weights = read_result(run).get("weights")
    if not (
        isinstance(weights, dict) and weights and all(isinstance(value, int | float) for value in weights.values())
    ):
        raise CurriculumError(f"weights_from={run} holds no weights. Name the folder of a finished search.")
    return weights
