"""Words, their matrix, and the normalisation that a lookup applies."""

import os
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self, overload

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.corpus import Corpus
from curriculum.corpus.normalisation import UNKNOWN, Normalisation
from curriculum.corpus.tokeniser import Tokeniser
from curriculum.files.arrays import Arrays, arrays_under, json_array, json_value, prefixed_arrays
from curriculum.runtime.atomic import write_text
from curriculum.runtime.errors import CurriculumError
from curriculum.text.copies import Learned
from curriculum.vectors.lookup import mean_vectors, numbered, spellings
from curriculum.vectors.model import Model
from curriculum.vectors.saving import write_table
from curriculum.vectors.subwords import Subwords
from curriculum.vectors.table import MappedRows, Precision, table_arrays, table_of
from curriculum.vectors.texts import texts_to_encode
from curriculum.vectors.torchtext import as_torchtext

if TYPE_CHECKING:
    from torch import nn

    from curriculum.vectors.word_neighbours import WordNeighbours

RULES_FORMAT = 4  # of the lookup rules
_SUBWORDS = "subwords."
Neighbours = list[tuple[str, float]]


@dataclass(frozen=True, eq=False, repr=False)
class Vectors(Model):
    """Word vectors. Without a `normalisation`, a word is looked up as written and then lowercased."""

    kind: ClassVar[str] = "words"

    words: list[str]
    matrix: NDArray[np.float32]  # [words, dim]
    normalisation: Normalisation | None = None
    unknown: str | None = None  # the entry that rare words were trained as
    tokeniser: Tokeniser | None = None  # how the corpus was split, so that a task can split its text alike
    subwords: Subwords | None = None  # with them, every word has a vector
    learned: Learned = field(default_factory=Learned)

    def __post_init__(self) -> None:
        if not isinstance(self.matrix, MappedRows):
            object.__setattr__(self, "matrix", np.asarray(self.matrix, dtype=np.float32))
        if self.matrix.ndim != 2 or len(self.matrix) != len(self.words):
            raise CurriculumError(f"{len(self.words)} words need a matrix with a row each, not {self.matrix.shape}.")

    def __repr__(self) -> str:
        return f"Vectors({len(self):,} words, {self.dim} dimensions)"

    def __len__(self) -> int:
        return len(self.words)

    def __contains__(self, word: str) -> bool:
        return self.composes or self.row(word) >= 0

    def __getitem__(self, word: str) -> NDArray[np.float32]:
        if word not in self:
            raise KeyError(word)
        return self.matrix[row] if (row := self.row(word)) >= 0 else self.embed([word])[0]

    @property
    def packages(self) -> tuple[str, ...]:
        return ("spacy",) if (self.tokeniser or Tokeniser("en")).needs_spacy else ()

    def having_learned(self, texts: Iterable[str]) -> Self:
        return replace(self, learned=self.learned.with_texts(texts))

    @property
    def composes(self) -> bool:
        return self.subwords is not None

    @property
    def dim(self) -> int:
        return self.matrix.shape[1]

    @property
    def stand_in(self) -> str | None:
        return self.unknown

    def has_own_row(self, word: str) -> bool:
        return self.row(word) >= 0

    def covers(self, words: Sequence[str]) -> NDArray[np.bool_]:
        """A word that is only composed from subwords does not count."""
        trained = replace(self, subwords=None) if self.subwords else self
        return trained.rows(spellings(trained, words)) >= 0

    @cached_property
    def _index(self) -> dict[str, int]:
        # Backwards, so that the first of two equal words wins.
        return {unicodedata.normalize("NFC", self.words[row]): row for row in reversed(range(len(self)))}

    def row(self, word: str) -> int:
        """A word's row in `matrix`, or -1 if it has none."""
        if word == self.unknown:
            return self._index.get(word, -1)
        if self.normalisation:
            form = self.normalisation(word)
            row = self._index.get(form, -1)
            return row if row >= 0 else self._index.get(self.normalisation.folded(form), self._index.get(word, -1))
        word = unicodedata.normalize("NFC", word)
        return self._index.get(word, self._index.get(word.lower(), -1))

    def rows(self, words: Iterable[str]) -> NDArray[np.int64]:
        """Each word's row, or -1."""
        return np.fromiter(map(self.row, words), dtype=np.int64)

    def embed(self, words: Iterable[str]) -> NDArray[np.float32]:
        """The words' vectors [words, dim]. One without a row is composed from its subwords, or else is zero."""
        rows = self.rows(words := list(words))
        found = np.where(rows[:, None] >= 0, self.matrix[rows], np.float32(0))
        if self.subwords and len(missing := np.flatnonzero(rows < 0)):
            spell = self.normalisation or Normalisation(digits="keep")
            found[missing] = self.subwords.embed([spell.folded(spell(words[place])) for place in missing])
        return found

    def encode(self, texts: Iterable[str]) -> NDArray[np.float32]:
        """The vectors [texts, dim] of raw texts: each is the mean over its words that have vectors, or else zero."""
        sentences = (self.tokeniser or Tokeniser("en")).split(texts_to_encode(texts))
        return mean_vectors(self, numbered(sentences)).astype(np.float32)

    @overload
    def nearest(self, words: str, k: int = 10, *, recall: float = 0.97) -> Neighbours: ...  # type: ignore[overload-overlap]
    @overload
    def nearest(self, words: Iterable[str], k: int = 10, *, recall: float = 0.97) -> list[Neighbours]: ...
    def nearest(self, words: str | Iterable[str], k: int = 10, *, recall: float = 0.97) -> Any:
        """A word's `k` nearest other words with their cosines, or such a list for each of several words.

        The first call measures how short a search finds the share `recall` of the true neighbours; 1 is exact search.
        A zero vector has no neighbours, and a `k` beyond the vocabulary gives all the other words.
        """
        if isinstance(words, str):
            return self._neighbours.of([words], k, recall)[0]
        return self._neighbours.of(list(words), k, recall)

    @cached_property
    def _neighbours(self) -> "WordNeighbours":
        from curriculum.vectors.word_neighbours import WordNeighbours  # it needs numba, which serving does not

        return WordNeighbours(self)

    def mapped(self, change: Callable[[NDArray[np.float32]], NDArray[np.float32]]) -> Self:
        """With a change, such as a rotation, made to the rows of words and of subwords alike."""
        subwords = self.subwords and replace(self.subwords, matrix=change(self.subwords.matrix))
        return replace(self, matrix=change(self.matrix[:]), subwords=subwords)

    def save(self, path: str | Path) -> None:
        save_vectors(self, path)

    def lookup_rules(self) -> dict[str, Any]:
        """How words are looked up, as JSON values."""
        rules: dict[str, Any] = {
            "format": RULES_FORMAT,
            "kind": self.kind,
            "normalisation": asdict(self.normalisation) if self.normalisation else None,
            "unknown": self.unknown,
            "tokeniser": asdict(self.tokeniser) if self.tokeniser else None,
        }
        if self.learned:
            rules["learned"] = self.learned.as_json()
        if self.subwords:
            rules["subwords"] = {
                name: getattr(self.subwords, name) for name in ("kind", "buckets", "shortest", "longest")
            }
        return rules

    def companions(self) -> dict[str, str]:
        """The text of any further files that a lookup needs, by their suffix."""
        return {}

    def arrays(self) -> Arrays:
        """What an export writes as several files."""
        arrays = table_arrays(self.words, self.matrix[:], "float32") | {"rules": json_array(self.lookup_rules())}
        if self.subwords:
            arrays |= prefixed_arrays(_SUBWORDS, table_arrays(self.subwords.keys, self.subwords.matrix, "float32"))
        return arrays | {"companions": json_array(self.companions())}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        rules = json_value(arrays["rules"])
        companions = json_value(arrays["companions"])
        return cls(*table_of(arrays), **cls.fields_from(rules, arrays_under(_SUBWORDS, arrays), companions.__getitem__))

    @classmethod
    def fields_from(cls, rules: Mapping[str, Any], subwords: Arrays, companion: Callable[[str], str]) -> dict[str, Any]:
        """Its fields beside the words and the matrix, from stored lookup rules and what was stored with them."""
        found = {
            "normalisation": Normalisation(**rules["normalisation"]) if rules["normalisation"] else None,
            "unknown": rules["unknown"],
            "tokeniser": Tokeniser.from_json(rules["tokeniser"]) if rules.get("tokeniser") else None,
            "learned": Learned.from_json(rules["learned"]) if "learned" in rules else Learned(),
        }
        if subwords:
            keys, matrix = table_of(subwords)
            found["subwords"] = Subwords(**rules["subwords"], keys=keys, matrix=matrix)
        return found

    def cut(self, dim: int | None = None, *, max_words: int | None = None) -> Self:
        """The first `dim` dimensions of the first `max_words` words."""
        if dim is not None and not 1 <= dim <= self.dim:
            raise CurriculumError(f"Vectors of {self.dim} dimensions cannot be cut to {dim}. Ask for 1 to {self.dim}.")
        words = self.words[:max_words]
        unknown = self.unknown if self.unknown in words else None
        return replace(self, words=words, matrix=self.matrix[:max_words], unknown=unknown).mapped(lambda m: m[:, :dim])

    def to_embedding(self, *, freeze: bool = True) -> "nn.Embedding":
        """A copy as a PyTorch layer, to index with `rows`."""
        import torch

        return torch.nn.Embedding.from_pretrained(torch.tensor(self.matrix[:]), freeze=freeze)

    def to_torchtext(self) -> Any:
        """A copy as torchtext's `Vectors`, which looks words up as they stand in `words`."""
        return as_torchtext(self.words, self._index, self.matrix[:])


def corpus_vectors(corpus: Corpus, matrix: NDArray[np.float32], words: list[str] | None = None) -> Vectors:
    """A matrix with a corpus's lookup rules, and by default with its words."""
    words = words or corpus.vocabulary.words
    return Vectors(words, matrix, corpus.normalisation, UNKNOWN if UNKNOWN in words else None, corpus.tokeniser)


def blank_vectors(corpus: Corpus) -> Vectors:
    """Zeros for a corpus's words, to see before any training which words will have vectors."""
    return corpus_vectors(corpus, np.zeros((len(corpus.vocabulary.words), 1), dtype=np.float32))


def save_vectors(vectors: Vectors, path: str | os.PathLike[str], *, dtype: Precision = "float32") -> None:
    """Writes word2vec binary (`.bin`), NumPy arrays (`.npz`) or word2vec text (any other name)."""
    write_table(Path(path), vectors.words, vectors.matrix[:], vectors.subwords, vectors.lookup_rules(), dtype)
    for suffix, text in vectors.companions().items():
        write_text(Path(path).with_suffix(suffix), text)
