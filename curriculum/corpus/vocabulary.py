"""The training vocabulary: which row of the matrix each surface word trains."""

from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.normalisation import UNKNOWN, Normalisation
from curriculum.runtime.errors import CurriculumError


@dataclass(frozen=True)
class Vocabulary:
    words: list[str]  # by falling count
    counts: NDArray[np.int64]  # [rows]
    rows: NDArray[np.int32]  # [surface types]

    @classmethod
    def count(
        cls,
        surface: list[str],
        counts: NDArray[np.int64],
        normalise: Normalisation,
        min_count: int,
        always_kept: Container[str] = (),
    ) -> Self:
        """Normalises the surface words. Those seen fewer than `min_count` times become `UNK`, unless `always_kept`."""
        forms = [normalise(word) for word in surface]
        totals = _totals(forms, counts)
        if normalise.digits == "rare":
            forms = [
                form if totals[form] >= min_count or form in always_kept else normalise.folded(form) for form in forms
            ]
            totals = _totals(forms, counts)
        kept = Counter({form: count for form, count in totals.items() if count >= min_count or form in always_kept})
        del kept[UNKNOWN]
        if not kept:
            raise CurriculumError(
                f"corpus.min_count={min_count} leaves no words: the commonest occurs {max(totals.values())} time(s). "
                "Lower it, or give more text."
            )
        if rare := totals.total() - kept.total():
            kept[UNKNOWN] = rare
        words = sorted(kept, key=lambda word: (-kept[word], word))
        index = {word: row for row, word in enumerate(words)}
        unknown = index.get(UNKNOWN, 0)  # without UNK, the only words left over are those that never occur
        rows = np.array([index.get(form, unknown) for form in forms], dtype=np.int32)
        return cls(words, np.array([kept[word] for word in words], dtype=np.int64), rows)

    def save(self, folder: Path) -> None:
        write_words(folder, self.words)
        np.save(folder / "counts.npy", self.counts)
        np.save(folder / "rows.npy", self.rows)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(read_words(folder), np.load(folder / "counts.npy"), np.load(folder / "rows.npy"))


def _totals(forms: list[str], counts: NDArray[np.int64]) -> Counter[str]:
    totals = dict.fromkeys(forms, 0)
    for form, count in zip(forms, counts.tolist(), strict=True):
        totals[form] += count
    return Counter(totals)


def write_words(folder: Path, words: Iterable[str]) -> None:
    (folder / "words.txt").write_bytes("\n".join(words).encode())


def read_words(folder: Path) -> list[str]:
    return (folder / "words.txt").read_bytes().decode().split("\n")
