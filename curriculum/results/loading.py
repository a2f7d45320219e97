"""Opens a finished run of any release from its own files."""

import os
from functools import cache, partial
from pathlib import Path
from typing import Any

from curriculum.files.runs import RESULT_FILE, STUDY_FILE, read_result
from curriculum.releases.python_search import write_missing_result
from curriculum.releases.results import upgraded_result
from curriculum.results.result import Result
from curriculum.runtime.errors import CurriculumError
from curriculum.vectors.loading import load_vectors
from curriculum.vectors.vectors import Vectors


def load_result(folder: str | os.PathLike[str]) -> Result:
    """The `Result` of a finished run. It needs none of the run's inputs, and reads the vectors only when asked."""
    given = Path(folder).expanduser()
    run = given.parent if given.is_file() else given
    if not (given.is_file() or (run / RESULT_FILE).exists() or write_missing_result(run)):
        advice = (
            "Run its command again to finish it" if (run / STUDY_FILE).exists() else "Name the out= folder of a run"
        )
        raise CurriculumError(f"{run} has no {RESULT_FILE}, so it holds no finished run. {advice}.")
    fields = upgraded_result(read_result(given))
    return Result(fields, cache(partial(_vectors, run, fields)))


def _vectors(run: Path, fields: dict[str, Any]) -> Vectors | None:
    name = fields.get("vectors", {}).get("file")
    return load_vectors(run / name) if name and (run / name).is_file() else None
