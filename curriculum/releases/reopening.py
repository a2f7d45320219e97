"""A study that is in `out` already, and whose trainer or tasks may have changed since.

A finished one reports what it found. One that is unfinished or extended carries on: it keeps its rows, and starts a
new generation of trials, since scores of two versions cannot be compared.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from curriculum.files.runs import RESULT_FILE
from curriculum.learners.settings import EmbeddingSettings
from curriculum.releases.migrations import migrate
from curriculum.releases.release_1 import finished_without_a_result, unrecorded_files
from curriculum.runtime.progress import log
from curriculum.study.folder import UNVERIFIED, RunFolder, refuse_taken
from curriculum.study.kept import KEPT_FOLDER
from curriculum.study.store import Identity, Store

_TRAINER = "trainer version"


@dataclass(frozen=True)
class Reopening:
    """What a run means for the study in its folder. Working that out changes nothing there."""

    store: Store
    identity: Identity
    stored_versions: dict[str, int]  # those that differ from today's
    extends: bool

    @classmethod
    def of(cls, store: Store, identity: Identity, defaults: Identity) -> Self:
        """Refuses a run with other inputs or settings than the study's."""
        versions = {
            name: stored
            for name, stored in store.identity.items()
            if name.endswith("version") and stored != identity.get(name, stored)
        }
        return cls(store, identity, versions, store.check(identity | versions, defaults))

    @property
    def has_stored_result(self) -> bool:
        """Whether another version finished the study, and the run asks for nothing more."""
        return self._is_outdated_as_it_stands and (self.store.folder / RESULT_FILE).exists()

    @property
    def can_be_replayed(self) -> bool:
        """Whether another version finished the study, and its store and kept models hold all that it found."""
        finished = self.has_stored_result or (self._is_outdated_as_it_stands and finished_without_a_result(self.store))
        return finished and any((self.store.folder / KEPT_FOLDER).glob("*.vectors.npz"))

    def check_files(self, outputs: Sequence[str]) -> None:
        """Refuses a run that would lose someone else's file."""
        unrecorded = unrecorded_files(self.store, outputs)
        refuse_taken(self.store.folder, [name for name in outputs if name not in unrecorded], self.store.written())

    def check_features(self, features: Identity) -> None:
        if _TRAINER not in self.stored_versions:  # some features are made from vectors
            self.store.check(features)

    def go_ahead(self, features: Identity, outputs: Sequence[str], *, replay: bool) -> Identity:
        """Binds the folder to the run, which has passed every check. Returns the identity that it now has."""
        store = self.store
        unrecorded = unrecorded_files(store, outputs)
        migrate(store)
        for name in unrecorded:
            store.add_file(name, UNVERIFIED)
        if replay:
            store.frozen = (
                f"out={store.folder} was finished by another version ({self._changes}), and a model that it kept in "
                f"{KEPT_FOLDER}/ is gone. Restore that, or raise search.trials to carry on under this version."
            )
            return self.identity | self.stored_versions
        if self.extends:
            RunFolder(store).set_result_aside()
        if self.stored_versions:
            log.warning(
                f"out={store.folder} was begun by another version ({self._changes}). Its scores cannot be compared "
                "with new ones, so its trials are run again. The earlier rows and results are kept."
            )
            store.start_generation(self._changes)
        store.bind(self.identity | features)
        return self.identity

    @property
    def _is_outdated_as_it_stands(self) -> bool:
        return bool(self.stored_versions) and not self.extends

    @property
    def _changes(self) -> str:
        return "; ".join(
            f"{name} was {was} and is now {self.identity[name]}" for name, was in self.stored_versions.items()
        )


def with_stored_backend(embedding: EmbeddingSettings, stored: Identity) -> EmbeddingSettings:
    """`auto` may have chosen another backend when the study began."""
    backend = stored.get("embedding.backend")
    if embedding.backend != "auto" or backend in (None, embedding.resolved(1).backend):
        return embedding
    return replace(embedding, backend=backend)
