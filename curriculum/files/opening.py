"""The one place that opens input: plain files, compressed files and members of archives.

A member is named as if its archive were a folder: `SimLex-999.zip/SimLex-999/SimLex-999.txt`.
"""

import io
import os
import re
import tarfile
import zipfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

from xopen import xopen

from curriculum.runtime import limits
from curriculum.runtime.errors import CurriculumError

_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_FORMS = {  # by how a file starts: what it is, and what to give in its place
    rb"\x80[\x02-\x05].{0,300}\x00": "a pickle, which is never opened. For gensim's vectors, use save_word2vec_format",
    rb"\x93NUMPY": "a NumPy array, which has no words. Give a text file; for vectors, word2vec's format",
    rb"PK\x03\x04": "a workbook or an archive. Give it its .xlsx name where a table is wanted, or save it as text",
    rb"\xd0\xcf\x11\xe0": "an old Excel or Word file. Save it as .xlsx, CSV or text",
    rb"PAR1[\x00-\x1f]": "a Parquet table. End its name in .parquet where a table is wanted, or save it as text",
    rb"%PDF-": "a PDF. Extract its text first",
    rb"#FORMAT=WebAnno": "WebAnno's own TSV. Export it as CoNLL-2002 or CoNLL-U",
    rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a": "a picture. Give a text file",
    rb"ARROW1\x00|\xff\xff\xff\xff.{4}\x10\x00": "an Arrow table. End its name in .arrow where a table is wanted",
    rb"SQLite format 3\x00": "a database. Export its table as CSV",
}


def stored_file(path: Path) -> Path:
    """The file on disk that holds `path`: itself, or the archive that it is a member of."""
    if path.is_dir():
        raise CurriculumError(f"{path} is a folder. Give the path of a file.")
    for candidate in (path, *path.parents):
        if candidate.is_file():
            return candidate
    raise CurriculumError(f"{path} does not exist. Check the path; a relative one starts from {Path.cwd()}.")


def without_compression(path: Path) -> Path:
    """`a.csv` for `a.csv.gz`."""
    return path.with_name(re.sub(r"(?<=.)\.(gz|bz2|xz|zst|zstd|zip)$", "", path.name, flags=re.I))


def plain_suffix(path: Path) -> str:
    """The lowercased extension under any compression: `.csv` for `a.CSV.gz`."""
    return without_compression(path).suffix.lower()


def members(archive: Path) -> Collection[str]:
    """The files inside a zip or tar archive. Any other file, a workbook included, has none."""
    return _listed(archive, archive.stat().st_ctime_ns, os.getpid())[1]


@lru_cache(maxsize=4)
def _listed(path: Path, changed: int, process: int) -> tuple[Any, dict[str, Any]]:
    """The open archive and its entries: listing it again for each of thousands of members would take minutes."""
    with _named_damage(path), path.open("rb") as stream:
        if stream.read(4) == b"PK\x03\x04":
            zipped = zipfile.ZipFile(path)
            entries = {
                entry.filename: entry
                for entry in zipped.infolist()
                if not entry.is_dir() and is_visible(entry.filename)
            }
            if any(name.endswith("/data.pkl") for name in entries):
                raise CurriculumError(f"{path} is PyTorch's pickle, which is never opened. Give word2vec's format.")
            return zipped, {} if "xl/workbook.xml" in entries else entries
        if plain_suffix(path) not in (".tar", ".tgz"):
            return None, {}
        tarred = tarfile.open(path)  # noqa: SIM115
        for member in tarred:
            check_expansion(path, member.offset_data + member.size)
        return tarred, {member.name: member for member in tarred if member.isfile() and is_visible(member.name)}


def refuse_other_forms(path: Path, head: bytes) -> None:
    if form := other_form(head):
        raise CurriculumError(f"{path} is {form}.")


def other_form(head: bytes) -> str | None:
    """What a file that starts so is, if it is known not to be text."""
    return next((form for start, form in _FORMS.items() if re.match(start, head, re.S)), None)


def check_expansion(path: Path, expanded: int, rows: int = 0) -> None:
    """Refuses a file that has expanded past the limit on bytes, or to more rows than it has stored bytes."""
    for found, floor, ratio, unit in (
        (expanded, limits.EXPANDED_BYTES, limits.EXPANSION_RATIO, "bytes"),
        (rows, limits.EXPANDED_ROWS, 1, "rows"),
    ):
        if found > floor and found > (allowed := max(floor, ratio * stored_file(path).stat().st_size)):
            raise CurriculumError(
                f"{path} expands past the limit of {allowed:,} {unit}, far more than text does. "
                "If it is what you meant, decompress it and give the plain file."
            )


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedReader]:
    """The decompressed bytes of a file. Compression is recognised by content, not by name."""
    stored = stored_file(path)
    with ExitStack() as stack:
        with _named_damage(path):
            stream = io.BufferedReader(_Guarded(_open_member(path, stored, stack), path))
            if stream.peek().startswith(_LFS_POINTER):
                raise CurriculumError(f"{path} is a Git LFS pointer, and not the data. Run `git lfs pull` to fetch it.")
            plain = stack.enter_context(xopen(stream, "rb", threads=0))
        yield io.BufferedReader(_Guarded(plain, path))


def check_whole(path: Path) -> None:
    """Reads a file to its end and keeps nothing, so that one past the limit is refused before it fills the memory."""
    with open_bytes(path) as stream:
        while stream.read(2**20):
            pass


def _open_member(path: Path, stored: Path, stack: ExitStack) -> IO[bytes]:
    archive, entries = _listed(stored, stored.stat().st_ctime_ns, os.getpid())
    if not entries and path == stored:
        return stack.enter_context(stored.open("rb"))
    if not entries:
        raise CurriculumError(f"{path} does not exist: {stored} is a file, not a folder or an archive.")
    first = next(iter(entries))
    entry = entries.get(first if path == stored and len(entries) == 1 else path.relative_to(stored).as_posix())
    if entry is None:
        raise CurriculumError(f"{path} is not one file of the archive. Name a member, such as {stored / first}.")
    if getattr(entry, "flag_bits", 0) & 1:
        raise CurriculumError(f"{path} is encrypted. Unpack it and give the plain file.")
    return stack.enter_context(
        archive.extractfile(entry) if isinstance(entry, tarfile.TarInfo) else archive.open(entry)
    )


def is_visible(name: str) -> bool:
    return not any(part.startswith(".") or part == "__MACOSX" for part in Path(name).parts)


@contextmanager
def _named_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except PermissionError:
        raise CurriculumError(f"{path} cannot be read: permission denied. Make it readable.") from None
    except CurriculumError:
        raise
    except Exception as error:  # each decompressor has errors of its own
        raise CurriculumError(f"{path} is damaged or cut short ({error}). Copy or download it again.") from None


class _Guarded(io.RawIOBase):
    """A stream that stops at the expansion limit, and names its file when it turns out to be damaged."""

    def __init__(self, stream: IO[bytes], path: Path) -> None:
        self._stream = stream
        self._path = path
        self._bytes = 0
        self._rows = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _named_damage(self._path):
            data = self._stream.read(len(buffer))
        self._bytes, self._rows = self._bytes + len(data), self._rows + max(data.count(b"\n"), data.count(b"\r"))
        check_expansion(self._path, self._bytes, self._rows)
        buffer[: len(data)] = data
        return len(data)
