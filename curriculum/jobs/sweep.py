"""`job=report`: the runs under a folder, joined into one table and ranked by dev."""

import json
from pathlib import Path
from typing import Any

from curriculum.jobs.inputs import Inputs
from curriculum.jobs.job import Job, Workload
from curriculum.jobs.settings import RunSettings
from curriculum.report import results
from curriculum.report.page import Page
from curriculum.report.results import Result
from curriculum.report.tables import Table, Value, table_files
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import log
from curriculum.study.store import FILE, Store


def _finished_runs(settings: RunSettings) -> dict[str, dict[str, Any]]:
    folder = Path(settings.runs or "").expanduser()
    found = {
        path.parent.relative_to(folder).as_posix(): results.read_result(path)
        for path in sorted(folder.rglob(results.FILE))
    }
    runs = {name: result for name, result in found.items() if result.get("job") != "report"}
    if not runs:
        raise CurriculumError(f"runs={folder} holds no finished runs. Name the out= folder of a sweep.")
    return runs


def report(settings: RunSettings, inputs: Inputs, store: Store) -> Result:
    runs = _finished_runs(settings)
    for unfinished in sorted(Path(settings.runs or "").expanduser().rglob(FILE)):
        if not unfinished.with_name(results.FILE).exists() and unfinished.parent.resolve() != store.folder.resolve():
            log.warning(f"{unfinished.parent} has not finished, so it is left out.")
    if len({(result.get("metric"), result.get("settings", {}).get("task.dev")) for result in runs.values()}) > 1:
        log.warning("These runs were scored on different tasks or data, so their ranking means little.")
    ranked = sorted(runs, key=lambda name: (runs[name].get("dev") is None, -(runs[name].get("dev") or 0)))
    varied = _varied([result.get("settings", {}) for result in runs.values()])
    entries = [
        {"run": name, **{key: runs[name].get(key) for key in ("dev", "test", "verdict")}}
        | {key: runs[name].get("settings", {}).get(key) for key in varied}
        for name in ranked
    ]
    rows: list[list[Value]] = [
        [value if key in ("dev", "test") or value is None else str(value) for key, value in entry.items()]
        for entry in entries
    ]
    note = "Choose by dev. Choosing by test would make the test score too hopeful."
    table = Table("Runs, best on dev first", list(entries[0]), rows, note, printed=True, file="runs")
    fields = {"dev": entries[0]["dev"], "test": entries[0]["test"], "runs": entries}
    return Result(fields, Page(f"Joined {len(runs)} run(s). The best on dev is {ranked[0]}.", blocks=[table]))


def _varied(settings: list[dict[str, Any]]) -> list[str]:
    """The settings that tell the runs apart. Hashes of what follows from other settings are left out."""
    names = dict.fromkeys(name for run in settings for name in run if not name.endswith(("(values)", "vocabulary)")))
    return [name for name in names if len({json.dumps(run.get(name)) for run in settings}) > 1]


def _foresee(settings: RunSettings, inputs: Inputs) -> Workload:
    _finished_runs(settings)
    return Workload(table_files("runs"))


REPORT = Job(_foresee, report)
