"""`job=report`: the runs under a folder, grouped where they differ only in seed, and ranked by dev."""

import json
from pathlib import Path
from typing import Any

from curriculum.jobs.inputs import Inputs
from curriculum.jobs.job import Job, Workload
from curriculum.jobs.settings import RunSettings
from curriculum.report import results
from curriculum.report.page import Page
from curriculum.report.plots import Plot
from curriculum.report.results import Result
from curriculum.report.tables import Table, Value, table_files
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import log
from curriculum.study.interval import mean_interval
from curriculum.study.store import FILE, Store

_NUMBERS = ("seeds", "dev", "dev_low", "dev_high", "test", "test_low", "test_high")


def _finished_runs(settings: RunSettings) -> dict[str, dict[str, Any]]:
    folder = Path(settings.runs or "").expanduser()
    found = {
        path.parent.relative_to(folder).as_posix(): results.read_result(path)
        for path in sorted(folder.rglob(results.FILE))
    }
    runs = {name: result for name, result in found.items() if result.get("job") not in ("report", "predict")}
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
    groups = _groups(entries, [key for key in varied if key != "seed"])
    top, note = groups[0], "Choose by dev. Choosing by test would make the test score too hopeful."
    spread = "An interval (95%) counts the noise of seeds, and not that of the items. For a verdict, use job=contrast."
    blocks: list[Table | Plot] = [
        Table("Settings, best mean on dev first", list(top), _rows(groups), f"{note} {spread}", True, "groups"),
        Table("Single runs", list(entries[0]), _rows(entries), "Their order is partly the luck of seeds.", file="runs"),
    ]
    seeds = f"a mean of {top['seeds']} seeds" if top["seeds"] > 1 else "one seed, so it may be luck"
    page = Page(f"Joined {len(runs)} run(s). The best on dev is {top['runs']} ({seeds}).", blocks=blocks)
    return Result({"dev": top["dev"], "test": top["test"], "runs": entries, "groups": groups}, page)


def _rows(entries: list[dict[str, Any]]) -> list[list[Value]]:
    return [
        [value if value is None or key in _NUMBERS else str(value) for key, value in entry.items()] for entry in entries
    ]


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
    return sorted(groups, key=lambda group: (group["dev"] is None, -(group["dev"] or 0)))


def _varied(settings: list[dict[str, Any]]) -> list[str]:
    """The settings that tell the runs apart. Hashes of what follows from other settings are left out."""
    names = dict.fromkeys(name for run in settings for name in run if not name.endswith(("(values)", "vocabulary)")))
    return [name for name in names if len({json.dumps(run.get(name)) for run in settings}) > 1]


def _foresee(settings: RunSettings, inputs: Inputs) -> Workload:
    _finished_runs(settings)
    return Workload(table_files("runs"))


REPORT = Job(_foresee, report)
