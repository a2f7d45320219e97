"""The errors that a user can mend, shown without a traceback."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

OUT_OF_MEMORY = re.compile(r"out of memory|OutOfMemory|can't allocate memory|not enough memory|ALLOC_FAILED|bad_alloc")


class CurriculumError(Exception):
    """A problem whose message names the file, line or setting at fault, and the fix."""


class FatalError(CurriculumError):
    """A fault of a user's learner or of a backend, and not of a recipe. It stops the run, which can then be resumed."""


@contextmanager
def blamed_on_recipe(kinds: type[Exception] | tuple[type[Exception], ...] = Exception) -> Iterator[None]:
    """Makes errors of these kinds a `CurriculumError`, which fails a trial for good. The machine's faults pass, with
    PyTorch's ways of running out of memory as a `MemoryError`, so that the trial is run again on resuming."""
    try:
        yield
    except (CurriculumError, OSError, MemoryError):
        raise
    except Exception as error:
        message = f"{type(error).__name__}: {error}"
        if OUT_OF_MEMORY.search(message):
            raise MemoryError(message) from error
        if isinstance(error, kinds):
            raise CurriculumError(message) from error
        raise


def at_line(path: object, line: int, problem: str) -> CurriculumError:
    """The error for a fault at a 1-based line of a file."""
    return CurriculumError(f"{path}, line {line}: {problem}")


def newer_format(path: object, found: object, known: int) -> CurriculumError:
    """The error for a stored file whose format this version does not know."""
    return CurriculumError(f"{path} has format {found}, but this version reads {known}. Upgrade curriculum.")


def excerpt(text: str) -> str:
    """A user's text, quoted and short enough for a message."""
    return repr(text if len(text) <= 60 else text[:60] + "…")
