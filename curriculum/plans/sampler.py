"""A plan for any PyTorch loop, over the user's own documents."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from torch.utils.data import DistributedSampler

from curriculum.corpus.corpus import Corpus
from curriculum.plans.curriculum import Curriculum
from curriculum.plans.orders import Baseline, given_scores
from curriculum.plans.settings import PlanSettings
from curriculum.runtime.errors import CurriculumError


@dataclass(frozen=True)
class _Documents:
    """Whole documents, standing in for the paragraphs of a corpus. One without text is not readable."""

    lengths: NDArray[np.int64]
    readable: NDArray[np.bool_]
    sources: dict[str, slice]
    sizes: dict[str, int]
    default_shares: Callable[[int | None], dict[str, float]]

    def __len__(self) -> int:
        return len(self.lengths)


class ScoreSampler(DistributedSampler[int]):
    """Yields positions in the input that the corpus was read from: its lines, records or texts, counted from 0.

    `order` is as for `train`, and `plan` has the keys under `plan.`, as in a recipe. A document scores the mean of its
    paragraphs, by their tokens. The positions of a further source follow the last text of the one before.

    One iteration makes `epochs` passes. After `set_epoch(n)` it makes the passes that follow n such iterations.

    Rank r of n takes every n-th position, and all ranks get equally many. `start` is how many positions this rank has
    had already, over all iterations: to resume, give the steps times the batch size. Lightning knows by this class's
    parent that it must neither shuffle nor split it again.
    """

    def __init__(
        self,
        corpus: Corpus,
        order: Baseline | ArrayLike = "shuffled",
        plan: Mapping[str, Any] | None = None,
        *,
        epochs: int = 1,
        seed: int = 0,
        rank: int = 0,
        world_size: int = 1,
        start: int = 0,
        for_order: ArrayLike | None = None,
    ) -> None:
        if not (0 <= rank < world_size and epochs >= 1 and start >= 0):
            raise CurriculumError("PlanSampler needs 0 ≤ rank < world_size, epochs ≥ 1 and start ≥ 0.")
        settings = PlanSettings.from_mapping(plan or {})
        settings.check(corpus.sizes)
        if settings.order_weights and for_order is None:
            raise settings.refusal("order_weights", "it weighs features, so give it in a recipe=")
        shuffled = isinstance(order, str) and order == "shuffled"
        has_order = not shuffled or for_order is not None
        if (shuffled and settings.sampling) or not (has_order or settings.pacing in ("sorted", "shuffled")):
            raise CurriculumError("plan.sampling and plan.pacing need paragraph scores. Give them as order=.")
        positions = corpus.documents.copy()
        sources = {}
        first = 0
        for name, span in corpus.sources.items():
            positions[span] += first
            sources[name] = slice(first, int(positions[span.stop - 1]) + 1)
            first = sources[name].stop
        lengths = np.bincount(positions, corpus.lengths).astype(np.int64)
        readable = (lengths > 0) & (np.bincount(positions, ~corpus.readable) == 0)

        def by_document(given: ArrayLike) -> NDArray[np.float64]:
            totals = np.bincount(positions, given_scores(given, corpus.lengths, seed) * corpus.lengths)
            return totals / np.maximum(lengths, 1)

        documents: Any = _Documents(lengths, readable, sources, corpus.sizes, corpus.default_shares)
        curriculum = Curriculum(**asdict(settings))
        own_order = None if for_order is None else by_document(for_order)
        curriculum = curriculum if has_order else curriculum.control()
        self._plan = curriculum.plan_by(documents, by_document(order), seed, own_order)
        self._per_epoch = int(self._plan.times.sum())
        self._epochs = epochs
        self._start = start
        positions_in_all: Any = range(self._per_epoch * epochs)
        super().__init__(positions_in_all, world_size, rank, shuffle=False, seed=seed, drop_last=True)

    @property
    def _places(self) -> range:
        """This iteration's, counted through all the passes."""
        first = self.epoch * self._epochs * self._per_epoch
        places = range(first + self.rank, first + self.total_size, self.num_replicas)
        return places[max(self._start - self.epoch * self.num_samples, 0) :]

    def __len__(self) -> int:
        """A whole iteration's length, even where `start` shortens it: Trainer and Lightning ask only once."""
        return self.num_samples

    def __iter__(self) -> Iterator[int]:
        current = -1
        order = np.zeros(0, dtype=np.int64)
        for place in self._places:
            epoch, within = divmod(place, self._per_epoch)
            if epoch != current:
                current = epoch
                order = self._plan.order(epoch)
            yield int(order[within])
