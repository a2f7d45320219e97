"""The fields of `job=report`: runs in groups that differ only in seed, with a table for each task and test set."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from curriculum.fields.part import DevAndTest
from curriculum.fields.result import Fields
from curriculum.fields.searches import BySeed, Gain, SweepTable, SweptGroup, SweptRun
from curriculum.files.runs import STUDY_FILE, by_key, read_config
from curriculum.report.searches import as_typed
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import log
from curriculum.runtime.workers import single_threaded
from curriculum.stats.interval import Lead, holm, lead_of, mean_interval, paired_difference
from curriculum.stats.scores import Scores
from curriculum.study.identity import PLACES, WITHHELD
from curriculum.study.store import read_split_scores

_BRINGING_OTHERS = ("recipe", "weights_from")
_OF_THE_TEST = ("task.name", "task.test", "task.split_seed", "task.version", "task.dims", "truncate.k")
Groups = dict[str, dict[Any, "Run"]]  # by name and seed


@dataclass(frozen=True)
class Run:
    name: str
    folder: Path
    result: Fields

    @cached_property
    def values(self) -> dict[str, Any]:
        """The run's settings as they were given, by key, and then whatever else its result depends on."""
        values = by_key(read_config(self.folder))
        identity = self.result.settings
        return identity | values | {f"{key} (contents)": identity[key] for key in identity.keys() & values}

    @property
    def seed(self) -> Any:
        return self.values.get("seed")

    @property
    def test_set(self) -> str:
        """What two runs must share for their scores to be of the same items, by the same metric."""
        was_cut = "task.test" not in self.result.inputs
        keys = (*_OF_THE_TEST, *(("task.train", "task.dev") if was_cut else ()))
        return json.dumps([self.result.metric, *map(self.result.settings.get, keys)])

    @cached_property
    def scores(self) -> dict[str, Scores | None]:
        """The run's scores by item and split, if its store is still there."""
        found: dict[str, Scores | None] = {}
        for split in ("dev", "test"):
            try:
                stored = read_split_scores(self.folder, split) if (self.folder / STUDY_FILE).exists() else []
            except CurriculumError:
                log.warning(f"{self.folder / STUDY_FILE} cannot be read, so that run has no part in any interval.")
                stored = []
            found[split] = next((scores for scores in stored if scores.value == self.result.on(split)), None)
        return found


def sweep_fields(runs: Sequence[Run]) -> Fields:
    """`runs` are in the sweep's own order. One that repeats another's seed counts once."""
    keys = swept_keys(runs)
    by_test_set: dict[str, Groups] = {}
    for run in runs:
        name = _named(run, keys) or "all runs"
        by_test_set.setdefault(run.test_set, {}).setdefault(name, {}).setdefault(run.seed, run)
    fields = Fields(swept=keys, tables=[], groups=[], runs=[], contrasts={}, by_seed={})
    for number, (test_set, alike) in enumerate(by_test_set.items(), 1):
        alike = {f"{name} ({number})" if name in fields.by_seed else name: each for name, each in alike.items()}
        members = [run for run in runs if run.test_set == test_set]
        first = members[0].result
        groups = _best_first(
            [_group(name, list(by_seed.values()), keys) for name, by_seed in alike.items()], first.sign
        )
        shared = [key for key in keys if len({json.dumps(run.values.get(key)) for run in members}) == 1]
        table = SweepTable(
            name=(_named(members[0], shared) or f"test set {number}") if len(by_test_set) > 1 else "",
            metric=first.metric,
            higher_is_better=first.higher_is_better,
            groups=list(alike),
            leaders=[group.name for group in groups if not _leads(alike[groups[0].name], alike[group.name])],
        )
        fields.tables.append(table)
        fields.groups += groups
        fields.runs += _best_first([_entry(run, keys) for run in members], first.sign)
        fields.contrasts |= _contrasts(alike)
        fields.by_seed |= {name: _by_seed(list(by_seed.values())) for name, by_seed in alike.items()}
    top, first = fields.groups[0], runs[0].result
    return fields.update(
        Fields(dev=top.dev, test=top.test, metric=first.metric, higher_is_better=first.higher_is_better)
    )


def swept_keys(runs: Sequence[Run]) -> list[str]:
    """The keys that were given different values. Any other value counts only where it tells more runs apart."""

    def kinds(keys: Sequence[str]) -> int:
        return len({json.dumps([run.values.get(key) for key in keys]) for run in runs})

    varied = [key for key in dict.fromkeys(key for run in runs for key in run.values) if kinds([key]) > 1]
    varied = [key for key in varied if key.removesuffix(" (contents)") not in (*(PLACES - {"job"}), "seed", WITHHELD)]
    varied = [key for key in varied if not key.endswith(("(values)", "vocabulary)")) or key.startswith("dimensions.")]
    given = {key for run in runs for key in run.result.given} | {"job"}
    keys = [key for key in _BRINGING_OTHERS if key in varied] or [key for key in varied if key in given]
    for key in sorted(varied, key=lambda key: (key not in given, key.endswith("(contents)"))):
        if kinds([*keys, key]) > kinds(keys):
            keys.append(key)
    return keys


def _named(run: Run, keys: Sequence[str]) -> str:
    return ", ".join(f"{key.removesuffix('.name')}={as_typed(run.values.get(key))}" for key in keys)


Entry = TypeVar("Entry", bound=DevAndTest)


def _best_first(entries: Sequence[Entry], sign: int) -> list[Entry]:
    return sorted(entries, key=lambda entry: (entry.dev is None, -sign * (entry.dev or 0)))


def _entry(run: Run, keys: Sequence[str]) -> SweptRun:
    result = run.result
    values = {key: run.values.get(key) for key in (*keys, "seed")}
    return SweptRun(run=run.name, dev=result.dev, test=result.test, verdict=result.verdict or None, **values)


def _group(name: str, members: Sequence[Run], keys: Sequence[str]) -> SweptGroup:
    group: dict[str, Any] = {key: members[0].values.get(key) for key in keys}
    for split in ("dev", "test"):
        mean, low, high = mean_interval(_scores_on(split, members))
        group |= {split: mean, f"{split}_low": low, f"{split}_high": high}
    return SweptGroup(name=name, runs=", ".join(member.name for member in members), seeds=len(members), **group)


def _scores_on(split: str, members: Iterable[Run]) -> list[float]:
    return [score for member in members if (score := member.result.on(split)) is not None]


def _by_seed(members: Sequence[Run]) -> BySeed:
    results = [member.result for member in members]
    return BySeed(
        dev=_scores_on("dev", members),
        curves=[result.curves for result in results if result.curves],
        curves_test=[result.curves_test for result in results if result.curves_test],
        learning_curves=[each.learning_curves["this run"] for each in results if "this run" in each.learning_curves],
    )


def _paired(ours: Mapping[Any, Run], theirs: Mapping[Any, Run], split: str) -> list[tuple[Scores, Scores]]:
    """On the seeds that both have. It is empty unless those are two or more, with the same items."""
    sides = ((run.scores[split], theirs[seed].scores[split]) for seed, run in ours.items() if seed in theirs)
    pairs = [(first, second) for first, second in sides if first and second]
    return pairs if len(pairs) > 1 and len({len(scores.groups) for pair in pairs for scores in pair}) == 1 else []


def _leads(best: Mapping[Any, Run], other: Mapping[Any, Run]) -> bool:
    """By the search's rule, with each seed taken as the second seed of the one before it."""
    pairs = _paired(best, other, "dev") if best is not other else []
    before = [(ours.value, theirs.value) for ours, theirs in [*pairs[-1:], *pairs[:-1]]]
    with single_threaded():
        leads = [lead_of(*pair, earlier, 0) for pair, earlier in zip(pairs, before, strict=True)]
    return bool(leads) and Lead(*np.mean(leads, axis=0).tolist()).is_clear


def _contrasts(alike: Groups) -> dict[str, Gain]:
    """Each group's gain on test over the first."""
    first, *others = alike
    found = {}
    for name, by_seed in alike.items():
        dev, test = (mean_interval(_scores_on(split, by_seed.values()))[0] for split in ("dev", "test"))
        found[name] = Gain(dev=dev, test=test)
    gains = {}
    for name in others:
        if pairs := _paired(alike[name], alike[first], "test"):
            with single_threaded():
                gains[name] = paired_difference([ours for ours, _ in pairs], [theirs for _, theirs in pairs], 0)
    for (name, gain), p in zip(gains.items(), holm([gain.p_value for gain in gains.values()]), strict=True):
        found[name].update(gain.as_gain(p))
    return found
