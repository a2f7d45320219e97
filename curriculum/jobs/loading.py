"""Loads and checks all that a job reads, before any long work."""

from dataclasses import replace
from pathlib import Path

from curriculum.corpus.corpus import Corpus
from curriculum.corpus.leaks import SHORTEST, paragraphs_holding
from curriculum.corpus.prepare import prepare_corpus, tokeniser_for
from curriculum.corpus.tokeniser import Tokeniser
from curriculum.features.compute import FeatureRequest, check_names
from curriculum.features.matrix import Features
from curriculum.features.relevance import NEEDS_TEXT
from curriculum.features.settings import GROUPS
from curriculum.files.workspace import Workspace
from curriculum.jobs import identity
from curriculum.jobs.contenders import Contender, load_contenders, recipe_of
from curriculum.jobs.earlier import with_earlier_weights
from curriculum.jobs.inputs import Inputs
from curriculum.jobs.settings import Given, RunSettings
from curriculum.learners import word2vec
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.errors import CurriculumError, excerpt
from curriculum.runtime.notes import described
from curriculum.runtime.progress import log, timed
from curriculum.runtime.workers import Pool
from curriculum.tasks.coverage import check_vocabulary
from curriculum.tasks.function import FunctionTask
from curriculum.tasks.loading import LoadedTask, load_task
from curriculum.tasks.locating import data_files
from curriculum.tasks.settings import DATASETS, EPOCHS
from curriculum.tasks.task import Task
from curriculum.vectors.reading import load_vectors
from curriculum.vectors.vectors import Vectors


def load_inputs(settings: RunSettings, given: Given, pool: Pool) -> Inputs:
    """The quickest checks come first."""
    workspace = given.corpus.workspace if given.corpus else Workspace.at(settings.data_dir, settings.cache_dir)
    config, seconds = settings.as_yaml(given), dict[str, float]()
    settings = with_earlier_weights(settings) if settings.weights_from else settings
    if wanted := None if given.features else settings.wanted_features:
        check_names(wanted)
        if wanted.needs_task and (given.task or [task.name in DATASETS for task in settings.wanted_tasks] != [True]):
            several = len(settings.wanted_tasks) > 1
            raise CurriculumError("features=relevance describes one task. Run each alone." if several else NEEDS_TEXT)
    if not given.corpus:
        _check_sources(settings, {source.source_name: 2**62 for source in settings.corpus.sources})
    recipe_of(settings, given, None, workspace)  # refuses a learner that cannot be had
    with timed(seconds, "prepare"):
        vectors, checksums = _vectors(settings, given, workspace)
        rival, vectors = (None, vectors) if settings.given_vectors else (vectors, None)
        ready, dim = given.corpus or vectors, vectors.dim if vectors else settings.embedding.dim
        tokeniser = (ready and ready.tokeniser) or tokeniser_for(settings.corpus, workspace)
        loaded = _tasks(settings, given, tokeniser, dim, workspace)
        reads_text = not ready and settings.job not in ("report", "predict")
        source = prepare_corpus(settings.corpus, workspace, pool) if reads_text else ready
    recipe = recipe_of(settings, given, source if isinstance(source, Corpus) else None, workspace)
    tasks = {name: each.task for name, each in loaded.items()}
    bound = identity.of_job(settings, loaded, dim) | dict(zip(["vectors (contents)"], checksums.values(), strict=False))
    request, features, remarks = None, given.features or Features({}), list[str]()
    leaked, folds, contenders = tuple[int, ...](), None, list[Contender]()
    if isinstance(source, Corpus):
        log.info(f"The vocabulary has {len(source.vocabulary.words):,} words.")
        if any(len(column) != len(source) for column in features.values.values()):
            raise CurriculumError("These features were computed on another corpus. Call compute_features on this one.")
        _check_sources(settings, source.sizes)
        with timed(seconds, "features"):
            text = [sentence for task in tasks.values() for sentence in task.training_text()]
            request = FeatureRequest(source, wanted, pool, task_text=text) if wanted else None
            leaked = _leaked(settings, source, tasks)
            contenders = load_contenders(settings, given, rival, source, pool, text)
        folds = _folds(settings, tasks, (request or features).names)
        bound |= identity.of_settings(settings, corpus=not ready, features=bool(wanted)) | identity.of_training(
            source, recipe, settings.task_device if EPOCHS.keys() & tasks.keys() else None
        )
        bound |= {"features": names} if (names := (request or features).names) else {}
        bound |= {f"recipe {n + 1}": each.recipe.key(0) for n, each in enumerate(contenders)}
        checksums, vectors = dict(source.checksums) | checksums, word2vec.as_vectors(source)
        if settings.trains:
            replace(settings.embedding, device=settings.device).warn_of_idle_settings()
            recipe.learner.settings.warn_of_untrained_dimensions()
            recipe.learner.check(source)
    for each in loaded.values():
        assert vectors is not None
        remarks += check_vocabulary(each.task, vectors)
        checksums |= each.checksums
    if settings.job == "predict":
        checksums = {str(path): workspace.checksum(path) for path in data_files(settings.input or "")}
        bound["input (contents)"] = fingerprint(list(checksums.values()))
    return Inputs(
        source=source,
        tasks=tasks,
        folds=folds,
        recipe=recipe,
        request=request,
        features=features,
        leaked=leaked,
        pool=pool,
        config=config,
        identity=bound,
        checksums=checksums,
        remarks=remarks,
        seconds=seconds,
        workspace=workspace,
        tokeniser=tokeniser,
        task_identities={name: each.identity for name, each in loaded.items()},
        contenders=contenders,
        device=settings.task_device,
    )


def _check_sources(settings: RunSettings, sizes: dict[str, int]) -> None:
    settings.plan.check(sizes)
    if "sources" in settings.search.space and len(sizes) == 1:
        raise settings.search.refusal("space", "there is only one source. Give more with corpus.add")


def _leaked(settings: RunSettings, corpus: Corpus, tasks: dict[str, Task]) -> tuple[int, ...]:
    """The paragraphs to leave out. Other jobs only warn, since they train on what they are given."""
    found = paragraphs_holding(corpus, (sentence for task in tasks.values() for sentence in task.held_out_text()))
    if found:
        log.warning(
            f"Sentences of dev or test, of {SHORTEST} tokens or more, occur in {len(found):,} paragraph(s) of the "
            f"corpus, such as {excerpt(corpus.text(found[0]))}. Training on them can inflate scores."
        )
    if not (settings.job in ("search", "compare", "contrast") or settings.recipe):
        return ()
    if len(found) == len(corpus):
        raise CurriculumError("Every paragraph of the corpus holds dev or test text. Give other text to train on.")
    return found


def _folds(settings: RunSettings, tasks: dict[str, Task], features: list[str]) -> Task | None:
    if not settings.folds:
        return None
    (task,) = tasks.values()
    return task.cross_validated(settings.folds, sparing=bool(set(features) & set(GROUPS["relevance"])))


def _vectors(settings: RunSettings, given: Given, workspace: Workspace) -> tuple[Vectors | None, dict[str, str]]:
    """With their checksum, by file."""
    if given.vectors is not None:
        return given.vectors, {"vectors": fingerprint(given.vectors.words, given.vectors.matrix[:])}
    if not settings.vectors:
        return None, {}
    with described("vectors", [path := Path(settings.vectors).expanduser()]):
        return load_vectors(path), {str(path): workspace.checksum(path)}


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
