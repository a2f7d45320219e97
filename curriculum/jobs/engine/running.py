"""`run_job`, which the command line and the Python API both call."""

import tempfile
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from curriculum.config.checks import check
from curriculum.config.merging import given_in, job_of, merged
from curriculum.config.needs import Needs, workers_for
from curriculum.config.settings import CUSTOM, Given, RunSettings
from curriculum.config.weights_from import with_earlier_weights
from curriculum.fields.result import Fields
from curriculum.files.runs import CONFIG_FILE, RESULT_FILE, STUDY_FILE
from curriculum.inputs import identity
from curriculum.inputs.inputs import Inputs, TrainingText
from curriculum.inputs.loading import load_inputs
from curriculum.jobs.engine.baselines import add_baselines, begin_baselines
from curriculum.jobs.engine.dry_run import dry_run
from curriculum.jobs.engine.job import Job, check_keys, is_taken_by, job_class
from curriculum.jobs.engine.reopening import Reopening, stored_defaults
from curriculum.jobs.engine.tracking import Tracking
from curriculum.releases.python_search import (
    WINNER_FILE,
    add_missing_result,
    wordless_winners,
)
from curriculum.results.loading import load_result
from curriculum.results.result import Result
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.log_file import log_file
from curriculum.runtime.notes import Notes, collected_notes
from curriculum.runtime.progress import collected_warnings, log
from curriculum.runtime.workers import Pool
from curriculum.study.folder import RunFolder, figures_in, refuse_taken
from curriculum.study.identity import GIVEN_KEYS, Identity
from curriculum.study.store import Store
from curriculum.tasks.registry import OWN_TASK
from curriculum.tasks.saving.saved import MODEL_FOLDER
from curriculum.vectors.vectors import corpus_vectors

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
    `out`, only the cache is kept on disk, and not even that with `cache_dir="none"`. `command` is shown in the report.
    With `skip_taken`, a file of yours in the way of an output is passed over with a warning, and not refused.
    """
    with collected_warnings() as warnings, collected_notes() as notes, ExitStack() as stack:
        kept_log = stack.enter_context(log_file())
        request = checked_request({"job": job} | values)
        settings = request.job.settings
        out = Path(settings.out or stack.enter_context(tempfile.TemporaryDirectory())).expanduser()
        pool = stack.enter_context(Pool(workers_for(settings), settings.executor))
        inputs = load(request, pool)
        workload = request.job.workload(inputs)
        outputs = [] if skip_taken else [*_ALWAYS_WRITTEN, *workload.files, *figures_in(out)]
        if not (out / STUDY_FILE).exists():
            refuse_taken(out, outputs)
        if settings.dry_run:
            return dry_run(settings.job, inputs, workload)
        store = stack.enter_context(closing(Store(out)))
        reopening = Reopening.of(store, inputs.provenance.identity, settings.changed_keys().keys() & request.given.keys)
        if reopening.has_stored_result:
            return _stored_result(store, inputs)
        inputs = bind(reopening, request, inputs, outputs)
        is_repeat = (out / RESULT_FILE).exists()
        RunFolder(store).begin(request.config)
        kept_log.begin(out)
        tracking = stack.enter_context(Tracking(settings, store))
        if workload.trainings <= 1 and not workload.seconds:
            begin_baselines(request.job, inputs)
        result = request.job.run(replace(inputs, on_trial=tracking.add_trial), store)
        if settings.out:
            RunFolder(store).publish(result.save_outputs)
            if MODEL_FOLDER in result.models:
                log.info(f"The model is saved in {out / MODEL_FOLDER}, and can be used now.")
        add_baselines(result, request.job, inputs)
        _add_provenance(result, settings, inputs, store, notes)
        tracking.add_result(result, is_repeat=is_repeat)
        result.data.warnings = list(warnings)
        if settings.out:
            RunFolder(store).publish(lambda staging: result.save_report(staging, command))
            kept_log.write(f"{result.summary}\n")
        return result


def checked_request(values: Mapping[str, Any]) -> Request:
    given = given_in(values)
    kind = job_class(job_of(given)).for_call(given)
    follows_recipe = kind.follows_recipe and "recipe" in kind.keys
    settings, with_recipe = merged(given, {}, follows_recipe=follows_recipe)
    check_keys(kind(settings))
    config = settings.as_yaml(given)
    if settings.out and not settings.dry_run:
        stored = stored_defaults(Path(settings.out).expanduser(), settings.job, settings.seed)
        stored = {key: value for key, value in stored.items() if is_taken_by(kind, key)}
        settings, _ = merged(given, stored, follows_recipe=follows_recipe)
    if settings.weights_from:
        settings = with_earlier_weights(settings)
    job = kind(settings)
    needs = job.needs(with_recipe)
    check(settings, needs, given.keys)
    if (given.corpus or given.features) and not needs.corpus:
        raise CurriculumError(f"job={settings.job} reads no corpus here, so leave out corpus= and features=.")
    return Request(job, needs, with_recipe, config)


def load(request: Request, pool: Pool) -> Inputs:
    inputs = load_inputs(request.job.settings, request.needs, request.given, pool)
    inputs.provenance.identity = request.job.identity(inputs) | inputs.provenance.identity
    return inputs


def bind(reopening: Reopening, request: Request, inputs: Inputs, outputs: Sequence[str]) -> Inputs:
    """Computes the features, makes the last checks, and only then changes the folder."""
    reopening.check_files(outputs)
    inputs = inputs.with_features()
    features: Identity = {}
    if isinstance(inputs.source, TrainingText):
        features = identity.of_feature_values(inputs.features, inputs.text.folds)
        reopening.check_features(features)
        if reopening.reuses_trials and _runs_own_code(inputs.tasks, inputs.text):
            _refuse_changed_code(request.job, inputs, reopening.store)
    reopening.go_ahead(features, outputs)
    return inputs


def _runs_own_code(tasks: Collection[str], text: TrainingText) -> bool:
    recipes = [text.recipe, *(contender.recipe for contender in text.contenders)]
    return OWN_TASK in tasks or any(recipe.learner.name == CUSTOM for recipe in recipes)


def _refuse_changed_code(job: Job, inputs: Inputs, store: Store) -> None:
    """No hash can cover all that a user's code depends on, so a stored trial is run again and compared."""
    study = inputs.study(store)
    for choices in job.known_trials(inputs):
        trial = next((trial for trial in choices if study.outcome(trial).seconds and study.is_finished(trial)), None)
        if trial is None:
            continue
        repeats = study.repeats_exactly(trial)
        if repeats is None:
            log.warning("Your learner or score gives another result each time, so a change to it cannot be noticed.")
        elif not repeats:
            raise CurriculumError(
                f"out={store.folder} holds trials that your learner or score no longer repeats, so the code, or "
                "something that it reads, has changed. Restore that to resume, or name a new out= folder."
            )


def _stored_result(store: Store, inputs: Inputs) -> Result:
    log.info(f"out={store.folder} was finished by another version. This is its stored result, and nothing was trained.")
    add_missing_result(store.database)
    for matrix in wordless_winners(store.database):
        if len(matrix) == len(inputs.text.corpus.vocabulary.words):
            corpus_vectors(inputs.text.corpus, matrix).save(store.folder / WINNER_FILE)
    return load_result(store.folder)


def _add_provenance(
    result: Result, settings: RunSettings, inputs: Inputs, store: Store, notes: dict[str, Notes]
) -> None:
    provenance = inputs.provenance
    seconds = Counter(dict.fromkeys(("prepare", "features"), 0.0))
    seconds.update(store.seconds())
    seconds.update(provenance.seconds)
    data = result.data
    data.remark(*provenance.remarks)
    if data.confirmation:
        data.confirmation.calibrated = data.calibrated
    own = Fields(
        job=settings.job,
        dev=data.dev,
        test=data.test,
        higher_is_better=data.higher_is_better,
        inputs=notes,
        seconds=dict(seconds),
        seed=settings.seed,
        deterministic=not inputs.devices.uses_gpu and provenance.identity.get("embedding.threads", 1) == 1,
        test_looks=store.test_looks(),
        settings={name: value for name, value in provenance.identity.items() if name != GIVEN_KEYS},
        given=provenance.identity[GIVEN_KEYS],
        checksums=_by_file_name(provenance.checksums),
    )
    data.update(own)


def _by_file_name(checksums: Mapping[str, str]) -> dict[str, str]:
    """The checksums without their folders, which may move. Files of one name are numbered."""
    named: dict[str, str] = {}
    for path, checksum in checksums.items():
        name = Path(path).name
        named[f"{name} ({len(named) + 1})" if name in named else name] = checksum
    return named
