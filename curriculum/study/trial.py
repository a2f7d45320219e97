"""A trial: plan, train and evaluate. It is a picklable function of a recipe and a seed."""

import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from curriculum.learners.learner import Learner
from curriculum.plans.plan import Plan
from curriculum.runtime.atomic import whole_file
from curriculum.runtime.devices import own_device
from curriculum.runtime.errors import CurriculumError, OwnCodeError, blamed_on_recipe
from curriculum.runtime.progress import collected_warnings, timed
from curriculum.runtime.workers import Parcel
from curriculum.study.recipe import Recipe
from curriculum.tasks.scores import Scores
from curriculum.tasks.task import Fitted, Split, Task
from curriculum.vectors.model import Model


@dataclass(frozen=True)
class Trial:
    recipe: Recipe
    seed: int  # it also fixes a shuffle, and the fit of each task
    tasks: tuple[str, ...]
    label: str  # for people
    test: bool = False  # only for a recipe that is already fixed
    keep: bool = False  # whether the model and its fits may be needed again
    curve: bool = False  # whether dev is scored at the learner's checkpoints too

    @property
    def key(self) -> str:
        return self.recipe.key(self.seed)

    def points(self, task: str) -> list[str]:
        """The names under which a task's scores at the checkpoints are stored, without the final one."""
        count = self.recipe.learner.settings.checkpoints * self.curve
        return [f"{task} at {point} of {count}" for point in range(1, count)]

    def file(self, folder: Path, task: str = "vectors") -> Path:
        return folder / f"{self.key}.{task}.npz"


@dataclass
class Outcome:
    scores: dict[tuple[str, Split], Scores] = field(default_factory=dict)  # by task and split
    error: str | None = None
    seconds: dict[str, float] = field(default_factory=dict)  # by stage
    warnings: list[str] = field(default_factory=list)  # the learner's


@dataclass(frozen=True)
class Work:
    """A trial with all that a worker needs to run it."""

    trial: Trial
    plan: Plan
    tasks: Mapping[str, Parcel[Task]]
    folder: Path
    device: str  # that of the tasks
    trained: "tuple[Model | None, Outcome] | None" = None  # if it was trained ahead, beside others

    def run(self) -> Outcome:
        outcome = self.trained[1] if self.trained else Outcome()
        learner, device = self.learner_here(), own_device(self.device)  # a missing GPU is no fault of the recipe's
        if not outcome.error:
            with noting_failure(outcome):
                self._fill(outcome, learner, device)
        return outcome

    def learner_here(self) -> Learner:
        return self.trial.recipe.tuned(device=own_device(self.trial.recipe.learner.settings.device)).learner

    def _fill(self, outcome: Outcome, learner: Learner, device: str) -> None:
        trial, model = self.trial, self.trained and self.trained[0]
        points = {name: iter(trial.points(name)) for name in self.tasks if trial.points(name)}

        def checkpoint(tokens: int, model: Model) -> None:
            for name, remaining in points.items():
                with timed(outcome.seconds, "evaluate"):
                    scores = self.tasks[name].value.evaluate(model, ["dev"], trial.seed, device).scores["dev"]
                outcome.scores[next(remaining), "dev"] = replace(scores, details={"tokens": tokens})

        with timed(outcome.seconds, "train"), collected_warnings(hidden=True) as warnings:
            if model is None:
                model = learner.train(self.plan.corpus, self.plan, trial.seed, *[checkpoint] * bool(points))
        outcome.seconds["train"] -= outcome.seconds.get("evaluate", 0)
        outcome.warnings += warnings
        if trial.keep:
            save_arrays(trial.file(self.folder), learner.arrays(model))
        for name, parcel in self.tasks.items():
            with timed(outcome.seconds, "evaluate"):
                task = parcel.value
                fitted, scores = task.evaluate(model, task.splits if trial.test else ["dev"], trial.seed, device)
            outcome.scores |= {(name, split): value for split, value in scores.items()}
            if trial.keep:
                save_arrays(trial.file(self.folder, name), fitted)


@contextmanager
def noting_failure(outcome: Outcome) -> Iterator[None]:
    """An error that the recipe caused goes into its outcome, and no further."""
    try:
        with blamed_on_recipe((ValueError, ArithmeticError)):  # what bad vectors can cause
            yield
    except OwnCodeError:
        raise
    except CurriculumError as error:
        outcome.error = str(error)


def save_arrays(path: Path, arrays: Fitted) -> None:
    with whole_file(path) as stream:
        np.savez(stream, allow_pickle=False, **arrays)


def load_arrays(path: Path) -> Fitted | None:
    """None if the file is missing or damaged."""
    try:
        with np.load(path, allow_pickle=False) as arrays:
            return dict(arrays)
    except (FileNotFoundError, ValueError, EOFError, zipfile.BadZipFile):
        return None
