"""The scores of a task's baselines. They depend on no training, so runs share them through the cache."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from curriculum.files.workspace import Workspace
from curriculum.runtime.atomic import write_json
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.progress import log
from curriculum.runtime.seeds import generator
from curriculum.tasks.evaluator import Evaluator
from curriculum.tasks.loading import LoadedTask
from curriculum.tasks.task import HasBaselines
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
        found = {}
        for name in sorted(evaluators):
            scores = evaluators[name].evaluate(random, task.splits, 0, device).scores
            found[name] = {"dev": scores["dev"].value, "test": scores["test"].value if "test" in scores else None}
        write_json(folder / "scores.json", found)

    data = loaded.identity, loaded.tokeniser, workspace.reading.encoding
    key = fingerprint(_VERSION, *data, device, dim, words.words, words.lookup_rules())
    return dict(json.loads((workspace.cache.entry("baselines", key, write) / "scores.json").read_bytes()))
