"""All that a job reads, loaded and checked, and the study that is made from it."""

from dataclasses import dataclass, replace

from curriculum.corpus.corpus import Corpus
from curriculum.corpus.tokeniser import Tokeniser
from curriculum.features.compute import FeatureRequest
from curriculum.features.matrix import PART, Features
from curriculum.features.settings import GROUPS, FeatureSettings
from curriculum.files.workspace import Workspace
from curriculum.jobs import identity
from curriculum.jobs.contenders import Contender
from curriculum.learners import word2vec
from curriculum.runtime.progress import log, timed
from curriculum.runtime.workers import Pool
from curriculum.study.recipe import Recipe
from curriculum.study.store import Store
from curriculum.study.study import Study
from curriculum.tasks.task import Task
from curriculum.vectors.vectors import Vectors


@dataclass(frozen=True)
class Inputs:
    source: Corpus | Vectors | None
    tasks: dict[str, Task]
    folds: Task | None  # what scores a search's trials in the task's place
    recipe: Recipe
    request: FeatureRequest | None  # features that have been checked, and are still to be computed
    features: Features
    leaked: tuple[int, ...]  # the paragraphs to leave out, since they hold dev or test text
    pool: Pool
    config: str
    identity: identity.Identity
    checksums: dict[str, str]  # by file
    remarks: list[str]
    seconds: dict[str, float]
    workspace: Workspace
    tokeniser: Tokeniser  # that of the tasks' text
    task_identities: dict[str, dict[str, object]]
    contenders: list[Contender]
    device: str  # that of the tasks

    @property
    def corpus(self) -> Corpus:
        assert isinstance(self.source, Corpus)
        return self.source

    @property
    def vectors(self) -> Vectors:
        assert isinstance(self.source, Vectors)
        return self.source

    @property
    def dim(self) -> int:
        return self.source.dim if isinstance(self.source, Vectors) else self.recipe.learner.settings.dim

    @property
    def task(self) -> Task | None:
        return next(iter(self.tasks.values()), None)

    @property
    def feature_names(self) -> list[str]:
        return (self.request or self.features).names

    @property
    def scorers(self) -> dict[str, Task]:
        return self.tasks | ({self.folds.name: self.folds} if self.folds else {})

    def with_features(self) -> "Inputs":
        with timed(self.seconds, "features"):
            features = self.request.compute() if self.request else self.features
            if self.folds and (text := self.folds.training_text()):
                seeing = FeatureSettings(names=tuple(name for name in features.names if name in GROUPS["relevance"]))
                part = FeatureRequest(self.corpus, seeing, self.pool, task_text=text).compute(warn=False).values
                features = replace(features, values={**features.values, **{n + PART: v for n, v in part.items()}})
        return replace(self, request=None, features=features, checksums=self.checksums | dict(features.checksums))

    def study(self, store: Store) -> Study:
        """One that began in format 1 goes on reading all the text, and scoring each model on the items it covers."""
        if store.began == 1:
            return Study(self.corpus, self.features, self.scorers, store, self.pool, self.device)
        if self.leaked:
            log.warning(f"The {len(self.leaked):,} paragraph(s) with dev or test text are left out of training.")
        words, corpus = word2vec.as_vectors(self.corpus), replace(self.corpus, withheld=self.leaked)
        tasks = {name: task.on_vocabulary(words) for name, task in self.scorers.items()}
        return Study(corpus, self.features, tasks, store, self.pool, self.device)
