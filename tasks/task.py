"""What a task is, and the one further part that a task may have."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol, runtime_checkable

from numpy.typing import NDArray

from curriculum.fields.result import Fields
from curriculum.files.arrays import Arrays
from curriculum.plans.plan import Pair
from curriculum.runtime.errors import CurriculumError
from curriculum.stats.confusion import Confusion
from curriculum.stats.scores import Scores
from curriculum.tasks.saving.saved import SavedModel
from curriculum.text.copies import Learned
from curriculum.vectors.lookup import unit_rows
from curriculum.vectors.model import Model
from curriculum.vectors.vectors import Vectors

Split = Literal["dev", "test"]
_MOST_ROWS = 20_000
Fitted = Arrays  # plain arrays, so that a fitted model can be stored without pickling


@dataclass(frozen=True)
class TaskText:
    """What the rest of a run may know of a task's text."""

    held_out: Sequence[str]  # the texts of dev and test, which no learner may read
    training: Sequence[str] = ()  # as they were written, for `corpus=task`
    labelled: Sequence[str] = ()  # those of them whose labels `training_rows` gives
    target: Sequence[Sequence[str]] = ()  # the tokens that the relevance features compare a paragraph with
    pairs: Sequence[Pair] = ()  # each training query with each text that answers it
    for_teacher: Sequence[str] = ()  # the texts that its fit will ask `Origin.teacher` about
    is_indexed: bool = False  # if so, its training text is known in use too, so none of that is withheld
    is_published: bool = False  # if so, a short text that the corpus has too is taken for chance
    is_observed: bool = False  # whether `held_out` is whatever a user's function was seen to ask for
    key: str = ""  # changes with whatever was read that no file's checksum covers, such as the names of folders


class Origin(NamedTuple):
    """Where a model came from, for a task that uses more than the model itself."""

    # The model as it would be, had nothing been learned from these texts. None if that makes no difference.
    without: Callable[[Sequence[str]], Any] | None = None
    teacher: Model | None = None


NO_ORIGIN = Origin()


class TrainingRows(NamedTuple):
    rows: NDArray[Any]  # [examples, dim]
    labels: Sequence[str] | None = None


class Task(ABC):
    """Fits on a model and a seed, and then scores a split. Only `text` and `score` must be written."""

    name: str
    metric: str
    higher_is_better = True
    splits: tuple[Split, ...] = ("dev", "test")
    dev_sets: tuple[str, ...] = ()  # if dev is a mean over several sets, whose scores are then among its details
    dev_is_test = False  # whether the two hold the same data, so that test cannot judge a choice

    @abstractmethod
    def text(self) -> TaskText:
        """It must say which text is held out, even if none is, so that no leak goes unchecked by omission."""

    def fit(self, model: Any, seed: int, device: str, origin: Origin = NO_ORIGIN) -> Fitted:
        """Learns from train, and may tune on dev. It never sees test."""
        return {}

    @abstractmethod
    def score(self, fitted: Fitted, model: Any, split: Split, device: str) -> Scores:
        """Statistics for each item of the split."""

    def baselines(self) -> dict[str, "BaselineScorer"]:
        """The same items, scored without any model."""
        return {}

    def estimate_seconds(self, model: Any, device: str) -> float:
        """How long it takes to fit and to score dev."""
        start = time.perf_counter()
        self.score(self.fit(model, 0, device), model, "dev", device)
        return time.perf_counter() - start

    def cross_validated(self, folds: int, *, reserve_text: bool) -> tuple["Task", list[Sequence[str]]]:
        """The task with a larger dev score, from folds of train and dev.

        With `reserve_text`, the sentences that come with it are a part of train which no fold scores, for features.
        """
        raise CurriculumError(f"task.folds={folds}: task={self.name} has no training text to fold. Leave it out.")

    def unknown_to(self, learned: Learned) -> "Task":
        """The task without the items whose answers a finished model was given."""
        if any(learned.has(self.text().held_out)):
            raise already_learned("some")
        return self

    # These three are for the tasks that score vectors.

    def check_words(self, vectors: Vectors) -> list[str]:
        """Warns before any training if a vocabulary would blunt the task, and returns remarks for the report."""
        return []

    def relative_to(self, full: Any) -> "Task":
        """The task that scores what is made from these vectors, by training, rotating, cutting or rounding."""
        return self

    def training_rows(self, vectors: Model, without: Collection[str] = ()) -> TrainingRows:
        """The training data, but for some texts, as the vectors that it would be fitted on, for `prefix_task`."""
        texts = self.text().training
        return TrainingRows(unit_rows(vectors.encode(texts[:: len(texts) // _MOST_ROWS + 1])))


BaselineScorer = Callable[[], Mapping[Split, Scores]]


@dataclass(frozen=True)
class Outputs:
    """What a fit has to show, beside its scores."""

    files: dict[str, str]  # the text of each of `prediction_files`
    confusions: dict[Split, Confusion] = field(default_factory=dict)
    fields: Fields = field(default_factory=Fields)


@runtime_checkable
class Predicts(Protocol):
    """A task whose fit is a model that answers on new text."""

    def prediction_files(self, split: Split) -> list[str]: ...

    def outputs(self, fitted: Fitted, vectors: Model, device: str) -> Outputs: ...

    def saved_model(self, fitted: Fitted, vectors: Model) -> SavedModel:
        """The fitted model, apart from this task's data."""


def already_learned(how_many: str) -> CurriculumError:
    return CurriculumError(
        f"The model learned from {how_many} of the texts that would score it. Give texts that it has not seen, as "
        "task.dev and task.test."
    )
