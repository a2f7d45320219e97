"""What a study asks of a learner."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

from curriculum.corpus.corpus import Corpus
from curriculum.files.workspace import Workspace
from curriculum.learners.settings import RANGE, VARIANTS, LearnerSettings
from curriculum.plans.plan import Plan
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.ranges import Point, Ranges
from curriculum.runtime.workers import Pool
from curriculum.vectors.model import Model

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


@dataclass(frozen=True)
class Learner(ABC, Generic[Own]):
    """A way to train a model, which depends on the plan, the seed and `values`, and on nothing else."""

    settings_class: ClassVar[type[LearnerSettings]]
    version: ClassVar[int] = 1  # raise it when the same inputs would give another model, or a setting is added
    methods: ClassVar[tuple[str, ...]] = ("prefix_task",)  # the values of `dimensions=` that it takes, beside plain
    default_space: ClassVar[str] = "order"  # of a search
    reads_pairs: ClassVar[bool] = False  # whether its plans are to bring the task's training pairs
    has_order: ClassVar[bool] = True  # whether the order of the plan matters to it
    has_own_tokeniser: ClassVar[bool] = False  # if so, the corpus's vocabulary does not limit its words
    has_teacher: ClassVar[bool] = False  # which reads in the main process, and has the GPU to itself

    settings: Own
    name: str = "cbow"

    @classmethod
    def build(cls, name: str, settings: Own, workspace: Workspace) -> Self:
        """Finds whatever the settings name, such as a file or a teacher."""
        return cls(settings, name)

    @classmethod
    def default_epochs(cls, corpus: Corpus) -> int:
        return corpus.epochs

    @abstractmethod
    def train(self, plan: Plan, seed: int, progress: Progress = ignore_progress) -> Trained: ...

    def check(self, corpus: Corpus) -> None:
        """Raises before any long work what `train` would raise later."""

    def default_tokens(self, corpus: Corpus) -> int | None:
        """An unset `plan.tokens`. None reads the whole text."""
        return None

    def prepare(self, plan: Plan, pool: Pool) -> None:
        """Does, on all the workers, a part of `train` that it will then find in the cache."""

    def seconds_to_prepare(self, plans: Sequence[Plan]) -> list[float]:
        """How long `prepare` would take for each of these plans in turn."""
        return [0.0] * len(plans)

    def teacher_model(self) -> Model | None:
        return None

    def check_texts(self, texts: Sequence[str], source: str) -> None:
        """Refuses a corpus or a task whose text it could make nothing of, judged by a sample."""

    def baselines(self, plan: Plan, pool: Pool) -> dict[str, Rival]:
        """Models to show beside its own, by name."""
        return {}

    def estimate_seconds(self, plan: Plan) -> float | None:
        """How long a prepared training takes on this machine, or None if that cannot be told without running it."""
        return None

    def cost(self, corpus: Corpus) -> float:
        """The work of a training on this corpus, in any unit that is about in proportion to its time."""
        return self.settings.passes

    def gains_from_threads(self, corpus: Corpus, tokens: int | None) -> bool:
        """Whether a training on so many tokens a pass is long enough for `embedding.threads` to be suggested."""
        return False

    def ranges(self, corpus: Corpus) -> Ranges:
        """What `search.space=settings` varies, by key."""
        return self.settings.ranges(RANGE)

    def variants(self) -> Ranges:
        """What `search.space=learner` chooses among, by key."""
        return self.settings.ranges(VARIANTS)

    def starts(self, family: str | None) -> list[Point]:
        """Values that won on other tasks, the likeliest for this family of tasks first."""
        return []

    def values(self) -> dict[str, Any]:
        """All that decides its model, by key. A training's key is a hash of these."""
        return {"learner": self.name, **self.settings.in_key()}

    def searchable(self) -> dict[str, Any]:
        """The present values of the keys that a search may vary."""
        values = {key: getattr(self.settings, name) for key, name in self.settings.searchable().items()}
        return {"learner": self.name, **values}

    def with_values(self, values: Point) -> Self:
        """The learner with other values for keys that can be searched."""
        names = self.settings.searchable()
        changes = {names[key]: value for key, value in values.items() if key != "learner"}
        if values.get("learner", self.name) != self.name:
            raise CurriculumError(f"learner={values['learner']}: a search can choose only between cbow and skipgram.")
        return self.with_settings(**changes)

    def with_settings(self, **changes: Any) -> Self:
        return replace(self, settings=replace(self.settings, **changes))
