"""A trial: plan, train and evaluate. It is a picklable function of a recipe and a seed."""

import os
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from curriculum.corpus.leaks import paragraphs_with
from curriculum.files.models import Storable, packed, unpacked
from curriculum.learners.learner import Learner, Progress, Status, Trained
from curriculum.plans.plan import Plan
from curriculum.runtime.compiling import timed_compiling
from curriculum.runtime.devices import own_device
from curriculum.runtime.errors import CurriculumError, FatalError, blamed_on_recipe
from curriculum.runtime.progress import collected_warnings, timed
from curriculum.runtime.workers import Parcel
from curriculum.stats.scores import Scores
from curriculum.study.kept import KeptFiles, load_arrays
from curriculum.study.recipe import Recipe
from curriculum.tasks.scoring.evaluator import Evaluator
from curriculum.tasks.task import Origin, Split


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
    def checkpoints(self) -> int:
        """How often dev is scored before the end of the training."""
        return max(self.recipe.learner.settings.checkpoints - 1, 0) if self.curve else 0

    def joined(self, other: "Trial") -> "Trial":
        """One trial that does the work of two which train the same model."""
        return replace(
            self,
            tasks=tuple(dict.fromkeys(other.tasks + self.tasks)),
            test=self.test or other.test,
            keep=self.keep or other.keep,
            curve=self.curve or other.curve,
        )


class Checkpoint(NamedTuple):
    tokens: int
    dev: float


@dataclass
class Outcome:
    scores: dict[tuple[str, Split], Scores] = field(default_factory=dict)  # by task and split
    checkpoints: dict[str, list[Checkpoint]] = field(default_factory=dict)  # by task
    loss: list[tuple[int, float]] = field(default_factory=list)  # the tokens read, and the loss then
    status: Status = Status.SOUND
    bytes: int | None = None  # of the model as plain arrays
    error: str | None = None
    seconds: dict[str, float] = field(default_factory=dict)  # by stage
    warnings: list[str] = field(default_factory=list)  # the learner's
    unstorable: Any = None  # a user's own model that is to be kept, if it was trained in the study's own process


class Ahead(NamedTuple):
    """A training that was run beside others."""

    trained: Trained
    seconds: float
    warnings: list[str]


@dataclass(frozen=True)
class Work:
    """A trial with all that a worker needs to run it."""

    trial: Trial
    plan: Plan
    evaluators: Mapping[str, Parcel[Evaluator]]
    kept: KeptFiles
    device: str  # that of the tasks
    ahead: Ahead | None = None
    reuses_model: bool = False  # whether an earlier trial finished this training, and may have kept its model
    owner: int = 0  # the study's process

    def run(self) -> Outcome:
        outcome = Outcome()
        learner, device = self.learner_here(), own_device(self.device)  # a missing GPU is no fault of the recipe's
        try:
            with blamed_on_recipe((ValueError, ArithmeticError)):  # what bad vectors can cause
                trained = self._train(learner, outcome, device)
                if trained.status != Status.DIVERGED:
                    self._evaluate(trained.model, outcome, device)
        except FatalError:
            raise
        except CurriculumError as error:
            outcome.error = str(error)
        return outcome

    def learner_here(self) -> Learner[Any]:
        learner = self.trial.recipe.learner
        # A teacher has read on its GPU already, so no worker puts a copy of it there.
        return learner.with_settings(device="cpu" if learner.teacher else own_device(learner.settings.device))

    def _train(self, learner: Learner[Any], outcome: Outcome, device: str) -> Trained:
        if self.reuses_model and (arrays := load_arrays(self.kept.model_file)):
            return Trained(unpacked(arrays))
        if self.ahead:
            trained = self.ahead.trained
            outcome.seconds["train"] = self.ahead.seconds
            outcome.warnings += self.ahead.warnings
        else:
            seconds = outcome.seconds
            with timed(seconds, "train"), timed_compiling(seconds), collected_warnings(hidden=True) as warnings:
                trained = learner.train(self.plan, self.trial.seed, self._checkpoint_scorer(outcome, device))
            seconds["train"] = max(seconds["train"] - seconds.get("evaluate", 0) - seconds.get("compile", 0), 1e-6)
            outcome.warnings += warnings
        outcome.bytes = sum(array.nbytes for array in packed(trained.model).values()) or None
        outcome.status = trained.status
        outcome.loss = list(trained.loss) if trained.status != Status.DIVERGED else []
        if trained.status == Status.COLLAPSED:
            outcome.warnings.append(trained.problem)
        if trained.status == Status.DIVERGED:
            outcome.error = trained.problem
        return trained

    def _checkpoint_scorer(self, outcome: Outcome, device: str) -> Progress:
        total = self.plan.tokens * self.trial.recipe.learner.settings.passes
        count = self.trial.checkpoints
        due = deque(total * number / (count + 1) for number in range(1, count + 1))

        def progress(tokens: int, so_far: Callable[[], Trained]) -> None:
            while due and tokens >= due[0]:
                due.popleft()
                trained = so_far()
                if trained.status == Status.DIVERGED:
                    return
                for name, parcel in self.evaluators.items():
                    evaluator = parcel.value.for_method(self.trial.recipe.learner.settings.dimensions.name)
                    with timed(outcome.seconds, "evaluate"):
                        dev = evaluator.evaluate(trained.model, ["dev"], self.trial.seed, device).scores["dev"]
                    outcome.checkpoints.setdefault(name, []).append(Checkpoint(tokens, dev.value))

        return progress

    def _origin(self, model: Any) -> Origin:
        learner = self.learner_here()

        def without(texts: Sequence[str]) -> Any:
            plan = self.plan.without(paragraphs_with(self.plan.corpus, texts))
            if plan.tokens == self.plan.tokens:
                return model
            with collected_warnings(hidden=True):
                trained = learner.train(plan, self.trial.seed)
            if trained.status == Status.DIVERGED:
                raise CurriculumError(trained.problem)
            return trained.model

        return Origin(without, learner.teacher.model() if learner.teacher else None)

    def _evaluate(self, model: Any, outcome: Outcome, device: str) -> None:
        trial = self.trial
        if trial.keep:
            self.kept.save_model(model)
            if self.owner == os.getpid() and not isinstance(model, Storable):
                outcome.unstorable = model
        for name, parcel in self.evaluators.items():
            with timed(outcome.seconds, "evaluate"):
                evaluator = parcel.value.for_method(trial.recipe.learner.settings.dimensions.name)
                splits = evaluator.splits if trial.test else evaluator.splits[:1]
                fitted, scores = evaluator.evaluate(model, splits, trial.seed, device, origin=self._origin(model))
            outcome.scores |= {(name, split): value for split, value in scores.items()}
            if trial.keep:
                self.kept.save_fit(name, fitted)
