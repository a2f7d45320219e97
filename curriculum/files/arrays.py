"""The one way to store arrays: an `.npz` file, read without trusting its headers and without unpickling."""

import io
import json
import struct
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from curriculum.files.opening import check_expansion, stored_file
from curriculum.runtime.atomic import whole_file
from curriculum.runtime.errors import CurriculumError, newer_format

Arrays = dict[str, NDArray[Any]]


class DamagedArrays(CurriculumError):
    """A file of arrays that is missing or cannot be read."""


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    with whole_file(path) as stream:
        np.savez(stream, allow_pickle=False, **arrays)


def read_arrays(path: Path, mapped: str = "", stream: IO[bytes] | None = None) -> Arrays:
    """The array named `mapped` stays on disk. `stream` is the file, if it is open already."""
    try:
        with zipfile.ZipFile(stream or path) as zipped:
            compressed = (entry for entry in zipped.infolist() if entry.compress_type != zipfile.ZIP_STORED)
            check_expansion(path, sum(entry.file_size for entry in compressed))
            entries = {entry.filename.removesuffix(".npy"): entry for entry in zipped.infolist()}
            return {
                name: _mapped(path, entry) if name == mapped else _array(bytearray(zipped.read(entry)))
                for name, entry in entries.items()
            }
    except (CurriculumError, MemoryError):
        raise
    except Exception as error:  # the zip and array readers raise a dozen kinds
        raise DamagedArrays(f"{path} is missing or damaged ({error}). Copy or export it again.") from None


def read_export(path: Path, version: int, needed: Sequence[str], what: str, mapped: str = "") -> Arrays:
    """The arrays of a file that stands alone, and so carries its own version."""
    arrays = read_arrays(stored_file(path), mapped)
    if not arrays.keys() >= {"format", *needed} or arrays["format"].size != 1:
        raise CurriculumError(f"{path} is not {what}. Export it again.")
    if arrays["format"] != version:
        raise newer_format(path, arrays["format"], version)
    return arrays


def prefixed_arrays(prefix: str, arrays: Arrays) -> Arrays:
    return {prefix + name: array for name, array in arrays.items()}


def arrays_under(prefix: str, arrays: Arrays) -> Arrays:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def json_array(value: object) -> NDArray[np.uint8]:
    """A JSON value as an array of bytes, to be stored among other arrays."""
    return np.frombuffer(json.dumps(value).encode(), dtype=np.uint8)


def json_value(array: NDArray[np.uint8]) -> Any:
    return json.loads(array.tobytes())


def _array(data: Any) -> NDArray[Any]:
    """Unlike `np.load`, this allocates nothing on the header's word."""
    stream = io.BytesIO(data[: 2**16])
    np.lib.format.read_magic(stream)
    shape, fortran, dtype = np.lib.format.read_array_header_1_0(stream)
    return np.frombuffer(data, dtype=dtype, offset=stream.tell()).reshape(shape, order="F" if fortran else "C")


def _mapped(path: Path, entry: zipfile.ZipInfo) -> NDArray[Any]:
    if entry.compress_type != zipfile.ZIP_STORED:
        raise ValueError("it is compressed, so it cannot be mapped")
    whole = np.memmap(path, mode="r").data
    start = entry.header_offset + 30  # a zip entry's fixed header ends with the lengths of its name and extra field
    start += sum(struct.unpack("<2H", whole[start - 4 : start]))
    return _array(whole[start : start + entry.file_size])
