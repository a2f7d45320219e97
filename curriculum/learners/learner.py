"""What a study asks of a learner."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from typing import Any, ClassVar, NamedTuple, Self

from curriculum.corpus.corpus import Corpus
from curriculum.files.workspace import Workspace
from curriculum.learners.settings import EmbeddingSettings, LearnerSettings
from curriculum.plans.plan import Plan
from curriculum.runtime.ranges import Point, Ranges
from curriculum.runtime.workers import Pool
from curriculum.vectors.model import Model

_SEARCHABLE = {each.name for each in fields(EmbeddingSettings) if "outside_key" not in each.metadata}
_SEARCHABLE -= {"backend", "device", "dimensions", "threads"}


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


class Rival(NamedTuple):
    key: str  # changes when the model does
    make: Callable[[], Model]  # called only if its scores are not in the cache
    is_ordered: bool = True  # whether it may be cut to `task.dims`


# A learner calls it from time to time, with the tokens read and a way to get the model so far.
Progress = Callable[[int, Callable[[], Trained]], None]


def ignore_progress(tokens: int, so_far: Callable[[], Trained]) -> None:
    pass


@dataclass(frozen=True)
class Learner(ABC):
    """A way to train a model, which depends on the plan, the seed and this object's fields, and on nothing else.

    Every field is part of a training's key, as `learner.FIELD` or under the key in its metadata, unless it is at its
    default or has `compare=False`.
    """

    version: ClassVar[int] = 1  # raise it when the same inputs would give another model
    uses: ClassVar[frozenset[str]] = frozenset({"dim", "epochs", "weighted_loss"})  # of the keys under `embedding.`
    trains_corpus_words: ClassVar[bool] = False  # whether a search may vary the case and `min_count` of its words
    has_order: ClassVar[bool] = True  # whether the order of the plan matters to it
    has_own_tokeniser: ClassVar[bool] = False  # if so, the corpus's vocabulary does not limit its words
    takes_schedules: ClassVar[bool] = False  # those of Wang et al.
    gains_from_gpu: ClassVar[bool] = False  # if so, it runs on `device`, whichever kind that is, and tasks do not
    caches_work: ClassVar[bool] = False  # if so, a quick training does not show that the next will be quick
    defaults: ClassVar[Mapping[str, Any]] = {}  # for keys under `embedding.`, where they differ from word2vec's

    settings: EmbeddingSettings
    name: str = field(default="cbow", metadata={"key": "learner"})

    @classmethod
    def from_settings(cls, choice: LearnerSettings, embedding: EmbeddingSettings, workspace: Workspace) -> Self:
        return cls(embedding, choice.name)

    @abstractmethod
    def train(self, plan: Plan, seed: int, progress: Progress = ignore_progress) -> Trained: ...

    def check(self, corpus: Corpus) -> None:  # noqa: B027
        """Raises before any long work what `train` would raise later."""

    def default_tokens(self, corpus: Corpus) -> int | None:
        """An unset `plan.tokens`. None reads the whole text."""
        return None

    def prepare(self, plan: Plan, pool: Pool) -> None:  # noqa: B027
        """Does, on all the workers, a part of `train` that it will then find in the cache."""

    def baselines(self, plan: Plan, pool: Pool) -> dict[str, Rival]:
        """Models to show beside its own, by name."""
        return {}

    def estimate_seconds(self, plan: Plan) -> float | None:
        """How long a training takes on this machine, or None if that cannot be told without running it."""
        return None

    def cost(self, corpus: Corpus) -> float:
        """The work of a training on this corpus, in any unit that is about in proportion to its time."""
        return self.settings.passes

    def gains_from_threads(self, corpus: Corpus, tokens: int | None) -> bool:
        """Whether a training on so many tokens a pass is long enough for `embedding.threads` to be suggested."""
        return False

    def ranges(self) -> Ranges:
        """What `search.space=settings` varies, by key."""
        return {}

    def variants(self) -> Ranges:
        """What `search.space=learner` chooses among, by key."""
        return {}

    def starts(self, family: str | None) -> list[Point]:
        """Values that won on other tasks, the likeliest for this family of tasks first."""
        return []

    def value(self, key: str) -> Any:
        """The present value of a key that can be searched. An unknown one raises `KeyError`."""
        if key == "learner":
            return self.name
        name = key.removeprefix("embedding.")
        if name == key or name not in self.uses & _SEARCHABLE:
            raise KeyError(key)
        return getattr(self.settings, name)

    def with_values(self, values: Point) -> Self:
        """The learner with other values for keys that can be searched."""
        embedding = {key.removeprefix("embedding."): value for key, value in values.items() if key != "learner"}
        return replace(self, settings=replace(self.settings, **embedding), name=values.get("learner", self.name))

    def with_settings(self, **changes: Any) -> Self:
        return replace(self, settings=replace(self.settings, **changes))
