"""All the settings of one run, built from a plain mapping and checked against each other."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import Annotated, Any, Literal

import yaml
from pydantic import Field

from curriculum.corpus.corpus import Corpus
from curriculum.corpus.settings import CorpusSettings
from curriculum.features.matrix import Features, check_weights
from curriculum.features.settings import FeatureSettings
from curriculum.jobs.recipes import with_recipe
from curriculum.learners.settings import Device, DimensionSettings, EmbeddingSettings, LearnerSettings
from curriculum.plans.orders import Baseline
from curriculum.plans.settings import PlanSettings
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.own_code import IN_PYTHON
from curriculum.runtime.settings import Count, Seed, Settings
from curriculum.runtime.workers import ExecutorSettings
from curriculum.search.settings import PARTS, SearchSettings
from curriculum.study.comparison import CompareSettings
from curriculum.study.truncation import TruncateSettings
from curriculum.tasks.settings import TaskSettings
from curriculum.vectors.vectors import Vectors
from curriculum.vectors.writing import Precision

_JOBS_USING = {
    "vectors": ("evaluate", "truncate", "export"),
    "weights": ("train", "export", "truncate"),
    "weights_from": ("train", "export", "truncate"),
    "recipe": ("train", "export", "truncate"),
    "runs": ("report",),
}
_IN_PYTHON = "<given in Python>"


@dataclass(frozen=True)
class Given:
    """Inputs that a Python caller has loaded already."""

    corpus: Corpus | None = None
    features: Features | None = None
    vectors: Vectors | None = None
    task: Callable[[Any], Any] | None = None
    test: Callable[[Any], Any] | None = None
    learner: Callable[..., Any] | None = None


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
        if self.weights:
            check_weights(self.weights, list(self.weights))
        if self.job == "truncate" and self.task.dims:
            raise self.task.refusal("dims", "job=truncate takes its widths from truncate.k")
        if self.job == "compare" and (self.compare.contrast_seeds or 0) > (seeds := self.search.confirm_seeds):
            raise self.compare.refusal(
                "contrast_seeds", f"it cannot exceed search.confirm_seeds={seeds}, so raise that"
            )
        if self.job == "compare" and self.task not in self.wanted_tasks and set(self.task.changed()) - {"name"}:
            raise self.compare.refusal(
                "tasks", f"the task.* settings are for task={self.task.name}, which is not listed"
            )
        self._check_plan()
        self._check_search()
        self._check_learner()
        self.training(1)

    def _check_plan(self) -> None:
        plan, searching = self.plan, self.job == "search"
        if self.vectors or self.job in ("features", "compare", "report"):
            for name in plan.changed():
                raise plan.refusal(
                    name, "this job makes no plan of yours. Use job=train, export or search, without vectors="
                )
        if self.vectors and (self.recipe or self.corpus.add):
            raise CurriculumError(
                "vectors= are trained already, so recipe= and corpus.add would do nothing. Leave them out."
            )
        if not (searching or self.weights or self.weights_from or self.order != "shuffled"):
            for name in {"sampling", "pacing"} & set(plan.changed()):
                if getattr(plan, name) != "shuffled":
                    raise plan.refusal(name, "it needs paragraph scores. Give weights=, order= or recipe=")
        if "max_repeats" in plan.changed() and not (plan.sampling or (searching and self.search.searches("sampling"))):
            raise plan.refusal("max_repeats", "it limits sampling, so set plan.sampling or search for it")

    def _check_search(self) -> None:
        if self.job != "search":
            if self.task.folds:
                raise self.task.refusal("folds", "it scores the trials of job=search, so leave it out")
            if not self.search.order_only:
                raise self.search.refusal("space", f"job={self.job} does not use it. Set job=search")
            return
        searched = self.searched(1 + len(self.corpus.add))
        if "sampling" in self.search.space and "sampling" not in searched:
            raise self.plan.refusal("sampling", "search.space would choose it, so leave out one or the other")
        if "sources" in self.search.space and self.plan.sources:
            raise self.plan.refusal("sources", "search.space would choose them, so leave out one or the other")
        if "order" in self.search.space and self.plan.pacing == "shuffled":
            raise self.plan.refusal("pacing", "there is then no order to search for. Leave order out of search.space")
        if not self.wanted_features and self.features.changed():
            raise self.search.refusal("space", "it weighs no features. Add sampling or order, or leave out features")

    @property
    def _learner_keys(self) -> set[str]:
        """Those that are set, of the keys that `search.space=learner` chooses."""
        return {*self.learner.changed(), *{"subwords", "positions"} & set(self.embedding.changed())}

    def _check_learner(self) -> None:
        if (self._learner_keys or self.embedding.init) and not self.trains and not self.recipe:
            raise CurriculumError(
                f"job={self.job} trains nothing here, so the learner's settings would do nothing. Leave them out."
            )
        if "learner" in self.search.space and self._learner_keys:
            raise self.search.refusal(
                "space", "it would choose the learner, its subwords and positions. Leave those unset"
            )
        if not self.learner.custom:
            return
        if self.job in ("truncate", "compare") or "settings" in self.search.space:
            raise self.learner.refusal(
                "custom",
                "its settings are its own, which search.space=settings, job=truncate and job=compare would change",
            )
        for group in (self.embedding, self.dimensions):
            for name in set(group.changed()) - {"epochs", "device"}:
                raise group.refusal(name, "it is for the built-in learners. Set it inside your function")

    def searched(self, sources: int) -> list[str]:
        """The parts of `search.space` that are open: what the user has set stays as it is."""
        fixed = {
            "settings": self.learner.custom,
            "learner": self._learner_keys,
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
    def trains(self) -> bool:
        exporting = self.job == "export" and bool(self.export.changed())
        return not self.vectors and (exporting or self.job in ("search", "compare", "train", "truncate"))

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
        own = [] if self.vectors else [self.dimensions.name]
        return list(dict.fromkeys([*self.truncate.chosen(training=not self.vectors), *own]))

    def as_yaml(self, given: Given) -> str:
        values = asdict(self) | ({"features": asdict(given.features.settings)} if given.features else {})
        del values["embedding"]["device"], values["embedding"]["dimensions"]
        values |= {name: {"name": _IN_PYTHON} for name in ("corpus", "task") if getattr(given, name)}
        return yaml.safe_dump(json.loads(json.dumps(values)), sort_keys=False, allow_unicode=True)


def parsed(values: dict[str, Any]) -> tuple[RunSettings, Given]:
    """From plain values, settings objects and loaded inputs."""
    kinds: dict[str, Any] = {
        "corpus": Corpus,
        "features": Features,
        "vectors": Vectors,
        "task": Callable,
        "test": Callable,
        "learner": Callable,
    }
    given = Given(**{name: values.pop(name) for name, kind in kinds.items() if isinstance(values.get(name), kind)})
    if given.test and not given.task:
        raise CurriculumError("test= goes with a scoring function. For a named task, use TaskSettings(test=FILE).")
    values = {name: value for name, value in values.items() if value is not None}
    if isinstance(embedding := values.get("embedding"), EmbeddingSettings):
        values = {"device": embedding.device, "dimensions": embedding.dimensions} | values
    if given.learner:
        values["learner"] = {"custom": f"{IN_PYTHON}:{getattr(given.learner, '__name__', 'learn')}"}
    if values.get("recipe") and values["job"] in _JOBS_USING["recipe"]:
        values = with_recipe(values)
    return RunSettings.from_mapping(values | ({"vectors": _IN_PYTHON} if given.vectors else {})), given
