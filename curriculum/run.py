"""The command line: `python -m curriculum.run key=value …`. It turns Hydra's config into settings, and nothing else."""

import gc
import io
import logging
import os
import re
import shlex
import sys
import time
import uuid
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from curriculum.overrides import as_typed, given_values, nearest_keys, register_keys
from curriculum.runtime.errors import CurriculumError
from curriculum.sweeping import SweepWatcher, job_folder

_GROUPS = ("corpus", "features", "task", "search", "learner", "dimensions", "executor", "experiment")
_SWEEP_FLAGS = ("-m", "--multirun")
_SHOWING_FLAGS = ("-h", "--help", "-c", "--cfg", "-i", "--info")
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
_LISTS = "To run each, use -m {0}=a,b; job=compare takes compare.tasks=[…] and compare.features=[…]."


def run_config(config: DictConfig) -> None:
    """One job of a run or a sweep. A launcher may call it in another process."""
    if HydraConfig.get().mode == RunMode.MULTIRUN:
        _run_job(config)
        return
    with _exiting_in_our_words():  # before Hydra sees the error, which it would open with a list of the overrides
        _run_job(config)


def _run_job(config: DictConfig) -> None:
    from curriculum.jobs.engine.running import run_job
    from curriculum.report.next_step import next_step

    runtime = HydraConfig.get()
    overrides = list(runtime.overrides.task)
    for key, _, value in (override.partition("=") for override in overrides):
        if key.lstrip("+") in _GROUPS and value.lstrip().startswith("["):  # Hydra would merge them silently
            raise CurriculumError(f"{key}={value}: give one name, not a list. {_LISTS.format(key)}")
    values = given_values(config, overrides)
    sweeping = runtime.mode == RunMode.MULTIRUN
    named = _named_folder(values.get("out"), runtime, sweeping=sweeping)
    command = shlex.join(["python", "-m", "curriculum.run", *(o for o in overrides if not o.startswith("out="))])
    with _console_log(), ExitStack() as stack:
        try:
            out = Path(named).expanduser()
            if sweeping:
                out = stack.enter_context(_folder_in_sweep(out, runtime, values, config._swept))
            values["out"] = out
            result = run_job(**values, command=command)
            endings = [] if values.get("dry_run") else [f"Report: {out / 'report.html'}", next_step(result.data, out)]
            _show(result.page.text(*endings))
        except CurriculumError as error:
            if sweeping:  # the sweep goes on, and Hydra keeps only its first error
                print(f"Job {runtime.job.num} failed: {error}", file=sys.stderr)
            raise
        except KeyboardInterrupt:
            print(f"\nInterrupted. To resume, run the same command with out={named}", file=sys.stderr)
            raise


def _named_folder(out: str | None, runtime: Any, *, sweeping: bool) -> str:
    """`out=` and Hydra's own keys for it say the same thing."""
    if not sweeping and runtime.runtime.choices.get("hydra/launcher") != "basic":
        raise CurriculumError(
            f"hydra/launcher={runtime.runtime.choices['hydra/launcher']}: Hydra uses a launcher only in a sweep, so "
            "this would train here. Add -m, even for one job."
        )
    key, hydras = ("hydra.sweep.dir", str(runtime.sweep.dir)) if sweeping else ("hydra.run.dir", str(runtime.run.dir))
    if not sweeping and hydras == ".":
        return str(out or _new_folder())
    if out and Path(str(out)) != Path(hydras):
        raise CurriculumError(f"out={out} and {key}={hydras} each name the run's folder. Give only one of them.")
    return hydras


def _folder_in_sweep(
    sweep: Path, runtime: Any, values: Mapping[str, Any], swept: Collection[str]
) -> AbstractContextManager[Path]:
    from curriculum.jobs.engine.running import checked_request

    if str(runtime.sweep.subdir) != str(runtime.job.num):
        return nullcontext(sweep / str(runtime.sweep.subdir))
    config = checked_request({**values, "out": None, "logger": None}).config
    return job_folder(sweep, int(runtime.job.num), config, swept)


def _show(summary: str) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console that cannot show a word must not lose the summary
        sys.stdout.reconfigure(errors="backslashreplace")
    print(summary, flush=True)


class _Console(logging.Handler):
    """Writes above the progress bars, and gives each warning once."""

    def __init__(self) -> None:
        super().__init__()
        self._warned: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        message = record.getMessage()
        if not getattr(record, "is_shown", True):
            return
        if record.levelno < logging.WARNING:
            tqdm.write(message, file=sys.stderr)
        elif message not in self._warned:
            self._warned.add(message)
            tqdm.write(f"Warning: {message}", file=sys.stderr)


@contextmanager
def _console_log() -> Iterator[None]:
    log = logging.getLogger("curriculum")
    console = _Console()
    level = log.level
    propagate = log.propagate
    log.addHandler(console)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        yield
    finally:
        log.removeHandler(console)
        log.setLevel(level)
        log.propagate = propagate


def _new_folder() -> str:
    return f"outputs/{time.strftime('%Y-%m-%d_%H-%M-%S')}_{uuid.uuid4().hex[:4]}"


def _prepared(arguments: list[str]) -> list[str]:
    """Quotes paths that Hydra's grammar would refuse."""
    sweeping = any(argument in _SWEEP_FLAGS for argument in arguments)
    arguments = [argument for argument in arguments if argument not in _SWEEP_FLAGS]
    if sweeping:  # Hydra refuses a flag between two overrides
        arguments.insert(0, "--multirun")
    overrides = [place for place, argument in enumerate(arguments) if "=" in argument and not argument.startswith("-")]
    for place in overrides:
        arguments[place] = as_typed(arguments[place], sweeping=sweeping)
    return arguments


def _reworded(error: Exception) -> str:
    """Hydra's own message, or for a mistyped key the nearest real one."""
    message = str(error).split("\n\nConfig search path")[0].split("\nTo append to your config")[0]
    mistyped = re.match(r"Could not override '([^']+)'", message)
    if mistyped and mistyped[1] not in _GROUPS:
        near = " or ".join(nearest_keys(mistyped[1], _GROUPS))
        message = f"{mistyped[1]} is not a setting." + (f" Did you mean {near}?" if near else "")
    return f"{message}\nSee --help for the settings and their values."


@contextmanager
def _exiting_in_our_words() -> Iterator[None]:
    try:
        yield
    except CurriculumError as error:
        sys.exit(f"Error: {error}")
    except (HydraException, OmegaConfBaseException) as error:
        sys.exit(f"Error: {_reworded(error)}")
    except OSError as error:
        sys.exit(f"Error: {error}. Mend that and run the same command with the same out=; finished work is kept.")
    except MemoryError:
        sys.exit("Error: out of memory. Lower workers=, embedding.dim or corpus.max_tokens.")
    except KeyboardInterrupt:
        sys.exit(130)


@contextmanager
def _seldom_collecting() -> Iterator[None]:
    """The imported libraries are a million objects, which Python would search for cycles again and again."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


@contextmanager
def _reporting_on_a_sweep() -> Iterator[None]:
    """A sweep ends with `job=report` in its own folder, also when some of its jobs have failed."""
    try:
        yield
    except CurriculumError:
        _report()
        raise
    _report()


def _report() -> None:
    folder = SweepWatcher.folder
    if not folder:
        return
    from curriculum.jobs.engine.running import run_job
    from curriculum.jobs.report import finished_runs

    if finished_runs(folder):
        with _console_log():
            result = run_job("report", runs=folder, out=folder, skip_taken=True)
        _show(result.page.text(f"Report: {folder / 'report.html'}"))


def _only_shows(arguments: list[str]) -> bool:
    return any(argument.partition("=")[0] in _SHOWING_FLAGS for argument in arguments)


def main() -> None:
    os.environ["HYDRA_FULL_ERROR"] = "1"  # makes Hydra raise its errors, so that they are worded here
    sys.argv[1:] = _prepared(sys.argv[1:])
    swept = [key for key, _, value in (each.partition("=") for each in sys.argv[1:]) if "," in value]
    register_keys(
        {"_new_folder": _new_folder(), "_swept": swept}, marked=not _only_shows(sys.argv[1:])
    )  # those show plain values
    SweepWatcher.folder = None
    with _exiting_in_our_words(), _seldom_collecting(), _reporting_on_a_sweep():
        hydra.main(config_path="pkg://curriculum.conf", config_name="config", version_base="1.3")(run_config)()


if __name__ == "__main__":
    main()
