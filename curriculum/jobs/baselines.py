"""Whether a score is any good: the same task without vectors, and with random ones."""

import json
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from curriculum.jobs.inputs import Inputs
from curriculum.jobs.settings import RunSettings
from curriculum.learners.word2vec import as_vectors
from curriculum.report.results import Result
from curriculum.report.tables import Table, Value
from curriculum.runtime.atomic import write_json
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.progress import log
from curriculum.runtime.seeds import generator
from curriculum.tasks.settings import DATASETS
from curriculum.vectors.packing import lookup_rules
from curriculum.vectors.vectors import Vectors

_VERSION = 1
_NAMES = {"majority": "the commonest answer", "random_vectors": "random vectors", "tfidf": "TF-IDF"}
Baselines = dict[str, dict[str, float | None]]  # by name and split


def add_baselines(result: Result, settings: RunSettings, inputs: Inputs) -> None:
    """`baselines` are the first task's. A user's own score has none, and neither has `neighbours`."""
    scored = [
        name for name in inputs.tasks if name in (*DATASETS, "similarity") and result.fields.get("dev") is not None
    ]
    for name in scored:
        found = _baselines(name, settings, inputs)
        result.fields.setdefault("baselines", found)
        ours = result.fields
        if "tasks" in result.fields:
            its = result.fields["tasks"][name]
            its["baselines"], ours = found, its["orders"][its["best_group"]]
        rows: list[list[Value]] = [[_NAMES[baseline], *scores.values()] for baseline, scores in found.items()]
        note = "Random vectors have the same words and width, and go through the same task model, on one seed."
        table = Table(
            f"Baselines: {name}", ["", "dev", "test"], [["this run", ours["dev"], ours.get("test")], *rows], note
        )
        result.page.blocks.append(replace(table, printed=True))
        split = "dev" if ours.get("test") is None else "test"
        best = max(found, key=lambda baseline: found[baseline][split] or 0)
        if (theirs := found[best][split] or 0) >= ours[split]:
            stronger = " task.model=ngrams joins the two." * (best == "tfidf" and settings.task.model == "mean")
            result.page.summary.append(
                f"A baseline does as well or better on {name}: {_NAMES[best]} scores {theirs:.2f} on {split}, against "
                f"{ours[split]:.2f} for these vectors.{stronger}"
            )


def _baselines(name: str, settings: RunSettings, inputs: Inputs) -> Baselines:
    """They depend on no training, so runs share them through the cache."""
    task, dim = inputs.tasks[name], settings.export.dim if settings.job == "export" else None
    words = inputs.source if isinstance(inputs.source, Vectors) else as_vectors(inputs.corpus)
    shape = len(words), dim or inputs.dim

    def write(folder: Path) -> None:
        log.info(f"Scoring the baselines of {name}")
        random = replace(words, matrix=generator(0, "baseline").standard_normal(shape, np.float32), subwords=None)
        found = {}
        for baseline, scorer in (task.baselines() | {"random_vectors": task}).items():
            scores = scorer.evaluate(random, task.splits, 0, settings.local_device).scores
            found[baseline] = {"test": None} | {split: each.value for split, each in scores.items()}
        write_json(
            folder / "scores.json",
            {n: {"dev": found[n]["dev"], "test": found[n]["test"]} for n in _NAMES if n in found},
        )

    given = inputs.task_identities[name], asdict(inputs.tokeniser), settings.encoding, settings.local_device
    key = fingerprint(_VERSION, *given, shape, words.words, lookup_rules(words))
    return dict(json.loads((inputs.workspace.cache.entry("baselines", key, write) / "scores.json").read_bytes()))
