"""What every task offers."""

import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from numpy.typing import NDArray

from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.workers import single_threaded
from curriculum.tasks.scores import Scores
from curriculum.tasks.standalone import Standalone
from curriculum.vectors.model import Model

Split = Literal["dev", "test"]
Fitted = dict[str, NDArray[Any]]  # plain arrays, so that a fitted model can be stored without pickling
Confusion = Counter[tuple[str | None, str | None]]  # by true and predicted label; None where one side has nothing


class Evaluated(NamedTuple):
    fitted: Fitted
    scores: dict[Split, Scores]


class Task(ABC):
    """Fits on vectors and a seed, and then scores a split."""

    name: str
    metric: str
    splits: tuple[Split, ...] = ("dev", "test")
    dev_sets: tuple[str, ...] = ()  # if dev is a mean over several sets, whose scores are then among its details

    def fit(self, vectors: Model, seed: int, device: str) -> Fitted:
        return {}

    @abstractmethod
    def score(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Scores: ...

    def evaluate(
        self, vectors: Model, splits: Sequence[Split], seed: int, device: str = "cpu", fitted: Fitted | None = None
    ) -> Evaluated:
        """Fits, unless that was done before, and scores."""
        with single_threaded():
            fitted = self.fit(vectors, seed, device) if fitted is None else fitted
            return Evaluated(fitted, {split: self.score(fitted, vectors, split, device) for split in splits})

    def predict(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> dict[str, str]:
        """The text of each of `prediction_files`."""
        return {}

    def prediction_files(self, split: Split) -> list[str]:
        return []

    def standalone(self, fitted: Fitted, vectors: Model) -> Standalone | None:
        """The fitted model, apart from this task's data. None if the task fits nothing."""
        return None

    def confusion(self, fitted: Fitted, vectors: Model, split: Split, device: str) -> Confusion:
        return Counter()

    def baselines(self) -> "dict[str, Task]":
        """The same items, scored by models that use no vectors."""
        return {}

    def relative_to(self, full: Model) -> "Task":
        """The task for vectors that are to be made from these, by rotating, cutting or rounding."""
        return self

    def estimate_seconds(self, vectors: Model, device: str) -> float:
        """How long it takes to fit and score dev."""
        start = time.perf_counter()
        self.evaluate(vectors, ["dev"], 0, device)
        return time.perf_counter() - start

    def training_text(self) -> list[Sequence[str]]:
        """The training sentences: all that a feature may see of the task."""
        return []

    def held_out_text(self) -> list[Sequence[str]]:
        """The sentences of dev and test, to be kept out of the corpus."""
        return []

    def cross_validated(self, folds: int, *, sparing: bool) -> "Task":
        """The task with a larger dev score, from folds. If `sparing`, its `training_text` is never scored."""
        raise CurriculumError(f"task.folds={folds}: task={self.name} has no training text to fold. Leave it out.")

    def checked_words(self) -> Counter[str]:
        """The words of train and dev, for warnings about coverage."""
        return Counter()

    def spellings(self, vectors: Model, words: Sequence[str]) -> Sequence[str]:
        """The form in which this task looks each word up."""
        return words

    def on_vocabulary(self, vocabulary: Model) -> "Task":
        """The task on the items that this vocabulary covers, whatever words a scored model has."""
        return self

    def check(self, vectors: Model) -> list[str]:
        """Remarks on how a vocabulary suits this task, or an error if it cannot be scored at all."""
        return []

    def dev_is_test(self) -> bool:
        return False

    def require_separate_test(self) -> None:
        if self.dev_is_test():
            raise CurriculumError(
                "task.dev and task.test hold identical data, so the winner would be tested on what chose it. "
                "Give a different test set, or only task.train to have it split."
            )
