"""Writing vectors, with a JSON file beside them that says how to look words up."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curriculum.files.arrays import write_arrays
from curriculum.runtime.atomic import whole_file, write_json
from curriculum.runtime.errors import CurriculumError
from curriculum.vectors.subwords import Subwords
from curriculum.vectors.table import Precision, table_arrays

FORMAT = 1  # of the arrays
_DIGITS = {"float16": 5, "int8": 3}  # enough to tell any two values of the type apart
_ROWS_AT_A_TIME = 4096


def write_table(
    path: Path,
    words: list[str],
    matrix: NDArray[np.float32],
    subwords: Subwords | None,
    rules: Mapping[str, Any],
    dtype: Precision,
) -> None:
    """Writes the form that the path's suffix names, with the subwords and the lookup rules beside it."""
    if path.suffix == ".json":
        raise CurriculumError(f"{path}: that name is for the lookup rules. End it in .txt, .bin or .npz.")
    if path.suffix == ".bin" and dtype != "float32":
        raise CurriculumError(f"{path}: word2vec binary holds only float32. For {dtype}, write an array (.npz).")
    forbidden = "\n " if path.suffix == ".bin" else "\n"
    if odd := next((word for word in words if any(char in word for char in forbidden)), None):
        raise CurriculumError(f"{path}: this format cannot hold the word {odd!r}. Remove or rename it.")
    table = table_arrays(words, matrix, dtype)
    values, scales = table["matrix"], table["scales"]
    if not np.isfinite(values).all():
        raise CurriculumError(f"{path}: the vectors hold values that are not finite as {dtype}, so were not written.")
    if subwords:
        write_arrays(subword_file(path), {"format": FORMAT} | table_arrays(subwords.keys, subwords.matrix, dtype))
    write_json(path.with_suffix(".json"), dict(rules))
    if path.suffix == ".npz":
        write_arrays(path, {"format": FORMAT} | table)
        return
    with whole_file(path) as stream:
        stream.write(f"{len(words)} {matrix.shape[1]}\n".encode())
        for start in range(0, len(words), _ROWS_AT_A_TIME):
            part = slice(start, start + _ROWS_AT_A_TIME)
            rows = values[part] * np.broadcast_to(scales, (len(words), 1))[part]
            written = (row.tobytes() for row in rows.astype("<f4")) if path.suffix == ".bin" else _as_text(rows, dtype)
            stream.writelines(b"%s %s\n" % (word.encode(), row) for word, row in zip(words[part], written, strict=True))


def _as_text(rows: NDArray[Any], dtype: Precision) -> Iterable[bytes]:
    """Arrow finds the shortest digits that give a float32 back, several times faster than Python prints nine.

    It is handed buffers alone, since converting any Python value would make it import pandas.
    """
    import pyarrow as pa
    import pyarrow.compute as pc

    if dtype in _DIGITS:
        template = b" ".join([b"%%.%dg" % _DIGITS[dtype]] * rows.shape[1])
        return (template % tuple(row) for row in rows.tolist())
    numbers = pa.Array.from_buffers(pa.float32(), rows.size, [None, pa.py_buffer(np.ascontiguousarray(rows))])
    starts = np.arange(0, rows.size + 1, rows.shape[1], dtype=np.int32)
    lists = pa.ListArray.from_arrays(
        pa.Array.from_buffers(pa.int32(), len(starts), [None, pa.py_buffer(starts)]), numbers.cast(pa.string())
    )
    space = pa.StringArray.from_buffers(1, pa.py_buffer(np.array([0, 1], np.int32)), pa.py_buffer(b" "))[0]
    return list(pc.binary_join(lists, space).cast(pa.binary()).to_pylist())


def subword_file(vectors: Path) -> Path:
    return vectors.with_suffix(".subwords.npz")
