"""An input file, with the options for reading it."""

import codecs
from dataclasses import dataclass
from pathlib import Path

from curriculum.files.opening import plain_suffix
from curriculum.runtime.errors import CurriculumError, at_line
from curriculum.runtime.notes import note_skipped_row


def check_encoding(encoding: str | None) -> None:
    try:
        codecs.encode("", encoding or "utf-8").decode()
    except (LookupError, TypeError, AttributeError):
        raise CurriculumError(f"encoding={encoding} is not known. Give a name such as cp1250.") from None


@dataclass(frozen=True)
class InputFile:
    """A file with the options for reading it. In a message it stands for its path."""

    path: Path
    encoding: str | None = None
    skip_bad_rows: bool = False
    verbatim: bool = False  # whether cells keep their spaces, accents and line ends, so that offsets point into them

    def __str__(self) -> str:
        return str(self.path)

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def suffix(self) -> str:
        """The lowercased extension under any compression."""
        return plain_suffix(self.path)

    def bad_row(self, line: int, problem: str) -> None:
        """Refuses a malformed row, or counts it if such rows are skipped."""
        if not self.skip_bad_rows:
            raise at_line(self, line, problem)
        note_skipped_row(f"{self.name}, line {line}: {problem}")
