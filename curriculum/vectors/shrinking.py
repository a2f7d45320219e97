"""Vectors as a smaller file, and the search for the smallest one that keeps enough of their score."""

import bisect
import math
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from curriculum.runtime.atomic import write_bytes
from curriculum.vectors import model2vec, spacy_pipeline
from curriculum.vectors.loading import load_vectors
from curriculum.vectors.piece_vectors import PieceVectors
from curriculum.vectors.settings import ExportSettings
from curriculum.vectors.table import Precision
from curriculum.vectors.vectors import Vectors, save_vectors

_FOLDERS = {"model2vec": model2vec.FILES, "spacy": spacy_pipeline.FILES}
EXPORT_FILES = {"text": "vectors.txt", "binary": "vectors.bin", "array": "vectors.npz"}
EXPORT_FILES |= {"model2vec": model2vec.FOLDER, "spacy": spacy_pipeline.FOLDER}
_TYPES: tuple[Precision, ...] = ("int8", "float16", "float32")
_STEPS = 32  # the words are tried in this many equal steps


class Shrunk(NamedTuple):
    options: ExportSettings
    vectors: Vectors  # as a user would load them, rounding and all
    files: dict[str, bytes]

    @property
    def size(self) -> int:
        return sum(len(content) for name, content in self.files.items() if name != "vectors.json")

    @property
    def fields(self) -> dict[str, Any]:
        shape = {"words": len(self.vectors), "dim": self.vectors.dim, "dtype": self.options.dtype}
        return {"file": EXPORT_FILES[self.options.format], "bytes": self.size, **shape}

    def write(self, folder: Path) -> None:
        for name, content in self.files.items():
            write_bytes(folder / name, content)


def exported_files(options: ExportSettings) -> list[str]:
    return _FOLDERS.get(options.format, [EXPORT_FILES[options.format], "vectors.json"])


def shrunk(vectors: Vectors, options: ExportSettings, forms: Sequence[str] = ()) -> Shrunk:
    """`forms` are the corpus's spellings of the words, for a format that cannot work them out."""
    if options.format == "spacy":
        kept = replace(vectors.cut(options.dim, max_words=options.max_words), subwords=None)
        return Shrunk(options, kept, spacy_pipeline.spacy_files(kept, forms))
    if options.format == "model2vec":
        assert isinstance(vectors, PieceVectors)
        rounded = vectors.cut(options.dim, max_words=options.max_words).mapped(
            lambda rows: rows.astype(options.dtype).astype(np.float32)
        )
        return Shrunk(options, rounded, model2vec.model2vec_files(rounded, options.dtype))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, EXPORT_FILES[options.format])
        save_vectors(vectors.cut(options.dim, max_words=options.max_words), path, dtype=options.dtype)
        return Shrunk(options, load_vectors(path), {file.name: file.read_bytes() for file in Path(folder).iterdir()})


def smallest(
    vectors: Vectors, curve: Mapping[int, float], score: Callable[[Vectors], float], needed: float
) -> Shrunk | None:
    """The smallest array found whose score is as `needed`, given the scores of some widths at float32.

    It takes a score to grow with the width and the words, and bisects each. Every answer is one that was scored.
    """

    @cache
    def enough(options: ExportSettings) -> bool:
        return score(shrunk(vectors, options).vectors) >= needed

    def least(options: ExportSettings, key: str, values: Sequence[int]) -> ExportSettings:
        """The options with the lowest of the values that is enough. The last is known to be."""
        changes: list[dict[str, Any]] = [{key: value} for value in values]
        candidates = [replace(options, **change) for change in changes]
        return candidates[bisect.bisect_left(candidates[:-1], True, key=enough)]

    word_counts = sorted({math.ceil(len(vectors) * step / _STEPS) for step in range(1, _STEPS + 1)})
    found: list[Shrunk] = []
    for k in (k for k, value in curve.items() if value >= needed):
        by_precision = (ExportSettings(dim=k, dtype=dtype, format="array") for dtype in _TYPES)
        options = next(filter(enough, by_precision), None)
        if options is None:
            continue
        shapes = [options]
        if not found:  # a width between this one and the last that fell short may do too
            narrower = max((width for width in curve if width < k), default=0)
            shapes.insert(0, least(options, "dim", range(narrower + 1, k + 1)))
        found += [shrunk(vectors, least(shape, "max_words", word_counts)) for shape in dict.fromkeys(shapes)]
    return min(found, key=lambda each: each.size, default=None)
