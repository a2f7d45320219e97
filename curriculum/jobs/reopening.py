"""A study that is in `out` already. It keeps its backend, and is never mixed with another version's trials."""

import shlex
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from curriculum.jobs.identity import Identity
from curriculum.jobs.settings import RunSettings
from curriculum.report.page import Page
from curriculum.report.results import Result, read_result
from curriculum.report.tables import Table, Value
from curriculum.runtime.errors import CurriculumError
from curriculum.study.store import Store
from curriculum.vectors.reading import load_vectors


def with_stored_backend(settings: RunSettings, stored: Mapping[str, Any]) -> RunSettings:
    """`auto` may have chosen otherwise when the study began."""
    backend = stored.get("embedding.backend")
    if settings.embedding.backend != "auto" or backend in (None, settings.training(1).backend):
        return settings
    return replace(settings, embedding=replace(settings.embedding, backend=backend))


def as_stored(identity: Identity, store: Store, command: str) -> Identity:
    """With the stored versions of the trainer and the tasks. If they are not ours, the store is frozen."""
    versions = {name: was for name, was in store.identity.items() if name.endswith("version") and name in identity}
    if changed := [
        f"{name} was {was} and is now {identity[name]}" for name, was in versions.items() if was != identity[name]
    ]:
        anew = f"{command} {shlex.quote(f'out={store.folder}-new')}" if command else "the same call with another out="
        store.frozen = (
            f"out={store.folder} was made by another version ({'; '.join(changed)}). Its results stand, but new trials "
            f"would not be comparable, so none can be added. For a new study, run:\n{anew}"
        )
        if store.check(identity | versions):
            raise CurriculumError(store.frozen)
    return identity | versions


def stored_result(out: Path) -> Result:
    """A finished run as its files have it."""
    fields = {name: value for name, value in read_result(out).items() if name not in ("format", "versions")}
    page = Page("This is the stored result of a run by another version. Nothing was trained or written.")
    rows: list[list[Value]] = [[fields.get("metric", "score"), fields.get("dev"), fields.get("test")]]
    page.blocks.append(Table("Scores", ["", "dev", "test"], rows, printed=True))
    page.verdict = fields.get("verdict", "")
    if gain := fields.get("confirmation"):
        page.advice = (
            f"The verdict is {page.verdict.replace('_', ' ')}: {gain['mean']:+.2f} against its control "
            f"(95% interval {gain['low']:+.2f} to {gain['high']:+.2f})."
        )
    return Result(fields, page, load_vectors(out / "vectors.txt") if (out / "vectors.txt").exists() else None)
