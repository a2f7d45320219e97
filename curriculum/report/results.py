"""What a job returns, and how it is written."""

import platform
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from curriculum.files.runs import RESULT_FILE, RESULT_FORMAT, read_result
from curriculum.report.page import Page
from curriculum.report.tables import Table, Value
from curriculum.runtime.atomic import write_json
from curriculum.runtime.cache import digest
from curriculum.runtime.errors import CurriculumError
from curriculum.tasks.saved import MODEL_FILE, MODEL_FOLDER, SavedModel
from curriculum.vectors.loading import load_vectors
from curriculum.vectors.vectors import Vectors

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
        for table in tables:
            for its_title, header in filter(None, [table.released_as, (table.title, table.header)]):
                if its_title.lower().startswith(title.lower()):
                    return pandas.DataFrame(list(table.rows), columns=list(header))
        raise CurriculumError(f"No table's title starts with {title!r}. They are {[t.title for t in tables]}.")

    def save(self, folder: Path, warnings: list[str], command: str) -> None:
        for write in self.writers:
            write(folder)
        self.page.save(folder, warnings, command)
        versions = {"python": platform.python_version()} | {library: version(library) for library in _LIBRARIES}
        model = folder / MODEL_FOLDER / MODEL_FILE
        closing_fields = {"model_sha256": digest(model) if model.exists() else None, "versions": versions}
        write_json(folder / RESULT_FILE, {"format": RESULT_FORMAT, **self.fields, **closing_fields})

    def add_model(self, model: SavedModel | None, name: str = MODEL_FOLDER) -> None:
        if model:
            self.writers.append(lambda folder: model.save(folder / name))


def stored_result(out: Path) -> Result:
    """A finished run as its files have it."""
    fields = {name: value for name, value in read_result(out).items() if name not in ("format", "versions")}
    page = Page("This is the stored result of a run by another version. Nothing was trained or written.")
    rows: list[list[Value]] = [[fields.get("metric", "score"), fields.get("dev"), fields.get("test")]]
    page.blocks.append(Table("Scores", ["", "dev", "test"], rows, printed=True))
    page.verdict = fields.get("verdict", "")
    if gain := fields.get("confirmation"):
        page.advice = (
            f"The verdict is {page.verdict.replace('_', ' ')}: {gain['mean']:+.2f} against shuffled text "
            f"(95% interval {gain['low']:+.2f} to {gain['high']:+.2f})."
        )
    return Result(fields, page, load_vectors(out / "vectors.txt") if (out / "vectors.txt").exists() else None)
