"""Our own `.npz` files: read without trusting their headers or unpickling, and mapped if that is asked."""

import io
import struct
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curriculum.files.opening import check_expansion, stored_file
from curriculum.runtime.errors import CurriculumError, newer_format


@dataclass(frozen=True, eq=False)
class MappedRows:
    """A matrix on disk, of which only the rows that are asked for become float32."""

    values: NDArray[Any]  # [words, dim]
    scales: NDArray[np.float32]  # [words, 1]
    ndim = 2

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, index: Any) -> NDArray[np.float32]:
        return self.values[index] * np.broadcast_to(self.scales, self.shape)[index]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self[:], dtype)


def read_arrays(path: Path, version: int, needed: Sequence[str], what: str, mapped: str = "") -> dict[str, Any]:
    """All the arrays of a file of this `version`. The one named `mapped` stays on disk."""
    try:
        with zipfile.ZipFile(stored_file(path)) as zipped:
            check_expansion(path, sum(entry.file_size for entry in zipped.infolist()))
            arrays = {
                name: _mapped(path, entry) if name == mapped else _array(zipped.read(entry))
                for entry in zipped.infolist()
                for name in [entry.filename.removesuffix(".npy")]
            }
        if (found := int(arrays["format"])) != version:
            raise newer_format(path, found, version)
        return arrays | {name: arrays[name] for name in needed}
    except CurriculumError:
        raise
    except Exception as error:  # the zip and array readers raise a dozen kinds
        raise CurriculumError(f"{path} is not {what} ({error}). Export it again.") from None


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
