"""The scores of a task's baselines. They depend on no training, so runs share them through the cache."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from curriculum.files.workspace import Workspace
from curriculum.learners.learner import Rival
from curriculum.report.baselines import BASELINE_NAMES
from curriculum.runtime.atomic import write_json
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.progress import log
from curriculum.runtime.seeds import generator
from curriculum.tasks.evaluator import Evaluator
from curriculum.tasks.loading import LoadedTask
from curriculum.tasks.task import HasBaselines
from curriculum.vectors.vectors import Vectors

BaselineScores = dict[str, dict[str, float | None]]  # by name and split
_VERSION = 3


def baseline_scores_of(
    loaded: LoadedTask, words: Vectors, dim: int, workspace: Workspace, device: str
) -> BaselineScores:
    """The task's own baselines, and random vectors of this width for these words."""
    task = loaded.task
    assert isinstance(task, HasBaselines)

    def random() -> Vectors:
        matrix = generator(0, "baseline").standard_normal((len(words), dim), np.float32)
        return replace(words, matrix=matrix, subwords=None)

    found = {}
    for name, baseline in task.baselines().items():  # these read no vectors
        found[name] = _scores(loaded, name, Evaluator(baseline), Rival("", lambda: words), workspace, "cpu")
    if task.has_random_baseline:
        rival = Rival(fingerprint(dim, words.words, words.lookup_rules()), random)
        found["random_vectors"] = _scores(loaded, "random_vectors", loaded.evaluator, rival, workspace, device)
    return dict(sorted(found.items()))


def scores_of_model(
    loaded: LoadedTask, name: str, rival: Rival, workspace: Workspace, device: str
) -> dict[str, float | None]:
    """Those of a baseline that a learner brings."""
    return _scores(
        loaded, name, loaded.evaluator if rival.is_ordered else Evaluator(loaded.task), rival, workspace, device
    )


def _scores(
    loaded: LoadedTask, name: str, evaluator: Evaluator, rival: Rival, workspace: Workspace, device: str
) -> dict[str, float | None]:
    """A baseline that fails has no scores. The run's own are worth more than it."""

    def write(folder: Path) -> None:
        log.info(f"Scoring a baseline: {BASELINE_NAMES.get(name, name)}")
        scores = evaluator.evaluate(rival.make(), evaluator.splits, 0, device).scores
        test = scores["test"].value if "test" in scores else None
        write_json(folder / "scores.json", {"dev": scores["dev"].value, "test": test})

    key = fingerprint(_VERSION, loaded.identity, loaded.tokeniser, workspace.encoding, device, name, rival.key)
    try:
        return dict(json.loads((workspace.cache.entry("baselines", key, write) / "scores.json").read_bytes()))
    except Exception as error:
        log.warning(f"The baseline {name} was skipped: {str(error) or type(error).__name__}.")
        return {"dev": None, "test": None}
