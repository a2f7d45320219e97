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
from curriculum.tasks.loading import LoadedTask
from curriculum.tasks.scoring.evaluator import Evaluator
from curriculum.tasks.task import HasBaselines
from curriculum.vectors.vectors import Vectors

BaselineScores = dict[str, dict[str, float | None]]  # by name and split
_VERSION = 3


def scores_without_vectors(loaded: LoadedTask, workspace: Workspace) -> BaselineScores:
    """The scores of the task's own baselines."""
    assert isinstance(loaded.task, HasBaselines)
    nothing = Rival("", lambda: Vectors([], np.zeros((0, 1), np.float32)))
    return {
        name: _scores(loaded, name, Evaluator(baseline), nothing, workspace, "cpu")
        for name, baseline in loaded.task.baselines().items()
    }


def random_vectors_like(words: Vectors, dim: int) -> Rival:
    def random() -> Vectors:
        matrix = generator(0, "baseline").standard_normal((len(words), dim), np.float32)
        return replace(words, matrix=matrix, subwords=None)

    return Rival(fingerprint(dim, words.words, words.lookup_rules()), random)


def scores_of_model(
    loaded: LoadedTask, name: str, rival: Rival, workspace: Workspace, device: str
) -> dict[str, float | None]:
    """The scores of other vectors, through the same task model."""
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
