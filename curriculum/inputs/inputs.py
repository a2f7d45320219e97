"""What a job reads, loaded and checked, and the study that is made from it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from curriculum.config.needs import Devices
from curriculum.corpus.corpus import Corpus
from curriculum.features.compute import FeatureRequest
from curriculum.features.matrix import Features
from curriculum.features.settings import OF_THE_TASK, FeatureSettings
from curriculum.files.models import Storable
from curriculum.files.workspace import Workspace
from curriculum.inputs.contenders import Contender, with_shared_features
from curriculum.learners.custom import CustomLearner
from curriculum.runtime.progress import timed
from curriculum.runtime.workers import Pool
from curriculum.study.estimate import random_vectors
from curriculum.study.identity import Identity
from curriculum.study.recipe import Recipe
from curriculum.study.store import Store
from curriculum.study.study import Folds, Study
from curriculum.study.trial import Outcome, Trial
from curriculum.tasks.loading import LoadedTask
from curriculum.tasks.scoring.evaluator import Evaluator
from curriculum.tasks.task import TaskText
from curriculum.vectors.vectors import Vectors, blank_vectors


@dataclass(frozen=True)
class TrainingText:
    """A corpus with all that decides how it is read."""

    corpus: Corpus  # with the paragraphs that are withheld
    recipe: Recipe
    features: FeatureRequest | Features  # a request has been checked, and is still to be computed
    folds: Folds | None = None
    reserved_text: Sequence[Sequence[str]] = ()  # the part of train that no fold scores
    contenders: Sequence[Contender] = ()
    start: Recipe | None = None  # the first that a search tries
    task_texts: Sequence[TaskText] = ()  # the tasks', or else the one that a recipe carries
    set_keys: Collection[str] = ()  # those that the user has set, which a search leaves alone

    def computed(self, pool: Pool) -> Self:
        """The text with all its features computed."""
        if self.contenders:
            contenders, features = with_shared_features(self.contenders)
            return replace(self, contenders=contenders, features=features)
        features = self.features.compute() if isinstance(self.features, FeatureRequest) else self.features
        if not (self.folds and self.reserved_text):
            return replace(self, features=features)
        relevance = FeatureSettings(names=tuple(name for name in features.names if name in OF_THE_TASK))
        for_folds = FeatureRequest(self.corpus, relevance, pool, task_text=self.reserved_text).compute(warn=False)
        return replace(self, features=features, folds=replace(self.folds, features=for_folds))


@dataclass
class Provenance:
    """What a result records about its inputs. It grows as they are loaded."""

    identity: Identity = field(default_factory=dict)
    checksums: dict[str, str] = field(default_factory=dict)  # by file
    remarks: list[str] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=dict)  # by stage
    started: float = 0.0  # when the loading began, by `time.perf_counter`


@dataclass(frozen=True)
class Inputs:
    workspace: Workspace
    pool: Pool
    devices: Devices
    tasks: Mapping[str, LoadedTask]
    source: TrainingText | Vectors | None
    provenance: Provenance
    on_trial: Callable[[Trial, Outcome], None] | None = None

    @property
    def text(self) -> TrainingText:
        assert isinstance(self.source, TrainingText)
        return self.source

    @property
    def vectors(self) -> Vectors:
        assert isinstance(self.source, Vectors)
        return self.source

    @property
    def words(self) -> Vectors:
        """The given vectors, or blank ones for the corpus's words."""
        return blank_vectors(self.source.corpus) if isinstance(self.source, TrainingText) else self.vectors

    @property
    def features(self) -> Features:
        assert isinstance(self.text.features, Features)
        return self.text.features

    @property
    def dim(self) -> int:
        return self.source.recipe.learner.settings.dim if isinstance(self.source, TrainingText) else self.vectors.dim

    @property
    def model_class(self) -> type[Storable]:
        """The class of the job's model."""
        return self.source.recipe.learner.makes if isinstance(self.source, TrainingText) else type(self.vectors)

    @property
    def evaluators(self) -> dict[str, Evaluator]:
        return {name: loaded.evaluator for name, loaded in self.tasks.items()}

    @property
    def evaluator(self) -> Evaluator | None:
        """The evaluator of a job with at most one task."""
        return next(iter(self.evaluators.values()), None)

    def stand_in(self) -> Vectors | None:
        """Vectors on which the tasks take about as long as on trained ones. None for another kind of model."""
        learner = self.text.recipe.learner
        gives_vectors = (
            learner.family == "vectors" if isinstance(learner, CustomLearner) else learner.makes.family == "vectors"
        )
        return random_vectors(self.text.corpus, self.dim) if gives_vectors else None

    def with_features(self) -> Self:
        if not isinstance(self.source, TrainingText):
            return self
        with timed(self.provenance.seconds, "features"):
            computed = replace(self, source=self.source.computed(self.pool))
        self.provenance.checksums |= computed.features.checksums
        return computed

    def study(self, store: Store) -> Study:
        text = self.text
        evaluators = self.evaluators
        learners = [each.recipe.learner for each in text.contenders] or [text.recipe.learner]
        if not all(learner.makes.reads_raw_text for learner in learners):
            words = blank_vectors(text.corpus)
            evaluators = {name: evaluator.relative_to(words) for name, evaluator in evaluators.items()}
        proxies = [loaded.for_proxy for loaded in self.tasks.values() if loaded.for_proxy]
        evaluators = {each.name: each for each in proxies} | evaluators
        return Study(
            corpus=text.corpus,
            features=self.features,
            tasks=evaluators,
            store=store,
            pool=self.pool,
            device=self.devices.tasks,
            folds=text.folds,
            on_trial=self.on_trial,
            pairs=[pair for loaded in self.tasks.values() for pair in loaded.text.pairs],
            for_teacher=[text for loaded in self.tasks.values() for text in loaded.text.for_teacher],
            seconds=self.provenance.seconds,
        )
