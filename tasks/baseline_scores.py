"""The scores of a task's baselines. They depend on no training, so runs share them through the cache."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from curriculum.files.workspace import Workspace
from curriculum.learners.learner import Rival
from curriculum.runtime.atomic import write_json
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.progress import log
from curriculum.runtime.seeds import generator
from curriculum.tasks.evaluator import Evaluator
from curriculum.tasks.loading import LoadedTask
from curriculum.tasks.task import HasBaselines
from curriculum.vectors.model import Model
from curriculum.vectors.vectors import Vectors

BaselineScores = dict[str, dict[str, float | None]]  # by name and split
_VERSION = 2


def baseline_scores_of(
    loaded: LoadedTask, words: Vectors, dim: int, workspace: Workspace, device: str
) -> BaselineScores:
    """The task's own baselines, and random vectors of this width for these words."""
    task = loaded.task
    assert isinstance(task, HasBaselines)

    def write(folder: Path) -> None:
        log.info(f"Scoring the baselines of {task.name}")
        matrix = generator(0, "baseline").standard_normal((len(words), dim), np.float32)
        random = replace(words, matrix=matrix, subwords=None)
        evaluators = {name: Evaluator(baseline) for name, baseline in task.baselines().items()}
        evaluators["random_vectors"] = loaded.evaluator
        found = {name: _dev_and_test(evaluators[name], random, device) for name in sorted(evaluators)}
        write_json(folder / "scores.json", found)

    data = loaded.identity, loaded.tokeniser, workspace.reading.encoding
    key = fingerprint(_VERSION, *data, device, dim, words.words, words.lookup_rules())
    return dict(json.loads((workspace.cache.entry("baselines", key, write) / "scores.json").read_bytes()))


def scores_of_model(
    loaded: LoadedTask, name: str, rival: Rival, workspace: Workspace, device: str
) -> dict[str, float | None]:
    """Those of a baseline that a learner brings."""

    def write(folder: Path) -> None:
        log.info(f"Scoring the {name.replace('_', ' ')}")
        evaluator = loaded.evaluator if rival.is_ordered else Evaluator(loaded.task)
        write_json(folder / "scores.json", _dev_and_test(evaluator, rival.make(), device))

    key = fingerprint(_VERSION, loaded.identity, loaded.tokeniser, workspace.reading.encoding, device, name, rival.key)
    return dict(json.loads((workspace.cache.entry("baselines", key, write) / "scores.json").read_bytes()))


def _dev_and_test(evaluator: Evaluator, model: Model, device: str) -> dict[str, float | None]:
    scores = evaluator.evaluate(model, evaluator.splits, 0, device).scores
    return {"dev": scores["dev"].value, "test": scores["test"].value if "test" in scores else None}
