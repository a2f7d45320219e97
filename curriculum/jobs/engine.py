"""`run_job`, which the command line and the Python API both call."""

import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from curriculum.config.checks import check
from curriculum.config.needs import Needs, workers_for
from curriculum.config.parsing import parsed
from curriculum.config.settings import Given, RunSettings
from curriculum.config.weights_from import with_earlier_weights
from curriculum.features.compute import FeatureRequest
from curriculum.features.matrix import Features
from curriculum.files.reading import ReadingOptions
from curriculum.files.runs import CONFIG_FILE, RESULT_FILE, STUDY_FILE
from curriculum.inputs import identity
from curriculum.inputs.inputs import Inputs, TrainingText
from curriculum.inputs.loading import load_inputs
from curriculum.jobs.job import Job, check_keys, job_class
from curriculum.plans.curriculum import Curriculum
from curriculum.releases.conventions import conventions_of, reading_options_of
from curriculum.releases.release_1 import complete_kept_files
from curriculum.releases.reopening import Reopening, with_stored_backend
from curriculum.report import next_step
from curriculum.report.baselines import add_baselines
from curriculum.report.page import Page
from curriculum.report.provenance import by_file_name, provenance_tables
from curriculum.report.results import Result, stored_result
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.notes import Notes, collected_notes
from curriculum.runtime.progress import collected_warnings
from curriculum.runtime.workers import Pool
from curriculum.study.conventions import Conventions
from curriculum.study.estimate import Workload, in_units, random_vectors, seconds_of_a_training, seconds_of_fits
from curriculum.study.folder import RunFolder, refuse_taken
from curriculum.study.store import Identity, Store
from curriculum.tasks.baseline_scores import BaselineScores, baseline_scores_of, scores_of_model
from curriculum.tasks.loading import LoadedTask
from curriculum.tasks.saved import model_files
from curriculum.tasks.settings import TaskSettings
from curriculum.tasks.task import HasBaselines
from curriculum.vectors.piece_vectors import TOKENIZER_SUFFIX
from curriculum.vectors.vectors import Vectors, blank_vectors

_ALWAYS_WRITTEN = (CONFIG_FILE, "report.html", RESULT_FILE)


class Request(NamedTuple):
    """A call whose settings have passed their checks."""

    job: Job
    needs: Needs
    given: Given
    config: str  # the settings as given, for config.yaml


def run_job(job: str | None = None, *, command: str = "", skip_taken: bool = False, **values: Any) -> Result:
    """Runs any job. `values` are the command line's keys; a group takes a name, a dict of its keys, or its settings.

    `corpus`, `features` and `vectors` may be loaded objects, and `task` and `test` your own score functions. Without
    `out`, nothing is kept on disk. `command` is shown in the report. With `skip_taken`, a file of yours in the way of
    an output is passed over with a warning; otherwise the job is refused.
    """
    with collected_warnings() as warnings, collected_notes() as notes, ExitStack() as stack:
        request = checked_request({"job": job or default_job(values)} | values)
        settings = request.job.settings
        out = Path(settings.out or stack.enter_context(tempfile.TemporaryDirectory())).expanduser()
        pool = stack.enter_context(Pool(workers_for(settings, request.needs), settings.executor))
        request, inputs = load(request, out, pool)
        workload = request.job.workload(inputs)
        outputs = [] if skip_taken else [*_ALWAYS_WRITTEN, *workload.files]
        if inputs.has_pieces and "vectors.json" in outputs:
            outputs.append(f"vectors{TOKENIZER_SUFFIX}")
        if not (out / STUDY_FILE).exists():
            refuse_taken(out, outputs)
        if settings.dry_run:
            return _dry_run(settings, inputs, workload)

        store = stack.enter_context(closing(Store(out)))
        reopening = Reopening.of(store, inputs.provenance.identity, identity.default_identity())
        replay = request.job.replays_for_python and bool(request.given.corpus) and reopening.can_be_replayed
        if reopening.has_stored_result and not replay:
            return stored_result(out)
        inputs = bind(reopening, inputs, outputs, replay=replay)
        RunFolder(store).begin(request.config)

        result = request.job.run(inputs, store)
        _add_baselines(result, request.job, inputs)
        _add_provenance(result, settings, inputs, store, notes)
        result.page.next_step = _next_step(settings, inputs, workload)
        if settings.out:
            RunFolder(store).publish(lambda staging: result.save(staging, list(warnings), command))
        return result


def default_job(values: Mapping[str, Any]) -> str:
    """A search, unless a classifier is asked for and nothing is said of searching."""
    task = values.get("task")
    name = task.get("name") if isinstance(task, Mapping) else getattr(task, "name", task)
    asks_for_search = any(values.get(key) for key in ("search", "features"))
    return "train" if name == "classification" and not asks_for_search else "search"


def checked_request(values: Mapping[str, Any]) -> Request:
    kind = job_class(values["job"])
    settings, given = parsed(values, follows_recipe=kind.follows_recipe and "recipe" in kind.keys)
    check_keys(kind(settings))
    config = settings.as_yaml(given)
    if settings.weights_from:
        settings = with_earlier_weights(settings)
    job = kind(settings)
    needs = job.needs(given)
    check(settings, needs)
    if (given.corpus or given.features) and not needs.corpus:
        raise CurriculumError(f"job={settings.job} reads no corpus here, so leave out corpus= and features=.")
    return Request(job, needs, given, config)


def load(request: Request, out: Path, pool: Pool) -> tuple[Request, Inputs]:
    """Loads a request's inputs, in the way in which any study that is in `out` began."""
    settings = request.job.settings
    conventions = Conventions()
    reading = ReadingOptions()
    if (out / STUDY_FILE).exists() and not settings.dry_run:
        with closing(Store(out)) as store:
            store.check({"job": settings.job, "seed": settings.seed})  # refuses what it can before any input is read
            conventions = conventions_of(store)
            reading = reading_options_of(store)
            settings = replace(settings, embedding=with_stored_backend(settings.embedding, store.identity))
    if not conventions.sized_epochs:
        settings = replace(settings, sized_epochs=False)
    job = replace(request.job, settings=settings)
    reading = replace(reading, encoding=settings.encoding)
    inputs = load_inputs(settings, request.needs, request.given, pool, reading, conventions)
    inputs.provenance.identity = job.identity(inputs) | inputs.provenance.identity
    return request._replace(job=job), inputs


def bind(reopening: Reopening, inputs: Inputs, outputs: Sequence[str], *, replay: bool = False) -> Inputs:
    """Computes the features, makes the last checks, and only then changes the folder."""
    reopening.check_files(outputs)
    inputs = inputs.with_features()
    features: Identity = {}
    if isinstance(inputs.source, TrainingText):
        features = identity.of_feature_values(inputs.features, inputs.text.folds)
    reopening.check_features(features)
    inputs.provenance.identity = reopening.go_ahead(features, outputs, replay=replay)
    if isinstance(inputs.source, TrainingText):
        complete_kept_files(reopening.store, inputs.text.corpus, inputs.evaluators)
    return inputs


def _dry_run(settings: RunSettings, inputs: Inputs, workload: Workload) -> Result:
    if workload.seconds:
        estimate = f"Estimated time: about {in_units(workload.seconds)}. {workload.caveat}"
        said = f"Dry run: the inputs passed their checks.\n{estimate}"
        return Result({"job": settings.job, "trainings": None, "estimated_seconds": workload.seconds}, Page(said))
    evaluators = inputs.evaluators
    caveats = [workload.caveat]
    shared = alone = 0.0  # the seconds that the workers share, and those before they start
    if isinstance(inputs.source, Vectors):
        shared = seconds_of_fits(workload, evaluators, inputs.vectors, inputs.devices.local)
    elif isinstance(inputs.source, TrainingText):
        text = inputs.text
        if isinstance(text.features, FeatureRequest):
            alone = text.features.estimate_seconds()
        if text.folds:
            evaluators[text.folds.evaluator.name] = text.folds.evaluator
        if workload.trainings:
            training = seconds_of_a_training(text.corpus, text.recipe)
            if training is None:
                caveats.append("That leaves out your own learner's time.")
            if text.recipe.learner.caches_work and workload.trainings > 1:
                caveats.append("That is an upper bound, since trainings that read the same sentences share that work.")
            fits = seconds_of_fits(workload, evaluators, random_vectors(text.corpus, inputs.dim), inputs.devices.local)
            shared = workload.trainings * (training or 0) + fits
    workers = workload.busy_workers(inputs.pool.workers)
    seconds = alone + shared / workers
    said = (
        f"Dry run: the inputs passed their checks. job={settings.job} needs {workload.trainings} trainings and "
        f"{sum(workload.fits.values())} task fits.\nEstimated time: about {in_units(seconds)} on {workers} worker(s)."
    )
    fields = {"job": settings.job, "trainings": workload.trainings, "estimated_seconds": seconds}
    return Result(fields, Page(" ".join([said, *filter(None, caveats)])))


def _learners_baselines(loaded: LoadedTask, inputs: Inputs, seed: int) -> BaselineScores:
    text = inputs.text
    evenly = replace(text.corpus, has_task_text=False)  # so that no source has more than its share
    plan = Curriculum(tokens=text.recipe.curriculum.tokens).plan(evenly, Features({}), seed)
    models = text.recipe.learner.baselines(plan, inputs.pool)
    return {
        name: scores_of_model(loaded, name, baseline, inputs.workspace, inputs.devices.local)
        for name, baseline in models.items()
    }


def _add_baselines(result: Result, job: Job, inputs: Inputs) -> None:
    if result.fields.get("dev") is None:
        return
    for name, loaded in inputs.tasks.items():
        if not isinstance(loaded.task, HasBaselines):
            continue
        if prefixes := job.scored_prefixes(inputs):
            loaded = loaded.cut_to(prefixes)
        words = inputs.source if isinstance(inputs.source, Vectors) else blank_vectors(inputs.text.corpus)
        dim = job.scored_dim(inputs, result)
        scores = baseline_scores_of(loaded, words, dim, inputs.workspace, inputs.devices.local)
        if isinstance(inputs.source, TrainingText) and inputs.has_pieces:
            scores |= _learners_baselines(loaded, inputs, job.settings.seed)
        add_baselines(result, name, scores, suggests_full=loaded.identity.get("model") != "full")


def _next_step(settings: RunSettings, inputs: Inputs, workload: Workload) -> str:
    if settings.out and set(model_files()) <= set(workload.files):
        return next_step.after_a_model(settings.out)
    if inputs.provenance.identity.get("corpus.name") == "sample" and settings.task == TaskSettings():
        return next_step.after_the_sample()
    return ""


def _add_provenance(
    result: Result, settings: RunSettings, inputs: Inputs, store: Store, notes: dict[str, Notes]
) -> None:
    provenance = inputs.provenance
    seconds = {stage: provenance.seconds.get(stage, 0.0) for stage in ("prepare", "features")} | store.seconds()
    looks = store.test_looks()
    result.page.summary += provenance.remarks
    is_threaded = provenance.identity.get("embedding.threads", 1) != 1
    deterministic = not (inputs.devices.uses_gpu or is_threaded)
    if not deterministic:
        place = "several threads" if is_threaded else "a GPU"
        result.page.summary.append(
            f"Training on {place} does not repeat exactly: the same seed may give slightly other scores."
        )
    result.page.blocks += provenance_tables(looks, seconds, notes)
    own_fields = dict(result.fields)
    result.fields.clear()
    result.fields.update({"job": settings.job, "dev": None, "test": None} | own_fields)
    result.fields.update(
        inputs=notes,
        seconds=seconds,
        seed=settings.seed,
        deterministic=deterministic,
        test_looks=looks,
        settings=provenance.identity,
        checksums=by_file_name(provenance.checksums),
    )
