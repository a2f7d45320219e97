"""The built-in learners: CBOW and skip-gram, on any backend."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray

from curriculum.corpus.corpus import Corpus
from curriculum.files.reading import InputFile
from curriculum.files.workspace import Workspace
from curriculum.learners.learner import Learner, Progress, Status, Trained, TrainingJob, ignore_progress
from curriculum.learners.loss import LossCurve
from curriculum.learners.rotating import rotated
from curriculum.learners.tuner import Tuner
from curriculum.learners.word2vec.batched import loss_sample, train_batched
from curriculum.learners.word2vec.collapse import collapse_in
from curriculum.learners.word2vec.fused import train_fused
from curriculum.learners.word2vec.gpu import fits_in_registers, side_by_side, train_on_gpu
from curriculum.learners.word2vec.kernel_check import kernel_fault
from curriculum.learners.word2vec.settings import NEEDS_TRITON, EmbeddingSettings, can_run_triton
from curriculum.learners.word2vec.threaded import train_threaded
from curriculum.learners.word2vec.tuning import Word2VecTuner, word2vec_cost
from curriculum.models.word2vec.cbow import CBOW, PositionalCBOW
from curriculum.models.word2vec.draws import keep_probabilities
from curriculum.models.word2vec.rows import aligned_rows
from curriculum.models.word2vec.sampling import Batch, NegativeSampling
from curriculum.models.word2vec.skipgram import SkipGram
from curriculum.models.word2vec.subwords import composition_of
from curriculum.plans.plan import Plan
from curriculum.runtime.errors import CurriculumError, FatalError
from curriculum.runtime.progress import log, progress_bar
from curriculum.runtime.seeds import derive_seed
from curriculum.runtime.workers import single_threaded
from curriculum.vectors.loading import load_vectors
from curriculum.vectors.lookup import unit_rows
from curriculum.vectors.subwords import Subwords
from curriculum.vectors.vectors import Vectors, corpus_vectors

BACKENDS = {"fused": train_fused, "torch": train_batched, "triton": train_on_gpu}
_LARGEST = 1e4  # healthy weights stay below about 20
_COST_OF_A_MINUTE = 1.3e12  # roughly, on a Zen 3 core
_TIMED_TOKENS = 1_000_000
_QUICKEST: dict[object, str] = {}  # the back end for each kind of training that this process has timed


class Training(NamedTuple):
    """A training that has been set up, and that advances as its steps are taken."""

    steps: Iterator[int]  # each trains a stretch of the plan, and gives its tokens
    so_far: Callable[[], Trained]


@dataclass(frozen=True)
class Word2Vec(Learner[EmbeddingSettings]):
    settings_class = EmbeddingSettings
    version = 3

    init_checksum: str | None = None

    def __post_init__(self) -> None:
        if self.name == "skipgram" and self.settings.positions:
            raise self.settings.refusal("positions", "they weigh the words of CBOW's mean, and skip-gram has none")
        if self.settings.backend == "triton" and not self._is_plain:
            raise self.settings.refusal("backend", "it trains plain CBOW alone. Use backend=torch for other learners")

    @classmethod
    def build(cls, name: str, settings: EmbeddingSettings, workspace: Workspace) -> Self:
        return cls(settings, name, workspace.checksum(Path(settings.init).expanduser()) if settings.init else None)

    def values(self) -> dict[str, Any]:
        return super().values() | {"embedding.init": self.init_checksum}

    def train(self, plan: Plan, seed: int, progress: Progress = ignore_progress) -> Trained:
        with single_threaded(), progress_bar("Training", plan.tokens * self.settings.passes, " tokens") as bar:
            training = self.begin(plan, seed)
            read = 0
            for tokens in training.steps:
                read += tokens
                bar.update(tokens)
                progress(read, training.so_far)
            return training.so_far()

    @property
    def backend(self) -> str:
        """As far as can be told without a GPU. `auto` is left where `chosen_backend` must time the choices."""
        settings = self.settings.resolved(1)
        is_clear = settings.backend == "auto" and self._is_plain and can_run_triton() and fits_in_registers(settings)
        return "triton" if is_clear else settings.backend

    def chosen_backend(self, plan: Plan) -> Self:
        """The learner with the back end that it will train by. A choice that `auto` made is in the run's warnings."""
        settings = self.settings.resolved(plan.corpus.epochs)
        if settings.backend == "triton" and (problem := kernel_fault(plan, settings)):
            raise FatalError(f"{problem}. Use embedding.backend=auto.")
        if settings.backend != "auto":
            return replace(self, settings=settings)
        fault: str | None = "The Triton kernel trains plain CBOW alone"
        if self._is_plain:
            fault = kernel_fault(plan, settings) if can_run_triton() else NEEDS_TRITON
        choices = {
            name: replace(self, settings=replace(settings, backend=name).resolved(1)) for name in ("torch", "fused")
        }
        if not fault:
            choices["triton"] = replace(self, settings=replace(settings, backend="triton"))
            if fits_in_registers(settings):
                return choices["triton"]
        kind = self.name, settings.device, settings.dim, settings.subwords, settings.positions, tuple(choices)
        if kind not in _QUICKEST:
            _QUICKEST[kind] = min(choices, key=lambda name: choices[name].estimate_seconds(plan))
        reason = fault or f"At embedding.dim={settings.dim} the Triton kernel outgrows a GPU's registers"
        log.warning(f"{reason}, so a short timing chose embedding.backend={_QUICKEST[kind]}.")
        return choices[_QUICKEST[kind]]

    @property
    def _is_plain(self) -> bool:
        return self.name == "cbow" and self.settings.subwords == "none" and not self.settings.positions

    def begin(self, plan: Plan, seed: int) -> Training:
        settings = self.chosen_backend(plan).settings
        network, subwords = self.network(plan, seed)
        inherited = self._continue_from_init(network, plan) if settings.init else None
        sample = loss_sample(network, plan, settings, seed)

        def loss() -> float:
            assert sample
            return network.mean_loss(Batch(*(part.to(network.outputs.device) for part in sample[:3])))

        curve = LossCurve(plan.tokens * settings.passes, loss) if sample else None
        steps = self._steps(network, plan, settings, seed)

        def so_far() -> Trained:
            return replace(self._trained(network, plan, subwords, inherited), loss=curve.points if curve else ())

        return Training(curve.following(steps) if curve else steps, so_far)

    def _steps(self, network: NegativeSampling, plan: Plan, settings: EmbeddingSettings, seed: int) -> Iterator[int]:
        train = train_threaded if settings.threads > 1 else BACKENDS[settings.backend]
        return train(network, plan, settings, seed)

    def network(self, plan: Plan, seed: int) -> tuple[NegativeSampling, Subwords | None]:
        """The module before training, and its subwords without their rows."""
        settings = self.settings
        vocabulary = plan.vocabulary
        subwords = composition = None
        if settings.subwords != "none":
            subwords = Subwords.for_vocabulary(settings.subwords, len(vocabulary.words))
            lengths, hashes = subwords.hashes(vocabulary.words)
            keys, numbers = np.unique(hashes, return_inverse=True)
            subwords = replace(subwords, keys=keys)
            times_trained = vocabulary.counts * keep_probabilities(vocabulary.counts, settings.sample)
            composition = composition_of(lengths, numbers, times_trained)
        build: Callable[..., NegativeSampling] = SkipGram if self.name == "skipgram" else CBOW
        if settings.positions:
            build = partial(PositionalCBOW, slots=2 * settings.window)
        schedule = settings.dimensions.schedule(settings.dim)
        network = build(
            len(vocabulary.words),
            settings.dim,
            schedule=schedule,
            seed=derive_seed(seed, "start"),
            composition=composition,
        )
        return network, subwords

    def check(self, corpus: Corpus, task_texts: Sequence[str] = ()) -> None:
        """Refuses vectors that it cannot continue from, and says what memory n-grams need."""
        settings = self.settings
        if settings.init and (dim := self._init(corpus).dim) != settings.dim:
            raise CurriculumError(f"embedding.init={settings.init} has {dim} dimensions. Set embedding.dim={dim}.")
        is_alone_on_a_core = self.backend == "fused" and settings.threads == 1
        if is_alone_on_a_core and self.cost(corpus) > _COST_OF_A_MINUTE:
            log.info("A training on all this text takes over a minute. For job=train, embedding.threads is faster.")
        if settings.subwords == "ngrams":
            words = corpus.vocabulary.words
            rows = len(words) + len(np.unique(Subwords.for_vocabulary("ngrams", len(words)).hashes(words)[1]))
            megabytes = rows * aligned_rows(1, settings.dim).nbytes / 1e6
            log.info(f"The n-gram table has {rows:,} rows, and takes {megabytes:,.0f} MB of memory in each worker.")

    def cost(self, corpus: Corpus) -> float:
        return word2vec_cost(self.name, self.settings, corpus.vocabulary.counts)

    @property
    def tuner(self) -> Tuner:
        return Word2VecTuner(self)

    @property
    def train_together(self) -> Callable[[Sequence[TrainingJob]], list[Trained]] | None:
        return _side_by_side if self.backend == "triton" else None

    def estimate_seconds(self, plan: Plan) -> float:
        """Times the start of a training. The set-up, up to the end of the first step, is counted once."""
        settings = self.chosen_backend(plan).settings
        network, _ = self.network(plan, 0)

        def now() -> float:
            network.outputs[0, 0].item()  # it waits for a GPU to finish
            return time.perf_counter()

        next(self._steps(network, plan, settings, 0))  # it compiles the kernel
        start = now()
        steps = self._steps(network, plan, settings, 0)
        first = next(steps)
        begun = now()
        read = 0
        while read < _TIMED_TOKENS and (tokens := next(steps, 0)):
            read += tokens
        return begun - start + (now() - begun) * (plan.tokens * settings.passes - first) / max(read, 1)

    def _trained(
        self, network: NegativeSampling, plan: Plan, subwords: Subwords | None, inherited: Vectors | None
    ) -> Trained:
        settings = self.settings
        words = plan.vocabulary.words
        matrix = network.vectors().cpu().contiguous().numpy()
        if not np.abs(matrix).max() < _LARGEST:
            problem = f"Training diverged at embedding.lr={settings.lr}, so no vectors were kept. Lower it."
            return Trained(None, Status.DIVERGED, problem)
        collapse = None
        # The check expects rare words to have short vectors, which holds only for plain CBOW from a random start.
        if self.name == "cbow" and not subwords and inherited is None:
            collapse = collapse_in(matrix, plan.vocabulary.counts, settings.lr)
        if settings.add_outputs:
            matrix = _centred_units(matrix) + _centred_units(network.outputs.detach().cpu().numpy())
        if subwords and network.subwords:
            subwords = replace(subwords, matrix=network.subwords.rows.cpu().numpy()[len(words) :])
        if inherited:
            words = words + inherited.words
            matrix = np.concatenate([matrix, inherited.matrix])
        vectors = replace(corpus_vectors(plan.corpus, matrix, words), subwords=subwords)
        vectors = rotated(vectors, settings.dimensions.name)
        return Trained(vectors, Status.COLLAPSED, collapse) if collapse else Trained(vectors)

    def _init(self, corpus: Corpus) -> Vectors:
        file = corpus.workspace.file(self.settings.init or "")
        return _loaded(file, corpus.workspace.checksum(file.path))

    def _continue_from_init(self, network: NegativeSampling, plan: Plan) -> Vectors:
        """Gives the network the file's vectors, and returns those of the words that the corpus lacks.

        A narrower training, as in `job=truncate`, starts from the file's first dimensions.
        """
        start = self._init(plan.corpus).cut(self.settings.dim)
        words = plan.vocabulary.words
        known = [row for row, word in enumerate(words) if word in start]
        vectors = start.embed(words[row] for row in known)
        network.start_from(torch.tensor(known, dtype=torch.int64), torch.from_numpy(vectors))
        ours = set(words)
        others = [row for row, word in enumerate(start.words) if word not in ours]
        return Vectors([start.words[row] for row in others], start.matrix[others])


def _side_by_side(jobs: Sequence[TrainingJob]) -> list[Trained]:
    trainings = [learner.begin(plan, seed) for learner, plan, seed in jobs]
    side_by_side([training.steps for training in trainings], jobs[0][0].settings.device)
    return [training.so_far() for training in trainings]


def _centred_units(matrix: NDArray[np.float32]) -> NDArray[np.float32]:
    """Inputs and outputs have other means and lengths, so a plain sum would be ruled by one of them."""
    return unit_rows(matrix - matrix.mean(axis=0))


@lru_cache(maxsize=1)
def _loaded(file: InputFile, checksum: str) -> Vectors:
    """The checksum keeps a file that has changed from being taken from the cache."""
    return load_vectors(file.path, encoding=file.encoding)
