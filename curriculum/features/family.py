"""What a family of features is: columns that are computed together, and what they depend on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.corpus import Corpus
from curriculum.features.matrix import Features
from curriculum.features.norms import Norm, read_norm
from curriculum.features.settings import FeatureSettings
from curriculum.features.wordnet import WordNet, wordnet_files
from curriculum.files.catalogue import LEXICONS
from curriculum.files.reading import InputFile
from curriculum.learners.word2vec.learner import Word2Vec
from curriculum.learners.word2vec.settings import EmbeddingSettings
from curriculum.plans.curriculum import Curriculum
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.notes import described
from curriculum.runtime.workers import Pool


@dataclass(frozen=True)
class Columns:
    values: NDArray[np.float64]  # [paragraphs, features of the family]
    facts: dict[str, float] = field(default_factory=dict)  # in percent, such as a lexicon's coverage


@dataclass(frozen=True)
class Resources:
    """All that a feature may draw on. Costly parts load on first use."""

    corpus: Corpus
    settings: FeatureSettings
    pool: Pool
    task_text: Sequence[Sequence[str]] = ()  # a task's training sentences
    _norms: dict[Norm, dict[str, float]] = field(default_factory=dict, init=False)

    def lexicon(self, name: str) -> InputFile:
        """The file of `features.NAME`, downloaded if need be."""
        workspace = self.corpus.workspace
        if given := getattr(self.settings, name):
            return workspace.file(given)
        named = LEXICONS[name]
        return InputFile(workspace.data.find(named), named.encoding or workspace.encoding)

    def checksums(self, name: str) -> dict[str, str]:
        files = wordnet_files(self.lexicon(name)).values() if name == "wordnet" else [self.lexicon(name)]
        return {str(file): self.corpus.workspace.checksum(file.path) for file in files}

    def norm(self, norm: Norm) -> dict[str, float]:
        """Ratings by word, as listed and lowercased."""
        if norm not in self._norms:
            file = self.lexicon(norm.setting)
            with described(f"features.{norm.setting} ({norm.columns[-1]})", [file.name]):
                ratings = read_norm(file, norm)
            self._norms[norm] = {word.lower(): value for word, value in reversed(ratings.items())} | ratings
        return self._norms[norm]

    @cached_property
    def wordnet(self) -> WordNet:
        return WordNet(self.lexicon("wordnet"))

    @property
    def _epochs(self) -> int:
        """The paper's one pass, except on the sample."""
        return 20 if self.corpus.is_sample else 1

    @property
    def vectors_key(self) -> str:
        return fingerprint(self.corpus.key, self._epochs, Word2Vec.version)

    @cached_property
    def unit_vectors(self) -> NDArray[np.float32]:
        """Vectors of the vocabulary from a shuffled order, at unit length. They use the default settings and seed 0,
        so that a feature stays the same whatever a study trains."""

        def build(folder: Path) -> None:
            plan = Curriculum().plan(self.corpus, Features({}), 0)
            learner = Word2Vec(EmbeddingSettings().resolved(self._epochs))
            matrix = learner.train(plan, 0).model.matrix
            np.save(folder / "matrix.npy", matrix / np.linalg.norm(matrix, axis=1, keepdims=True))

        return np.load(self.corpus.workspace.cache.entry("vectors", self.vectors_key, build) / "matrix.npy")


@dataclass(frozen=True)
class Family:
    """Beside the surface tokens and its `lexicons`, a family depends on whatever `depends` returns."""

    names: tuple[str, ...]
    compute: Callable[[Resources], Columns]
    depends: Callable[[Resources], object] = lambda resources: None
    lexicons: tuple[str, ...] = ()
    check: Callable[[Resources], object] = lambda resources: None  # raises at once what `compute` would raise later
    seconds: Callable[[Resources], float] = lambda resources: len(resources.corpus.tokens) / 3e6  # roughly
    version: int = 1  # raise it when the same inputs would give other values
