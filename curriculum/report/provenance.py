"""What a result says about where it came from."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from curriculum.report.results import Result
from curriculum.report.tables import Table
from curriculum.runtime.notes import Notes, notes_in_words


def provenance_tables(
    looks: Sequence[Mapping[str, Any]], seconds: Mapping[str, float], notes: Mapping[str, Notes]
) -> list[Table]:
    tables = []
    if looks:
        rows = [list(look.values()) for look in looks]
        tables.append(Table(f"Looks at test data: {len(looks)}", ["task", "vectors", "test"], rows))
    tables.append(
        Table("Seconds by stage", list(seconds), [list(seconds.values())], "Summed over workers.", digits=".1f")
    )
    if notes:
        tables.append(
            Table("What was read", ["input", ""], [[key, notes_in_words(each)] for key, each in notes.items()])
        )
    return tables


def add_calibration(result: Result, *, peeked: bool) -> None:
    """Says whether a result's intervals hold, which they do not if seeds were added after a look at test."""
    result.fields["calibrated"] = not peeked
    if "confirmation" in result.fields:
        result.fields["confirmation"]["calibrated"] = not peeked
    if peeked:
        result.page.advice += (
            " The intervals are not calibrated, since seeds were added after a look at the test score."
        )


def by_file_name(checksums: Mapping[str, str]) -> dict[str, str]:
    """The checksums without their folders, which may move. Files of one name are numbered."""
    named: dict[str, str] = {}
    for path, checksum in checksums.items():
        name = Path(path).name
        named[f"{name} ({len(named) + 1})" if name in named else name] = checksum
    return named
