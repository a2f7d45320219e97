"""What every learner's settings have, and the settings under `dimensions.`."""

import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field

from curriculum.corpus.corpus import Corpus
from curriculum.learners.own_schedule import GivenFunction, function_of, own_schedule
from curriculum.models.word2vec import schedules
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.devices import Device
from curriculum.runtime.ranges import Point, Range, Ranges
from curriculum.runtime.settings import Name, Settings

Scheduled = Literal["nested_dropout", "alpha_decay", "lambda_growth", "linear_sweep", "chi2_sweep"]
Method = Literal[
    "plain", Scheduled, "custom", "nested_loss", "pca", "prefix_cosine", "prefix_neighbours", "prefix_task"
]
Checkpoints = Annotated[int, Field(ge=0, le=1000)]
Width = Annotated[int, Field(ge=1, le=2048)]

SCHEDULES: dict[str, Callable[..., schedules.Schedule]] = {
    "nested_dropout": schedules.nested_dropout,
    "alpha_decay": schedules.alpha_decay,
    "lambda_growth": schedules.lambda_growth,
    "linear_sweep": schedules.linear_sweep,
    "chi2_sweep": schedules.chi2_sweep,
}
OWN_SCHEDULE = "custom"
SCHEDULED = (*SCHEDULES, OWN_SCHEDULE)
NESTED_LOSS = "nested_loss"
ROTATED = ("pca", "prefix_cosine", "prefix_neighbours", "prefix_task")

# The metadata of a learner's field may have these.
RANGE = "range"  # what `search.space=settings` tries, or a function of the settings that gives it
VARIANTS = "variants"  # the same for `search.space=learner`
FIXED = "fixed"  # no search may vary it
OUTSIDE_KEY = "outside_key"  # why it is no part of a training's key
OF_THE_PLAN = {OUTSIDE_KEY: "the curriculum carries it"}  # for `weighted_loss`, if a learner follows a plan's weights
OBSERVES = {OUTSIDE_KEY: "it only observes"}  # for `checkpoints`, if a learner reports its progress


@dataclass(frozen=True, kw_only=True)
class DimensionSettings(Settings):
    """How the dimensions are ordered. `beta` and `gamma` default to the paper's values for the method."""

    prefix = "dimensions."
    name: Method = "plain"
    beta: Annotated[float, Field(gt=0, le=1)] | None = None
    gamma: Annotated[float, Field(ge=0)] | None = None
    outputs: bool = True
    custom: Name | None = None  # in Python, it may be the function itself

    def __post_init__(self) -> None:
        given: Any = self.custom
        own = GivenFunction.of(given) if callable(given) else given
        object.__setattr__(self, "custom", own)
        super().__post_init__()
        if isinstance(own, GivenFunction):  # checking has made a plain string of it
            object.__setattr__(self, "custom", own)
        if self.custom and self.name not in ("plain", OWN_SCHEDULE):
            raise self.refusal("custom", f"it takes the place of dimensions={self.name}, so give only one of them")
        if self.name == OWN_SCHEDULE and not self.custom:
            raise self.refusal("name", "name the function, as in dimensions.custom=file.py:function")
        if self.custom:
            object.__setattr__(self, "name", OWN_SCHEDULE)
        function = function_of(self.custom) if self.custom else SCHEDULES.get(self.name, schedules.plain)
        for option in self._options:
            if option not in inspect.signature(function).parameters:
                raise self.refusal(option, f"dimensions={self.name} has no {option}, so leave it out")

    @property
    def _options(self) -> dict[str, float]:
        return {name: value for name, value in (("beta", self.beta), ("gamma", self.gamma)) if value is not None}

    def schedule(self, dim: int) -> schedules.Schedule:
        if self.custom:
            own = own_schedule(self.custom, dim, self._options)
            return replace(own, outputs=own.outputs and self.outputs)
        return replace(SCHEDULES.get(self.name, schedules.plain)(dim, **self._options), outputs=self.outputs)


@dataclass(frozen=True, kw_only=True)
class LearnerSettings(Settings):
    """Parent of each learner's own settings. A learner takes the keys that it has fields for, and no others."""

    prefix = "embedding."
    methods: ClassVar[tuple[str, ...]] = ("prefix_task",)  # the values of `dimensions=` that it takes, beside plain
    has_order: ClassVar[bool] = True  # whether the order of the plan matters to it
    has_teacher: ClassVar[bool] = False  # which has the GPU to itself
    default_space: ClassVar[str] = "order"  # of a search
    starts: ClassVar[Sequence[Point]] = ()  # values that a search tries first

    device: Device = field(default="cpu", metadata={"key": "device", FIXED: True})
    dimensions: DimensionSettings = field(default_factory=DimensionSettings)

    # What holds for a learner that has no such field.
    dim = 100
    weighted_loss = False
    checkpoints = 0

    @property
    def passes(self) -> int:
        return 1

    def resolved(self, epochs: int) -> Self:
        """The settings as they will be run and recorded, given the number of epochs that suits the text's size."""
        return self

    def default_epochs(self, corpus: Corpus) -> int:
        return corpus.epochs

    def default_tokens(self, corpus: Corpus) -> int | None:
        """An unset `plan.tokens`. None reads the whole text."""
        return None

    def idle_fields(self) -> dict[str, str]:
        """The fields that the other values leave without any effect, each with the reason."""
        return {}

    def warn(self, epochs: int) -> None:
        """Warns of values that will give poor vectors on a text whose size suits so many epochs."""

    def ranges(self, kind: str) -> Ranges:
        """The `RANGE` or the `VARIANTS` of each field that has them, by key."""
        metadata = {each.name: each.metadata for each in fields(self)}
        found = {key: metadata[name].get(kind) for key, name in self.searchable().items()}
        found = {key: span(self) if callable(span) else span for key, span in found.items()}
        return {key: span for key, span in found.items() if span}

    def searchable(self) -> dict[str, str]:
        """The names of the fields that a search may vary, by key."""
        closed = {each.name for each in fields(self) if each.metadata.keys() & {FIXED, OUTSIDE_KEY}}
        return {key: name for key, name in self.field_names().items() if name not in closed}

    def in_key(self) -> dict[str, Any]:
        """The values that decide the model, by key."""
        outside = {each.name for each in fields(self) if OUTSIDE_KEY in each.metadata} | self.idle_fields().keys()
        names = self.field_names()
        values = {key: value for key, value in self.by_key().items() if names.get(key) not in outside}
        del values["dimensions.custom"]  # what it gives stands for it, wherever its file is
        own = vars(self.dimensions.schedule(self.dim)).values() if self.dimensions.custom else None
        return values | {"dimensions.custom (values)": own and fingerprint(*own)}


def epochs_to_try(settings: LearnerSettings) -> Range:
    return Range(math.ceil(settings.passes / 3), 3 * settings.passes, "log integer")
