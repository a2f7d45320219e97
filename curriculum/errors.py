"""The errors that a user can mend, shown without a traceback."""


class CurriculumError(Exception):
    """A problem whose message names the file, line or setting at fault, and the fix."""


class DivergedError(CurriculumError):
    """Training left the vectors infinite or undefined."""


def at_line(path: object, line: int, problem: str) -> CurriculumError:
    """The error for a fault at a 1-based line of a file."""
    return CurriculumError(f"{path}, line {line}: {problem}")


def newer_format(path: object, found: object, known: int) -> CurriculumError:
    """The error for a stored file whose format this version does not know."""
    return CurriculumError(f"{path} has format {found}, but this version reads {known}. Upgrade curriculum.")


def excerpt(text: str) -> str:
    """A user's text, quoted and short enough for a message."""
    return repr(text if len(text) <= 60 else text[:60] + "…")
