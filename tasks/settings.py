"""The settings under `task.`."""

import os
from dataclasses import dataclass, fields
from typing import Annotated, Any, Literal

from pydantic import Field

from curriculum.runtime.devices import Device
from curriculum.runtime.settings import Count, Seed, Settings
from curriculum.runtime.spilling import as_path
from curriculum.tasks.registry import NO_TASK, TASKS, TaskKind, tasks_where

Column = Count | str | None  # a position from 1, a name in the header, or None to work it out


@dataclass(frozen=True, kw_only=True)
class TaskSettings(Settings):
    """Which task scores the vectors, and on which data. In Python, a split may be a list of rows or a data frame."""

    prefix = "task."
    name: str = "similarity"
    dataset: str | None = None
    train: str | None = None
    dev: str | tuple[str, ...] | None = None
    test: str | tuple[str, ...] | None = None
    text_column: Column = None
    label_column: Column = None
    tags: Literal["auto", "xpos", "upos"] = "auto"
    split_seed: Seed = 0
    epochs: Count | None = None
    fine_tune: bool = False
    dims: tuple[Count, ...] = ()
    skip_bad_rows: bool = False
    folds: Annotated[int, Field(ge=0, le=100)] | None = None
    model: Literal["mean", "ngrams", "full"] | None = None  # None becomes the task's own default
    device: Device | None = None  # None: the run's

    def __post_init__(self) -> None:
        for split in ("train", "dev", "test"):
            data = getattr(self, split)
            names = isinstance(data, list | tuple) and all(isinstance(name, str | os.PathLike) for name in data)
            if hasattr(data, "__len__") and not names:
                object.__setattr__(self, split, as_path(data, split))
        super().__post_init__()
        if self.name not in (*TASKS, "none"):
            raise self.refusal("name", f"the tasks are {', '.join(TASKS)} and none")
        if self.dataset and self.dataset not in self.kind.datasets:
            known = ", ".join(self.kind.datasets) or "none"
            raise self.refusal(
                "dataset", f"the named sets of task={self.name} are: {known}. Give files with task.train="
            )
        if self.folds == 1:
            raise self.refusal("folds", "give 2 or more, or 0 to score trials on dev")
        if self.folds and not self.kind.training_text:
            raise self.refusal("folds", f"task={self.name} has no training text to fold, so leave it out")
        object.__setattr__(self, "model", self.chosen_model)
        self._refuse_other_tasks_keys()
        if self.model not in self.kind.models:
            raise self.refusal("model", f"the models of task={self.name} are {' and '.join(self.kind.models)}")
        for split in ("dev", "test"):
            if isinstance(getattr(self, split), tuple) and not self.kind.several_sets:
                takers = tasks_where(lambda kind: kind.several_sets)
                raise self.refusal(split, f"only task={takers} takes a list, so give one file, folder or glob")
        object.__setattr__(self, "dims", tuple(sorted(set(self.dims))))

    @property
    def kind(self) -> TaskKind:
        return TASKS.get(self.name, NO_TASK)

    @property
    def chosen_model(self) -> str:
        return self.model or self.kind.models[0]

    def changed(self) -> dict[str, Any]:
        """A task's own default model is no change."""
        return {
            name: value for name, value in super().changed().items() if (name, value) != ("model", self.kind.models[0])
        }

    def _refuse_other_tasks_keys(self) -> None:
        for setting in fields(self):
            value = getattr(self, setting.name)
            default = self.kind.models[0] if setting.name == "model" else setting.default
            takers = [name for name, kind in TASKS.items() if setting.name in kind.keys]
            if value and value != default and takers and setting.name not in self.kind.keys:
                raise self.refusal(setting.name, f"it applies only to task={', '.join(takers)}, so leave it out")


def written_suffix(suffix: str) -> str:
    """The suffix of the predictions for a file that has this suffix."""
    return suffix if suffix in (".conllu", ".conll", ".iob2", ".mrg", ".dp", ".tsv", ".csv") else ".txt"
