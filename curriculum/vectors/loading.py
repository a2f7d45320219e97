"""Reading word2vec text and binary, GloVe text, and our own arrays."""

import io
import itertools
import json
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curriculum.files.arrays import Arrays, read_export
from curriculum.files.columns import number
from curriculum.files.models import model_class
from curriculum.files.opening import check_whole, open_bytes, plain_suffix, without_compression
from curriculum.files.reading import InputFile, check_encoding
from curriculum.files.text import read_lines, split_fields
from curriculum.releases.models import upgraded_rules
from curriculum.runtime import limits
from curriculum.runtime.errors import CurriculumError, at_line, excerpt, newer_format
from curriculum.runtime.notes import note
from curriculum.runtime.progress import log
from curriculum.vectors.fasttext import MAGIC, read_fasttext
from curriculum.vectors.pieces import PieceTokeniser
from curriculum.vectors.saving import FORMAT, subword_file
from curriculum.vectors.table import table_of
from curriculum.vectors.vectors import RULES_FORMAT, Vectors

Table = tuple[list[str], NDArray[np.float32]]
_OF_A_RUN = ("vectors.txt", "vectors.npz", "vectors.bin")
_AN_EXPORT = "an array file from job=export"
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")


def load_vectors(path: str | os.PathLike[str], *, encoding: str | None = None, mmap: bool = False) -> Vectors:
    """Reads a vector file, or that of a run's folder, with the lookup rules in any `.json` of the same name.

    With `mmap`, an exported array stays on disk, and its rows are read as they are needed.
    """
    path = vector_file(Path(path).expanduser())
    if mmap and path.suffix != ".npz":
        raise CurriculumError(f"{path} cannot be mapped. Write it as an array (.npz), with export.format=array.")
    check_encoding(encoding)
    file = InputFile(path, encoding)
    vectors = _with_rules(path, *_read_arrays(path, mmap=True)) if mmap else _read(file)
    if not mmap:  # that would read it whole. It was checked when it was written
        _check_finite(path, vectors)
    note(counts={"words": len(vectors), "dimensions": vectors.dim}, first=vectors.words[0])
    if broken := [word for word in vectors.words if "\ufffd" in word]:
        log.warning(f"{path}: {len(broken):,} word(s), such as {excerpt(broken[0])}, are cut inside a UTF-8 character.")
    if sum(bool(re.match(r"/\w+/|\w+://", word)) for word in vectors.words[:1000]) > min(len(vectors), 1000) / 2:
        log.warning(
            f"{path}: its keys have a prefix, as in {excerpt(vectors.words[0])}, so no word is found. Remove it."
        )
    return vectors


def vector_file(given: Path) -> Path:
    """The file itself, or the vectors that a run left in this folder."""
    if not given.is_dir():
        return given
    if found := next((given / name for name in _OF_A_RUN if (given / name).is_file()), None):
        return found
    raise CurriculumError(
        f"{given} is a folder without {_OF_A_RUN[0]}. Name a vector file, or a finished run's folder."
    )


def _check_finite(path: Path, vectors: Vectors) -> None:
    finite = np.isfinite(vectors.matrix).all(axis=1)
    if not finite.all():
        word = vectors.words[finite.argmin()]
        raise CurriculumError(f"{path}: the vector of {excerpt(word)} is not finite. Remove it.")
    if vectors.subwords and not np.isfinite(vectors.subwords.matrix).all():
        raise CurriculumError(f"{path}: the vector of a subword is not finite. Copy the files again.")


def _with_rules(path: Path, words: list[str], matrix: NDArray[np.float32]) -> Vectors:
    kind, fields = _lookup_rules(path)
    return kind(words, matrix, **fields)


def _read(file: InputFile) -> Vectors:
    path = file.path
    with open_bytes(path) if plain_suffix(path) != ".npz" else io.BytesIO() as stream:
        if stream.read(len(MAGIC)) == MAGIC:
            note(form="fastText model")
            return replace(read_fasttext(path), **_lookup_rules(path, subwords=False)[1])
    if plain_suffix(path) == ".npz":
        words, matrix = _read_arrays(path)
    else:
        words, matrix = _read_binary(path) if _is_binary(path) else _read_text(file)

    if repeats := len(words) - len(set(words)):
        log.warning(f"{path} repeats {repeats} word(s). The first vector of each is used.")
    return _with_rules(path, words, matrix)


def _lookup_rules(vectors: Path, *, subwords: bool = True) -> tuple[type[Vectors], dict[str, Any]]:
    """The kind of the vectors, and those of their fields that the files beside them give."""
    path = without_compression(vectors).with_suffix(".json")
    if not path.is_file():
        return Vectors, {}
    try:
        rules = json.loads("\n".join(line for _, line in read_lines(InputFile(path))))
        if not isinstance(rules, dict) or "format" not in rules:
            return Vectors, {}  # another program's file
        _check_version(path, rules["format"])
        rules = upgraded_rules(rules)
        kind = model_class(rules["kind"])
        table = _subword_table(subword_file(path)) if subwords and rules.get("subwords") else {}
        return kind, kind.fields_from(rules, table, lambda suffix: _tokeniser_in(path.with_suffix(suffix)))
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise CurriculumError(f"{path} is damaged ({error!r}). Restore it, or remove it for a plain lookup.") from None


def _subword_table(path: Path) -> Arrays:
    if path.exists():
        return read_export(path, FORMAT, ["keys", "matrix", "scales"], _AN_EXPORT)
    log.warning(f"{path} is missing, so words without a row of their own get no vector.")
    return {}


def _tokeniser_in(path: Path) -> str:
    try:
        pieces = PieceTokeniser(path.read_text("utf-8"))
        pieces.split(["a"])
    except Exception:  # the tokenizers library raises nothing narrower
        raise CurriculumError(f"{path} is missing or damaged, and the vectors need it. Copy it beside them.") from None
    return pieces.spec


def _check_version(path: Path, found: object) -> None:
    if found not in range(1, RULES_FORMAT + 1):
        raise newer_format(path, found, RULES_FORMAT)


def _checked_header(path: Path, count: int, dim: int) -> tuple[int, int]:
    if not (1 <= count <= limits.VECTOR_WORDS and 1 <= dim <= limits.VECTOR_WIDTH):
        allowed = f"1 to {limits.VECTOR_WORDS:,} words and 1 to {limits.VECTOR_WIDTH:,} dimensions"
        raise at_line(
            path, 1, f"it claims {count:,} words of {dim:,} dimensions; the limit is {allowed}. Mend the header."
        )
    return count, dim


def _is_binary(path: Path) -> bool:
    with open_bytes(path) as stream:
        head = stream.read(2**16)
    header = re.match(rb" *\d{1,18} +(\d{1,18}) *\r?\n", head)
    if not header:
        return False
    first = head[header.end() :].lstrip().splitlines()[:1]
    numbers = first and re.search(rb"[ \t][-+.,\deE]+[ \t]*$", first[0]) and len(first[0].split()) > int(header[1])
    return not numbers and (plain_suffix(path) == ".bin" or _CONTROL.search(head) is not None)


def _read_binary(path: Path) -> Table:
    words, values = [], bytearray()  # grown as data arrives: the header is not trusted with an allocation
    check_whole(path)
    note(form="word2vec binary")
    with open_bytes(path) as stream:
        count, dim = _checked_header(path, *map(int, stream.readline().split()))
        for position in range(1, count + 1):
            word = bytearray()
            while (byte := stream.read(1)) not in (b" ", b"") and len(word) <= limits.TOKEN_CHARS:
                word += byte
            row = stream.read(4 * dim)
            if byte != b" " or len(row) < 4 * dim:
                raise CurriculumError(f"{path} breaks off at word {position:,} of {count:,}. Copy it again.")
            words.append(word.lstrip(b"\n").decode(errors="replace"))  # word2vec cuts long words mid-character
            values += row
        if stream.read(64).strip():
            raise CurriculumError(
                f"{path} holds more than the {count:,} words that its header claims. Mend the header."
            )
    return words, np.frombuffer(values, dtype="<f4").reshape(count, dim)


def _read_text(file: InputFile) -> Table:
    path = file.path
    lines = ((line, fields, text) for line, text in read_lines(file, lenient=True) if (fields := split_fields(text)))
    head = list(itertools.islice(lines, 2))
    if not head:
        raise CurriculumError(f"{path} is empty. Give a word2vec or GloVe file.")
    count = None
    dim = len(head[0][1]) - 1
    if dim == 1 and all(re.fullmatch(r"[0-9]{1,30}", field) for field in head[0][1]):
        count, dim = _checked_header(path, *map(int, head.pop(0)[1]))
    elif dim > limits.VECTOR_WIDTH:
        _checked_header(path, 1, dim)
    words = []
    values = bytearray()
    note(form="GloVe text" if count is None else "word2vec text")
    for line, fields, text in itertools.chain(head, lines):
        if len(fields) == dim and text[0] in " \t\f\v":  # the word is a space, or nothing
            fields = [text[: text.index(fields[0]) - 1], *fields]
        # A few GloVe entries hold spaces. A number before the last `dim` is a row too wide instead.
        if dim == 0 or len(fields) <= dim or (len(fields) > dim + 1 and _is_value(fields[-dim - 1], fields[-dim:])):
            expected = f"expected a word and {dim or 'its'} numbers with spaces between, but found {len(fields)} fields"
            raise at_line(path, line, f"{expected}. Mend or remove the line.")
        words.append(" ".join(fields[:-dim]))
        values += _row(path, line, fields[-dim:]).tobytes()
    if count is not None and count != len(words):
        raise at_line(path, 1, f"the header claims {count:,} words but {len(words):,} follow. Copy the file again.")
    if count is None and sum(number(word) is not None and not word.isdigit() for word in words) > len(words) / 2:
        raise CurriculumError(
            f"{path} has only numbers and no words, as the projector's file does. Put each word before its row."
        )
    return words, np.frombuffer(values, dtype=np.float32).reshape(len(words), dim)


def _is_value(field: str, values: list[str]) -> bool:
    """A whole number before values that all have fractions is the end of a word, as in `Apollo 11`."""
    return number(field) is not None and not (
        field.isdigit() and not any(value.lstrip("-").isdigit() for value in values)
    )


def _row(path: Path, line: int, fields: list[str]) -> NDArray[np.float32]:
    with np.errstate(over="ignore"):
        try:
            return np.array(fields, dtype=np.float32)
        except ValueError:
            values = [number(field) for field in fields]
        if None in values:
            raise at_line(
                path, line, f"{excerpt(fields[values.index(None)])} is not a number. Mend or remove the line."
            )
        return np.array(values, dtype=np.float32)


def _read_arrays(path: Path, *, mmap: bool = False) -> tuple[Any, Any]:
    note(form="arrays")
    arrays = read_export(path, FORMAT, ["words", "matrix", "scales"], _AN_EXPORT, mapped="matrix" if mmap else "")
    try:
        return table_of(arrays, mapped=mmap)
    except (ValueError, TypeError) as error:
        raise CurriculumError(f"{path} is not {_AN_EXPORT} ({error}). Export it again.") from None
