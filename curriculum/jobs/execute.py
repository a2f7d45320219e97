"""Runs the job that the settings name, and writes what every job writes."""

import logging
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from curriculum.jobs import export, features, scoring, search, sweep, truncate
from curriculum.jobs.session import DryRunEnd, JobResult, Session, Workload
from curriculum.jobs.settings import RunSettings
from curriculum.parallel import single_threaded
from curriculum.progress import log
from curriculum.report.results import write_result
from curriculum.report.tables import Table
from curriculum.study.estimate import feature_seconds, unit_seconds
from curriculum.training.settings import check_device

JOBS: dict[str, Callable[[Session], JobResult]] = {
    "search": search.search,
    "compare": search.compare,
    "train": scoring.train,
    "evaluate": scoring.evaluate,
    "features": features.features,
    "truncate": truncate.truncate,
    "export": export.export,
    "report": sweep.report,
}


class _Warnings(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.getMessage() not in self.messages:
            self.messages.append(record.getMessage())


def execute(settings: RunSettings, out: Path, config: str, command: str) -> str:
    """Returns the closing summary. `config` is saved in `out`, and `command` is shown in the report."""
    check_device(settings.device)
    with ExitStack() as resources:
        warnings = _Warnings()
        log.addHandler(warnings)
        resources.callback(log.removeHandler, warnings)
        session = Session(settings, out, config, resources)
        try:
            result = JOBS[settings.job](session)
        except DryRunEnd as end:
            return _dry_run_summary(session, end.workload)
        page, looks = result.page, session.store.test_looks()
        spent = session.store.seconds()
        seconds = {stage: time + spent.get(stage, 0.0) for stage, time in session.stopwatch.seconds.items()}
        page.summary += session.remarks
        if settings.device != "cpu":
            page.summary.append("Training on a GPU is not deterministic: the same seed may give slightly other scores.")
        if len(looks) > 1:
            page.summary.append(f"Test data was scored {len(looks)} times in this folder; the report lists each look.")
        if looks:
            rows = [list(look.values()) for look in looks]
            page.blocks.append(Table(f"Looks at test data: {len(looks)}", ["task", "vectors", "test"], rows))
        page.blocks.append(
            Table("Seconds by stage", list(seconds), [list(seconds.values())], "Summed over workers.", digits=".1f")
        )
        page.save(out, warnings.messages, command)
        common = {
            "seconds": seconds,
            "seed": settings.seed,
            "deterministic": settings.device == "cpu",
            "test_looks": looks,
            "settings": session.identity,
            "checksums": _by_name(session.checksums),
        }
        write_result(out, settings.job, result.fields | common)  # last, since it marks the run as finished
        return f"{page.text()}\n\nReport: {out / 'report.html'}"


def _by_name(checksums: dict[str, str]) -> dict[str, str]:
    """Without folders, which may move. Files of one name are numbered."""
    named: dict[str, str] = {}
    for path, checksum in checksums.items():
        name = Path(path).name
        named[f"{name} ({len(named) + 1})" if name in named else name] = checksum
    return named


def _dry_run_summary(session: Session, workload: Workload) -> str:
    settings, training, fits = session.settings, 0.0, {}
    if settings.vectors:
        with single_threaded():
            fits = {
                name: task.estimate_seconds(session.vectors, settings.device) for name, task in session.tasks.items()
            }
    elif workload.trainings:
        training, fits = unit_seconds(session.corpus, settings.training, session.tasks)
    workers = max(1, min(session.pool.workers, workload.trainings, workload.at_once or workload.trainings))
    seconds = (
        workload.trainings * training + sum(fits[name] * count for name, count in workload.fits.items())
    ) / workers
    if session.feature_plan:
        seconds += feature_seconds(session.corpus, session.feature_plan.uncached, session.pool.workers)
    return (
        f"Dry run: the inputs passed their checks. job={settings.job} needs {workload.trainings} trainings and "
        f"{sum(workload.fits.values())} task fits.\nEstimated time: about {_duration(seconds)} on {workers} worker(s)."
    )


def _duration(seconds: float) -> str:
    if seconds > 5400:
        return f"{seconds / 3600:.1f} hours"
    return f"{seconds / 60:.0f} minutes" if seconds > 90 else f"{seconds:.0f} seconds"
