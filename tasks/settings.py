"""The settings under `task.`."""

import os
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from curriculum.runtime.devices import Device
from curriculum.runtime.settings import Count, Seed, Settings
from curriculum.runtime.spilling import as_path

TaskName = Literal["similarity", "sentiment", "ner", "pos", "parse", "neighbours"]
Column = Count | str | None  # a position from 1, a name in the header, or None to work it out

# The first of each is the default.
DATASETS = {"sentiment": ("sst",), "ner": ("conll2003", "wnut17", "bc5cdr"), "pos": ("ewt", "ptb"), "parse": ("ewt",)}
EPOCHS = {"ner": 3, "pos": 1, "parse": 3}


@dataclass(frozen=True, kw_only=True)
class TaskSettings(Settings):
    """Which task scores the vectors, and on which data. In Python, a split may be a list of rows or a data frame."""

    prefix = "task."
    name: TaskName | Literal["none"] = "similarity"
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
    model: Literal["mean", "ngrams"] = "mean"
    device: Device | None = None  # None: the run's

    def __post_init__(self) -> None:
        for split in ("train", "dev", "test"):
            data = getattr(self, split)
            names = isinstance(data, list | tuple) and all(isinstance(name, str | os.PathLike) for name in data)
            if hasattr(data, "__len__") and not names:
                object.__setattr__(self, split, as_path(data, split))
        super().__post_init__()
        if self.dataset and self.dataset not in DATASETS.get(self.name, ()):
            known = ", ".join(DATASETS.get(self.name, ())) or "none"
            raise self.refusal(
                "dataset", f"the named sets of task={self.name} are: {known}. Give files with task.train="
            )
        for option in ("epochs", "fine_tune"):
            if getattr(self, option) and self.name not in EPOCHS:
                raise self.refusal(option, "it applies only to task=ner, pos and parse")
        for split in ("dev", "test"):
            if isinstance(getattr(self, split), tuple) and self.name != "similarity":
                raise self.refusal(split, "only task=similarity takes a list, so give one file, folder or glob")
        if self.model != "mean" and self.name != "sentiment":
            raise self.refusal("model", "it chooses the classifier of task=sentiment, so leave it out")
        for option in ("train", "dev", "test", "text_column", "label_column", "skip_bad_rows"):
            if self.name == "neighbours" and getattr(self, option):
                raise self.refusal(option, "task=neighbours reads no data but the vectors, so leave it out")
        if self.folds == 1:
            raise self.refusal("folds", "give 2 or more, or 0 to score trials on dev")
        if self.folds and self.name not in DATASETS:
            raise self.refusal("folds", f"task={self.name} has no training text to fold, so leave it out")
        object.__setattr__(self, "dims", tuple(sorted(set(self.dims))))


def written_suffix(suffix: str) -> str:
    """That of the predictions for a file with this one."""
    return suffix if suffix in (".conllu", ".conll", ".iob2", ".mrg", ".dp", ".tsv", ".csv") else ".txt"
