"""All the settings of one run, and what follows from them."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Annotated, Any, Literal

import yaml
from pydantic import Field

from curriculum.corpus.corpus import Corpus
from curriculum.corpus.settings import CorpusSettings
from curriculum.features.matrix import Features, check_weights
from curriculum.features.settings import FeatureSettings
from curriculum.learners.settings import DimensionSettings, EmbeddingSettings, LearnerSettings
from curriculum.plans.orders import Baseline
from curriculum.plans.settings import PlanSettings
from curriculum.runtime.devices import Device
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.settings import Count, Seed, Settings
from curriculum.runtime.workers import ExecutorSettings
from curriculum.search.settings import PARTS, SearchSettings
from curriculum.study.comparison import CompareSettings
from curriculum.study.truncation import TruncateSettings
from curriculum.tasks.settings import EPOCHS, TaskSettings
from curriculum.vectors.vectors import Vectors
from curriculum.vectors.writing import Precision

JobName = Literal[
    "search", "train", "evaluate", "predict", "contrast", "features", "compare", "truncate", "export", "report"
]
JOBS_USING = {
    "vectors": ("evaluate", "truncate", "export", "contrast"),
    "weights": ("train", "export", "truncate"),
    "weights_from": ("train", "export", "truncate"),
    "recipe": ("train", "export", "truncate"),
    "runs": ("report",),
    "recipes": ("contrast",),
    "model": ("predict",),
    "input": ("predict",),
}
_NEEDED = {
    "evaluate": {"vectors": "FILE"},
    "report": {"runs": "FOLDER"},
    "predict": {"model": "RUN", "input": "FILE"},
    "contrast": {"recipes": "[A,B,…]"},
}
GIVEN = "<given in Python>"


@dataclass(frozen=True)
class Given:
    """Inputs that a Python caller has loaded already."""

    corpus: Corpus | None = None
    features: Features | None = None
    vectors: Vectors | None = None
    task: Callable[[Any], Any] | None = None
    test: Callable[[Any], Any] | None = None
    learner: Callable[..., Any] | None = None
    recipes: "Mapping[str, RunSettings]" = field(default_factory=dict)  # those of `recipes=` that are recipe files


@dataclass(frozen=True, kw_only=True)
class ExportSettings(Settings):
    """How `job=export` shrinks vectors."""

    prefix = "export."
    dim: Count | None = None
    max_words: Count | None = None
    dtype: Precision = "float32"
    format: Literal["text", "binary", "array"] = "text"
    rotation: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.format == "binary" and self.dtype != "float32":
            raise self.refusal("dtype", "word2vec binary holds only float32, so use export.format=array")


@dataclass(frozen=True, kw_only=True)
class RunSettings(Settings):
    job: JobName = "search"
    corpus: CorpusSettings = field(default_factory=CorpusSettings)
    features: FeatureSettings = field(default_factory=FeatureSettings)
    task: TaskSettings = field(default_factory=TaskSettings)
    plan: PlanSettings = field(default_factory=PlanSettings)
    search: SearchSettings = field(default_factory=SearchSettings)
    learner: LearnerSettings = field(default_factory=LearnerSettings)
    dimensions: DimensionSettings = field(default_factory=DimensionSettings)
    embedding: EmbeddingSettings = field(default_factory=EmbeddingSettings)
    compare: CompareSettings = field(default_factory=CompareSettings)
    truncate: TruncateSettings = field(default_factory=TruncateSettings)
    export: ExportSettings = field(default_factory=ExportSettings)
    executor: ExecutorSettings = field(default_factory=ExecutorSettings)
    order: Baseline = "shuffled"
    weights: Annotated[dict[str, float], Field(min_length=1)] | None = None
    weights_from: str | None = None
    recipe: str | None = None
    recipes: tuple[str, ...] | None = None
    model: str | None = None
    input: str | None = None
    vectors: str | None = None
    runs: str | None = None
    encoding: str | None = None
    seed: Seed = 0
    device: Device = "cpu"
    workers: Annotated[int, Field(ge=1, le=4096)] | None = None
    out: str | None = None
    data_dir: str | None = None
    cache_dir: str | None = None
    dry_run: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, jobs in JOBS_USING.items():
            if getattr(self, name) and self.job not in jobs:
                raise self.refusal(name, f"job={self.job} does not use it. Set job= to {' or '.join(jobs)}")
        for name, what in _NEEDED.get(self.job, {}).items():
            if not getattr(self, name):
                raise CurriculumError(f"job={self.job} needs {name}={what}.")
        if (self.order != "shuffled") + bool(self.weights) + bool(self.weights_from) > 1:
            raise CurriculumError("order=, weights= and weights_from= each set the order. Give only one of them.")
        if self.order != "shuffled" and self.job not in JOBS_USING["weights"]:
            raise self.refusal("order", f"job={self.job} does not use it. Set job=train")
        if (
            self.task.name == "none"
            and self.job in ("search", "evaluate", "truncate", "compare", "contrast")
            and not self.compare.tasks
        ):
            raise CurriculumError(f"task=none: job={self.job} needs a task to score with. Name one, or use job=train.")
        if self.weights:
            check_weights(self.weights, list(self.weights))
        if self.job == "truncate" and self.task.dims:
            raise self.task.refusal("dims", "job=truncate takes its widths from truncate.k")
        if self.job == "compare" and (self.compare.contrast_seeds or 0) > (seeds := self.search.confirm_seeds):
            raise self.compare.refusal(
                "contrast_seeds", f"it cannot exceed search.confirm_seeds={seeds}, so raise that"
            )
        if (
            self.job == "compare"
            and self.task not in self.wanted_tasks
            and set(self.task.changed()) - {"name", "device"}
        ):
            raise self.compare.refusal(
                "tasks", f"the task.* settings are for task={self.task.name}, which is not listed"
            )
        self.training(1)

    @property
    def learner_keys(self) -> set[str]:
        """Those that are set, of the keys that `search.space=learner` chooses."""
        return {*self.learner.changed(), *{"subwords", "positions"} & set(self.embedding.changed())}

    @property
    def given_vectors(self) -> bool:
        """Whether the job works on finished vectors, and reads no corpus."""
        return bool(self.vectors) and self.job != "contrast"

    def searched(self, sources: int) -> list[str]:
        """The parts of `search.space` that are open: what the user has set stays as it is."""
        fixed = {
            "settings": self.learner.custom,
            "learner": self.learner_keys or self.embedding.backend == "triton",
            "sampling": self.plan.sampling,
            "sources": self.plan.sources or sources == 1,
            "order": self.plan.pacing != "sorted",
        }
        return [part for part in PARTS if self.search.searches(part) and not fixed.get(part)]

    @property
    def climbs(self) -> bool:
        """Whether the job is a search over recipes, and not the paper's."""
        return self.job == "search" and bool(not self.search.order_only or self.plan.sampling or self.plan.sources)

    @property
    def folds(self) -> int:
        """By default, only where a fit is cheap."""
        return 5 * (self.climbs and self.task.name == "sentiment") if self.task.folds is None else self.task.folds

    def training(self, epochs: int) -> EmbeddingSettings:
        """The embedding's settings as they will be run, given the corpus's default number of passes."""
        return replace(self.embedding, device=self.device, dimensions=self.dimensions).resolved(epochs)

    @property
    def task_device(self) -> str:
        """Only the tagger and the parser run anywhere but on the CPU."""
        neural = self.job == "predict" or any(task.name in EPOCHS for task in self.wanted_tasks)
        return (self.task.device or self.device) if neural else "cpu"

    @property
    def local_device(self) -> str:
        """That of the tasks in this process. A cluster's client needs no GPU."""
        return "cpu" if self.executor.address else self.task_device

    @property
    def deterministic(self) -> bool:
        return self.task_device == "cpu" and not (self.trains and self.training(1).device != "cpu")

    @property
    def trains(self) -> bool:
        exporting = self.job == "export" and bool(self.export.changed())
        return not self.given_vectors and (
            exporting or self.job in ("search", "compare", "train", "truncate", "contrast")
        )

    @property
    def wanted_tasks(self) -> list[TaskSettings]:
        """The files and options under `task.` belong to the task that `task=` names; the others get their presets."""
        names = dict.fromkeys((self.job == "compare" and self.compare.tasks) or [self.task.name])
        scores = self.trains or bool(self.vectors) or bool(self.wanted_features and self.wanted_features.needs_task)
        return [self.task if n == self.task.name else TaskSettings(name=n) for n in names if scores and n != "none"]

    @property
    def wanted_features(self) -> FeatureSettings | None:
        names = tuple(self.weights or (self.job == "compare" and self.compare.features) or ())
        if names and not self.vectors:
            return replace(self.features, names=names)
        plan = self.plan
        paced = plan.pacing != "shuffled" and (plan.pacing != "sorted" or self.search.searches("order"))
        weighed = paced or plan.sampling or self.search.searches("sampling") or self.embedding.weighted_loss
        return self.features if self.job in ("compare", "features") or (self.job == "search" and weighed) else None

    @property
    def truncation_methods(self) -> list[str]:
        chosen = self.truncate.chosen(training=not self.vectors, neighbours=self.task.name == "neighbours")
        return list(dict.fromkeys([*chosen, self.dimensions.name]))

    def as_yaml(self, given: Given) -> str:
        values = asdict(self) | ({"features": asdict(given.features.settings)} if given.features else {})
        del values["embedding"]["device"], values["embedding"]["dimensions"]
        values |= {name: {"name": GIVEN} for name in ("corpus", "task") if getattr(given, name)}
        return yaml.safe_dump(json.loads(json.dumps(values)), sort_keys=False, allow_unicode=True)
