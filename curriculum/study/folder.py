"""A run's folder. The store records each file that we write there, and no other is ever replaced."""

import itertools
import os
import shutil
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from curriculum.files.database import UNVERIFIED
from curriculum.files.runs import CONFIG_FILE, RESULT_FILE
from curriculum.runtime.atomic import PARTIALS, write_text
from curriculum.runtime.cache import digest
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import log
from curriculum.study.kept import KEPT_FOLDER
from curriculum.study.store import Store


def figures_in(out: Path) -> list[str]:
    """The files there that a report's figure could replace."""
    found = (file for file in sorted((out / "figures").glob("*")) if file.suffix in (".png", ".pdf", ".csv"))
    return [f"figures/{file.name}" for file in found]


def refuse_taken(out: Path, names: Iterable[str], written: Collection[tuple[str, str]] = ()) -> None:
    if taken := next((name for name in names if _is_taken(out, name, written)), None):
        raise CurriculumError(f"out={out} already holds {taken}, which would be lost. Move it, or name a new folder.")


def _is_taken(out: Path, name: str, written: Collection[tuple[str, str]]) -> bool:
    """Whether someone else's file has this name. One of ours that was edited is theirs."""
    path = out / name
    known = {sha256 for its_name, sha256 in written if its_name == name}
    if not os.path.lexists(path):
        return any((out / parent).is_file() for parent in Path(name).parents)
    return not (known and path.is_file() and (known == {UNVERIFIED} or digest(path) in known))


class RunFolder:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._out = store.folder

    def set_result_aside(self) -> None:
        """Keeps an earlier result under another name, since its presence marks the run as finished."""
        if not _is_taken(self._out, RESULT_FILE, self._store.written()):
            self._set_aside(RESULT_FILE)

    def begin(self, config: str) -> None:
        """Removes what a killed run left half written, and writes the settings."""
        for folder in ("", KEPT_FOLDER, "predictions"):
            for leftover in (self._out / folder).glob(PARTIALS):
                leftover.unlink()
        self.publish(lambda staging: write_text(staging / CONFIG_FILE, config))

    def publish(self, write: Callable[[Path], None]) -> None:
        """Moves in the files that `write` puts in an empty folder, with the result last."""
        staging = self._out / ".outputs.partial"
        written = self._store.written()
        shutil.rmtree(staging, ignore_errors=True)
        try:
            write(staging)
            files = {file.relative_to(staging).as_posix(): file for file in staging.rglob("*") if file.is_file()}
            for name in sorted(files, key=lambda name: name == RESULT_FILE):
                if _is_taken(self._out, name, written):
                    log.warning(f"{self._out / name} is not a file that this run wrote, so it was left as it is.")
                    continue
                target = self._out / name
                sha256 = digest(files[name])
                if (name, UNVERIFIED) in written and target.exists():
                    found = digest(target)
                    if found != sha256 and (name, found) not in written:
                        self._set_aside(name)
                self._store.add_file(name, sha256)
                target.parent.mkdir(parents=True, exist_ok=True)
                files[name].replace(target)
        finally:
            shutil.rmtree(staging, ignore_errors=True)

    def _set_aside(self, name: str) -> None:
        path = self._out / name
        spares = (path.with_name(f"{path.stem}.earlier{number}{path.suffix}") for number in itertools.count(1))
        if path.exists():
            path.rename(next(spare for spare in spares if not spare.exists()))
