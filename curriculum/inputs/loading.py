"""Loads and checks what a job needs, before any long work. The quickest checks come first."""

import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from curriculum.config.needs import Devices, Needs
from curriculum.config.settings import Given, RunSettings
from curriculum.corpus.corpus import Corpus
from curriculum.corpus.prepare import prepare_corpus, tokeniser_for
from curriculum.features.compute import FeatureRequest
from curriculum.features.matrix import Features
from curriculum.features.settings import OF_THE_TASK
from curriculum.files.workspace import Workspace
from curriculum.inputs import identity
from curriculum.inputs.checks import check_before_reading, check_sources, check_task_text
from curriculum.inputs.contenders import Contender, load_contenders
from curriculum.inputs.held_out import lines_for_corpus, paragraphs_to_withhold
from curriculum.inputs.inputs import Inputs, Provenance, TrainingText
from curriculum.inputs.recipes import recipe_of
from curriculum.learners.fixed import Fixed
from curriculum.plans.curriculum import Curriculum
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.notes import described
from curriculum.runtime.progress import log, timed
from curriculum.runtime.workers import Pool
from curriculum.study.identity import GIVEN_KEYS, PLACES, WITHHELD
from curriculum.study.keys import training_key
from curriculum.study.recipe import Recipe
from curriculum.study.study import Folds
from curriculum.tasks.loading import LoadedTask, load_task, with_own_score
from curriculum.tasks.registry import OWN_TASK
from curriculum.tasks.task import TaskText
from curriculum.text.copies import Learned
from curriculum.vectors.loading import load_vectors, vector_file
from curriculum.vectors.vectors import Vectors, blank_vectors


def load_inputs(settings: RunSettings, needs: Needs, given: Given, pool: Pool) -> Inputs:
    workspace = given.corpus.workspace if given.corpus else Workspace.at(settings.data_dir, settings.cache_dir)
    workspace = replace(workspace, encoding=settings.encoding)
    if needs.corpus:
        check_before_reading(settings, needs, given, workspace)
    provenance = Provenance({"job": settings.job, "seed": settings.seed, "encoding": settings.encoding})
    provenance.identity[GIVEN_KEYS] = sorted(given.keys - PLACES)
    provenance.started = time.perf_counter()
    with timed(provenance.seconds, "prepare"):
        vectors = _load_vectors(settings, given, workspace, provenance)
        subject = None if needs.corpus else vectors  # beside a corpus, they are a rival
        tasks = _load_tasks(settings, needs, given, subject, workspace, vectors.learned if vectors else None)
        check_task_text(settings, needs, tasks)
        corpus = _load_corpus(settings, given, workspace, pool, provenance, tasks) if needs.corpus else None
    inputs = Inputs(workspace, pool, Devices.of(settings, needs).placed(), tasks, subject, provenance)
    if corpus:
        inputs = replace(inputs, source=_training_text(settings, needs, given, corpus, vectors, inputs))
    for loaded in tasks.values():
        provenance.checksums |= loaded.checksums
        if not (corpus and settings.learner_class.makes.reads_raw_text):
            provenance.remarks += loaded.task.check_words(blank_vectors(corpus) if corpus else inputs.vectors)
    return inputs


def _load_vectors(settings: RunSettings, given: Given, workspace: Workspace, provenance: Provenance) -> Vectors | None:
    if given.vectors is not None:
        vectors = given.vectors
        name = "vectors"
        checksum = fingerprint(vectors.words, vectors.matrix[:])
    elif settings.vectors:
        file = workspace.file(vector_file(Path(settings.vectors).expanduser()))
        with described("vectors", [file.name]):
            vectors = load_vectors(file.path, encoding=file.encoding)
            name = str(file)
        checksum = workspace.checksum(file.path)
    else:
        return None
    if companions := vectors.companions():
        provenance.identity["vectors (tokeniser)"] = fingerprint(companions)
    provenance.checksums[name] = checksum
    provenance.identity["vectors (contents)"] = checksum
    return vectors


def _load_tasks(
    settings: RunSettings,
    needs: Needs,
    given: Given,
    vectors: Vectors | None,
    workspace: Workspace,
    learned: Learned | None,
) -> dict[str, LoadedTask]:
    if not needs.tasks:
        return {}
    dim = settings.export.dim or (vectors.dim if vectors else settings.training.dim)
    if max(settings.task.dims, default=0) > dim:
        raise settings.task.refusal("dims", f"the vectors have only {dim} dimensions")
    tokenised = given.corpus or vectors
    tokeniser = (tokenised.tokeniser if tokenised else None) or tokeniser_for(settings.corpus, workspace)
    tasks = {task.name: load_task(task, tokeniser, workspace, needs.fits_once, learned) for task in needs.tasks}
    if settings.task.get("custom"):
        tasks = {OWN_TASK: with_own_score(tasks[settings.task.name], settings.task, given.task, given.test)}
    if not all(loaded.task.splits for loaded in tasks.values()) and (
        not needs.fits_once or settings.task.dims or settings.training.checkpoints
    ):
        raise CurriculumError(
            "This run needs scores, and the task has no judged queries. Give task.train=TABLE, with a query and a "
            "relevant document's id in each row, or use a plain job=train."
        )
    has_pairs = any(loaded.text.pairs for loaded in tasks.values())
    if (
        settings.changed_keys().get("learner.pairs")
        and "learner.pairs" in given.keys
        and not (has_pairs or settings.recipe)
    ):
        raise settings.training.refusal("pairs", "the task has no training queries, so leave it out")
    if needs.chooses_on_dev and any(loaded.task.dev_is_test for loaded in tasks.values()):
        raise CurriculumError(
            "task.dev and task.test hold identical data, so the winner would be tested on what chose it. "
            "Give a different test set, or only task.train to have it split."
        )
    return tasks


def _load_corpus(
    settings: RunSettings,
    given: Given,
    workspace: Workspace,
    pool: Pool,
    provenance: Provenance,
    tasks: Mapping[str, LoadedTask],
) -> Corpus:
    if given.corpus:
        corpus = replace(given.corpus, workspace=workspace)
    else:
        texts = [loaded.text for loaded in tasks.values()]
        task_lines = lines_for_corpus(texts[0]) if texts and settings.corpus.reads_task else []
        needs_words = not settings.learner_class.makes.reads_raw_text and settings.task.kind.takes == "vectors"
        corpus = prepare_corpus(settings.corpus, workspace, pool, task_lines, needs_words=needs_words)
        provenance.identity |= identity.of_corpus_settings(settings.corpus)
    if not settings.learner_class.makes.reads_raw_text:
        log.info(f"The vocabulary has {len(corpus.vocabulary.words):,} words.")
    provenance.checksums = dict(corpus.checksums) | provenance.checksums
    check_sources(settings, corpus.sizes)
    if given.features and any(len(column) != len(corpus) for column in given.features.values.values()):
        raise CurriculumError("These features were computed on another corpus. Call compute_features on this one.")
    return corpus


def _training_text(
    settings: RunSettings, needs: Needs, given: Given, corpus: Corpus, rival: Vectors | None, inputs: Inputs
) -> TrainingText:
    provenance = inputs.provenance
    texts = [loaded.text for loaded in inputs.tasks.values()]
    if settings.target and not any(text.target for text in texts):
        texts.append(TaskText(settings.target.held_out, target=corpus.tokeniser.split(settings.target.texts)))
    task_text = [sentence for text in texts for sentence in text.target]
    features: FeatureRequest | Features = given.features or Features({})
    with timed(provenance.seconds, "features"):
        if needs.features and not given.features:
            features = FeatureRequest(corpus, needs.features, inputs.pool, task_text=task_text)
            provenance.identity |= identity.of_feature_settings(settings.features)
        withheld = paragraphs_to_withhold(corpus, texts)
        contenders = load_contenders(settings, needs, given, corpus, inputs.pool, task_text)
    if rival:
        contenders.append(Contender(str(settings.vectors), Recipe(Curriculum(), Fixed.of(rival))))
    recipe = recipe_of(settings, given, corpus, inputs.workspace, trains=needs.trains)
    if needs.trains:
        recipe.learner.check(corpus, [line for text in texts for line in text.training or text.held_out])
        recipe.learner.settings.warn(corpus.epochs)

    start = None
    if settings.recipe and settings.recipe in needs.recipe_files:
        start = recipe_of(needs.recipe_files[settings.recipe][0], given, corpus, inputs.workspace)

    fits_networks = any(task.kind.on_gpu for task in needs.tasks)
    provenance.identity |= identity.of_training(corpus, recipe, inputs.devices.tasks if fits_networks else None)
    provenance.identity[WITHHELD] = len(withheld)
    if features.names:
        provenance.identity["features"] = features.names
    if settings.recipes:
        provenance.identity["recipes"] = [Path(name).name for name in settings.recipes]
    for number, contender in enumerate(contenders, 1):
        provenance.identity[f"recipe {number}"] = training_key(contender.recipe, 0)

    text = TrainingText(
        replace(corpus, withheld=withheld),
        recipe,
        features,
        contenders=contenders,
        start=start,
        task_texts=texts,
        set_keys={key.removesuffix(".name") for key in given.keys},
    )
    return _with_folds(text, needs.folds, inputs) if needs.folds else text


def _with_folds(text: TrainingText, count: int, inputs: Inputs) -> TrainingText:
    (evaluator,) = inputs.evaluators.values()
    sees_task_text = bool(set(text.features.names) & set(OF_THE_TASK))
    folded, reserved = evaluator.task.cross_validated(count, reserve_text=sees_task_text)
    return replace(
        text,
        folds=Folds(replace(evaluator, task=folded, retrains=bool(text.corpus.task_source))),
        reserved_text=reserved,
    )
