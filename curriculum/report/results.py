"""What a job returns, and `result.json`: writing it, and reading the results of earlier runs."""

import json
import platform
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml

from curriculum.files.text import read_lines
from curriculum.report.page import Page
from curriculum.report.tables import Table
from curriculum.runtime.atomic import write_json
from curriculum.runtime.errors import CurriculumError, newer_format
from curriculum.vectors.vectors import Vectors

FORMAT = 1
FILE = "result.json"
_LIBRARIES = ("curriculum-embeddings", "torch", "numba", "numpy", "spacy", "scikit-learn", "ax-platform", "optuna")


@dataclass(frozen=True, repr=False)
class Result:
    """`fields` are those of `result.json`, `summary` is what the command line prints, and `vectors` are the job's."""

    fields: dict[str, Any]
    page: Page
    vectors: Vectors | None = None
    writers: list[Callable[[Path], None]] = field(default_factory=list)  # each puts files in a folder

    @property
    def summary(self) -> str:
        return self.page.text()

    def __repr__(self) -> str:
        return self.summary

    def _repr_html_(self) -> str:
        return self.page.html(whole=False)

    def to_frame(self, title: str = "") -> Any:
        """The report's table whose title starts so, as a pandas data frame. By default, its main one."""
        import pandas

        tables = sorted((b for b in self.page.blocks if isinstance(b, Table)), key=lambda table: not table.printed)
        if table := next((table for table in tables if table.title.lower().startswith(title.lower())), None):
            return pandas.DataFrame(list(table.rows), columns=list(table.header))
        raise CurriculumError(f"No table's title starts with {title!r}. They are {[t.title for t in tables]}.")

    def save(self, folder: Path, warnings: list[str], command: str) -> None:
        for write in self.writers:
            write(folder)
        self.page.save(folder, warnings, command)
        versions = {"python": platform.python_version()} | {library: version(library) for library in _LIBRARIES}
        write_json(folder / FILE, {"format": FORMAT, **self.fields, "versions": versions})


def read_config(run: Path) -> dict[str, Any]:
    """The settings of a run, or none if they were not kept with its result."""
    path = (run if run.is_dir() else run.parent) / "config.yaml"
    try:
        return dict(yaml.safe_load(path.read_bytes())) if path.exists() else {}
    except (yaml.YAMLError, TypeError, ValueError):
        raise CurriculumError(f"{path} is not the config of a run. Restore it, or remove it.") from None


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
