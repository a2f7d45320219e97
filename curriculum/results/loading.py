"""Opens a finished run of any release from its own files."""

import os
from contextlib import closing
from functools import cache, partial
from pathlib import Path

from pydantic import ValidationError

from curriculum.fields.result import Fields
from curriculum.files.database import Database
from curriculum.files.runs import RESULT_FILE, STUDY_FILE, read_result
from curriculum.releases.python_search import add_missing_result
from curriculum.releases.results import upgraded_result
from curriculum.results.result import Result
from curriculum.runtime.errors import CurriculumError
from curriculum.vectors.loading import load_vectors
from curriculum.vectors.vectors import Vectors


def load_result(folder: str | os.PathLike[str]) -> Result:
    """The `Result` of a finished run. It needs none of the run's inputs, and reads the vectors only when asked."""
    given = Path(folder).expanduser()
    run = given.parent if given.is_file() else given
    if not (given.is_file() or (run / RESULT_FILE).exists() or _gains_a_result(run)):
        advice = (
            "Run its command again to finish it" if (run / STUDY_FILE).exists() else "Name the out= folder of a run"
        )
        raise CurriculumError(f"{run} has no {RESULT_FILE}, so it holds no finished run. {advice}.")
    fields = read_fields(given)
    return Result(fields, cache(partial(_vectors, run, fields)))


def read_fields(run: Path) -> Fields:
    try:
        return Fields.model_validate(upgraded_result(read_result(run)))
    except (ValidationError, KeyError, TypeError) as error:
        raise CurriculumError(
            f"{run} holds a damaged result ({str(error)[:200]}). Restore it, or run it again."
        ) from None


def _gains_a_result(run: Path) -> bool:
    if not (run / STUDY_FILE).exists():
        return False
    with closing(Database(run)) as database:
        return add_missing_result(database)


def _vectors(run: Path, fields: Fields) -> Vectors | None:
    name = fields.vectors and fields.vectors.file
    return load_vectors(run / name) if name and (run / name).is_file() else None
