"""All the settings of one run."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Annotated, Any, Self

import yaml
from pydantic import Field

from curriculum.corpus.corpus import Corpus
from curriculum.corpus.settings import CorpusSettings, VocabularySettings
from curriculum.features.matrix import Features, check_weights
from curriculum.features.settings import FeatureSettings
from curriculum.learners.custom import CustomLearner
from curriculum.learners.learner import Learner
from curriculum.learners.registry import LEARNERS
from curriculum.learners.settings import DimensionSettings, EmbeddingSettings, LearnerSettings
from curriculum.plans.orders import Baseline
from curriculum.plans.settings import PlanSettings
from curriculum.runtime.devices import Device
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.references import resolve
from curriculum.runtime.settings import Seed, Settings
from curriculum.runtime.workers import ExecutorSettings
from curriculum.search.comparison import CompareSettings
from curriculum.search.settings import SearchSettings
from curriculum.study.truncation import TruncateSettings
from curriculum.tasks.settings import TaskSettings
from curriculum.vectors.settings import ExportSettings
from curriculum.vectors.vectors import Vectors

GIVEN = "<given in Python>"


def keys_set_in(values: Mapping[str, Any], group: str) -> set[str]:
    """The keys of one group that a call's values hold."""
    own = values.get(group) or {}
    if isinstance(own, Settings):
        own = own.changed()
    if isinstance(own, str):
        own = {"name": own}
    return {key for key, value in own.items() if value is not None}


@dataclass(frozen=True)
class Given:
    """What a call held beside its settings: the inputs that a Python caller has loaded already."""

    corpus: Corpus | None = None
    features: Features | None = None
    vectors: Vectors | None = None
    task: Callable[[Any], Any] | None = None
    test: Callable[[Any], Any] | None = None
    learner: Callable[..., Any] | None = None
    values: Mapping[str, Any] = field(default_factory=dict)  # the settings as they came, before any recipe or default

    @property
    def set_keys(self) -> set[str]:
        """The keys of the learner and the vocabulary that the user has set, even if to their defaults."""
        groups = ("learner", "embedding", "corpus")
        keys = {f"{group}.{key}".removesuffix(".name") for group in groups for key in keys_set_in(self.values, group)}
        if self.corpus:  # it was loaded with the vocabulary that they wanted
            keys |= {"corpus.lowercase", "corpus.min_count"}
        return keys


@dataclass(frozen=True, kw_only=True)
class RunSettings(Settings):
    set_elsewhere = ("vocabulary", "sized_epochs")

    job: str = "search"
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
    # These two come from a recipe file.
    vocabulary: VocabularySettings = field(default_factory=VocabularySettings)
    sized_epochs: bool = True  # whether unset passes follow the size of the text

    def __post_init__(self) -> None:
        super().__post_init__()
        if sum([self.order != "shuffled", bool(self.weights), bool(self.weights_from)]) > 1:
            raise CurriculumError("order=, weights= and weights_from= each set the order. Give only one of them.")
        if self.weights:
            check_weights(self.weights, list(self.weights))
        self.training(1)

    @classmethod
    def from_mapping(cls, values: Any) -> Self:
        """Keys that are unset take the learner's own defaults."""
        run = super().from_mapping(values)
        learner = run.learner_class
        unset = {key: value for key, value in learner.defaults.items() if key not in keys_set_in(values, "embedding")}
        search = run.search
        if run.job == "search" and not learner.has_order and "space" not in keys_set_in(values, "search"):
            search = replace(search, space="all")
        if search.minutes and "trials" in keys_set_in(values, "search") - search.changed().keys():
            search = replace(search, has_set_trials=True)
        return replace(run, embedding=replace(run.embedding, **unset), search=search)

    @property
    def chooses_learner(self) -> bool:
        """Whether any key is set that `search.space=learner` would choose."""
        return bool(self.learner.changed()) or self.embedding.subwords != "none" or self.embedding.positions

    @property
    def learner_class(self) -> type[Learner]:
        return CustomLearner if self.learner.custom else resolve(LEARNERS[self.learner.name])

    def training(self, epochs: int) -> EmbeddingSettings:
        """The embedding's settings as they will be run, given the corpus's default number of passes."""
        resolved = replace(self.embedding, device=self.device, dimensions=self.dimensions).resolved(epochs)
        uses = self.learner_class.uses
        return replace(resolved, device=self.device) if "device" in uses and "backend" not in uses else resolved

    def as_yaml(self, given: Given) -> str:
        values = asdict(self) | ({"features": asdict(given.features.settings)} if given.features else {})
        del values["vocabulary"], values["sized_epochs"], values["search"]["has_set_trials"]
        del values["embedding"]["device"], values["embedding"]["dimensions"]
        values |= {name: {"name": GIVEN} for name in ("corpus", "task") if getattr(given, name)}
        return yaml.safe_dump(json.loads(json.dumps(values)), sort_keys=False, allow_unicode=True)
