"""The learner whose sentences must find their own paragraphs among those of a batch."""

import itertools
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Annotated, Self

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field
from scipy import sparse

from curriculum.corpus.corpus import Corpus
from curriculum.learners.contrastive.examples import Collection, Matches, collection_of
from curriculum.learners.learner import Learner, Progress, Trained, ignore_progress
from curriculum.learners.loss import LossCurve
from curriculum.learners.rotating import rotated
from curriculum.learners.settings import (
    NESTED_LOSS,
    OBSERVES,
    OF_THE_PLAN,
    RANGE,
    ROTATED,
    SCHEDULED,
    Checkpoints,
    LearnerSettings,
    Width,
    epochs_to_try,
)
from curriculum.models.contrastive.encoder import AnchoredAdagrad, BagEncoder, Batch
from curriculum.models.contrastive.lsa import lsa_rows, relative_idf
from curriculum.models.word2vec.sampling import drawn_stages
from curriculum.plans.plan import Pair, Plan
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import progress_bar
from curriculum.runtime.ranges import Range
from curriculum.runtime.seeds import derive_seed, generator
from curriculum.runtime.settings import Count
from curriculum.runtime.workers import single_threaded
from curriculum.vectors.term_vectors import TermVectors

BATCH = 512
_EXAMPLES = 150_000  # over all passes, by default
_EPOCHS = 2, 200  # the fewest and the most, by default
_NARROWEST = 32  # of the prefixes under `nested_loss`
_TIMED_STEPS = 10
_LOSS_EXAMPLES = 128


@dataclass(frozen=True, kw_only=True)
class ContrastiveSettings(LearnerSettings):
    """The defaults were chosen on training queries of SciFact and ObliQA, and on half of Cranfield's."""

    methods = (*ROTATED, NESTED_LOSS, *SCHEDULED)
    default_space = "all"
    # For queries that ask for a topic, and for those that ask for a fact.
    starts = ({"learner.scale": 7.0, "learner.anchor": 0.015}, {"learner.scale": 16.0, "learner.anchor": 0.001})

    dim: Width = 256
    epochs: Count | None = field(default=None, metadata={RANGE: epochs_to_try})
    lr: Annotated[float, Field(gt=0, le=100)] = field(default=0.3, metadata={RANGE: Range(0.05, 1, "log")})
    scale: Annotated[float, Field(gt=0, le=1000)] = field(
        default=12.0, metadata={"key": "learner.scale", RANGE: Range(4, 30, "log")}
    )
    anchor: Annotated[float, Field(ge=0, le=1)] = field(
        default=0.004, metadata={"key": "learner.anchor", RANGE: Range(0.0005, 0.03, "log")}
    )
    dropout: Annotated[float, Field(ge=0, lt=1)] = field(default=0.3, metadata={"key": "learner.dropout"})
    pairs: Annotated[int, Field(ge=0, le=1000)] = field(default=10, metadata={"key": "learner.pairs"})  # passes
    weighted_loss: bool = field(default=False, metadata=OF_THE_PLAN)
    checkpoints: Checkpoints = field(default=0, metadata=OBSERVES)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.dimensions.outputs:
            raise self.dimensions.refusal("outputs", "learner=contrastive has no output vectors, so leave it out")

    @property
    def passes(self) -> int:
        return self.epochs or 1

    @property
    def widths(self) -> list[int]:
        """The prefixes that the loss is taken on."""
        if self.dimensions.name != NESTED_LOSS:
            return [self.dim]
        doublings = (min(_NARROWEST, max(self.dim // 8, 1)) << n for n in itertools.count())
        return [*itertools.takewhile(lambda width: width < self.dim, doublings), self.dim]

    def default_epochs(self, corpus: Corpus) -> int:
        fewest, most = _EPOCHS
        return min(max(round(_EXAMPLES / len(corpus)), fewest), most)

    def resolved(self, epochs: int) -> Self:
        return replace(self, epochs=self.epochs or epochs)


@dataclass(frozen=True)
class Contrastive(Learner[ContrastiveSettings]):
    settings_class = ContrastiveSettings
    version = 2
    makes = TermVectors

    def train(self, plan: Plan, seed: int, progress: Progress = ignore_progress) -> Trained:
        total = plan.tokens * self.settings.passes
        collection = self._collection(plan)
        with single_threaded(), progress_bar("Training", total, " tokens") as bar:
            encoder, optimiser = self._started(collection, plan, seed)
            sample = self._loss_sample(collection, plan, seed)
            curve = LossCurve(total, lambda: float(encoder.loss(encoder(sample.texts), sample)))

            def so_far() -> Trained:
                matrix = encoder.bag.weight.detach().cpu().numpy().copy()
                vectors = TermVectors(
                    collection.terms, matrix, tokeniser=plan.corpus.tokeniser, analyser=collection.analyser
                )
                vectors = vectors.having_learned(query for query, _ in self._pairs(plan))
                return Trained(rotated(vectors, self.settings.dimensions.name), loss=curve.points)

            read = 0
            for tokens in curve.following(self._steps(optimiser, collection, plan, seed)):
                read += tokens
                bar.update(tokens)
                progress(read, so_far)
            return so_far()

    def estimate_seconds(self, plan: Plan) -> float:
        collection = self._collection(plan)
        begun = time.perf_counter()
        _, optimiser = self._started(collection, plan, 0)
        steps = self._steps(optimiser, collection, plan, 0)
        next(steps)  # it warms the device up
        warm = time.perf_counter()
        tokens = sum(itertools.islice(steps, _TIMED_STEPS)) or plan.tokens
        return warm - begun + (time.perf_counter() - warm) * plan.tokens * self.settings.passes / tokens

    def cost(self, corpus: Corpus) -> float:
        """The start costs about as much as 15 passes."""
        return self.settings.dim * (self.settings.passes + 15)

    def _collection(self, plan: Plan) -> Collection:
        return collection_of(plan.corpus, self._pairs(plan))

    def _pairs(self, plan: Plan) -> tuple[Pair, ...]:
        return tuple(plan.pairs) if self.settings.pairs else ()

    def _started(self, collection: Collection, plan: Plan, seed: int) -> tuple[BagEncoder, AnchoredAdagrad]:
        """A rare term's row is longer, and so learns at a higher rate."""
        settings = self.settings
        counts = collection.paragraphs[plan.times > 0]
        if counts.shape[0] < 2 or not counts.nnz:
            raise CurriculumError("learner=contrastive needs two or more paragraphs with words. Give more text.")
        rows = torch.from_numpy(lsa_rows(counts, settings.dim, derive_seed(seed, "start")))
        encoder = BagEncoder(rows, settings.scale, settings.widths).to(settings.device)
        rates = settings.lr * torch.from_numpy(relative_idf(counts)).to(settings.device)
        return encoder, AnchoredAdagrad(encoder, rates, settings.anchor, settings.dimensions.schedule(settings.dim))

    def _steps(self, optimiser: AnchoredAdagrad, collection: Collection, plan: Plan, seed: int) -> Iterator[int]:
        """Each trains on the next paragraphs of the plan and on its share of the pairs, and gives its tokens."""
        settings = self.settings
        rng = generator(seed, "examples")
        draws = torch.Generator().manual_seed(derive_seed(seed, "stages"))
        schedule = settings.dimensions.schedule(settings.dim)
        odds = None if schedule.odds is None else torch.tensor(schedule.odds).float()
        order = np.concatenate([plan.order(number) for number in range(settings.passes)])
        steps = math.ceil(len(order) / min(BATCH, len(order) // settings.passes))
        pairs = np.arange(len(collection.pairs.numbers))
        pair_order = np.concatenate([pairs[:0], *(rng.permutation(pairs) for _ in range(settings.pairs))])
        parts = zip(np.array_split(order, steps), np.array_split(pair_order[: BATCH * steps], steps), strict=True)
        for step, (ids, places) in enumerate(parts):
            examples = [collection.of_paragraphs(ids, settings.dropout, rng), collection.of_pairs(places)]
            weights = np.concatenate([plan.weights[ids], np.ones(len(places), np.float32)])
            stages = drawn_stages(len(schedule.rates), odds, torch.full([len(weights)], step / steps), draws)
            optimiser.step(self._batch(examples, weights), stages.to(settings.device))
            yield int(plan.corpus.lengths[ids].sum())

    def _loss_sample(self, collection: Collection, plan: Plan, seed: int) -> Batch:
        rng = generator(seed, "loss")
        ids = rng.permutation(np.flatnonzero(plan.corpus.readable))[:_LOSS_EXAMPLES]
        return self._batch([collection.of_paragraphs(ids, self.settings.dropout, rng)], np.ones(len(ids), np.float32))

    def _batch(self, parts: list[Matches], weights: NDArray[np.float32]) -> Batch:
        queries, passages, numbers = zip(*parts, strict=True)
        texts = sparse.vstack([*queries, *passages], format="csr")
        texts.eliminate_zeros()
        return Batch.of(texts.sqrt(), np.concatenate(numbers), weights, self.settings.device)
