"""All the settings of one run."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, get_type_hints

import yaml
from pydantic import Field

from curriculum.corpus.corpus import Corpus
from curriculum.corpus.settings import CorpusSettings, VocabularySettings
from curriculum.features.matrix import Features, check_weights
from curriculum.features.settings import FeatureSettings
from curriculum.learners.custom import CustomLearner
from curriculum.learners.learner import Learner
from curriculum.learners.registry import LEARNERS
from curriculum.learners.settings import DimensionSettings, LearnerSettings
from curriculum.learners.word2vec.settings import EmbeddingSettings
from curriculum.plans.orders import Baseline
from curriculum.plans.settings import PlanSettings
from curriculum.runtime.devices import Device
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.references import resolve
from curriculum.runtime.settings import NO_KEY, ByName, Count, Name, Seed, Settings, refusal
from curriculum.runtime.workers import ExecutorSettings
from curriculum.search.comparison import CompareSettings
from curriculum.search.settings import SearchSettings
from curriculum.study.truncation import TruncateSettings
from curriculum.tasks.settings import FileSettings, ScoringSettings, TaskSettings
from curriculum.vectors.settings import ExportSettings
from curriculum.vectors.vectors import Vectors

GIVEN = "<given in Python>"
CUSTOM = "custom"  # the name of a user's own learner


@dataclass(frozen=True)
class Given:
    """What a call held beside its settings: the inputs that a Python caller has loaded already."""

    corpus: Corpus | None = None
    features: Features | None = None
    vectors: Vectors | None = None
    task: Callable[[Any], Any] | None = None
    test: Callable[[Any], Any] | None = None
    learner: Callable[..., Any] | None = None
    values: Mapping[str, Any] = field(default_factory=dict)  # by key, before any recipe or default
    keys: frozenset[str] = frozenset()  # those that the user has set, even to their defaults, or in their own recipe


@dataclass(frozen=True, kw_only=True)
class Target(Settings):
    """The text that a recipe's relevance features compare with, and that which it keeps out of training."""

    prefix = "target."

    texts: tuple[str, ...] = ()
    held_out: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.texts)


@dataclass(frozen=True, kw_only=True)
class RunSettings(Settings):
    job: str = "search"
    corpus: CorpusSettings = field(default_factory=CorpusSettings)
    features: FeatureSettings = field(default_factory=FeatureSettings)
    task: ScoringSettings = field(default_factory=FileSettings)
    plan: PlanSettings = field(default_factory=PlanSettings)
    search: SearchSettings = field(default_factory=SearchSettings)
    learner: str = field(default="cbow", metadata={"key": "learner.name"})
    training: LearnerSettings = field(default_factory=EmbeddingSettings)  # the learner's own
    dimensions: DimensionSettings = field(default_factory=DimensionSettings)
    compare: CompareSettings = field(default_factory=CompareSettings)
    truncate: TruncateSettings = field(default_factory=TruncateSettings)
    export: ExportSettings = field(default_factory=ExportSettings)
    executor: ExecutorSettings = field(default_factory=ExecutorSettings)
    order: Baseline = "shuffled"
    weights: Annotated[ByName, Field(min_length=1)] | None = None
    weights_from: Name | None = None
    recipe: Name | None = None
    recipes: tuple[Name, ...] | None = None
    model: Name | None = None
    input: Name | None = None
    k: Count | None = None
    vectors: Name | None = None
    runs: Name | None = None
    encoding: str | None = None
    seed: Seed = 0
    device: Device = "cpu"
    workers: Annotated[int, Field(ge=1, le=4096)] | None = None
    out: Name | None = None
    data_dir: Name | None = None
    cache_dir: Name | None = None
    dry_run: bool = False
    logger: Literal["none", "tensorboard", "mlflow"] = "none"
    vocabulary: VocabularySettings = field(default_factory=VocabularySettings)  # a recipe file's `corpus`
    target: Target = field(default_factory=Target)  # a recipe file's
    of_the_task: frozenset[str] = field(
        default=frozenset(), metadata={NO_KEY: True}
    )  # the keys that the task's defaults set

    def __post_init__(self) -> None:
        super().__post_init__()
        if sum([self.order != "shuffled", bool(self.weights), bool(self.weights_from)]) > 1:
            raise CurriculumError("order=, weights= and weights_from= each set the order. Give only one of them.")
        if self.weights:
            check_weights(self.weights, list(self.weights))
        if self.plan.order_weights:
            check_weights(self.plan.order_weights, list(self.plan.order_weights))
        self.training.resolved(1)

    @property
    def learner_class(self) -> type[Learner[Any]]:
        return learner_class(self.learner)

    @property
    def has_own_learner(self) -> bool:
        return self.learner == CUSTOM

    def groups(self) -> list[Settings]:
        """What only a recipe file has is no key of a run."""
        return [group for group in super().groups() if group is not self.vocabulary and group is not self.target]

    def changed_keys(self) -> dict[str, Any]:
        """The values that are not at their defaults, by key. What the task sets is a default too."""
        changed: dict[str, Any] = {}
        for group in (self, *self.groups()):
            names = group.changed()
            changed |= {key: names[name] for key, name in group.field_names().items() if name in names}
        return {key: value for key, value in changed.items() if key not in self.of_the_task}

    def as_yaml(self, given: Given) -> str:
        values = self.by_key() | (given.features.settings.by_key() if given.features else {})
        groups = nested(values) | ({"corpus": {"name": GIVEN}} if given.corpus else {})
        return yaml.safe_dump(groups, sort_keys=False, allow_unicode=True)


def learner_class(name: str) -> type[Learner[Any]]:
    if name == CUSTOM:
        return CustomLearner
    if name not in LEARNERS:
        raise refusal("learner.name", name, f"the learners are {', '.join(LEARNERS)}")
    found: type[Learner[Any]] = resolve(LEARNERS[name])
    return found


def nested(values: Mapping[str, Any]) -> dict[str, Any]:
    """Values by key as groups of plain JSON values, which is how a YAML file has them."""
    groups: dict[str, Any] = {}
    for key, value in json.loads(json.dumps(dict(values))).items():
        group, _, name = key.partition(".")
        groups[group] = groups.get(group, {}) | {name: value} if name else value
    return groups


def settings_classes() -> list[type[Settings]]:
    """Every dataclass that has keys. Where two share a key, the first has the default that `--help` shows."""
    groups = [
        hint for hint in get_type_hints(RunSettings).values() if isinstance(hint, type) and issubclass(hint, Settings)
    ]
    learners = [learner_class(name).settings_class for name in (*LEARNERS, CUSTOM)]
    return [
        RunSettings,
        *(group for group in groups if group not in (VocabularySettings, Target)),
        TaskSettings,
        *learners,
    ]
