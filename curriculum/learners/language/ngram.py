"""Trigrams of pieces with interpolated Kneser-Ney smoothing. Sorting does all the counting, so a training is quick.

An n-gram is one number, with its last piece in the lowest bits. The n-grams of one context then lie side by side.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from curriculum.files.arrays import Arrays, arrays_under, prefixed_arrays
from curriculum.learners.language.pieces import END, Encoded, PieceCount, PieceModel, Pieces, corpus_pieces
from curriculum.learners.learner import Learner, Progress, Trained, ignore_progress
from curriculum.learners.settings import LearnerSettings
from curriculum.plans.plan import Plan

Keys = NDArray[np.int64]
_ORDER = 3
_BITS = 16
_DISCOUNT = 0.85  # fixed, since repeated text would mislead the usual estimate from the counts of counts


@dataclass(frozen=True, kw_only=True)
class NgramSettings(LearnerSettings):
    methods = ()
    has_order = False
    default_space = "sampling"

    pieces: PieceCount = field(default=4096, metadata={"key": "learner.pieces"})

    def resolved(self, epochs: int) -> Self:
        return replace(self, device="cpu")


class Counts(NamedTuple):
    grams: Keys  # sorted
    before: Keys  # the sum of the counts before each, and then of all

    @classmethod
    def of(cls, grams: Keys) -> "Counts":
        grams = np.sort(grams)
        firsts = np.flatnonzero(np.r_[True, grams[1:] != grams[:-1]])
        return cls(grams[firsts], np.r_[firsts, len(grams)])

    def interpolated(self, grams: Keys, lower: NDArray[np.float64]) -> NDArray[np.float64]:
        """Each n-gram's probability, given that which the next lower order gives it."""
        contexts = grams >> _BITS << _BITS
        first, last, start, stop = map(self.grams.searchsorted, (contexts, contexts + 2**_BITS, grams, grams + 1))
        totals = self.before[last] - self.before[first]
        kept = np.maximum(self.before[stop] - self.before[start] - _DISCOUNT, 0)
        return np.where(totals > 0, (kept + _DISCOUNT * (last - first) * lower) / np.maximum(totals, 1), lower)


@dataclass(frozen=True, eq=False)
class Trigrams(PieceModel):
    kind = "ngram"

    orders: Sequence[Counts]  # from single pieces up. All but the highest count contexts, and not occurrences

    def losses(self, texts: Encoded) -> NDArray[np.floating]:
        trigrams = _trigrams(np.r_[END, texts.ids])
        probabilities = np.full(len(trigrams), 1 / len(self.pieces))
        for length, counts in enumerate(self.orders, 1):
            probabilities = counts.interpolated(_last(length, trigrams), probabilities)
        return -np.log(probabilities)

    def arrays(self) -> Arrays:
        arrays = super().arrays()
        for length, counts in enumerate(self.orders, 1):
            arrays |= prefixed_arrays(f"{length}.", counts._asdict())
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        orders = [Counts(**arrays_under(f"{length}.", arrays)) for length in range(1, _ORDER + 1)]
        return cls(Pieces(arrays["pieces"].tobytes()), orders)


@dataclass(frozen=True)
class Ngram(Learner[NgramSettings]):
    settings_class = NgramSettings
    makes = Trigrams

    def train(self, plan: Plan, seed: int, progress: Progress = ignore_progress) -> Trained:
        pieces, encoded = corpus_pieces(plan.corpus, self.settings.pieces)
        read = np.flatnonzero(plan.times)
        orders = [Counts.of(_trigrams(encoded.stream(read.repeat(plan.times[read]))))]
        for length in range(_ORDER - 1, 0, -1):
            orders.insert(0, Counts.of(_last(length, orders[0].grams)))
        return Trained(Trigrams(pieces, orders))

    def estimate_seconds(self, plan: Plan) -> float:
        corpus_pieces(plan.corpus, self.settings.pieces)
        start = time.perf_counter()
        self.train(plan, 0)
        return time.perf_counter() - start


def _trigrams(stream: NDArray[np.integer]) -> Keys:
    """One for each piece but the first. None reaches back past the start of its text."""
    pieces = stream.astype(np.int64)
    older = np.where(pieces[:-1] == END, END, np.roll(pieces, 1)[:-1])
    return (older << _BITS | pieces[:-1]) << _BITS | pieces[1:]


def _last(length: int, grams: Keys) -> Keys:
    return grams & (2 ** (_BITS * length) - 1)
