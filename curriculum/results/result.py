"""What a job returns, and how it is written."""

import json
import platform
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from curriculum.fields.result import Fields
from curriculum.files.runs import RESULT_FILE, RESULT_FORMAT
from curriculum.report.card import model_card
from curriculum.report.drawing import page_of
from curriculum.report.page import Page
from curriculum.report.tables import Table
from curriculum.runtime.atomic import write_json, write_text
from curriculum.runtime.cache import digest
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.version import VERSION
from curriculum.tasks.saving.saved import CARD_FILE, MODEL_FILE, MODEL_FOLDER, SavedModel

_LIBRARIES = ("torch", "numba", "numpy", "spacy", "scikit-learn", "ax-platform", "optuna")


@dataclass(frozen=True, repr=False)
class Result:
    """`data` is `result.json` as types, and `fields` as plain values. All that is shown is drawn from that alone."""

    data: Fields
    get_vectors: Callable[[], Any] = lambda: None
    writers: list[Callable[[Path], None]] = field(default_factory=list)  # each puts files in a folder
    models: dict[str, SavedModel] = field(default_factory=dict)  # by the name of each one's folder
    _checksums: dict[str, str] = field(default_factory=dict)  # of those that have been saved

    @property
    def fields(self) -> dict[str, Any]:
        return self.data.as_json()

    @property
    def vectors(self) -> Any:
        """The job's vectors, or None if it has none."""
        return self.get_vectors()

    @property
    def page(self) -> Page:
        return page_of(self._as_stored)

    @property
    def summary(self) -> str:
        """What the command line prints."""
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
            if table.title.lower().startswith(title.lower()):
                return pandas.DataFrame(list(table.rows), columns=list(table.header))
        raise CurriculumError(f"No table's title starts with {title!r}. They are {[t.title for t in tables]}.")

    def add_model(self, model: SavedModel | None, name: str = MODEL_FOLDER) -> None:
        if model:
            self.models[name] = model

    def save_outputs(self, folder: Path) -> None:
        """The models, vectors and predictions, which need not wait for the baselines."""
        for name, model in self.models.items():
            model.save(folder / name)
            self._checksums[name] = digest(folder / name / MODEL_FILE)
        for write in self.writers:
            write(folder)

    def save_report(self, folder: Path, command: str) -> None:
        self.page.save(folder, command)
        for name, model in self.models.items():
            write_text(folder / name / CARD_FILE, model_card(self._as_stored, model.labels))
        versions = {"python": platform.python_version(), "curriculum-embeddings": VERSION}
        versions |= {library: version(library) for library in _LIBRARIES}
        closing = Fields(format=RESULT_FORMAT, model_sha256=self._checksums.get(MODEL_FOLDER), versions=versions)
        write_json(folder / RESULT_FILE, closing.update(self.data).as_json())

    @property
    def _as_stored(self) -> Fields:
        return Fields.model_validate_json(json.dumps(self.fields))
