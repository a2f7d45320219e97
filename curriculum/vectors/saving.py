"""Writing vectors, with a JSON file beside them that says how to look words up."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from curriculum.runtime.atomic import whole_file, write_json
from curriculum.runtime.errors import CurriculumError
from curriculum.vectors.subwords import Subwords

FORMAT = 1
Precision = Literal["float32", "float16", "int8"]
_DIGITS = {"float32": 9, "float16": 5, "int8": 3}  # enough to tell any two values of the type apart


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
    values, scales = _quantised(matrix, dtype)
    if not np.isfinite(values).all():
        raise CurriculumError(f"{path}: the vectors hold values that are not finite as {dtype}, so were not written.")
    if subwords:
        piece_values, piece_scales = _quantised(subwords.matrix, dtype)
        with whole_file(subword_file(path)) as stream:
            np.savez(stream, format=FORMAT, keys=subwords.keys, matrix=piece_values, scales=piece_scales)
    write_json(path.with_suffix(".json"), {"format": FORMAT, **rules})
    with whole_file(path) as stream:
        if path.suffix == ".npz":
            joined = np.frombuffer("\n".join(words).encode(), dtype=np.uint8)
            np.savez(stream, format=FORMAT, words=joined, matrix=values, scales=scales)
            return
        stream.write(f"{len(words)} {matrix.shape[1]}\n".encode())
        template = " ".join([f"%.{_DIGITS[dtype]}g"] * matrix.shape[1])
        for word, row in zip(words, values * scales, strict=True):
            data = row.astype("<f4").tobytes() if path.suffix == ".bin" else (template % tuple(row.tolist())).encode()
            stream.write(word.encode() + b" " + data + b"\n")


def subword_file(vectors: Path) -> Path:
    return vectors.with_suffix(".subwords.npz")


def _quantised(matrix: NDArray[np.float32], dtype: Precision) -> tuple[NDArray[np.number], NDArray[np.float32]]:
    """Values and scales whose product is the matrix. int8 has a scale for each word, since norms differ widely."""
    if dtype != "int8":
        with np.errstate(over="ignore"):
            return matrix.astype(dtype), np.ones((1, 1), dtype=np.float32)
    scales = np.abs(matrix).max(axis=1, keepdims=True) / np.float32(127)
    return np.rint(matrix / np.where(scales > 0, scales, 1)).astype(np.int8), scales
