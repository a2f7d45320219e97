"""`job=report`: the runs under a folder, grouped where they differ only in seed, and ranked by dev."""

import json
from pathlib import Path
from typing import Any, ClassVar

from curriculum.config.needs import Needs
from curriculum.config.settings import Given
from curriculum.files.runs import RESULT_FILE, STUDY_FILE, read_result
from curriculum.inputs.inputs import Inputs
from curriculum.jobs.job import Job
from curriculum.report.tables import table_files
from curriculum.results.result import Result
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import log
from curriculum.stats.interval import mean_interval
from curriculum.study.estimate import Workload
from curriculum.study.identity import WITHHELD
from curriculum.study.store import Store


class Report(Job):
    keys = frozenset({"runs"})
    required: ClassVar = {"runs": "FOLDER"}

    def needs(self, given: Given) -> Needs:
        return Needs()

    def workload(self, inputs: Inputs) -> Workload:
        _finished_runs(self._folder)
        return Workload(table_files("runs"))

    def run(self, inputs: Inputs, store: Store) -> Result:
        runs = _finished_runs(self._folder)
        for study in sorted(self._folder.rglob(STUDY_FILE)):
            if not study.with_name(RESULT_FILE).exists() and study.parent.resolve() != store.folder.resolve():
                log.warning(f"{study.parent} has not finished, so it is left out.")
        if len({(result.get("metric"), result.get("settings", {}).get("task.dev")) for result in runs.values()}) > 1:
            log.warning("These runs were scored on different tasks or data, so their ranking means little.")
        varied = _varied([result.get("settings", {}) for result in runs.values()])
        entries = sorted((_entry(name, result, varied) for name, result in runs.items()), key=_best_dev_first)
        groups = _groups(entries, [key for key in varied if key != "seed"])
        top = groups[0]
        return Result({"dev": top["dev"], "test": top["test"], "runs": entries, "groups": groups})

    @property
    def _folder(self) -> Path:
        return Path(self.settings.runs or "").expanduser()


def _finished_runs(folder: Path) -> dict[str, dict[str, Any]]:
    """Their results by name, without those that describe no vectors."""
    runs = {}
    for path in sorted(folder.rglob(RESULT_FILE)):
        result = read_result(path)
        if "runs" not in result and "predictions" not in result:
            runs[path.parent.relative_to(folder).as_posix()] = result
    if not runs:
        raise CurriculumError(f"runs={folder} holds no finished runs. Name the out= folder of a sweep.")
    return runs


def _entry(name: str, result: dict[str, Any], varied: list[str]) -> dict[str, Any]:
    scores = {key: result.get(key) for key in ("dev", "test", "verdict")}
    return {"run": name} | scores | {key: result.get("settings", {}).get(key) for key in varied}


def _best_dev_first(entry: dict[str, Any]) -> tuple[bool, float]:
    return entry["dev"] is None, -(entry["dev"] or 0)


def _groups(entries: list[dict[str, Any]], keys: list[str]) -> list[dict[str, Any]]:
    """A run that repeats another's seed counts once."""
    alike: dict[str, dict[object, dict[str, Any]]] = {}
    for entry in sorted(entries, key=lambda entry: entry["run"]):
        alike.setdefault(json.dumps([entry[key] for key in keys]), {}).setdefault(entry.get("seed"), entry)
    groups = []
    for members in (list(by_seed.values()) for by_seed in alike.values()):
        group = {"runs": ", ".join(member["run"] for member in members), "seeds": len(members)}
        for split in ("dev", "test"):
            mean, low, high = mean_interval([member[split] for member in members if member[split] is not None])
            group |= {split: mean, f"{split}_low": low, f"{split}_high": high}
        groups.append(group | {key: members[0][key] for key in keys})
    return sorted(groups, key=_best_dev_first)


def _varied(settings: list[dict[str, Any]]) -> list[str]:
    """The settings that tell the runs apart. Hashes of what follows from other settings are left out."""
    names = dict.fromkeys(name for run in settings for name in run if not name.endswith(("(values)", "vocabulary)")))
    names.pop(WITHHELD, None)
    return [name for name in names if len({json.dumps(run.get(name)) for run in settings}) > 1]
