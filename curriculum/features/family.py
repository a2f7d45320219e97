"""What a family of features is: columns that are computed together, and what they depend on."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from curriculum.cache import fingerprint
from curriculum.corpus.corpus import Corpus
from curriculum.features.norms import Norm, read_norm
from curriculum.features.settings import FeatureSettings
from curriculum.features.wordnet import WordNet, wordnet_files
from curriculum.files.catalogue import LEXICONS
from curriculum.parallel import Pool
from curriculum.training import train
from curriculum.training.orders import baseline_scores
from curriculum.training.settings import EmbeddingSettings


@dataclass(frozen=True)
class Columns:
    values: NDArray[np.float64]  # [paragraphs, features of the family]
    facts: dict[str, float] = field(default_factory=dict)  # in percent, such as a lexicon's coverage


@dataclass(frozen=True)
class Inputs:
    """All that a feature may draw on. Costly parts load on first use."""

    corpus: Corpus
    settings: FeatureSettings
    pool: Pool
    _norms: dict[Norm, dict[str, float]] = field(default_factory=dict, init=False)

    def lexicon(self, name: str) -> Path:
        """The file of `features.NAME`, downloaded if need be."""
        given = getattr(self.settings, name)
        return Path(given).expanduser() if given else self.corpus.workspace.data.find(LEXICONS[name])

    def checksums(self, name: str) -> dict[str, str]:
        paths = wordnet_files(self.lexicon(name)).values() if name == "wordnet" else [self.lexicon(name)]
        return {str(path): self.corpus.workspace.cache.checksum(path) for path in paths}

    def norm(self, norm: Norm) -> dict[str, float]:
        """Ratings by word, as listed and lowercased."""
        if norm not in self._norms:
            ratings = read_norm(self.lexicon(norm.setting), norm)
            self._norms[norm] = {word.lower(): value for word, value in reversed(ratings.items())} | ratings
        return self._norms[norm]

    @cached_property
    def wordnet(self) -> WordNet:
        return WordNet(self.lexicon("wordnet"))

    @property
    def vectors_key(self) -> str:
        return fingerprint(self.corpus.key, self.corpus.epochs, train.VERSION)

    @cached_property
    def unit_vectors(self) -> NDArray[np.float32]:
        """Vectors of the vocabulary from a shuffled order, at unit length. They use the default settings and seed 0,
        so that a feature stays the same whatever a study trains."""

        def build(folder: Path) -> None:
            scores = baseline_scores("shuffled", self.corpus.lengths, 0)
            matrix = train.train_vectors(self.corpus, scores, EmbeddingSettings(), 0).matrix
            np.save(folder / "matrix.npy", matrix / np.linalg.norm(matrix, axis=1, keepdims=True))

        return np.load(self.corpus.workspace.cache.entry("vectors", self.vectors_key, build) / "matrix.npy")


@dataclass(frozen=True)
class Family:
    """Beside the surface tokens and its `lexicons`, a family depends on whatever `depends` returns."""

    names: tuple[str, ...]
    compute: Callable[[Inputs], Columns]
    depends: Callable[[Inputs], object] = lambda inputs: None
    lexicons: tuple[str, ...] = ()
    check: Callable[[Inputs], object] = lambda inputs: None  # raises at once what `compute` would raise later
    version: int = 1  # raise it when the same inputs would give other values
