"""The one place that opens input: plain files, compressed files and members of archives.

A member is named as if its archive were a folder: `SimLex-999.zip/SimLex-999/SimLex-999.txt`.
"""

import bz2
import fnmatch
import glob
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from curriculum.runtime import limits
from curriculum.runtime.errors import CurriculumError

_COMPRESSIONS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b\x08": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError, NotImplementedError)


def stored_file(path: Path) -> Path:
    """The file on disk that holds `path`: itself, or the archive that it is a member of."""
    if path.is_dir():
        raise CurriculumError(f"{path} is a folder. Give the path of a file.")
    for candidate in (path, *path.parents):
        if candidate.is_file():
            return candidate
    raise CurriculumError(f"{path} does not exist. Check the path; a relative one starts from {Path.cwd()}.")


def plain_suffix(path: Path) -> str:
    """The lowercased extension under any compression: `.csv` for `a.CSV.gz`."""
    return Path(re.sub(r"\.(gz|bz2|xz|zip)$", "", path.name.lower())).suffix


def expand(pattern: str) -> list[Path]:
    """The files that a path, folder, archive or glob names, in name order, without hidden files."""
    path = Path(pattern).expanduser()
    if path.is_dir():
        found = [file for file in path.rglob("*") if file.is_file() and _visible(file.relative_to(path).as_posix())]
    elif path.is_file():
        found = [path / name for name in members(path)] or [path]
    elif not re.search(r"[*?\[]", pattern):
        stored_file(path)
        found = [path]
    elif archive := next((parent for parent in path.parents if parent.is_file()), None):
        found = [archive / name for name in fnmatch.filter(members(archive), path.relative_to(archive).as_posix())]
    else:
        found = [Path(name) for name in glob.glob(str(path), recursive=True) if Path(name).is_file()]  # noqa: PTH207
    if not found:
        raise CurriculumError(f"{pattern} holds no files. Give a file, a folder with files in it, or a glob.")
    return sorted(found, key=Path.as_posix)


def members(archive: Path) -> list[str]:
    """The files inside a zip or tar archive. Any other file, a workbook included, has none."""
    with _named_damage(archive):
        if _is_zip(archive):
            with zipfile.ZipFile(archive) as zipped:
                names = [entry.filename for entry in zipped.infolist() if not entry.is_dir()]
            return [] if "xl/workbook.xml" in names else list(filter(_visible, names))
        if _is_tar(archive):
            with tarfile.open(archive) as tarred:
                return [entry.name for entry in _tar_entries(tarred, archive) if _visible(entry.name)]
    return []


def check_expansion(path: Path, expanded: int) -> None:
    """Refuses a file that has expanded past the limit."""
    allowed = max(limits.EXPANDED_BYTES, limits.EXPANSION_RATIO * stored_file(path).stat().st_size)
    if expanded > allowed:
        raise CurriculumError(
            f"{path} expands past the limit of {allowed:,} bytes, far more than text does. "
            "If it is what you meant, decompress it and give the plain file."
        )


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedReader]:
    """The decompressed bytes of a file. Compression is recognised by content, not by name."""
    stored = stored_file(path)
    with ExitStack() as stack:
        with _named_damage(path):
            stream = _open_member(path, stored, stack)
            buffered: Any = io.BufferedReader(_Guarded(stream, path))
            head = buffered.peek(10)
        for magic, decompress in _COMPRESSIONS.items():
            if re.match(magic, head):
                buffered = io.BufferedReader(_Guarded(stack.enter_context(decompress(buffered)), path))
        yield buffered


def check_whole(path: Path) -> None:
    """Reads a file to its end and keeps nothing, so that one past the limit is refused before it fills the memory."""
    with open_bytes(path) as stream:
        while stream.read(2**20):
            pass


def _open_member(path: Path, stored: Path, stack: ExitStack) -> IO[bytes]:
    names = members(stored)
    if not names and path == stored:
        return stack.enter_context(stored.open("rb"))
    name = names[0] if path == stored and len(names) == 1 else path.relative_to(stored).as_posix()
    if not names:
        raise CurriculumError(f"{path} does not exist: {stored} is a file, not a folder or an archive.")
    if name not in names:
        raise CurriculumError(f"{path} is not one file of the archive. Name a member, such as {stored / names[0]}.")
    if _is_zip(stored):
        zipped = stack.enter_context(zipfile.ZipFile(stored))
        if zipped.getinfo(name).flag_bits & 1:
            raise CurriculumError(f"{path} is encrypted. Unpack it and give the plain file.")
        check_expansion(path, zipped.getinfo(name).file_size)
        return stack.enter_context(zipped.open(name))
    member = stack.enter_context(tarfile.open(stored)).extractfile(name)  # noqa: SIM115
    assert member is not None  # `members` lists regular files only
    return member


def _tar_entries(tarred: tarfile.TarFile, archive: Path) -> Iterator[tarfile.TarInfo]:
    for entry in tarred:
        check_expansion(archive, entry.offset_data + entry.size)
        if entry.isfile():
            yield entry


def _is_zip(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(4) == b"PK\x03\x04"


def _is_tar(path: Path) -> bool:
    return plain_suffix(path) in (".tar", ".tgz")


def _visible(name: str) -> bool:
    return not any(part.startswith(".") or part == "__MACOSX" for part in Path(name).parts)


@contextmanager
def _named_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except PermissionError:
        raise CurriculumError(f"{path} cannot be read: permission denied. Make it readable.") from None
    except _DAMAGE as error:
        raise CurriculumError(f"{path} is damaged or cut short ({error}). Copy or download it again.") from None


class _Guarded(io.RawIOBase):
    """A stream that stops at the expansion limit, and names its file when it turns out to be damaged."""

    def __init__(self, stream: IO[bytes], path: Path) -> None:
        self._stream, self._path, self._count = stream, path, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _named_damage(self._path):
            data = self._stream.read(len(buffer))
        self._count += len(data)
        if self._count > limits.EXPANDED_BYTES:
            check_expansion(self._path, self._count)
        buffer[: len(data)] = data
        return len(data)
