"""The settings under `task.`."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field

from curriculum.runtime.devices import Device
from curriculum.runtime.references import resolve
from curriculum.runtime.settings import Count, Name, Seed, Settings, refuse_others_keys
from curriculum.runtime.spilling import as_path
from curriculum.tasks.registry import NO_TASK, OWN_TASK, TASKS, TaskKind, tasks_where

MIN_ACCURACY = 95.0
Column = Count | Name | None  # a position from 1, a name in the header, or None to work it out


@dataclass(frozen=True, kw_only=True)
class ScoringSettings(Settings):
    """Parent of each task's own settings. A task takes the keys that it has fields for, and no others."""

    prefix = "task."

    name: str = "similarity"
    split_seed: Seed = 0
    dims: tuple[Count, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.name not in (*TASKS, "none"):
            raise self.refusal("name", f"the tasks are {', '.join(TASKS)} and none")
        object.__setattr__(self, "dims", tuple(sorted(set(self.dims))))

    @property
    def kind(self) -> TaskKind:
        return TASKS.get(self.name, NO_TASK)

    def get(self, name: str) -> Any:
        """A setting that only some tasks have, or None."""
        return getattr(self, name, None)


@dataclass(frozen=True, kw_only=True)
class FileSettings(ScoringSettings):
    """The settings of a task that reads data. In Python, a split may be a list of rows or a data frame."""

    dataset: str | None = None
    train: Name | None = None
    dev: Name | tuple[Name, ...] | None = None
    test: Name | tuple[Name, ...] | None = None
    text_column: Column | tuple[Count | Name, ...] = None  # the texts of several are joined
    label_column: Column = None
    skip_bad_rows: bool = False

    def __post_init__(self) -> None:
        for name in ("train", "dev", "test", "unlabelled", "documents"):
            data = self.get(name)
            are_paths = isinstance(data, list | tuple) and all(isinstance(each, str | os.PathLike) for each in data)
            if hasattr(data, "__len__") and not (
                are_paths and name in ("train", "dev", "test") and not self.kind.takes_plain_text
            ):
                object.__setattr__(self, name, as_path(data, name))
        super().__post_init__()
        if self.dataset and self.dataset not in self.kind.datasets:
            known = ", ".join(self.kind.datasets) or "none"
            raise self.refusal(
                "dataset", f"the named sets of task={self.name} are: {known}. Give files with task.train="
            )
        if isinstance(self.text_column, tuple) and self.kind.family != "texts" and self.name != FileSettings.name:
            raise self.refusal("text_column", f"task={self.name} reads one column, so give only one")
        for split in ("dev", "test"):
            if isinstance(getattr(self, split), tuple) and not self.kind.several_sets:
                takers = tasks_where(lambda kind: kind.several_sets)
                raise self.refusal(split, f"only task={takers} takes a list, so give one file, folder or glob")


@dataclass(frozen=True, kw_only=True)
class ModelSettings(FileSettings):
    """The settings of a task that fits a model."""

    model: Literal["mean", "ngrams", "full"] | None = None  # None becomes the task's own default

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "model", self.chosen_model)
        if self.model not in self.kind.models:
            raise self.refusal("model", f"the models of task={self.name} are {' and '.join(self.kind.models)}")

    @property
    def chosen_model(self) -> str:
        return self.model or self.kind.models[0]

    def changed(self) -> dict[str, Any]:
        """A task's own default model is no change."""
        changed = super().changed()
        if self.model == self.kind.models[0]:
            changed.pop("model", None)
        return changed


@dataclass(frozen=True, kw_only=True)
class RetrievalSettings(ModelSettings):
    documents: Name | None = None


@dataclass(frozen=True, kw_only=True)
class LabelSettings(ModelSettings):
    """The settings of a task that learns from labelled sentences."""

    folds: Annotated[int, Field(ge=0, le=100)] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.folds == 1:
            raise self.refusal("folds", "give 2 or more, or 0 to score trials on dev")


@dataclass(frozen=True, kw_only=True)
class ClassifierSettings(LabelSettings):
    unlabelled: Name | None = None
    min_accuracy: Annotated[float, Field(gt=1, lt=100)] = MIN_ACCURACY

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.unlabelled and not (self.train or self.dataset):
            raise self.refusal("unlabelled", "a classifier needs labelled texts too. Give them as task.train")


@dataclass(frozen=True, kw_only=True)
class MultilabelSettings(LabelSettings):
    label_separator: Annotated[Name, Field(min_length=1)] | None = None


@dataclass(frozen=True, kw_only=True)
class TextSettings(FileSettings):
    """The settings of a task whose data is plain text, which a user's own function may score."""

    custom: Name | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.label_column and self.kind.takes_plain_text:
            raise self.refusal("label_column", f"task={self.name} reads no labels, so leave it out")
        if self.name == OWN_TASK and not self.custom:
            raise self.refusal("name", "name the function, as in task.custom=file.py:function")


@dataclass(frozen=True, kw_only=True)
class NetworkSettings(LabelSettings):
    """The settings of the taggers and the parser."""

    tags: Literal["auto", "xpos", "upos"] = "auto"
    epochs: Count | None = None
    fine_tune: bool = False
    device: Device | None = None  # None: the run's


@dataclass(frozen=True, kw_only=True)
class TaskSettings(NetworkSettings, ClassifierSettings, MultilabelSettings, RetrievalSettings, TextSettings):
    """Which task scores the vectors, and on which data. It has the keys of every task, for callers in Python."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.own()

    def own(self) -> ScoringSettings:
        return task_settings(self.given())


def task_settings(values: Mapping[str, Any]) -> ScoringSettings:
    """The settings of the task that `task.name` names, from keys under `task.`."""
    name = ScoringSettings(name=values.get("task.name", ScoringSettings.name)).name
    kind = TASKS.get(name, NO_TASK)
    own: type[ScoringSettings] = resolve(kind.settings)
    if values.get("task.model") == kind.models[0]:
        values = {key: value for key, value in values.items() if key != "task.model"}
    refuse_others_keys(values, own, {name: resolve(other.settings) for name, other in TASKS.items()}, "task")
    return own.from_keys(values)


def written_suffix(suffix: str) -> str:
    """The suffix of the predictions for a file that has this suffix."""
    return suffix if suffix in (".conllu", ".conll", ".iob2", ".mrg", ".dp", ".tsv", ".csv") else ".txt"
