"""What a study asks of a learner."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, Self, TypeVar

from curriculum.corpus.corpus import Corpus
from curriculum.files.models import Storable
from curriculum.files.workspace import Workspace
from curriculum.learners.settings import LearnerSettings
from curriculum.learners.tuner import Tuner
from curriculum.plans.plan import Plan
from curriculum.runtime.workers import Pool
from curriculum.vectors.model import Model
from curriculum.vectors.vectors import Vectors

Own = TypeVar("Own", bound=LearnerSettings)


class Status(StrEnum):
    SOUND = "sound"
    COLLAPSED = "collapsed"  # every number is finite, but many vectors are noise
    DIVERGED = "diverged"  # there is no model


@dataclass(frozen=True)
class Trained:
    """The end of a training."""

    model: Any  # a `Model`, unless the user gave both the learner and the score
    status: Status = Status.SOUND
    problem: str = ""  # what is wrong and what to do about it, unless it is sound
    loss: Sequence[tuple[int, float]] = ()  # the tokens read, and the loss on a fixed sample then


class Rival(NamedTuple):
    key: str  # changes when the model does
    make: Callable[[], Model]  # called only if its scores are not in the cache
    is_ordered: bool = True  # whether it may be cut to `task.dims`


# A learner calls it from time to time, with the tokens read and a way to get the model so far.
Progress = Callable[[int, Callable[[], Trained]], None]


def ignore_progress(tokens: int, so_far: Callable[[], Trained]) -> None:
    pass


class Teaching(Protocol):
    """A model that a learner learns from. It reads for all trainings at once, in the main process and on the GPU."""

    def read(self, plan: Plan, pool: Pool, texts: Sequence[str] = ()) -> None:
        """Puts in the cache what a training will need of it, and what its `model` will need for these texts."""

    def seconds_to_read(self, plans: Sequence[Plan]) -> list[float]:
        """How long that would take for each of these plans in turn."""

    def model(self) -> Model: ...

    def baselines(self, plan: Plan, pool: Pool) -> dict[str, Rival]:
        """Models to show beside the learner's own, by name."""


TrainingJob = tuple[Any, Plan, int]  # a learner, with its plan and its seed


@dataclass(frozen=True)
class Learner(ABC, Generic[Own]):
    """A way to train a model, which depends on the plan, the seed and `values`, and on nothing else."""

    settings_class: ClassVar[type[LearnerSettings]]
    makes: ClassVar[type[Storable]] = Vectors
    version: ClassVar[int] = 1  # raise it when the same inputs would give another model, or a setting is added

    settings: Own
    name: str = "cbow"

    @classmethod
    def build(cls, name: str, settings: Own, workspace: Workspace) -> Self:
        """Finds whatever the settings name, such as a file or a teacher."""
        return cls(settings, name)

    @abstractmethod
    def train(self, plan: Plan, seed: int, progress: Progress = ignore_progress) -> Trained: ...

    def check(self, corpus: Corpus, task_texts: Sequence[str] = ()) -> None:
        """Raises before any long work what `train` would raise later."""

    def estimate_seconds(self, plan: Plan) -> float | None:
        """How long a training takes on this machine, or None if that cannot be told without running it."""
        return None

    def cost(self, corpus: Corpus) -> float:
        """The work of a training on this corpus, in any unit that is about in proportion to its time."""
        return self.settings.passes

    def values(self) -> dict[str, Any]:
        """All that decides its model, by key. A training's key is a hash of these."""
        return {"learner": self.name, **self.settings.in_key()}

    def with_settings(self, **changes: Any) -> Self:
        return replace(self, settings=replace(self.settings, **changes))

    @property
    def tuner(self) -> Tuner:
        return Tuner(self)

    @property
    def teacher(self) -> Teaching | None:
        return None

    @property
    def train_together(self) -> Callable[[Sequence[TrainingJob]], list[Trained]] | None:
        """A function for several trainings at once, where one process on a GPU does those faster than several."""
        return None
