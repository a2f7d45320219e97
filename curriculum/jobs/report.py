"""`job=report`: the runs under a folder, as one result."""

import re
from pathlib import Path
from typing import ClassVar

from curriculum.config.needs import Needs
from curriculum.config.settings import Given
from curriculum.files.runs import RESULT_FILE, STUDY_FILE
from curriculum.inputs.inputs import Inputs
from curriculum.jobs.engine.job import Job
from curriculum.report.tables import table_files
from curriculum.results.loading import read_fields
from curriculum.results.result import Result
from curriculum.results.sweeps import Run, sweep_fields
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import log
from curriculum.study.estimate import Workload
from curriculum.study.store import Store


class Report(Job):
    keys = frozenset({"runs"})
    required: ClassVar = {"runs": "FOLDER"}

    def needs(self, given: Given) -> Needs:
        return Needs()

    def workload(self, inputs: Inputs) -> Workload:
        if not finished_runs(self._folder):
            raise CurriculumError(f"runs={self._folder} holds no finished runs. Name the out= folder of a sweep.")
        return Workload(table_files("runs", "groups"))

    def run(self, inputs: Inputs, store: Store) -> Result:
        runs = finished_runs(self._folder)
        for study in sorted(self._folder.rglob(STUDY_FILE)):
            if not study.with_name(RESULT_FILE).exists() and study.parent.resolve() != store.folder.resolve():
                log.warning(f"{study.parent} has not finished, so it is left out.")
        by_warning: dict[str, list[str]] = {}
        for run in runs:
            for warning in run.result.warnings:
                by_warning.setdefault(warning, []).append(run.name)
        for warning, names in by_warning.items():
            log.warning(f"{'Every run' if len(names) == len(runs) else 'Run ' + ', '.join(names)}: {warning}")
        return Result(sweep_fields(runs))

    @property
    def _folder(self) -> Path:
        return Path(self.settings.runs or "").expanduser()


def finished_runs(folder: Path) -> list[Run]:
    """In the order of their numbers, without those that describe no model."""
    runs = []
    for path in folder.rglob(RESULT_FILE):
        result = read_fields(path)
        if not (result.runs or result.predictions):
            runs.append(Run(path.parent.relative_to(folder).as_posix(), path.parent, result))
    return sorted(runs, key=lambda run: re.sub(r"\d+", lambda number: number[0].zfill(20), run.name))
