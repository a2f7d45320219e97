"""`run_job`, which the command line and the Python API both call."""

import tempfile
from collections.abc import Iterable
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from curriculum.jobs import compare, contrast, export, features, identity, predict, scoring, search, sweep, truncate
from curriculum.jobs.baselines import add_baselines
from curriculum.jobs.estimate import dry_run
from curriculum.jobs.folder import RunFolder, refuse_taken
from curriculum.jobs.inputs import Inputs
from curriculum.jobs.loading import load_inputs
from curriculum.jobs.parsing import parsed
from curriculum.jobs.reopening import as_stored, stored_result, with_stored_backend
from curriculum.jobs.settings import RunSettings
from curriculum.report.results import FILE as RESULT
from curriculum.report.results import Result
from curriculum.report.tables import Table
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.notes import in_words, now, reading
from curriculum.runtime.progress import collected_warnings
from curriculum.runtime.workers import Pool
from curriculum.study.store import FILE, FORMAT, Store

JOBS = {
    "search": search.SEARCH,
    "compare": compare.COMPARE,
    "train": scoring.TRAIN,
    "evaluate": scoring.EVALUATE,
    "predict": predict.PREDICT,
    "contrast": contrast.CONTRAST,
    "features": features.FEATURES,
    "truncate": truncate.TRUNCATE,
    "export": export.EXPORT,
    "report": sweep.REPORT,
}


def run_job(job: str = "search", *, command: str = "", skip_taken: bool = False, **values: Any) -> Result:
    """Runs any job. `values` are the command line's keys; a group takes a name, a dict of its keys, or its settings.

    `corpus`, `features` and `vectors` may be loaded objects, and `task` and `test` your own score functions. Without
    `out`, nothing is kept on disk. `command` is shown in the report. With `skip_taken`, a file of yours in the way of
    an output is passed over with a warning; otherwise the job is refused.
    """
    with collected_warnings() as warnings, ExitStack() as stack:
        settings, given = parsed({"job": job} | values)
        out = Path(settings.out or stack.enter_context(tempfile.TemporaryDirectory())).expanduser()
        began = FORMAT
        if (resuming := (out / FILE).exists()) and not settings.dry_run:
            with closing(Store(out)) as store:  # refuses what it can before any input is read
                store.check({"job": settings.job, "seed": settings.seed})
                began, settings = store.began, with_stored_backend(settings, store.identity)
        stack.enter_context(reading(encoding=settings.encoding, first_rules=began == 1, inputs={}))
        inputs = load_inputs(settings, given, stack.enter_context(Pool(settings.workers, settings.executor)))
        workload = JOBS[settings.job].foresee(settings, inputs)
        needed = [] if skip_taken else ["config.yaml", "report.html", "result.json", *workload.files]
        if not resuming:
            refuse_taken(out, needed)
        if settings.dry_run:
            return dry_run(settings, inputs, workload)
        store = stack.enter_context(closing(Store(out)))
        inputs = replace(inputs, identity=as_stored(inputs.identity, store, command))
        # Python's searches are replayed from the store, since their callers expect the winner's exact vectors.
        if store.frozen and (out / RESULT).exists() and not (settings.job == "search" and given.corpus):
            return stored_result(out)
        if store.frozen and settings.job != "search":
            raise CurriculumError(store.frozen)
        folder = RunFolder(store, needed)
        folder.begin(inputs.identity, inputs.config)
        inputs = inputs.with_features()
        store.bind(identity.of_features(inputs.features))
        result = JOBS[settings.job].run(settings, inputs, store)
        add_baselines(result, settings, inputs)
        result = _with_provenance(result, settings, inputs, store)
        if settings.out:
            folder.publish(lambda staging: result.save(staging, list(warnings), command))
        return result


def _with_provenance(result: Result, settings: RunSettings, inputs: Inputs, store: Store) -> Result:
    page, looks, spent = result.page, store.test_looks(), store.seconds()
    seconds = {stage: inputs.seconds.get(stage, 0.0) for stage in ("prepare", "features")} | spent
    page.summary += inputs.remarks
    if not settings.deterministic:
        page.summary.append("Training on a GPU is not deterministic: the same seed may give slightly other scores.")
    if store.peeked:
        page.advice += " The intervals are not calibrated, since seeds were added after a look at the test score."
    if settings.job in ("search", "compare", "contrast"):
        for fields in filter(None, (result.fields, result.fields.get("confirmation"))):
            fields["calibrated"] = not store.peeked
    if looks:
        rows = [list(look.values()) for look in looks]
        page.blocks.append(Table(f"Looks at test data: {len(looks)}", ["task", "vectors", "test"], rows))
    page.blocks.append(
        Table("Seconds by stage", list(seconds), [list(seconds.values())], "Summed over workers.", digits=".1f")
    )
    if notes := now().inputs:
        page.blocks.append(
            Table("What was read", ["input", ""], [[key, in_words(each)] for key, each in notes.items()])
        )
    provenance = {
        "inputs": notes,
        "seconds": seconds,
        "seed": settings.seed,
        "deterministic": settings.deterministic,
        "test_looks": looks,
        "settings": inputs.identity,
        "checksums": _by_name(inputs.checksums.items()),
    }
    return replace(result, fields={"job": settings.job, "dev": None, "test": None} | result.fields | provenance)


def _by_name(checksums: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Without folders, which may move. Files of one name are numbered."""
    named: dict[str, str] = {}
    for path, checksum in checksums:
        name = Path(path).name
        named[f"{name} ({len(named) + 1})" if name in named else name] = checksum
    return named
