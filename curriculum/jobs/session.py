"""One run's inputs and its folder. A job loads and checks what it needs, then calls `begin`, and only then works."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from curriculum.corpus.corpus import Corpus
from curriculum.corpus.prepare import prepare_corpus
from curriculum.errors import CurriculumError
from curriculum.features.compute import FeaturePlan, check_names
from curriculum.features.matrix import Features, check_weights
from curriculum.features.settings import FeatureSettings
from curriculum.files.atomic import write_text
from curriculum.jobs.settings import RunSettings
from curriculum.parallel import Pool
from curriculum.progress import Stopwatch, log
from curriculum.report.page import Page
from curriculum.report.results import read_weights
from curriculum.study import store
from curriculum.study.identity import Identity, features_identity, named, training_identity
from curriculum.study.study import Study
from curriculum.study.trial import Order
from curriculum.tasks.coverage import check_vocabulary
from curriculum.tasks.loading import load_task
from curriculum.tasks.settings import TaskSettings
from curriculum.tasks.task import Task
from curriculum.training.train import as_vectors
from curriculum.vectors.reading import load_vectors
from curriculum.vectors.vectors import Vectors
from curriculum.workspace import Workspace

_OUTPUTS = ("result.json", "config.yaml", "report.html", "vectors.*", "features.csv", "corpus.txt", "scores.csv")


@dataclass(frozen=True)
class Workload:
    trainings: int = 0
    fits: Mapping[str, int] = field(default_factory=dict)  # by task
    at_once: int | None = None  # if the trainings come in rounds, how many a round has


@dataclass(frozen=True)
class JobResult:
    fields: dict[str, Any]  # for result.json
    page: Page


class DryRunEnd(Exception):
    """Ends a job at `begin`, once its inputs have passed their checks."""

    def __init__(self, workload: Workload) -> None:
        self.workload = workload


class Session:
    def __init__(self, settings: RunSettings, out: Path, config: str, resources: ExitStack) -> None:
        self.settings, self.out, self._config, self._resources = settings, out, config, resources
        self.workspace = Workspace.at(settings.data_dir, settings.cache_dir)
        self.stopwatch = Stopwatch()
        self.identity: Identity = {"job": settings.job, "seed": settings.seed}
        self.checksums: dict[str, str] = {}  # by file
        self.remarks: list[str] = []
        self.tasks: dict[str, Task] = {}
        self.feature_plan: FeaturePlan | None = None
        if (out / store.FILE).exists():
            if not settings.dry_run:
                self.store.check(self.identity)
        elif taken := [file for name in _OUTPUTS for file in out.glob(name)]:
            raise CurriculumError(f"out={out} already holds {taken[0].name}, which would be lost. Name a new folder.")

    @cached_property
    def store(self) -> store.Store:
        opened = store.Store(self.out)
        self._resources.callback(opened.close)
        return opened

    @cached_property
    def pool(self) -> Pool:
        return self._resources.enter_context(Pool(self.settings.workers, self.settings.executor))

    @cached_property
    def corpus(self) -> Corpus:
        settings = self.settings.corpus
        with self.stopwatch.stage("prepare"):
            corpus = prepare_corpus(settings, self.workspace, self.pool)
        log.info(
            f"Corpus: {len(corpus):,} paragraphs, {len(corpus.tokens):,} tokens, "
            f"{len(corpus.vocabulary.words):,} words."
        )
        self.checksums |= dict(corpus.checksums)
        described = asdict(settings) | {"name": None if settings.path else settings.name}
        del described["path"]
        self.identity |= named("corpus.", described) | training_identity(corpus, self.settings.training)
        return corpus

    @cached_property
    def vectors(self) -> Vectors:
        """Those of `vectors=FILE`."""
        path = Path(self.settings.vectors or "").expanduser()
        with self.stopwatch.stage("prepare"):
            vectors = load_vectors(path)
        self.checksums[str(path)] = self.identity["vectors (contents)"] = self.workspace.cache.checksum(path)
        return vectors

    @cached_property
    def order(self) -> Order:
        """That of `order=`, `weights=` or `weights_from=`. The features that it needs are added to the plan."""
        settings = self.settings
        weights = read_weights(Path(settings.weights_from).expanduser()) if settings.weights_from else settings.weights
        self.identity["order"] = weights or settings.order
        if weights:
            check_weights(weights, list(weights))
            self.plan_features(replace(settings.features, names=tuple(weights)))
        return weights or settings.order

    @property
    def dim(self) -> int:
        return self.vectors.dim if self.settings.vectors else self.settings.embedding.dim

    def add_task(self, settings: TaskSettings, *, chooses: bool = False) -> Task:
        """Reads a task's data. One that `chooses` a winner on dev needs a test set that is not the same."""
        if settings.dims and max(settings.dims) > (dim := self.settings.export.dim or self.dim):
            raise settings.refusal("dims", f"the vectors have only {dim} dimensions")
        tokeniser = (self.vectors.tokeniser if self.settings.vectors else None) or self.settings.corpus.tokeniser
        with self.stopwatch.stage("prepare"):
            loaded = load_task(settings, tokeniser, self.workspace)
        if chooses:
            loaded.task.require_separate_test()
        self.checksums |= loaded.checksums
        self.identity |= named(
            f"task ({settings.name})." if self.settings.job == "compare" else "task.", loaded.identity
        )
        self.tasks[settings.name] = loaded.task
        return loaded.task

    def plan_features(self, settings: FeatureSettings) -> FeaturePlan:
        check_names(settings)
        corpus = self.corpus
        with self.stopwatch.stage("features"):
            self.feature_plan = FeaturePlan(corpus, settings, self.pool)
        self.identity |= {"features": self.feature_plan.names}
        self.identity |= {f"features.{name}": getattr(settings, name) for name in ("word_lm_order", "char_lm_order")}
        return self.feature_plan

    def begin(self, workload: Workload) -> None:
        """Makes the last checks and takes the folder. A dry run ends here."""
        if workload.trainings:
            _ = self.corpus
            self.settings.training.warn_of_untrained_dimensions()
        for task in self.tasks.values():
            self.remarks += check_vocabulary(task, self.vectors if self.settings.vectors else as_vectors(self.corpus))
        if self.settings.dry_run:
            raise DryRunEnd(workload)
        self.store.bind(self.identity)
        write_text(self.out / "config.yaml", self._config)

    @cached_property
    def features(self) -> Features:
        if self.feature_plan is None:
            return Features({})
        with self.stopwatch.stage("features"):
            features = self.feature_plan.compute()
            features.warn()
        self.checksums |= features.checksums
        self.store.bind(features_identity(features))
        return features

    def study(self, tasks: Mapping[str, Task] | None = None) -> Study:
        return Study(self.corpus, self.features, tasks or self.tasks, self.store, self.pool)
