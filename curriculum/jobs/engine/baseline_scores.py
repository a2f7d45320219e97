"""The scores of a task's baselines. They depend on no training, so runs share them through the cache."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from curriculum.fields.part import DevAndTest
from curriculum.files.workspace import Workspace
from curriculum.learners.learner import Rival
from curriculum.report.baselines import BASELINE_NAMES
from curriculum.runtime.atomic import write_json
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.progress import log
from curriculum.runtime.seeds import generator
from curriculum.runtime.workers import single_threaded
from curriculum.stats.scores import Scores
from curriculum.tasks.loading import LoadedTask
from curriculum.tasks.scoring.evaluator import Evaluator
from curriculum.tasks.task import BaselineScorer, Split
from curriculum.vectors.vectors import Vectors

BaselineScores = dict[str, DevAndTest]  # by name
_VERSION = 4


def scores_without_vectors(loaded: LoadedTask, workspace: Workspace) -> BaselineScores:
    """The scores of the task's own baselines."""
    return {name: _scores(loaded, name, score, "", workspace) for name, score in loaded.task.baselines().items()}


def random_vectors_like(words: Vectors, dim: int) -> Rival:
    def random() -> Vectors:
        matrix = generator(0, "baseline").standard_normal((len(words), dim), np.float32)
        return replace(words, matrix=matrix, subwords=None)

    return Rival(fingerprint(dim, words.words, words.lookup_rules()), random)


def scores_of_model(loaded: LoadedTask, name: str, rival: Rival, workspace: Workspace, device: str) -> DevAndTest:
    """The scores of other vectors, through the same task model."""
    evaluator = loaded.evaluator if rival.is_ordered else Evaluator(loaded.task)

    def score() -> Mapping[Split, Scores]:
        return evaluator.evaluate(rival.make(), evaluator.splits, 0, device).scores

    return _scores(loaded, name, score, fingerprint(rival.key, device), workspace)


def _scores(loaded: LoadedTask, name: str, score: BaselineScorer, key: str, workspace: Workspace) -> DevAndTest:
    """A baseline that fails has no scores. The run's own are worth more than it."""

    def write(folder: Path) -> None:
        log.info(f"Scoring a baseline: {BASELINE_NAMES.get(name, name)}")
        with single_threaded():
            scores = score()
        test = scores["test"].value if "test" in scores else None
        write_json(folder / "scores.json", {"dev": scores["dev"].value, "test": test})

    key = fingerprint(_VERSION, loaded.identity, loaded.tokeniser, workspace.encoding, name, key)
    try:
        return DevAndTest.model_validate_json(
            (workspace.cache.entry("baselines", key, write) / "scores.json").read_bytes()
        )
    except Exception as error:
        log.warning(f"The baseline {name} was skipped: {str(error) or type(error).__name__}.")
        return DevAndTest(dev=None, test=None)
