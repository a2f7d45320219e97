"""The one place that turns bytes into lines, whatever the encoding and line ending."""

import codecs
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from curriculum.files.opening import check_whole, open_bytes
from curriculum.runtime import limits
from curriculum.runtime.errors import CurriculumError, at_line, excerpt
from curriculum.runtime.progress import log

_BLOCK = 2**20
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_LEGACY = {"cp1252": "Windows-1252", "mac_roman": "Mac Roman"}
_WESTERN_LETTERS = "àáâãäåæçèéêëìíîïñòóôõöøùúûüÿßœ"
_RESAVE = "Save it as UTF-8, for example with `iconv -f ITS_ENCODING -t UTF-8`."
_ASCII_WORD = re.compile(r"[^ \t\r\n\f\v]+")


def split_words(text: str) -> list[str]:
    """Splits at ASCII whitespace alone: `str.split` also breaks at no-break spaces, which occur inside real tokens."""
    return _ASCII_WORD.findall(text)


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines of a file that will be held in memory, with accents composed (NFC)."""
    check_whole(path)
    return ((number, unicodedata.normalize("NFC", line)) for number, line in stream_lines(path))


def stream_lines(path: Path, limit: int = limits.LINE_CHARS) -> Iterator[tuple[int, str]]:
    """Each line with its 1-based number, and without its ending.

    A bare CR ends a line only in a file whose lines do not end in LF.
    """
    pieces: list[str] = []
    number, held, ending = 1, 0, None
    try:
        for block in _decoded(path):
            if ending is None and pieces and pieces[-1].endswith("\r"):
                pieces[-1], block = pieces[-1][:-1], "\r" + block
            if ending is None and re.search(r"\n|\r.", block):
                ending = "\n" if "\n" in block.rstrip("\n") or "\r" not in block.rstrip("\r\n") else "\r"
            *whole, rest = block.split(ending or "\n")
            if whole:
                whole[0] = "".join([*pieces, whole[0]])
                pieces, held = [], 0
            for line in whole:
                yield number, _cleaned(line) if len(line) <= limit else _too_long(path, number, limit)
                number += 1
            pieces.append(rest)
            held += len(rest)
            if held > limit:
                _too_long(path, number, limit)
    except _UndecodableError as error:
        raise at_line(path, number + error.lines_before, error.problem) from None
    if last := _cleaned("".join(pieces)):
        yield number, last


def _cleaned(line: str) -> str:
    # Files joined with `cat` have a byte-order mark at each seam.
    return line.strip("\r\n").lstrip("\ufeff")


def _too_long(path: Path, number: int, limit: int) -> str:
    raise at_line(path, number, f"the line is longer than the limit of {limit:,} characters. Break it into lines.")


class _UndecodableError(Exception):
    def __init__(self, before: bytes, problem: str) -> None:
        self.lines_before, self.problem = before.count(b"\n") or before.count(b"\r"), problem


def _decoded(path: Path) -> Iterator[str]:
    with open_bytes(path) as stream:
        data = stream.read(_BLOCK)
        encoding = _unicode_encoding(data)
        decoder = codecs.getincrementaldecoder(encoding)()
        undecided = encoding == "utf-8"  # while all is ASCII, it could still be a legacy encoding
        while data:
            following = stream.read(_BLOCK)
            try:
                text = decoder.decode(data, final=not following)
            except UnicodeDecodeError as error:
                before = error.object[: error.start]
                if not (undecided and before.isascii()):
                    problem = f"the file starts as {encoding} but this line is not. {_RESAVE}"
                    raise _UndecodableError(before, problem) from None
                encoding = _legacy_encoding(path, error.object, before)
                decoder = codecs.getincrementaldecoder(encoding)()
                text = decoder.decode(error.object)
            if "\0" in text:
                before = text[: text.index("\0")].encode()
                raise _UndecodableError(before, "it holds a NUL byte, so this is not a text file. Give a text file.")
            undecided = undecided and text.isascii()
            yield text
            data = following


def _unicode_encoding(head: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    # In UTF-16 the spaces and line ends, at least, have a zero byte, and always on the same side.
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 50 and min(even, odd) <= max(even, odd) / 10:
        return "utf-16-be" if even > odd else "utf-16-le"
    return "utf-8"


def _legacy_encoding(path: Path, data: bytes, before: bytes) -> str:
    """The western encoding in which the bytes above ASCII read as ordinary text, if exactly one does best."""
    fits = {encoding: _plausibility(data.decode(encoding, "replace")) for encoding in _LEGACY}
    best = max(fits, key=lambda encoding: fits[encoding])
    words = re.findall(rb"[A-Za-z]*[\x80-\xff][A-Za-z\x80-\xff]*", data)
    other_script = sum(bool(re.search(rb"[\x80-\xff]{3}", word)) for word in words) > len(words) / 5
    if fits[best] < 0.9 or other_script or "\ufffd" in data.decode(best, "replace"):
        raise _UndecodableError(before, f"this is not UTF-8, and its encoding cannot be told for sure. {_RESAVE}")
    example = excerpt(words[0].decode(best))
    log.warning(f"{path} is not UTF-8; it was read as {_LEGACY[best]}, with words such as {example}. If not: {_RESAVE}")
    return best


def _plausibility(text: str) -> float:
    """The share of characters above ASCII that stand where western text would have them."""
    verdicts = []
    for match in re.finditer(r"[^\x00-\x7f]", text):
        char, left, right = match[0], text[match.start() - 1 : match.start()], text[match.end() : match.end() + 1]
        if char.lower() in _WESTERN_LETTERS:
            verdicts.append(not (char.isupper() and left.islower()))
        else:
            inside_word = left.isalpha() and right.isalpha()
            verdicts.append(char in ("’–—…\xa0" if inside_word else "‘’“”„«»–—…•€£¥§°©®™±×·¿¡½¼¾²³µªº´\xa0"))
    return sum(verdicts) / len(verdicts)


def first_lines(path: Path, count: int) -> list[str]:
    """Up to `count` lines that are not blank, to tell a file's format by. An empty file is an error."""
    lines = []
    for _, line in stream_lines(path):
        if line.strip():
            lines.append(line)
        if len(lines) == count:
            break
    if not lines:
        raise CurriculumError(f"{path} is empty. Give a file with data in it.")
    return lines
