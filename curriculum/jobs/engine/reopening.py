"""A study that is in `out` already, and whose trainer, tasks or methods may have changed since.

A finished one reports what it found. One that is unfinished or extended carries on: it keeps its rows, and starts a
new generation of trials, since scores of two versions cannot be compared.
"""

from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from curriculum.files.runs import RESULT_FILE, STUDY_FILE
from curriculum.releases.python_search import add_missing_result, is_finished_without_a_result
from curriculum.releases.studies import migrate, own_files, stored_identity
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import log
from curriculum.study.folder import RunFolder, refuse_taken
from curriculum.study.identity import Change, Identity, changes, defaults_taken, is_derived
from curriculum.study.store import Store


def stored_defaults(out: Path, job: str, seed: Any) -> dict[str, Any]:
    """The defaults that any study in `out` keeps. One of another job or seed is refused at once."""
    if not (out / STUDY_FILE).exists():
        return {}
    with closing(Store(out)) as store:
        stored = stored_identity(store.database)
        _refuse(store, changes(stored, {"job": job, "seed": seed}))
    return defaults_taken(stored)


@dataclass(frozen=True)
class Reopening:
    """What a run means for the study in its folder. Working that out changes nothing there."""

    store: Store
    identity: Identity
    versions: list[Change]
    extends: bool

    @classmethod
    def of(cls, store: Store, identity: Identity, set_keys: Collection[str] = ()) -> Self:
        """Refuses a run with other inputs or settings than the study's. `set_keys` are not at their defaults."""
        found = changes(stored_identity(store.database), identity, set_keys)
        versions = [change for change in found if change.is_version]
        others = [change for change in found if not change.is_version]
        if versions:
            others = [change for change in others if not is_derived(change.name, identity)]
        _refuse(store, [change for change in others if not change.extends])
        return cls(store, identity, versions, bool(others))

    @property
    def has_stored_result(self) -> bool:
        """Whether another version finished the study, and the run asks for nothing more."""
        is_finished = (self.store.folder / RESULT_FILE).exists() or is_finished_without_a_result(self.store.database)
        return bool(self.versions) and not self.extends and is_finished

    @property
    def reuses_trials(self) -> bool:
        return bool(self.store.identity) and not self.versions

    def check_files(self, outputs: Sequence[str]) -> None:
        """Refuses a run that would lose someone else's file."""
        refuse_taken(self.store.folder, outputs, own_files(self.store.database, outputs))

    def check_features(self, features: Identity) -> None:
        if self.reuses_trials:
            _refuse(self.store, changes(stored_identity(self.store.database), features))

    def go_ahead(self, features: Identity, outputs: Sequence[str]) -> None:
        """Binds the folder to the run, which has passed every check."""
        store = self.store
        add_missing_result(store.database)
        migrate(store.database, [*outputs, RESULT_FILE])
        if self.extends:
            RunFolder(store).set_result_aside()
        if self.versions:
            reason = "; ".join(map(str, self.versions))
            log.warning(
                f"out={store.folder} was begun by another version ({reason}). Its scores cannot be compared with new "
                "ones, so its trials are run again. The earlier rows and results are kept."
            )
            store.start_generation(reason)
        store.bind(self.identity | features)


def _refuse(store: Store, refused: Sequence[Change]) -> None:
    if refused:
        raise CurriculumError(
            f"out={store.folder} holds a run with other inputs or settings: {'; '.join(map(str, refused[:8]))}. "
            "Restore them to resume it, or name a new out= folder."
        )
