"""The built-in learners: CBOW and skip-gram, on any backend."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from curriculum.corpus.corpus import Corpus
from curriculum.corpus.normalisation import UNKNOWN
from curriculum.learners.batched import train_batched
from curriculum.learners.collapse import warn_of_collapse
from curriculum.learners.fused import train_fused
from curriculum.learners.gpu import train_on_gpu
from curriculum.learners.rotating import rotated
from curriculum.learners.settings import Architecture, EmbeddingSettings
from curriculum.models.cbow import aligned_rows
from curriculum.models.draws import keep_probabilities
from curriculum.models.extended import ExtendedCBOW, composition
from curriculum.plans.plan import Plan
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import log, progress_bar
from curriculum.runtime.seeds import derive_seed
from curriculum.runtime.workers import single_threaded
from curriculum.vectors.packing import packed, unpacked
from curriculum.vectors.reading import load_vectors
from curriculum.vectors.subwords import Subwords
from curriculum.vectors.vectors import Vectors

VERSION = 1  # raise it when the same inputs would give other vectors; a stored study then refuses to go on
BACKENDS = {"fused": train_fused, "torch": train_batched, "triton": train_on_gpu}
Checkpoint = Callable[[int, Vectors], None]
_LARGEST = 1e4  # healthy weights stay below about 20


class Training(NamedTuple):
    steps: Iterator[int]  # each trains a stretch of the plan, and gives its tokens
    vectors: Callable[[], Vectors]  # as they stand
    finished: Callable[[], Vectors]  # the same, checked for a collapse


@dataclass(frozen=True)
class Word2Vec:
    settings: EmbeddingSettings
    name: Architecture = "cbow"
    start: str | None = None  # the checksum of `embedding.init`

    def __post_init__(self) -> None:
        if self.name == "skipgram" and self.settings.positions:
            raise self.settings.refusal("positions", "they weigh the words of CBOW's mean, and skip-gram has none")
        plain = self.name == "cbow" and self.settings.subwords == "none" and not self.settings.positions
        if self.settings.backend == "triton" and not plain:
            raise self.settings.refusal("backend", "it trains plain CBOW alone. Use backend=torch for other learners")

    def later(self) -> dict[str, object]:
        settings = {f"embedding.{name}": getattr(self.settings, name) for name in ("subwords", "positions")}
        return settings | {"learner": self.name, "embedding.init": self.start}

    def train(self, corpus: Corpus, plan: Plan, seed: int, checkpoint: Checkpoint | None = None) -> Vectors:
        """`checkpoint` is given the tokens read and the vectors so far, at each checkpoint before the end."""
        settings, read = self.settings.resolved(corpus.epochs), 0
        total, points = plan.tokens * settings.passes, settings.checkpoints if checkpoint else 0
        due = [total * point / points for point in range(1, points)]
        with single_threaded(), progress_bar("Training", total, " tokens") as bar:
            training = self.begin(plan, seed)
            for tokens in training.steps:
                bar.update(tokens)
                read += tokens
                while checkpoint and due and read >= due[0]:
                    checkpoint(read, training.vectors())
                    del due[0]
            return training.finished()

    def begin(self, plan: Plan, seed: int) -> Training:
        settings, (model, subwords) = self.settings.resolved(plan.corpus.epochs), self.module(plan, seed)
        inherited = _start_from(model, plan.corpus, plan.vocabulary.words, settings) if settings.init else None
        vectors = partial(self._vectors, model, plan, subwords, inherited)

        def finished() -> Vectors:
            result = vectors()
            if self.name == "cbow" and not (subwords or settings.init):  # the others' rare words are not the shortest
                warn_of_collapse(model.vectors().cpu().numpy(), plan.vocabulary.counts, settings.lr)
            return result

        return Training(BACKENDS[settings.backend](model, plan, settings, seed), vectors, finished)

    def _vectors(
        self, model: ExtendedCBOW, plan: Plan, subwords: Subwords | None, inherited: Vectors | None
    ) -> Vectors:
        words, matrix, settings = plan.vocabulary.words, model.vectors().cpu().contiguous().numpy(), self.settings
        if not np.abs(matrix).max() < _LARGEST:
            raise CurriculumError(
                f"Training diverged at embedding.lr={settings.lr}, so no vectors were kept. Lower it."
            )
        subwords = subwords and replace(subwords, matrix=model.table.cpu().numpy()[len(words) :])
        if inherited:
            words, matrix = words + inherited.words, np.concatenate([matrix, inherited.matrix])
        return rotated(replace(as_vectors(plan.corpus, matrix, words), subwords=subwords), settings.dimensions.name)

    def module(self, plan: Plan, seed: int) -> tuple[ExtendedCBOW, Subwords | None]:
        """The model before training, and its subwords without their rows."""
        settings, vocabulary, subwords, pieces = self.settings, plan.vocabulary, None, None
        if settings.subwords != "none":
            subwords = Subwords.for_vocabulary(settings.subwords, len(vocabulary.words))
            lengths, hashes = subwords.hashes(vocabulary.words)
            keys, numbers = np.unique(hashes, return_inverse=True)
            trained = vocabulary.counts * keep_probabilities(vocabulary.counts, settings.sample)
            subwords, pieces = replace(subwords, keys=keys), composition(lengths, numbers, trained)
        model = ExtendedCBOW(
            len(vocabulary.words),
            settings.dim,
            schedule=settings.dimensions.schedule(settings.dim),
            seed=derive_seed(seed, "start"),
            pieces=pieces,
            slots=2 * settings.window * settings.positions,
            skipgram=self.name == "skipgram",
        )
        return model, subwords

    def check(self, corpus: Corpus) -> None:
        """Before any training: refuses vectors that it cannot continue from, and says what memory n-grams need."""
        settings = self.settings
        if settings.init:
            _initial(settings.init, settings.dim, corpus.workspace.checksum(Path(settings.init).expanduser()))
        if settings.subwords == "ngrams":
            words = corpus.vocabulary.words
            rows = len(words) + len(np.unique(Subwords.for_vocabulary("ngrams", len(words)).hashes(words)[1]))
            megabytes = rows * aligned_rows(1, settings.dim).nbytes / 1e6
            log.info(f"The n-gram table has {rows:,} rows, and takes {megabytes:,.0f} MB of memory in each worker.")

    def arrays(self, model: Vectors) -> dict[str, NDArray[Any]]:
        return packed(model)

    def load(self, corpus: Corpus, arrays: Mapping[str, NDArray[Any]]) -> Vectors:
        return unpacked(arrays) if "rules" in arrays else as_vectors(corpus, arrays["matrix"])  # format 1 kept no more


@lru_cache(maxsize=1)
def _initial(path: str, dim: int, checksum: str) -> Vectors:
    vectors = load_vectors(path)
    if vectors.dim != dim:
        raise CurriculumError(f"embedding.init={path} has {vectors.dim} dimensions. Set embedding.dim={vectors.dim}.")
    return vectors


def _start_from(model: ExtendedCBOW, corpus: Corpus, words: list[str], settings: EmbeddingSettings) -> Vectors:
    """Gives the model the file's vectors, and returns those of the words that the corpus lacks."""
    assert settings.init
    start = _initial(settings.init, settings.dim, corpus.workspace.checksum(Path(settings.init).expanduser()))
    known, ours = [row for row, word in enumerate(words) if word in start], set(words)
    model.start_from(torch.tensor(known, dtype=torch.int64), torch.from_numpy(start.embed(words[row] for row in known)))
    others = [row for row, word in enumerate(start.words) if word not in ours]
    return Vectors([start.words[row] for row in others], start.matrix[others])


def as_vectors(corpus: Corpus, matrix: NDArray[np.float32] | None = None, words: list[str] | None = None) -> Vectors:
    """A matrix with the corpus's words and lookup rules. Without one, zeros, to check coverage before training."""
    words = words or corpus.vocabulary.words
    matrix = np.zeros((len(words), 1), dtype=np.float32) if matrix is None else matrix
    return Vectors(words, matrix, corpus.normalisation, UNKNOWN if UNKNOWN in words else None, corpus.tokeniser)
