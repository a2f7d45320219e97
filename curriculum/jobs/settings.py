"""All the settings of one run, built from a plain mapping and checked against each other."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Annotated, Any, Literal, Self, TypeVar, get_type_hints

from pydantic import Field

from curriculum.corpus.settings import CorpusSettings
from curriculum.errors import CurriculumError
from curriculum.features.settings import FeatureSettings
from curriculum.parallel import ExecutorSettings
from curriculum.search.settings import SearchSettings
from curriculum.settings import Count, Seed, Settings
from curriculum.study.comparison import CompareSettings
from curriculum.study.truncation import TruncateSettings
from curriculum.tasks.settings import TaskSettings
from curriculum.training.orders import Baseline
from curriculum.training.settings import Device, DimensionSettings, EmbeddingSettings
from curriculum.vectors.writing import Precision

Group = TypeVar("Group", bound=Settings)
_SET_ELSEWHERE = ("embedding.device", "embedding.dimensions")
_JOBS_USING = {
    "vectors": ("evaluate", "truncate", "export"),
    "weights": ("train", "export", "truncate"),
    "weights_from": ("train", "export", "truncate"),
    "runs": ("report",),
}


@dataclass(frozen=True, kw_only=True)
class ExportSettings(Settings):
    """How `job=export` shrinks vectors."""

    prefix = "export."
    dim: Count | None = None
    max_words: Count | None = None
    dtype: Precision = "float32"
    format: Literal["text", "binary", "array"] = "text"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.format == "binary" and self.dtype != "float32":
            raise self.refusal("dtype", "word2vec binary holds only float32, so use export.format=array")


@dataclass(frozen=True, kw_only=True)
class RunSettings(Settings):
    job: Literal["search", "train", "evaluate", "features", "compare", "truncate", "export", "report"] = "search"
    corpus: CorpusSettings = field(default_factory=CorpusSettings)
    features: FeatureSettings = field(default_factory=FeatureSettings)
    task: TaskSettings = field(default_factory=TaskSettings)
    search: SearchSettings = field(default_factory=SearchSettings)
    dimensions: DimensionSettings = field(default_factory=DimensionSettings)
    embedding: EmbeddingSettings = field(default_factory=EmbeddingSettings)
    compare: CompareSettings = field(default_factory=CompareSettings)
    truncate: TruncateSettings = field(default_factory=TruncateSettings)
    export: ExportSettings = field(default_factory=ExportSettings)
    executor: ExecutorSettings = field(default_factory=ExecutorSettings)
    order: Baseline = "shuffled"
    weights: Annotated[dict[str, float], Field(min_length=1)] | None = None
    weights_from: str | None = None
    vectors: str | None = None
    runs: str | None = None
    seed: Seed = 0
    device: Device = "cpu"
    workers: Annotated[int, Field(ge=1, le=4096)] | None = None
    out: str | None = None
    data_dir: str | None = None
    cache_dir: str | None = None
    dry_run: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, jobs in _JOBS_USING.items():
            if getattr(self, name) and self.job not in jobs:
                raise self.refusal(name, f"job={self.job} does not use it. Set job= to {' or '.join(jobs)}")
        for job, name, what in (("evaluate", "vectors", "FILE"), ("report", "runs", "FOLDER")):
            if self.job == job and not getattr(self, name):
                raise CurriculumError(f"job={job} needs {name}={what}.")
        if (self.order != "shuffled") + bool(self.weights) + bool(self.weights_from) > 1:
            raise CurriculumError("order=, weights= and weights_from= each set the order. Give only one of them.")
        if self.order != "shuffled" and self.job not in _JOBS_USING["weights"]:
            raise self.refusal("order", f"job={self.job} does not use it. Set job=train")
        if (
            self.task.name == "none"
            and self.job in ("search", "evaluate", "truncate", "compare")
            and not self.compare.tasks
        ):
            raise CurriculumError(f"task=none: job={self.job} needs a task to score with. Name one, or use job=train.")
        _ = self.training

    @property
    def training(self) -> EmbeddingSettings:
        """The embedding's settings, with the device and the dimensions, as they will be run."""
        return replace(self.embedding, device=self.device, dimensions=self.dimensions).resolved(self.corpus.epochs)

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> Self:
        return _built(cls, values)


def _built(group: type[Group], values: object) -> Group:
    if not isinstance(values, Mapping):
        raise CurriculumError(
            f"{group.prefix[:-1]}={values}: it is a group of settings. Set one, as in {group.prefix}KEY=VALUE."
        )
    known = [entry.name for entry in fields(group) if group.prefix + entry.name not in _SET_ELSEWHERE]
    for name in values:
        if name not in known:
            near = difflib.get_close_matches(str(name), known, 1)
            advice = f"Did you mean {group.prefix}{near[0]}?" if near else "See --help for the settings."
            raise CurriculumError(f"{group.prefix}{name} is not a setting. {advice}")
    hints = get_type_hints(group)
    nested = {name for name in values if isinstance(hints[name], type) and issubclass(hints[name], Settings)}
    return group(**{name: _built(hints[name], value) if name in nested else value for name, value in values.items()})
