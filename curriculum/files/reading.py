"""The options with which input files are read."""

import codecs
from dataclasses import dataclass
from pathlib import Path

from curriculum.files.opening import plain_suffix
from curriculum.runtime.errors import CurriculumError, at_line
from curriculum.runtime.notes import note_skipped_row


@dataclass(frozen=True)
class ReadingOptions:
    """How a run reads its text. A stored study switches off whatever its release did not do."""

    encoding: str | None = None  # of the inputs that are not UTF-8
    corpus_tables: bool = True  # whether a corpus in CSV, TSV or a JSON array is read by its column
    wiki_markup: bool = True  # whether HTML entities and the file links of other languages are removed
    segmented_text: bool = True  # whether Chinese, Japanese or Thai that has spaces is left as it is split
    own_parser_loop: bool = True  # whether the syntax features drive spaCy's parser themselves
    whole_characters: bool = True  # whether emoji sequences stay whole, and Turkish has its own lowercase
    one_column_corpus: bool = True  # whether a corpus in a CSV of one column is unquoted, whatever its header
    named_splits: bool = True  # whether files that are named train, dev and test keep that split

    def __post_init__(self) -> None:
        try:
            codecs.encode("", self.encoding or "utf-8").decode()
        except (LookupError, TypeError, AttributeError):
            raise CurriculumError(f"encoding={self.encoding} is not known. Give a name such as cp1250.") from None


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
