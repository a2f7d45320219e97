"""Orders of paragraphs. An order is an array of paragraph numbers; text is never rewritten."""

from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit

from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import log
from curriculum.runtime.seeds import generator

Baseline = Literal["original", "shuffled", "short_first", "long_first"]
_LAMBDA = 0.5


def in_range(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Scaled by a power of two, if their squares would overflow or vanish."""
    exponent = np.frexp(np.abs(values).max())[1]
    return np.ldexp(values, -exponent) if abs(exponent) > 300 else values


def z_normalise(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Zero mean and unit variance. Values that are constant, but for rounding, become zero."""
    spread = float((values := in_range(values)).std())
    return (values - float(values.mean())) / spread if spread > 1e-12 * np.abs(values).max() else np.zeros_like(values)


def baseline_scores(order: Baseline, lengths: NDArray[np.integer], seed: int, draw: int = 0) -> NDArray[np.float64]:
    """Paragraph scores that sort into one of the paper's baselines. Each `draw` is another shuffle."""
    if order == "shuffled":
        return generator(seed, "shuffle", draw).random(len(lengths))
    if order == "original":
        return -np.arange(len(lengths), dtype=np.float64)
    return lengths.astype(np.float64) * (1 if order == "long_first" else -1)


def given_scores(order: ArrayLike, lengths: NDArray[np.int64], seed: int) -> NDArray[np.float64]:
    """From a baseline's name, or from a user's own score for each paragraph."""
    if isinstance(order, str):
        if order not in get_args(Baseline):
            raise CurriculumError(f"order={order}: give one of {', '.join(get_args(Baseline))}, or paragraph scores.")
        return baseline_scores(order, lengths, seed)  # type: ignore[arg-type]
    scores = np.asarray(order, dtype=np.float64)
    if scores.shape != lengths.shape or not np.isfinite(scores).all():
        raise CurriculumError(f"order: give one finite score for each of the {len(lengths):,} paragraphs.")
    if len(scores) > 2 and np.array_equal(np.sort(scores), np.arange(len(scores))):
        log.warning(
            "order= looks like a permutation, but it is read as a score for each paragraph, the highest first. To read "
            "the paragraphs in the order of a permutation p, give -numpy.argsort(p)."
        )
    return scores


def sort_by(scores: NDArray[np.float64], seed: int) -> NDArray[np.int64]:
    """Paragraphs from the highest score to the lowest, with ties in a seeded random order."""
    shuffle = generator(seed, "ties").permutation(len(scores))
    # A stable sort, made of two of NumPy's far faster unstable ones: by score, then by (rank, place in the shuffle).
    order = np.argsort(keys := -scores[shuffle])
    ranks = np.cumsum(np.diff(keys[order], prepend=-np.inf) > 0)
    return shuffle[np.sort(ranks * len(order) + order) % len(order)]


def top_share(order: NDArray[np.int64], lengths: NDArray[np.int64], share: float) -> NDArray[np.int64]:
    """The shortest start of an order that holds `share` of its tokens."""
    tokens = np.cumsum(lengths[order])
    return order[: np.searchsorted(tokens, share * tokens[-1]) + 1]


def loss_weights(scores: NDArray[np.float64]) -> NDArray[np.float32]:
    """sigmoid(z) + λ for each paragraph (Tsvetkov et al. 2016, section 5)."""
    return (expit(z_normalise(scores)) + _LAMBDA).astype(np.float32)
