"""A run's folder. The store records each file that we write there, and no other is ever replaced."""

import itertools
import os
import shutil
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path

from curriculum.report.results import FILE as RESULT
from curriculum.runtime.atomic import PARTIALS, write_text
from curriculum.runtime.cache import digest
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import log
from curriculum.study.store import Store

_UNVERIFIED = ""  # in the place of a checksum: format 1 wrote a file of this name, and kept no record of it


def refuse_taken(out: Path, names: Iterable[str], written: Collection[tuple[str, str]] = ()) -> None:
    if taken := next((name for name in names if _is_taken(out, name, written)), None):
        raise CurriculumError(f"out={out} already holds {taken}, which would be lost. Move it, or name a new folder.")


def _is_taken(out: Path, name: str, written: Collection[tuple[str, str]]) -> bool:
    """Whether someone else's file has this name. One of ours that was edited is theirs."""
    path, known = out / name, {sha256 for its_name, sha256 in written if its_name == name}
    if not os.path.lexists(path):
        return any((out / parent).is_file() for parent in Path(name).parents)
    return not (known and path.is_file() and (known == {_UNVERIFIED} or digest(path) in known))


class RunFolder:
    def __init__(self, store: Store, needed: list[str]) -> None:
        self._store, self._out, self._needed = store, store.folder, needed

    def begin(self, identity: Mapping[str, object], config: str) -> None:
        """Binds the folder to a run, unless that would lose something."""
        out, store, written = self._out, self._store, self._store.written()
        extending, inherited = store.check(identity), []
        if store.began == 1 and not written:
            inherited = self._needed if (out / RESULT).exists() else self._needed[:1]
        refuse_taken(out, set(self._needed) - set(inherited), written)
        if extending and (RESULT in inherited or not _is_taken(out, RESULT, written)):
            self._set_aside(RESULT)  # it marks the run as finished
        store.bind(identity)
        for name in inherited:
            store.add_file(name, _UNVERIFIED)
        for partial in (path for folder in ("", "trials", "predictions") for path in (out / folder).glob(PARTIALS)):
            partial.unlink()
        self.publish(lambda staging: write_text(staging / "config.yaml", config))

    def publish(self, write: Callable[[Path], None]) -> None:
        """Moves in the files that `write` puts in an empty folder, with the result last."""
        staging, written = self._out / ".outputs.partial", self._store.written()
        shutil.rmtree(staging, ignore_errors=True)
        try:
            write(staging)
            files = {file.relative_to(staging).as_posix(): file for file in staging.rglob("*") if file.is_file()}
            for name in sorted(files, key=lambda name: name == RESULT):
                if _is_taken(self._out, name, written):
                    log.warning(f"{self._out / name} is not a file that this run wrote, so it was left as it is.")
                    continue
                target, sha256 = self._out / name, digest(files[name])
                if (name, _UNVERIFIED) in written and target.exists():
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
