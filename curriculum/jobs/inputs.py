"""Loads and checks all that a job reads, before any long work."""

from dataclasses import dataclass, replace
from pathlib import Path

from curriculum.corpus.corpus import Corpus
from curriculum.corpus.prepare import prepare_corpus
from curriculum.corpus.tokeniser import Tokeniser
from curriculum.features.compute import FeatureRequest, check_names
from curriculum.features.matrix import Features
from curriculum.files.workspace import Workspace
from curriculum.jobs import identity
from curriculum.jobs.earlier import with_earlier_weights
from curriculum.jobs.settings import Given, RunSettings
from curriculum.learners import word2vec
from curriculum.plans.curriculum import Curriculum
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import log, timed
from curriculum.runtime.workers import Pool
from curriculum.study.recipe import Recipe
from curriculum.study.store import Store
from curriculum.study.study import Study
from curriculum.tasks.coverage import check_vocabulary
from curriculum.tasks.loading import LoadedTask, load_task
from curriculum.tasks.task import FunctionTask, Task
from curriculum.vectors.reading import load_vectors
from curriculum.vectors.vectors import Vectors


@dataclass(frozen=True)
class Inputs:
    source: Corpus | Vectors | None
    tasks: dict[str, Task]
    recipe: Recipe
    request: FeatureRequest | None  # features that have been checked, and are still to be computed
    features: Features
    pool: Pool
    config: str
    identity: identity.Identity
    checksums: dict[str, str]  # by file
    remarks: list[str]
    seconds: dict[str, float]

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

    def with_features(self) -> "Inputs":
        if not self.request:
            return self
        with timed(self.seconds, "features"):
            features = self.request.compute()
        return replace(self, request=None, features=features, checksums=self.checksums | dict(features.checksums))

    def study(self, store: Store) -> Study:
        """A study that began in format 1 goes on scoring each model on the items that it covers."""
        words = word2vec.as_vectors(self.corpus)
        tasks = {name: task if store.began == 1 else task.on_vocabulary(words) for name, task in self.tasks.items()}
        return Study(self.corpus, self.features, tasks, store, self.pool)


def load_inputs(settings: RunSettings, given: Given, pool: Pool) -> Inputs:
    """The quickest checks come first."""
    workspace = given.corpus.workspace if given.corpus else Workspace.at(settings.data_dir, settings.cache_dir)
    config, seconds = settings.as_yaml(given), dict[str, float]()
    settings = with_earlier_weights(settings) if settings.weights_from else settings
    if wanted := None if given.features else settings.wanted_features:
        check_names(wanted)
    with timed(seconds, "prepare"):
        vectors, checksums = _vectors(settings, given, workspace)
        ready, dim = given.corpus or vectors, vectors.dim if vectors else settings.embedding.dim
        loaded = _tasks(settings, given, (ready and ready.tokeniser) or settings.corpus.tokeniser, dim, workspace)
        source = ready or (None if settings.job == "report" else prepare_corpus(settings.corpus, workspace, pool))
    embedding = settings.training(source.epochs if isinstance(source, Corpus) else 1)
    recipe = Recipe(
        Curriculum(settings.weights or settings.order, embedding.weighted_loss), word2vec.Word2Vec(embedding)
    )
    bound = identity.of_job(settings, loaded, dim) | dict(zip(["vectors (contents)"], checksums.values(), strict=False))
    request, features, remarks = None, given.features or Features({}), list[str]()
    if isinstance(source, Corpus):
        sizes = len(source), len(source.tokens), len(source.vocabulary.words)
        log.info("Corpus: {:,} paragraphs, {:,} tokens, {:,} words.".format(*sizes))
        if any(len(column) != len(source) for column in features.values.values()):
            raise CurriculumError("These features were computed on another corpus. Call compute_features on this one.")
        with timed(seconds, "features"):
            request = FeatureRequest(source, wanted, pool) if wanted else None
        bound |= identity.of_settings(settings, corpus=not ready, features=bool(wanted)) | identity.of_training(
            source, recipe
        )
        bound |= {"features": names} if (names := (request or features).names) else {}
        checksums, vectors = dict(source.checksums), word2vec.as_vectors(source)
        if settings.trains:
            embedding.warn_of_untrained_dimensions()
    for each in loaded.values():
        assert vectors is not None
        remarks += check_vocabulary(each.task, vectors)
        checksums |= each.checksums
    tasks = {name: each.task for name, each in loaded.items()}
    return Inputs(source, tasks, recipe, request, features, pool, config, bound, checksums, remarks, seconds)


def _vectors(settings: RunSettings, given: Given, workspace: Workspace) -> tuple[Vectors | None, dict[str, str]]:
    """With their checksum, by file."""
    if given.vectors is not None:
        return given.vectors, {"vectors": fingerprint(given.vectors.words, given.vectors.matrix)}
    path = Path(settings.vectors or "").expanduser()
    return (load_vectors(path), {str(path): workspace.checksum(path)}) if settings.vectors else (None, {})


def _tasks(
    settings: RunSettings, given: Given, tokeniser: Tokeniser, dim: int, workspace: Workspace
) -> dict[str, LoadedTask]:
    if given.task:
        names = [getattr(function, "__qualname__", None) for function in (given.task, given.test)]
        return {FunctionTask.name: LoadedTask(FunctionTask(given.task, given.test), {}, {"name": names})}
    if settings.wanted_tasks and max(settings.task.dims, default=0) > (kept := settings.export.dim or dim):
        raise settings.task.refusal("dims", f"the vectors have only {kept} dimensions")
    loaded = {str(task.name): load_task(task, tokeniser, workspace) for task in settings.wanted_tasks}
    if settings.job in ("search", "compare"):
        for each in loaded.values():
            each.task.require_separate_test()
    return loaded
