"""How the words of sentences find their vectors, alike in fitting and in use."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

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

    def sentences(self) -> list[NDArray[np.int64]]:
        return np.split(self.ids, self.offsets[1:-1])


def numbered(sentences: Sequence[Sequence[str]]) -> Numbered:
    numbers: defaultdict[str, int] = defaultdict(itertools.count().__next__)
    ids = np.fromiter(map(numbers.__getitem__, itertools.chain.from_iterable(sentences)), dtype=np.int64)
    return Numbered(list(numbers), ids, np.cumsum([0, *map(len, sentences)]))


def spellings(vectors: Model, words: Sequence[str]) -> list[str]:
    """A word without a vector tries again without Penn escapes, then lowercased, then capitalised: headlines and first
    words are cased unlike the same words in a corpus."""

    def respelt(word: str) -> str:
        word = _PENN.get(word.lower(), word.replace("\\/", "/").replace("\\*", "*"))
        return next((form for form in (word, word.lower(), word.title()) if form in vectors), word)

    return [respelt(word) if vectors.composes or word not in vectors else word for word in words]


def looked_up(
    vectors: Model, words: Sequence[str], *, unknown: bool = False
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """The words' vectors [words, dim], and which have one. With `unknown`, the others get that of `UNK`, if any."""
    forms = spellings(vectors, words)
    known = np.array([form in vectors for form in forms], dtype=bool)
    if unknown and vectors.unknown:
        forms = [form if there else vectors.unknown for form, there in zip(forms, known.tolist(), strict=True)]
        known |= vectors.unknown in vectors
    return vectors.embed(forms), known


def mean_vectors(vectors: Model, texts: Numbered) -> NDArray[np.float64]:
    """Each text's mean [texts, dim] over the words that have vectors, or zero if none has."""
    table, known = looked_up(vectors, texts.types)
    entries = known[texts.ids].astype(np.float64), texts.ids, texts.offsets
    counts = sparse.csr_array(entries, (len(texts.offsets) - 1, len(known)), copy=True)
    return counts @ table / np.maximum(counts.sum(axis=1), 1)[:, None]
