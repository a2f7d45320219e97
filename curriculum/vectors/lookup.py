"""How the words of sentences find their vectors, alike in fitting and in use."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from curriculum.vectors.model import Model

_PENN = {"-lrb-": "(", "-rrb-": ")", "-lsb-": "[", "-rsb-": "]", "-lcb-": "{", "-rcb-": "}"}
_PENN |= {"``": '"', "''": '"', "`": "'"}


class Numbered(NamedTuple):
    """Sentences as numbers of word types, so that each type is looked up once."""

    types: list[str]
    ids: NDArray[np.int64]  # the sentences joined
    offsets: NDArray[np.int64]  # [sentences + 1]
    raw: Sequence[str] = ()  # the sentences before they were split, for a model that splits them itself

    def sentences(self) -> list[NDArray[np.int64]]:
        return np.split(self.ids, self.offsets[1:-1])


def numbered(sentences: Sequence[Sequence[str]], raw: Sequence[str] = ()) -> Numbered:
    numbers: defaultdict[str, int] = defaultdict(itertools.count().__next__)
    ids = np.fromiter(map(numbers.__getitem__, itertools.chain.from_iterable(sentences)), dtype=np.int64)
    return Numbered(list(numbers), ids, np.cumsum([0, *map(len, sentences)]), raw)


def unescaped(word: str) -> str:
    """A word of the Penn Treebank as it was written."""
    return _PENN.get(word.lower(), word.replace("\\/", "/").replace("\\*", "*"))


def as_text(words: Iterable[str]) -> str:
    return " ".join(map(unescaped, words))


def spellings(vectors: Model, words: Sequence[str]) -> list[str]:
    """A word without a vector tries again without Penn escapes, then lowercased, then capitalised: headlines and first
    words are cased unlike the same words in a corpus."""

    def respelt(word: str) -> str:
        word = unescaped(word)
        return next((form for form in (word, word.lower(), word.title()) if form in vectors), word)

    return [respelt(word) if vectors.composes or word not in vectors else word for word in words]


def looked_up(
    vectors: Model, words: Sequence[str], *, unknown: bool = False
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """The words' vectors [words, dim], and which have one. With `unknown`, the others get that of `UNK`, if any."""
    forms = spellings(vectors, words)
    known = np.array([form in vectors for form in forms], dtype=bool)
    if unknown and vectors.stand_in:
        forms = [form if there else vectors.stand_in for form, there in zip(forms, known.tolist(), strict=True)]
        known |= vectors.stand_in in vectors
    return vectors.embed(forms), known


def mean_vectors(vectors: Model, texts: Numbered) -> NDArray[np.float64]:
    """Each text's mean [texts, dim] over the words that have vectors, or zero if none has."""
    if vectors.reads_raw_text:
        return vectors.encode(texts.raw).astype(np.float64)
    table, known = looked_up(vectors, texts.types)
    sums = summed_rows(np.concatenate([table, known[:, None]], axis=1, dtype=np.float64), texts.ids, texts.offsets)
    return sums[:, :-1] / np.maximum(sums[:, -1:], 1)


def summed_rows(table: NDArray[Any], ids: NDArray[np.int64], offsets: NDArray[np.int64]) -> NDArray[Any]:
    """For each stretch of `ids` between two offsets, the sum of those rows."""
    if len(offsets) == 2:  # building a sparse matrix would take most of the time of serving one text
        return table[ids].sum(axis=0, keepdims=True)
    return sparse.csr_array((np.ones(len(ids), table.dtype), ids, offsets), (len(offsets) - 1, len(table))) @ table


def unit_rows(rows: NDArray[Any]) -> NDArray[Any]:
    """A row of zeros stays as it is."""
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-30)
