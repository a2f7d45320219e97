"""Which files of a folder, an archive or a glob are its data. Every reader asks here.

Hidden files, those that begin with `_`, cards, licences and files that are not text are passed over and counted. What
is left must be of one format, under any compression, and have one set of fields.
"""

import codecs
import fnmatch
import glob
import itertools
import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from curriculum.files.opening import (
    is_visible,
    members,
    open_bytes,
    other_form,
    plain_suffix,
    stored_file,
    without_compression,
)
from curriculum.files.reading import InputFile
from curriculum.files.records import records
from curriculum.files.runs import STUDY_FILE
from curriculum.files.tables import TABLE_FORMATS, form_of
from curriculum.runtime import limits
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.notes import described, note, unnoted
from curriculum.runtime.progress import collected_warnings, log

_CARD = re.compile(
    r"(readme|licen[cs]e|copying|notice|citation|changelog|datasheet)([.\-_](?!.*\.(csv|tsv|jsonl?|parquet)).*)?"
    r"|(dataset_(infos?|dict|card)|state)\.(json|md)|(sha\d*|md5|check)sums?(\.txt)?|.*\.(md5|sha\d+|crc|lock|py|sh)",
    re.I,
)
_OF_A_SITE = (".css", ".js", ".map", ".svg", ".xml", ".yaml", ".yml", ".toml", ".webmanifest")  # beside its pages
PAGES = {
    ".html": "HTML",
    ".htm": "HTML",
    ".xhtml": "HTML",
    ".md": "Markdown",
    ".markdown": "Markdown",
    ".mdx": "Markdown",
}
_BINARY_TABLES = ("workbook", "Parquet", "Arrow")
_PRINTED = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".epub", ".pptx")
_WILDCARD = re.compile(r"[*?\[]")
_HEAD = 4096  # bytes
_RECORDS = 100  # whose fields stand for a file's


@dataclass(frozen=True)
class Listing:
    files: list[Path]  # in name order
    root: Path | None = None  # the folder, or the part of a glob before its wildcards. None if one file was named
    passed_over: Sequence[Path] = ()

    def name_of(self, file: Path) -> str:
        """A file's path within the folder."""
        return file.relative_to(self.root or file.parent).as_posix()

    def only(self, files: Collection[Path]) -> "Listing":
        """The other files count as passed over."""
        kept = set(files)
        others = [file for file in self.files if file not in kept]
        return Listing([file for file in self.files if file in kept], self.root, [*self.passed_over, *others])

    @contextmanager
    def described(self, key: str) -> Iterator[None]:
        """Gathers the notes on reading these files."""
        with described(key, [file.name for file in self.files]):
            note(passed_over=[self.name_of(file) for file in self.passed_over[:5]])
            note(files_passed_over=len(self.passed_over) or None)
            yield
        if printed := [file for file in self.passed_over if plain_suffix(file) in _PRINTED]:
            log.warning(
                f"{key}: {len(printed):,} file(s), such as {printed[0]}, were not read. Extract their text first."
            )

    def of_one_form(self, encoding: str | None = None) -> "Listing":
        """Refuses files of several formats or sets of fields, and shows the glob that would choose each."""
        if len(self.files) > 1:
            self._refuse_several("formats", _by(self.files, _format_of))
        if len(self.files) > 1 and _format_of(self.files[0]) != "text":
            with unnoted(), collected_warnings(hidden=True):
                fields = {file: _fields_of(InputFile(file, encoding, skip_bad_rows=True)) for file in self.files}
            # A record may leave a field out, so a set of fields counts as any larger one that holds it.
            sets = sorted(set(fields.values()), key=lambda each: (-len(each), sorted(each)))
            by_fields = _by(self.files, lambda file: ", ".join(sorted(next(s for s in sets if s >= fields[file]))))
            self._refuse_several("sets of fields", by_fields)
        return self

    def _refuse_several(self, what: str, kinds: Mapping[str, list[Path]]) -> None:
        if len(kinds) > 1:
            choices = (f"{_glob_for(files)} ({len(files):,} file(s): {kind[:100]})" for kind, files in kinds.items())
            raise CurriculumError(
                f"{self.root} holds files with several {what}. Name the folder or the glob that you mean: "
                f"{' or '.join(itertools.islice(choices, 5))}."
            )


def data_files(pattern: str, encoding: str | None = None) -> Listing:
    return listing_of(pattern).of_one_form(encoding)


def listing_of(pattern: str) -> Listing:
    """The files that a path, folder, archive or glob names, of any format. A file named alone is always data."""
    root, found = _expanded(pattern)
    if root is None:
        return Listing(found)
    runs = [file.parent for file in found if file.name == STUDY_FILE]
    whole = Listing(found, root)
    listing = whole.only([file for file in found if not any(map(file.is_relative_to, runs)) and _is_data(whole, file)])
    if any(plain_suffix(file) in PAGES for file in listing.files):
        listing = listing.only([file for file in listing.files if plain_suffix(file) not in _OF_A_SITE])
    if listing.files:
        return listing
    if runs:
        raise CurriculumError(f"{pattern} is a run's out= folder. Name the text's own file, or keep out= apart.")
    if len(found) == 1 and is_visible(whole.name_of(found[0])):  # reading it will say what it is
        return whole
    others = f" but {len(found):,} that are not data, such as {found[0]}" if found else ""
    raise CurriculumError(f"{pattern} holds no files{others}. Give a file, a folder with files in it, or a glob.")


def root_of(pattern: str) -> Path:
    """The part of a path before any wildcard."""
    path = Path(pattern).expanduser()
    return path if path.exists() else Path(*itertools.takewhile(lambda part: not _WILDCARD.search(part), path.parts))


def files_under(path: Path) -> list[Path]:
    """Every visible file of a folder or an archive, data or not."""
    root, found = _expanded(str(path))
    return [file for file in found if root is None or is_visible(file.relative_to(root).as_posix())]


def is_table(file: Path) -> bool:
    return _format_of(file) != "text"


def _expanded(pattern: str) -> tuple[Path | None, list[Path]]:
    path = Path(pattern).expanduser()
    archive = next((each for each in (path, *path.parents) if each.is_file() and members(each)), None)
    if path.is_dir():
        found = [file for file in path.rglob("*") if file.is_file()]
    elif archive and path == archive:
        found = [archive / name for name in members(archive)]
        if len(found) == 1:
            return None, found
    elif path.is_file() or not _WILDCARD.search(pattern):
        stored_file(path)
        return None, [path]
    elif archive:
        found = [archive / name for name in fnmatch.filter(members(archive), path.relative_to(archive).as_posix())]
    else:
        found = [Path(name) for name in glob.glob(str(path), recursive=True) if Path(name).is_file()]  # noqa: PTH207
    return root_of(pattern), sorted(found, key=Path.as_posix)


def _is_data(listing: Listing, file: Path) -> bool:
    name = listing.name_of(file)
    if not is_visible(name) or any(part.startswith("_") for part in name.split("/")):
        return False
    is_a_page = "/" in name and plain_suffix(file) in PAGES and not file.name.lower().startswith("readme")
    if _CARD.fullmatch(without_compression(file).name) and not is_a_page:
        return False
    with open_bytes(file) as stream:
        head = stream.read(_HEAD)
    if _format_of(file) in _BINARY_TABLES:
        return True
    return bool(head) and plain_suffix(file) not in _PRINTED and not other_form(head) and not _is_binary(head)


def _is_binary(head: bytes) -> bool:
    """UTF-16 and UTF-32 have NUL bytes too, but they start with a mark or have one in most characters."""
    if b"\0" not in head or head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        return False
    return re.search(rb"[\x01-\x08\x0e-\x1f]", head) is not None


def _format_of(file: Path) -> str:
    return TABLE_FORMATS.get(plain_suffix(file), "text")


def _fields_of(file: InputFile) -> frozenset[str]:
    """Empty for delimited text and workbooks, whose readers find each file's own header."""
    form = form_of(file, limits.CORPUS_LINE_CHARS)
    if form in ("text", "workbook"):
        return frozenset()
    first = itertools.islice(records(file, form, limits.CORPUS_LINE_CHARS), _RECORDS)
    return frozenset(name for _, record in first if isinstance(record, dict) for name in record)


def _by(files: Sequence[Path], kind_of: Callable[[Path], str]) -> dict[str, list[Path]]:
    kinds: dict[str, list[Path]] = {}
    for file in files:
        kinds.setdefault(kind_of(file), []).append(file)
    return kinds


def _glob_for(files: Sequence[Path]) -> Path:
    if len(files) == 1:
        return files[0]
    folder = Path(os.path.commonpath([file.parent for file in files]))
    start = _common_start([file.name for file in files]).rstrip("0123456789")
    end = _common_start(["".join(file.suffixes)[::-1] for file in files])[::-1]
    return folder / ("" if all(file.parent == folder for file in files) else "**") / f"{start.partition('.')[0]}*{end}"


def _common_start(names: list[str]) -> str:
    return os.path.commonprefix(names)  # noqa: RUF071
