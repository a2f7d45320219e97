"""The one place that turns bytes into lines, whatever the encoding and line ending."""

import io
import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress

from curriculum.files.opening import check_whole, open_bytes, refuse_other_forms
from curriculum.files.reading import InputFile
from curriculum.runtime import limits
from curriculum.runtime.errors import CurriculumError, at_line, excerpt
from curriculum.runtime.notes import note
from curriculum.runtime.progress import log

_BLOCK = 2**20
_ENCODINGS = (
    "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252 mac_roman cp1250 iso8859-2 cp1251 cp1253 cp1254 gb18030 "
    "cp932 cp949"
)
_ADVICE = "Give its encoding with encoding=, or save it as UTF-8."
_FIELD = re.compile(r"[^ \t\r\n\f\v]+")
_UNDECODED = re.compile("[\udc80-\udcff]")


def split_fields(text: str) -> list[str]:
    """Only ASCII whitespace parts them: `str.split` also breaks at no-break spaces, which occur inside real tokens."""
    return _FIELD.findall(text)


def read_lines(file: InputFile, *, lenient: bool = False) -> Iterator[tuple[int, str]]:
    """The lines of a file that will be held in memory, with accents composed (NFC)."""
    check_whole(file.path)
    return ((number, unicodedata.normalize("NFC", line)) for number, line in stream_lines(file, lenient=lenient))


def stream_lines(
    file: InputFile, limit: int = limits.LINE_CHARS, *, lenient: bool = False
) -> Iterator[tuple[int, str]]:
    """Each line with its 1-based number, and without its ending. If `lenient`, stray bytes become U+FFFD."""
    return ((number, line.strip("\r\n")) for number, line in ended_lines(file, limit, lenient=lenient))


def ended_lines(file: InputFile, limit: int = limits.LINE_CHARS, *, lenient: bool = False) -> Iterator[tuple[int, str]]:
    """Each line with its number, and with its ending as the file has it."""
    encoding, ending = _layout(file)
    number = 0
    with open_bytes(file.path) as stream:
        text = io.TextIOWrapper(stream, encoding, "replace" if lenient else "surrogateescape", ending)
        text._CHUNK_SIZE = 2**18  # type: ignore[attr-defined]  # each read passes through our guards, in Python
        try:
            for number, line in enumerate(iter(lambda: text.readline(limit + 2), ""), 1):
                if len(line) > limit + 1:
                    raise at_line(
                        file, number, f"the line is longer than the limit of {limit:,} characters. Break it up."
                    )
                if "\0" in line:
                    raise at_line(file, number, "it holds a NUL byte, so this is not a text file. Give a text file.")
                if not line.isascii() and _UNDECODED.search(line):
                    raise at_line(file, number, f"the file starts as {encoding} but this line is not. {_ADVICE}")
                yield number, line.lstrip("\ufeff")  # files joined with `cat` have a mark at each seam
        except UnicodeError:
            raise CurriculumError(f"{file} is not {encoding} throughout, or not text. {_ADVICE}") from None


def bulk_lines(file: InputFile, limit: int) -> Iterator[tuple[int, str]]:
    """What `stream_lines` gives, several times as fast. It checks a block at a time, and leaves a fault to that."""
    encoding, ending = _layout(file)

    def blocks() -> Iterator[Iterable[tuple[int, str]]]:
        done = 0
        with suppress(UnicodeError), open_bytes(file.path) as stream:
            text = io.TextIOWrapper(stream, encoding, "strict", ending)
            text._CHUNK_SIZE = _BLOCK  # type: ignore[attr-defined]
            while block := text.read(_BLOCK):
                block += text.readline(limit + 2)
                if "\0" in block or len(block) > limit:
                    break
                lines = block.removesuffix(ending).split(ending)
                if "\r" in block or "\ufeff" in block or ending != "\n":
                    lines = [line.lstrip("\ufeff").strip("\r\n") for line in lines]
                yield enumerate(lines, done + 1)
                done += len(lines)
            else:
                return
        yield itertools.islice(stream_lines(file, limit), done, None)

    return itertools.chain.from_iterable(blocks())


def _layout(file: InputFile) -> tuple[str, str]:
    """The encoding, from the first block that is not plain ASCII. A bare CR ends lines only if LF does not."""
    with open_bytes(file.path) as stream:
        refuse_other_forms(file.path, head := stream.read(_BLOCK) + stream.readline(_BLOCK))
        blocks = itertools.chain([head], iter(lambda: stream.read(_BLOCK) + stream.readline(_BLOCK), b""))
        sample = next((block for block in blocks if not block.isascii() or b"\0" in block), b"")
    if b"\0" not in sample:
        sample = b"".join(line for line in sample.splitlines(keepends=True) if not line.isascii())
    if b"\0" not in sample and not _UNDECODED.search(sample.decode("utf-8", "surrogateescape")):
        encoding = "utf-8"  # which spares the time that chardet takes to load
    else:
        import chardet

        encoding = (
            chardet.detect(sample, include_encodings=_ENCODINGS.split(), compat_names=False)["encoding"] or "utf-8"
        )
    if not (
        file.encoding or b"\0" in sample or _UNDECODED.search(sample.decode("utf-8", "surrogateescape").split("\n")[0])
    ):
        encoding = "utf-8"  # a later line in another encoding is then refused, and does not garble the rest
    if not encoding.startswith("utf"):
        if not file.encoding:
            words = dict.fromkeys(word for word in sample.decode(encoding, "replace").split() if not word.isascii())
            example = excerpt(" ".join(list(words)[:5]))
            log.warning(
                f"{file} is not UTF-8; it was read as {encoding}, with words such as {example}. If not: {_ADVICE}"
            )
        encoding = file.encoding or encoding
    note(encoding=encoding)
    start = head.decode(encoding, "replace").rstrip("\r\n")
    return encoding, "\r" if "\r" in start and "\n" not in start else "\n"


def first_lines(file: InputFile, count: int) -> list[str]:
    """Up to `count` lines that are not blank, to tell a file's format by. An empty file is an error."""
    if lines := list(itertools.islice((line for _, line in stream_lines(file) if line.strip()), count)):
        return lines
    raise CurriculumError(f"{file} is empty. Give a file with data in it.")
