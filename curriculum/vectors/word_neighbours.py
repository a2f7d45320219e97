"""A word's nearest other words."""

from typing import Any

import numpy as np

from curriculum.runtime.errors import CurriculumError, excerpt
from curriculum.runtime.progress import log
from curriculum.vectors.nearest import NeighbourSearch


class WordNeighbours:
    """What `Vectors.nearest` asks."""

    def __init__(self, vectors: Any) -> None:
        self._vectors = vectors
        self._search = NeighbourSearch(vectors.matrix)

    def of(self, words: list[str], k: int, recall: float) -> list[list[tuple[str, float]]]:
        vectors = self._vectors
        if not (isinstance(k, int | np.integer) and k >= 1 and 0 < recall <= 1):
            raise CurriculumError(f"nearest(k={k}, recall={recall}): give a whole k from 1, and a recall in (0, 1].")
        rows = vectors.rows(words)
        phrases = [word for word, row in zip(words, rows, strict=True) if row < 0 and " " in word.strip()]
        if phrases:
            log.warning(
                f"nearest takes words, and {excerpt(phrases[0])} is several. For texts, compare rows of encode."
            )
        if not vectors.composes and (rows < 0).any():
            raise CurriculumError(f"{words[rows.argmin()]!r} has no vector. Check for it with `word in vectors`.")
        found = self._search.find(vectors.embed(words), rows, min(int(k), len(vectors)), recall)
        return [
            [(vectors.words[row], cosine) for row, cosine in zip(nearest.tolist(), cosines.tolist(), strict=True)]
            for nearest, cosines in found
        ]
