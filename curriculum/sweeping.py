"""The folders of a sweep. A job is known by its settings, so a sweep that has grown runs only what is new."""

import itertools
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar

import yaml
from hydra.experimental.callback import Callback
from omegaconf import DictConfig

from curriculum.files.runs import by_key, read_config
from curriculum.runtime.atomic import write_text
from curriculum.runtime.locks import locked
from curriculum.study.identity import MAY_GROW, PLACES

_CLAIM = ".claim.yaml"  # a job's settings, which stand for its config.yaml until it has one


class SweepWatcher(Callback):
    """Notes the folder of a sweep, however Hydra was told to make one."""

    folder: ClassVar[Path | None] = None

    def on_multirun_start(self, config: DictConfig, **others: Any) -> None:
        SweepWatcher.folder = Path(str(config.hydra.sweep.dir)).expanduser()


@contextmanager
def job_folder(sweep: Path, number: int, config: str, swept: Collection[str]) -> Iterator[Path]:
    """The folder of the job with these settings, or else that of its number if that is free, or else the next."""
    sweep.mkdir(parents=True, exist_ok=True)
    ours = by_key(yaml.safe_load(config))
    with locked(sweep / ".sweep.lock"):
        taken = {int(path.name): path for path in sweep.iterdir() if path.name.isdigit() and _holds_files(path)}
        ignored = {*(PLACES - {"job"}), "dry_run", *(key for key in MAY_GROW if key not in swept)}
        in_order = sorted(taken.items(), key=lambda each: (each[0] != number, each[0]))
        folder = next((path for _, path in in_order if _is_same(ours, _settings_in(path), ignored)), None)
        if folder is None:
            folder = sweep / str(
                next(free for free in itertools.count(0 if number in taken else number) if free not in taken)
            )
            write_text(folder / _CLAIM, config)
    try:
        yield folder
    finally:
        (folder / _CLAIM).unlink(missing_ok=True)


def _holds_files(folder: Path) -> bool:
    """Hydra makes an empty folder for each job."""
    return folder.is_dir() and any(folder.iterdir())


def _settings_in(folder: Path) -> dict[str, Any]:
    with suppress(FileNotFoundError):
        return by_key(yaml.safe_load((folder / _CLAIM).read_bytes()))
    return by_key(read_config(folder))


def _is_same(ours: Mapping[str, Any], theirs: Mapping[str, Any], ignored: Collection[str]) -> bool:
    shared = [key for key in ours if key in theirs and key not in ignored]
    return bool(shared) and all(ours[key] == theirs[key] for key in shared)
