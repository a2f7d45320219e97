"""A user's own learner: a function `learn(paragraphs, seed, **options)`."""

import inspect
import json
import math
import traceback
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.corpus import Corpus
from curriculum.corpus.normalisation import Normalisation
from curriculum.files.models import ModelFamily
from curriculum.learners.learner import Learner, Progress, Status, Trained, ignore_progress
from curriculum.learners.settings import FIXED, OBSERVES, OUTSIDE_KEY, Checkpoints, LearnerSettings
from curriculum.learners.tuner import Tuner
from curriculum.plans.plan import Plan
from curriculum.runtime.errors import CurriculumError, FatalError
from curriculum.runtime.own_code import checksum_of, import_function
from curriculum.runtime.ranges import Point
from curriculum.runtime.settings import Count, Name
from curriculum.runtime.workers import single_threaded
from curriculum.vectors.fasttext import from_keyed_vectors
from curriculum.vectors.vectors import Vectors

_OPTION = "learner.options."


class Paragraphs:
    """Each paragraph's tokens, in the plan's order over all its passes. Every iteration gives the same."""

    def __init__(self, plan: Plan, passes: int, tokens: float = math.inf) -> None:
        """It stops after so many `tokens`."""
        self.passes = passes  # a word's count in one pass is about its count in all, divided by this
        self._plan = plan
        self._tokens = tokens

    def __len__(self) -> int:
        return sum(map(len, self._stretches()))

    def __iter__(self) -> Iterator[list[str]]:
        corpus = self._plan.corpus
        words = self._words
        for ids in self._stretches():
            for start, stop in zip(corpus.offsets[ids].tolist(), corpus.offsets[ids + 1].tolist(), strict=True):
                yield [words[token] for token in corpus.tokens[start:stop].tolist()]

    def texts(self) -> Iterator[str]:
        """The same paragraphs, as they were written."""
        return (self._plan.corpus.text(paragraph) for ids in self._stretches() for paragraph in ids.tolist())

    @cached_property
    def _words(self) -> list[str]:
        corpus = self._plan.corpus
        return [word.lower() for word in corpus.words] if corpus.normalisation.lowercase else corpus.words

    def _stretches(self) -> Iterator[NDArray[np.int64]]:
        left = self._tokens
        for ids, tokens in self._plan.stretches(2**20, self.passes):
            lengths = self._plan.corpus.lengths[ids]
            yield ids[np.cumsum(lengths) - lengths < left]
            left -= tokens


@dataclass(frozen=True, kw_only=True)
class CustomSettings(LearnerSettings):
    custom: Name = field(default="", metadata={"key": "learner.custom", OUTSIDE_KEY: "the code stands for its place"})
    options: dict[str, Any] | None = field(default=None, metadata={"key": "learner.options", FIXED: True})
    epochs: Count | None = None  # None reads the text once, whatever its size
    checkpoints: Checkpoints = field(default=0, metadata=OBSERVES)

    @property
    def passes(self) -> int:
        return self.epochs or 1

    def resolved(self, epochs: int) -> Self:
        return replace(self, epochs=self.passes, options=self.options or None, device="cpu")


@dataclass(frozen=True, kw_only=True)
class CustomLearner(Learner[CustomSettings]):
    settings_class = CustomSettings

    learn: Callable[..., Any] = field(compare=False)
    checksum: str
    family: ModelFamily | None = "vectors"  # what the task takes. With the user's own score, it may give anything

    @classmethod
    def of(cls, settings: CustomSettings, function: Callable[..., Any] | None, family: ModelFamily | None) -> Self:
        """From a function that was given in Python, or else from the one that `learner.custom` names."""
        learn = function or import_function(settings.custom, "learner.custom")[1]
        return cls(settings, "custom", learn=learn, checksum=checksum_of(learn), family=family)

    def __post_init__(self) -> None:
        try:
            json.dumps(self._options)
            inspect.signature(self.learn).bind("paragraphs", "seed", **self._options)
        except TypeError as error:
            raise CurriculumError(
                f"learner.options={self._options}: {self._function_name}(paragraphs, seed) cannot take them "
                f"({error}). Give a plain value for each keyword that it needs, and no others."
            ) from None

    @property
    def _options(self) -> dict[str, Any]:
        return self.settings.options or {}

    @property
    def _function_name(self) -> str:
        return self.settings.custom.rpartition(":")[2]

    def values(self) -> dict[str, Any]:
        return super().values() | {"learner.custom (code)": f"{self._function_name} {self.checksum}"}

    @property
    def tuner(self) -> Tuner:
        return _OptionTuner(self)

    def train(self, plan: Plan, seed: int, progress: Progress = ignore_progress) -> Trained:
        """The function cannot be interrupted, so a checkpoint is a training of its own on the start of the plan."""
        passes = self.settings.passes
        count = self.settings.checkpoints
        for number in range(1, count):
            tokens = math.ceil(plan.tokens * passes * number / count)
            progress(tokens, partial(self._trained, Paragraphs(plan, passes, tokens), plan.corpus, seed))
        return self._trained(Paragraphs(plan, passes), plan.corpus, seed)

    def _trained(self, paragraphs: Paragraphs, corpus: Corpus, seed: int) -> Trained:
        name = self._function_name
        try:
            with single_threaded():
                model = self.learn(paragraphs, seed, **self._options)
        except MemoryError:
            raise
        except Exception as error:
            own = "".join(traceback.format_exception(type(error), error, error.__traceback__.tb_next))  # type: ignore[union-attr]
            raise FatalError(f"The learner {name} failed. Finished trials are kept.\n{own}") from error
        if self.family == "language model" and not callable(model):
            raise FatalError(
                f"The learner {name} returned a {type(model).__name__}. It must return a function from a list of texts "
                "to each one's negative log likelihood, in nats."
            )
        if self.family != "vectors":
            return Trained(model)
        try:
            vectors = vectors_of(model)
        except (TypeError, ValueError) as error:
            raise FatalError(
                f"The learner {name} returned a {type(model).__name__} ({error}). It must return a mapping from "
                "word to vector, or gensim's KeyedVectors. Any other model needs a score function of your own."
            ) from None
        if not np.isfinite(vectors.matrix).all():
            return Trained(None, Status.DIVERGED, f"The learner {name} returned vectors that are not finite.")
        rules = vectors.normalisation or (Normalisation(True, "keep") if corpus.normalisation.lowercase else None)
        return Trained(replace(vectors, normalisation=rules, tokeniser=corpus.tokeniser))


class _OptionTuner(Tuner):
    """The function's keywords can be searched too."""

    def values(self) -> Point:
        parameters = inspect.signature(self.learner.learn).parameters
        defaults = {name: each.default for name, each in parameters.items() if each.default is not each.empty}
        return super().values() | {_OPTION + name: value for name, value in (defaults | self._options).items()}

    def with_values(self, values: Point) -> Any:
        present = self.values()
        changed = {key: value for key, value in values.items() if value != present[key]}
        options = {key.removeprefix(_OPTION): changed.pop(key) for key in list(changed) if key.startswith(_OPTION)}
        return super().with_values(changed).with_settings(options=(self._options | options) or None)

    @property
    def _options(self) -> dict[str, Any]:
        return dict(self.learner.settings.options or {})


def vectors_of(model: Any) -> Vectors:
    if isinstance(model, Vectors):
        return model
    if hasattr(model, "index_to_key"):
        return from_keyed_vectors(model)
    if not (isinstance(model, Mapping) and model and all(isinstance(word, str) for word in model)):
        raise TypeError("it has no words")
    matrix = np.stack(
        [np.asarray(row.detach().cpu() if hasattr(row, "detach") else row, np.float32) for row in model.values()]
    )
    if matrix.ndim != 2 or not matrix.size:
        raise ValueError("its values are not vectors")
    return Vectors(list(model), matrix)
