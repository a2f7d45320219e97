"""What every task offers, and the small protocols that a task may follow as well."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, Protocol, runtime_checkable

from numpy.typing import NDArray

from curriculum.stats.confusion import Confusion
from curriculum.stats.scores import Scores
from curriculum.tasks.saving.saved import SavedModel
from curriculum.vectors.model import Model
from curriculum.vectors.vectors import Vectors

Split = Literal["dev", "test"]
Fitted = dict[str, NDArray[Any]]  # plain arrays, so that a fitted model can be stored without pickling


class Origin(NamedTuple):
    """Where the vectors came from, for a task that uses more than the vectors themselves."""

    # The vectors as they would be, had the learner not read these sentences and texts. None if they cannot be remade.
    without: Callable[[Sequence[Sequence[str]], Sequence[str]], Model] | None = None
    teacher: Model | None = None


class Task(ABC):
    """Fits on a model and a seed, and then scores a split."""

    name: str
    metric: str
    splits: tuple[Split, ...] = ("dev", "test")
    dev_sets: tuple[str, ...] = ()  # if dev is a mean over several sets, whose scores are then among its details
    dev_is_test = False  # whether the two hold the same data, so that test cannot judge a choice
    indexes_its_text = False  # if so, its own text is known in use too, so none of that is withheld
    has_random_baseline = True  # whether random word vectors stand among its baselines, if it has any

    def fit(self, vectors: Model, seed: int, device: str) -> Fitted:
        """Learns from train, and may tune on dev. It never sees test."""
        return {}

    def fit_with(self, origin: Origin, vectors: Model, seed: int, device: str) -> Fitted:
        return self.fit(vectors, seed, device)

    @abstractmethod
    def score(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Scores:
        """Statistics for each item of the split."""


@runtime_checkable
class HasText(Protocol):
    def training_text(self) -> list[Sequence[str]]:
        """The training sentences: all that a feature may see of the task."""

    def held_out_text(self) -> list[Sequence[str]]:
        """The sentences of dev and test, which are kept out of the corpus."""

    def held_out_items(self) -> list[str]:
        """Texts of dev and test that a paragraph may not equal, however short they are."""

    def training_lines(self) -> list[str]:
        """The training texts as they were written, for `corpus=task`."""


@runtime_checkable
class HasPairs(Protocol):
    def training_pairs(self) -> list[tuple[str, str]]:
        """Each training query with each text that answers it."""


class Examples(NamedTuple):
    rows: NDArray[Any]  # [examples, dim]
    labels: Sequence[str] | None = None


@runtime_checkable
class HasExamples(Protocol):
    def examples(self, vectors: Model) -> Examples:
        """The training data as the vectors that it would be fitted on, for `dimensions=prefix_task`."""


@runtime_checkable
class HasFolds(Protocol):
    def cross_validated(self, folds: int, *, reserve_text: bool) -> tuple[Task, list[Sequence[str]]]:
        """The task with a larger dev score, from folds of train and dev.

        With `reserve_text`, the sentences that come with it are a part of train which no fold scores, for features.
        """


@runtime_checkable
class HasBaselines(Protocol):
    def baselines(self) -> dict[str, Task]:
        """The same items, scored by models that use no vectors."""


@runtime_checkable
class Predicts(Protocol):
    """A task whose fit is a model that labels new text."""

    def prediction_files(self, split: Split) -> list[str]: ...

    def predict(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> dict[str, str]:
        """The text of each of `prediction_files`."""

    def confusion(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Confusion: ...

    def saved_model(self, fitted: Fitted, vectors: Model) -> SavedModel:
        """The fitted model, apart from this task's data."""


@runtime_checkable
class HasRemarks(Protocol):
    def remarks(self, fitted: Fitted) -> list[str]:
        """What the summary should say about a fit."""

    def fields(self, fitted: Fitted, vectors: Model) -> dict[str, Any]:
        """The task's own fields of `result.json`."""


@runtime_checkable
class HasLabels(Protocol):
    def labels_key(self) -> str:
        """Changes when the labels that were read do."""


@runtime_checkable
class ChecksWords(Protocol):
    def check_words(self, vectors: Vectors) -> list[str]:
        """Warns before any training if a vocabulary would blunt the task, and returns remarks for the report."""


@runtime_checkable
class SkipsUnknownWords(Protocol):
    """A task whose items depend on the words that a model has."""

    def on_vocabulary(self, vocabulary: Model) -> Task:
        """The task on the items that this vocabulary covers, whatever words a scored model has."""


@runtime_checkable
class ComparesWithFull(Protocol):
    """A task that judges vectors against the ones that they were made from, by rotating, cutting or rounding."""

    def relative_to(self, full: Model) -> Task: ...


@runtime_checkable
class EstimatesTime(Protocol):
    """A task that is too slow to be timed by fitting it whole."""

    def estimate_seconds(self, vectors: Model, device: str) -> float: ...


def has_training_text(task: Task) -> bool:
    return isinstance(task, HasText) and bool(task.training_lines())


def seconds_to_evaluate(task: Task, vectors: Model, device: str) -> float:
    """How long it takes to fit a task and score dev."""
    if isinstance(task, EstimatesTime):
        return task.estimate_seconds(vectors, device)
    start = time.perf_counter()
    task.score(task.fit(vectors, 0, device), vectors, "dev", device)
    return time.perf_counter() - start
