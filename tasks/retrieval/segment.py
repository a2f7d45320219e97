"""A part of an index, which never changes. Documents are added as a new segment, so that nothing large is copied.

Shapes: N documents, P passages, T terms, D dimensions.
"""

import itertools
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from curriculum.files.arrays import Arrays, arrays_under, json_array, json_value, prefixed_arrays
from curriculum.files.records import cell_text
from curriculum.runtime.batches import in_batches
from curriculum.tasks.readers.documents import Document
from curriculum.tasks.retrieval.passages import parts_of, passages_of
from curriculum.tasks.retrieval.typos import one_slip_away
from curriculum.text.terms import WEAK, Analyser
from curriculum.vectors.lookup import unit_rows
from curriculum.vectors.model import Model
from curriculum.vectors.rotation import principal_axes

Matrix = NDArray[np.float32]

K1, B = 1.5, 0.75  # BM25's
_BATCH_CHARACTERS = 2**23
_FIRST_DIMENSIONS = 32
_SAMPLED = 20_000  # passages, for their axes
_REMEMBERED_WORDS = 2**16
_TEXTS = ("ids", "titles", "fields", "passages")


@dataclass(frozen=True, eq=False)
class Strings:
    """Texts as one array of bytes. Only those that are shown are decoded."""

    data: NDArray[np.uint8]
    offsets: NDArray[np.int64]

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        encoded = [text.encode(errors="replace") for text in texts]
        return cls(np.frombuffer(b"".join(encoded), np.uint8), np.cumsum([0, *map(len, encoded)]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, place: int) -> str:
        return self.data[self.offsets[place] : self.offsets[place + 1]].tobytes().decode()

    def __iter__(self) -> Iterator[str]:
        return map(self.__getitem__, range(len(self)))


@dataclass(frozen=True, eq=False)
class Segment:
    ids: Strings  # [N]
    titles: Strings  # [N]
    fields: Strings  # [N], as JSON
    passages: Strings  # [P], as they are shown
    starts: NDArray[np.int64]  # [N + 1]: each document's first passage
    terms: dict[str, int]
    counts: sparse.csc_array  # [P, T]
    words: frozenset[str]  # before stemming, to mend typos by
    vectors: Matrix  # [P, D], at unit length
    _impacts: dict[float, Matrix] = field(default_factory=dict)
    _values: dict[str, dict[str, list[int]]] = field(default_factory=dict)
    _near: dict[str, tuple[str, ...]] = field(default_factory=dict)

    @classmethod
    def of(cls, documents: Sequence[Document], analyser: Analyser) -> Self:
        """Still without vectors."""
        searched = list(map(passages_of, documents))
        texts = [text for each in searched for text in each]
        counts, terms = analyser.numbered_counts(texts)
        chunks = {chunk for text in texts for chunk in text.split()}
        return cls(
            ids=Strings.of(document.id for document in documents),
            titles=Strings.of(document.title for document in documents),
            fields=Strings.of(document.fields for document in documents),
            passages=Strings.of(part for document in documents for part in parts_of(document.text)),
            starts=np.cumsum([0, *map(len, searched)]),
            terms=terms,
            counts=counts.tocsc(),
            words=frozenset(
                word for chunk in chunks for word in analyser.words_of(chunk) if word.isalpha() and len(word) > 2
            ),
            vectors=np.zeros((len(texts), 0), np.float32),
        )

    def with_vectors(self, documents: Sequence[Document], model: Model) -> Self:
        return replace(self, vectors=encoded(model, [text for each in documents for text in passages_of(each)]))

    @classmethod
    def merged(cls, parts: Sequence[tuple["Segment", NDArray[np.bool_]]]) -> Self:
        """One segment of those documents of each that are kept."""
        terms: defaultdict[str, int] = defaultdict(itertools.count().__next__)
        texts: dict[str, list[str]] = {name: [] for name in _TEXTS}
        counts = []
        vectors = []
        for segment, kept in parts:
            rows = kept[segment.owners]
            for name in _TEXTS:
                texts[name] += itertools.compress(getattr(segment, name), rows if name == "passages" else kept)
            own = segment.counts.tocsr()[rows]
            numbers = np.array([terms[term] for term in segment.terms], np.int32)
            counts.append((own.data, numbers[own.indices], own.indptr))
            vectors.append(segment.vectors[rows])
        blocks = [sparse.csr_array(entries, (len(entries[2]) - 1, len(terms))) for entries in counts]
        strings: dict[str, Any] = {name: Strings.of(each) for name, each in texts.items()}
        return cls(
            **strings,
            starts=np.cumsum(np.concatenate([[0], *(np.diff(segment.starts)[kept] for segment, kept in parts)])),
            terms=dict(terms),
            counts=sparse.vstack(blocks, format="csc"),
            words=frozenset().union(*(segment.words for segment, _ in parts)),
            vectors=np.concatenate(vectors),
        )

    def postings(self, term: str) -> slice:
        """Where a term's passages lie in the arrays of `counts`."""
        number = self.terms.get(term)
        return slice(0, 0) if number is None else slice(*self.counts.indptr[number : number + 2].tolist())

    def impacts(self, mean_length: float) -> Matrix:
        """Each posting's part of BM25, by Lucene's formula, but for its term's inverse document frequency."""
        impacts = self._impacts.get(mean_length)
        if impacts is None:
            saturations = (K1 * (1 - B + B * self.lengths / mean_length)).astype(np.float32)
            impacts = self.counts.data / (self.counts.data + saturations[self.counts.indices])
            self._impacts.clear()
            self._impacts[mean_length] = impacts
        return impacts

    def words_near(self, word: str) -> tuple[str, ...]:
        """Its words that are one slip away."""
        near = self._near.get(word)
        if near is None:
            if len(self._near) >= _REMEMBERED_WORDS:
                self._near.clear()
            near = self._near[word] = tuple(self.words & one_slip_away(word, self.alphabet))
        return near

    def documents_by_value(self, name: str) -> dict[str, list[int]]:
        """The documents that have each value of a field. One with a list has each of its items."""
        if name not in self._values:
            found = defaultdict(list)
            for place, fields in enumerate(self.fields):
                own = json.loads(fields) | {"id": self.ids[place], "title": self.titles[place]}
                values = own.get(name, [])
                for value in values if isinstance(values, list) else [values]:
                    found[cell_text(value)].append(place)
            self._values[name] = dict(found)
        return self._values[name]

    @cached_property
    def places(self) -> dict[str, int]:
        return dict(zip(self.ids, itertools.count()))

    @cached_property
    def owners(self) -> NDArray[np.int64]:
        """[P]: each passage's document."""
        return np.repeat(np.arange(len(self.ids)), np.diff(self.starts))

    @cached_property
    def lengths(self) -> Matrix:
        """[P], without the weak terms."""
        return self.counts @ np.array([term[0] != WEAK for term in self.terms], np.float32)

    @cached_property
    def blank(self) -> NDArray[np.bool_]:
        """[P]: the passages that nothing can find."""
        blank = self.counts.sum(axis=1) == 0
        blank[blank] = ~self.vectors[blank].any(axis=1)
        return blank

    @cached_property
    def alphabet(self) -> str:
        return "".join(sorted(set("".join(self.words))))

    @cached_property
    def first_dimensions(self) -> tuple[Matrix, Matrix]:
        """The passages' leading axes [D, K], and the passages along those [K, P]."""
        axes = principal_axes(self.vectors[:: len(self.vectors) // _SAMPLED + 1])[:, :_FIRST_DIMENSIONS]
        return np.ascontiguousarray(axes), axes.T @ self.vectors.T

    def arrays(self) -> Arrays:
        arrays: Arrays = {
            "starts": self.starts,
            "terms": json_array(list(self.terms)),
            "counts": self.counts.data,
            "count_passages": self.counts.indices,
            "count_offsets": self.counts.indptr,
            "words": json_array(sorted(self.words)),
            "passage_vectors": self.vectors,
        }
        for name in _TEXTS:
            arrays |= prefixed_arrays(f"{name}.", vars(getattr(self, name)))
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        terms = dict(zip(json_value(arrays["terms"]), itertools.count()))
        entries = arrays["counts"], arrays["count_passages"], arrays["count_offsets"]
        strings: dict[str, Any] = {name: Strings(**arrays_under(f"{name}.", arrays)) for name in _TEXTS}
        return cls(
            **strings,
            starts=arrays["starts"],
            terms=terms,
            counts=sparse.csc_array(entries, (len(arrays["passage_vectors"]), len(terms))),
            words=frozenset(json_value(arrays["words"])),
            vectors=arrays["passage_vectors"],
        )


def encoded(model: Model, texts: Sequence[str]) -> Matrix:
    """The texts' vectors at unit length, or zero."""
    vectors = np.empty((len(texts), model.dim), np.float32)
    done = 0
    for batch in in_batches(texts, len, _BATCH_CHARACTERS):
        vectors[done : done + len(batch)] = unit_rows(model.encode(batch))
        done += len(batch)
    return vectors
