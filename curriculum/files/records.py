"""The records of JSON, Parquet and Arrow files, and any value of theirs as the text of a cell."""

import itertools
import json
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any
from urllib.parse import unquote

from curriculum.files.opening import check_expansion, open_bytes, without_compression
from curriculum.files.reading import InputFile
from curriculum.files.text import bulk_lines, stream_lines
from curriculum.runtime import limits
from curriculum.runtime.errors import CurriculumError, excerpt
from curriculum.runtime.notes import note

_DECODER = json.JSONDecoder(parse_float=Decimal)  # so that the labels 1.1 and 1.10 stay apart
_ODD_ESCAPE = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


def records(file: InputFile, form: str, limit: int = limits.LINE_CHARS) -> Iterator[tuple[int, Any]]:
    """The values in Parquet, Arrow or JSON, each with its line, or else its number."""
    note(form=form)
    if form in ("Parquet", "Arrow"):
        yield from enumerate(_arrow_records(file, form), 1)
    elif form == "JSON array":
        whole = "\n".join(text for _, text in stream_lines(file, limits.CORPUS_LINE_CHARS))
        yield from enumerate(_listed(file, next(_json(file, 1, whole), [])), 1)
    else:
        for line, text in bulk_lines(file, limit):
            if text.strip():
                yield from ((line, value) for value in _json(file, line, text))


def cell_text(value: object) -> str:
    """A workbook's or a record's value as the text that was typed: spreadsheets turn the word `true` into a boolean."""
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=json_fallback)
    if isinstance(value, float) and (value.is_integer() or math.isnan(value)):  # pandas writes NaN for a missing value
        return "" if math.isnan(value) else str(int(value))
    if isinstance(value, Decimal):
        return str(value).removesuffix(".0")  # and makes whole numbers floats in a column that has one
    return "" if value is None else unicodedata.normalize("NFC", str(value))


def json_fallback(value: object) -> object:
    """For the values of records that `json.dumps` does not know."""
    return float(value) if isinstance(value, Decimal) else str(value)


def _listed(file: InputFile, value: Any) -> list[Any]:
    """The records of a whole file, which may lie under one key of an object."""
    if isinstance(value, list):
        return value
    if isinstance(value, dict) and isinstance(value.get("text"), str):
        return [value]
    lists = {key: each for key, each in value.items() if isinstance(each, list)} if isinstance(value, dict) else {}
    with_records = [each for each in lists.values() if each and isinstance(each[0], dict | list)]
    if len(with_records) != 1:
        raise CurriculumError(
            f"{file} is one JSON object, whose records are nested under no single key: {excerpt(cell_text(value))}. "
            "Write an array of records, or a record a line."
        )
    return with_records[0]


def _json(file: InputFile, line: int, text: str) -> Iterator[Any]:
    try:
        value = _DECODER.decode(text)
        if "\\u" in text and _ODD_ESCAPE.search(text):
            value = _storable(value)
    except (ValueError, ArithmeticError, RecursionError) as error:
        file.bad_row(
            line + getattr(error, "lineno", 1) - 1,
            f"this is not valid JSON ({error}). Write one whole object on each line, or one array.",
        )
    else:
        yield value


def storable_text(text: str) -> str:
    """A NUL and half of a surrogate pair are valid in JSON, but no text file can hold them. The length stays."""
    return _HALF_A_CHARACTER.sub("\ufffd", text).replace("\0", " ")


def _storable(value: Any) -> Any:
    if isinstance(value, dict):
        return {storable_text(name): _storable(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(_storable, value))
    return storable_text(value) if isinstance(value, str) else value


def _arrow_records(file: InputFile, form: str) -> Iterator[dict[str, Any]]:
    """A column that the table was partitioned by comes from the names of its folders, such as label=spam."""
    import pyarrow

    folders = itertools.takewhile(lambda folder: "=" in folder.name, file.path.parents)
    partitions = {unquote(key): unquote(value) for key, _, value in (each.name.partition("=") for each in folders)}
    with open_bytes(file.path) as stream:
        try:
            is_plain = file.path.is_file() and file.path == without_compression(file.path)
            source = pyarrow.OSFile(str(file.path)) if is_plain else pyarrow.BufferReader(stream.read())
            schema, batches = _batches(source, form)
            classes = _class_names(schema.metadata or {})
            size = rows = 0
            for batch in batches:
                size += batch.nbytes
                rows += batch.num_rows
                check_expansion(file.path, size, rows)
                for record in batch.to_pylist():
                    named = {column: _named(record[column], classes[column]) for column in classes.keys() & record}
                    yield record | named | {name: partitions[name] for name in partitions if name not in record}
        except (pyarrow.ArrowException, OSError, ValueError) as error:
            raise CurriculumError(f"{file} is not a readable {form} file ({error}). Write it again.") from None


def _batches(source: Any, form: str) -> tuple[Any, Iterable[Any]]:
    import pyarrow.ipc
    import pyarrow.parquet

    if form == "Parquet":
        parquet = pyarrow.parquet.ParquetFile(source)
        return parquet.schema_arrow, parquet.iter_batches(256, use_threads=False)
    if source.read_at(6, 0) == b"ARROW1":
        table = pyarrow.ipc.open_file(source)
        return table.schema, map(table.get_batch, range(table.num_record_batches))
    stream = pyarrow.ipc.open_stream(source)
    return stream.schema, stream


def _class_names(metadata: dict[bytes, bytes]) -> dict[str, dict[int, str]]:
    """By column, the names that Hugging Face's `datasets` stores for a class label or a list of them."""
    found = {}
    for column, feature in json.loads(metadata.get(b"huggingface", b"{}")).get("info", {}).get("features", {}).items():
        inner = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
        if isinstance(inner, dict) and inner.get("_type") == "ClassLabel":
            found[column] = dict(enumerate(inner.get("names", []))) | {-1: ""}  # which stands for no label
    return found


def _named(value: Any, names: dict[int, str]) -> Any:
    return [_named(item, names) for item in value] if isinstance(value, list) else names.get(value, value)
