"""The blocks of features that a linear classifier reads: a text's terms, and its vector. They need no PyTorch.

Shapes: N texts, F features of a block, D dimensions, C classes.
"""

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cache, lru_cache
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from curriculum.files.arrays import Arrays, json_array, json_value
from curriculum.text.words import WordRules
from curriculum.vectors.lookup import Numbered, mean_vectors, unit_rows
from curriculum.vectors.model import Model

Array = NDArray[np.floating]
Ids = NDArray[np.int64]

_RUN_LENGTHS = range(2, 6)
_TELLING_BYTES = 4  # a shorter run of characters is found in any string of letters
_TELLING_RUNS = 3  # known ones, which count as much as a known word
_REMEMBERED = 2**16


@dataclass(frozen=True, eq=False)
class TermBlock:
    """Which words and word pairs a text has, at unit length. A word that it lacks counts by its runs of characters.

    The features are the terms, the runs, and last a count of the unknown terms, which only `familiarity` reads.
    """

    kind: ClassVar[str] = "terms"

    words: WordRules | None  # None reads the tokeniser's words
    terms: dict[str, int]
    runs: dict[str, int]
    squares: Array  # [F]: what each feature adds to the square of a text's length
    rarities: Array | None = None  # [F]: the square of each term's inverse document frequency
    typical: NDArray[np.uint8] | None = None  # [F, C] as packed bits: whether a class has more than its share of a term

    @property
    def width(self) -> int:
        return len(self.squares)

    @property
    def needs_tokens(self) -> bool:
        return self.words is None

    def features(self, texts: Numbered) -> sparse.csr_array:
        rows = list(map(self._ids, terms_of(texts, self.words)))
        ids = np.fromiter(itertools.chain.from_iterable(rows), np.int32)
        sizes = list(map(len, rows))
        owners = np.repeat(np.arange(len(rows)), sizes)
        lengths = np.sqrt(np.maximum(np.bincount(owners, self.squares[ids], len(rows)), 1e-12))
        values = (1 / lengths).astype(self.squares.dtype)[owners]
        return sparse.csr_array((values, ids, np.cumsum([0, *sizes], dtype=np.int32)), (len(rows), self.width))

    def familiarity(self, features: sparse.csr_array, classes: Ids) -> Array:
        """[N]: the share of each text's terms, weighted by their rarity, that are typical of its class."""
        if self.typical is None or self.rarities is None:
            return np.zeros(len(classes))
        owners = np.repeat(np.arange(len(classes)), np.diff(features.indptr))
        bytes_, bits = np.divmod(classes[owners], 8)
        is_typical = self.typical[features.indices, bytes_] >> bits & 1
        rarities = self.rarities[features.indices]
        totals = np.bincount(owners, rarities, len(classes))
        return np.bincount(owners, rarities * is_typical, len(classes)) / np.maximum(totals, 1e-12)

    def knows(self, word: str, lower: str) -> bool:
        return lower in self.terms

    def evidence_of_runs(self, words: Iterable[str]) -> float:
        """From 0 to 1. A misspelt word is told from gibberish by its known runs."""
        known = {run for word in words for run in character_runs(word) if run in self.runs}
        return min(sum(len(run.strip().encode()) >= _TELLING_BYTES for run in known) / _TELLING_RUNS, 1.0)

    def arrays(self) -> Arrays:
        names = {"words": self.words and asdict(self.words), "terms": list(self.terms), "runs": list(self.runs)}
        tables = {"squares": self.squares, "rarities": self.rarities, "typical": self.typical}
        return {"names": json_array(names)} | {name: table for name, table in tables.items() if table is not None}

    @classmethod
    def from_arrays(cls, arrays: Arrays, vectors: Model) -> Self:
        names = json_value(arrays["names"])
        terms = dict(zip(names["terms"], itertools.count()))
        runs = dict(zip(names["runs"], itertools.count(len(terms))))
        words = names["words"] and WordRules(**names["words"])
        return cls(words, terms, runs, arrays["squares"], arrays.get("rarities"), arrays.get("typical"))

    def _ids(self, terms: Sequence[str]) -> list[int]:
        unknown = self.width - 1
        ids = list(map(self.terms.get, terms, itertools.repeat(unknown)))
        if self.runs:
            for term in [term for term, number in zip(terms, ids, strict=True) if number == unknown]:
                ids += [self.runs[run] for run in character_runs(term) if run in self.runs]
        return ids


@dataclass(frozen=True, eq=False)
class VectorBlock:
    """A text's vector: the mean of its words' vectors, or what the model itself makes of the raw text."""

    kind: ClassVar[str] = "vectors"

    vectors: Model
    stand_in: Array | None = None  # [D]. If given, vectors have unit length, and a text without one gets this
    centroids: Array | None = None  # [C, D], at unit length

    @property
    def width(self) -> int:
        return self.vectors.dim

    @property
    def needs_tokens(self) -> bool:
        return not self.vectors.reads_raw_text

    def features(self, texts: Numbered) -> Array:
        means = mean_vectors(self.vectors, texts)
        if self.stand_in is None:
            return means
        means = unit_rows(means).astype(np.float32)
        means[~means.any(axis=1)] = self.stand_in
        return means

    def familiarity(self, features: Array, classes: Ids) -> Array:
        """[N]: the cosine of each text with the centre of its class."""
        if self.centroids is None:
            return np.zeros(len(classes))
        return (unit_rows(features) * self.centroids[classes]).sum(axis=1)

    def knows(self, word: str, lower: str) -> bool:
        if self.stand_in is not None and self.vectors.composes:  # any string has a vector, and runs can judge better
            return len(word) > 1 and self.vectors.has_own_row(word)
        return bool(self.vectors.encode([word]).any())

    def evidence_of_runs(self, words: Iterable[str]) -> float:
        return 0.0

    def arrays(self) -> Arrays:
        tables = {"stand_in": self.stand_in, "centroids": self.centroids}
        return {name: table for name, table in tables.items() if table is not None}

    @classmethod
    def from_arrays(cls, arrays: Arrays, vectors: Model) -> Self:
        return cls(vectors, arrays.get("stand_in"), arrays.get("centroids"))


Block = TermBlock | VectorBlock
BLOCKS: dict[str, type[Block]] = {block.kind: block for block in (TermBlock, VectorBlock)}


def terms_of(texts: Numbered, words: WordRules | None) -> list[list[str]]:
    """Each text's words and word pairs, once each and in lower case. A pair has a space between its words."""
    if words is None:
        lower = [token.lower() for token in texts.types]
        split = ([lower[number] for number in ids.tolist()] for ids in texts.sentences())
    else:
        tokens_of = _remembering(words)
        split = ([token for chunk in text.split() for token in tokens_of(chunk)] for text in texts.raw)
    return [list(dict.fromkeys([*tokens, *map(" ".join, itertools.pairwise(tokens))])) for tokens in split]


def character_runs(term: str) -> list[str]:
    """The runs of characters in a word, with spaces for its two ends. A pair has none."""
    if " " in term:
        return []
    padded = f" {term} "
    return [padded[start : start + length] for length in _RUN_LENGTHS for start in range(len(padded) - length + 1)]


@cache
def _remembering(words: WordRules) -> Callable[[str], list[str]]:
    return lru_cache(_REMEMBERED)(words.lower_tokens)
