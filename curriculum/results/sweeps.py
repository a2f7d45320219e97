"""The fields of `job=report`: runs in groups that differ only in seed, each against the sweep's first."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any

from curriculum.files.runs import STUDY_FILE, read_config
from curriculum.report.searches import as_typed
from curriculum.runtime.workers import single_threaded
from curriculum.stats.interval import holm, mean_interval, paired_difference
from curriculum.stats.scores import Scores
from curriculum.study.identity import WITHHELD
from curriculum.study.store import read_test_scores

Fields = dict[str, Any]
_NO_EFFECT = ("out", "workers", "data_dir", "cache_dir", "logger", "seed", "executor.name", "executor.address")
_BRINGING_OTHERS = ("recipe", "weights_from")
_OF_THE_TEST = ("task.name", "task.test", "task.split_seed", "task.version")


@dataclass(frozen=True)
class Run:
    name: str
    folder: Path
    result: Fields

    @cached_property
    def values(self) -> Fields:
        """The run's settings as they were given, by key, and then whatever else its result depends on."""
        values: Fields = {}
        for name, value in read_config(self.folder).items():
            is_group = isinstance(value, dict) and name != "weights"
            values |= {f"{name}.{key}": each for key, each in value.items()} if is_group else {name: value}
        identity = self.result.get("settings", {})
        return identity | values | {f"{key} (contents)": identity[key] for key in identity.keys() & values}

    @property
    def seed(self) -> Any:
        return self.values.get("seed")

    @property
    def test_set(self) -> list[Any]:
        """What two runs must share for their test items to be the same."""
        settings = self.result.get("settings", {})
        was_cut = "task.test" not in self.result.get("inputs", {})
        return [settings.get(key) for key in (*_OF_THE_TEST, *(("task.train", "task.dev") if was_cut else ()))]

    @cached_property
    def test_scores(self) -> Scores | None:
        """The run's test scores by item, if its store is still there."""
        stored = read_test_scores(self.folder) if (self.folder / STUDY_FILE).exists() else []
        return next((scores for scores in stored if scores.value == self.result.get("test")), None)


def sweep_fields(runs: Sequence[Run]) -> Fields:
    """`runs` are in the sweep's own order. One that repeats another's seed counts once."""
    keys = swept_keys(runs)
    alike: dict[str, dict[Any, Run]] = {}
    for run in runs:
        name = ", ".join(f"{key.removesuffix('.name')}={as_typed(run.values.get(key))}" for key in keys) or "all runs"
        alike.setdefault(name, {}).setdefault(run.seed, run)
    groups = sorted(
        (_group(name, list(by_seed.values()), keys) for name, by_seed in alike.items()), key=_best_dev_first
    )
    entries = [
        {"run": run.name}
        | {name: run.result.get(name) for name in ("dev", "test", "verdict")}
        | {key: run.values.get(key) for key in (*keys, "seed")}
        for run in runs
    ]
    return {
        "dev": groups[0]["dev"],
        "test": groups[0]["test"],
        "metric": runs[0].result.get("metric"),
        "swept": keys,
        "runs": sorted(entries, key=_best_dev_first),
        "groups": groups,
        "contrasts": _contrasts(alike),
        "by_seed": {name: _by_seed(list(by_seed.values())) for name, by_seed in alike.items()},
    }


def swept_keys(runs: Sequence[Run]) -> list[str]:
    """The keys that were given different values. Any other value counts only where it tells more runs apart."""

    def kinds(keys: Sequence[str]) -> int:
        return len({json.dumps([run.values.get(key) for key in keys]) for run in runs})

    varied = [key for key in dict.fromkeys(key for run in runs for key in run.values) if kinds([key]) > 1]
    varied = [key for key in varied if key.removesuffix(" (contents)") not in (*_NO_EFFECT, WITHHELD)]
    varied = [key for key in varied if not key.endswith(("(values)", "vocabulary)")) or key.startswith("dimensions.")]
    given = {key for run in runs for key in run.result.get("given", ())} | {"job"}
    keys = [key for key in _BRINGING_OTHERS if key in varied] or [key for key in varied if key in given]
    for key in sorted(varied, key=lambda key: (key not in given, key.endswith("(contents)"))):
        if kinds([*keys, key]) > kinds(keys):
            keys.append(key)
    return keys


def _best_dev_first(entry: Fields) -> tuple[bool, float]:
    return entry["dev"] is None, -(entry["dev"] or 0)


def _group(name: str, members: Sequence[Run], keys: Sequence[str]) -> Fields:
    group: Fields = {"name": name, "runs": ", ".join(member.name for member in members), "seeds": len(members)}
    for split in ("dev", "test"):
        mean, low, high = mean_interval(_present(members, split))
        group |= {split: mean, f"{split}_low": low, f"{split}_high": high}
    return group | {key: members[0].values.get(key) for key in keys}


def _present(members: Sequence[Run], field: str) -> list[Any]:
    return [member.result[field] for member in members if member.result.get(field) is not None]


def _by_seed(members: Sequence[Run]) -> Fields:
    learning = [curves["this run"] for curves in _present(members, "learning_curves") if "this run" in curves]
    return {"dev": _present(members, "dev"), "curves": _present(members, "curves"), "learning_curves": learning}


def _contrasts(alike: Mapping[str, Mapping[Any, Run]]) -> Fields:
    """Each group's test scores minus the first's, on the seeds that both have, if those are two or more."""
    first, *others = alike
    found: Fields = {}
    for name, by_seed in alike.items():
        scores = {split: _present(list(by_seed.values()), split) for split in ("dev", "test")}
        found[name] = {split: fmean(each) if each else None for split, each in scores.items()}
    gains = {}
    for name in others:
        pairs = [(run, alike[first][seed]) for seed, run in alike[name].items() if seed in alike[first]]
        paired = [
            (ours.test_scores, theirs.test_scores)
            for ours, theirs in pairs
            if ours.test_set == theirs.test_set and ours.test_scores and theirs.test_scores
        ]
        if len(paired) > 1 and len({len(scores.groups) for pair in paired for scores in pair}) == 1:
            with single_threaded():
                gains[name] = paired_difference([ours for ours, _ in paired], [theirs for _, theirs in paired], 0)
    for (name, gain), p in zip(gains.items(), holm([gain.p_value for gain in gains.values()]), strict=True):
        found[name] |= gain.fields() | {"holm_p_value": p, "verdict": gain.corrected_verdict(p)}
    return found
