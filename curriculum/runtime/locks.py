"""Locks between processes. Some shared file systems have none, and work then goes on without them."""

import sys
import tempfile
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from filelock import FileLock


def has_locks(folder: Path) -> bool:
    if sys.platform != "win32":
        import fcntl

        with tempfile.TemporaryFile(dir=folder) as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX)
            except OSError:
                return False
    return True


def locked(path: Path, *, blocking: bool = True) -> AbstractContextManager[object]:
    """The system releases the lock of a killed process. A marker file in its place would be left behind."""
    return FileLock(path, blocking=blocking) if has_locks(path.parent) else nullcontext()
