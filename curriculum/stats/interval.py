"""The interval for a paired difference that counts the noise of both seeds and test items.

It is the Obuchowski-Rockette-Hillis interval, with seeds in the place of readers. Either source of noise alone gives
several times too many false wins.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Literal, NamedTuple

import numpy as np
import scipy  # its stats are slow to import, and are loaded on first use
from numpy.typing import NDArray

from curriculum.fields.searches import Gain
from curriculum.runtime.seeds import generator
from curriculum.stats.scores import Scores

Verdict = Literal["better", "worse", "no_detectable_difference"]
RESAMPLES = 2000
_AT_A_TIME = 250
_POWER = 0.8
_ALPHA = 0.05


@dataclass(frozen=True)
class Difference:
    """One side's gain over the other on test. It is positive where that side is better."""

    mean: float
    low: float  # of the 95% interval
    high: float
    p_value: float
    detectable: float  # the smallest true effect that would be found 80% of the time
    detectable_floor: float  # the same with endless seeds
    seed_variance: float  # s² / n
    item_variance: float  # C
    differences: list[float]  # by seed
    sides: tuple[float, float]  # each side's mean score on those seeds

    @property
    def verdict(self) -> Verdict:
        return "better" if self.low > 0 else "worse" if self.high < 0 else "no_detectable_difference"

    @property
    def limited_by_test_set(self) -> bool:
        """Whether the items give most of the variance, so that more seeds would help little."""
        return self.item_variance > self.seed_variance

    def as_gain(self, holm_p_value: float | None = None) -> Gain:
        """With `holm_p_value`, the verdict is after Holm's correction."""
        gain = Gain(**asdict(self), verdict=self.verdict, limited_by_test_set=self.limited_by_test_set)
        if holm_p_value is not None:
            gain.update(Gain(holm_p_value=holm_p_value, verdict=self.corrected_verdict(holm_p_value)))
        return gain

    def corrected_verdict(self, holm_p_value: float) -> Verdict:
        return self.verdict if holm_p_value < _ALPHA else "no_detectable_difference"


def paired_difference(first: Sequence[Scores], second: Sequence[Scores], seed: int) -> Difference:
    """From the test scores of two conditions on the same two or more seeds."""
    firsts, seconds = ([run.value for run in side] for side in (first, second))
    differences = first[0].sign * np.subtract(firsts, seconds)
    n = len(differences)
    mean = float(differences.mean())
    of_seeds = float(differences.var(ddof=1)) / n
    of_items = _item_covariance(first, second, seed)
    error = (of_seeds + of_items) ** 0.5
    t = scipy.stats.t(min((n - 1) * (1 + of_items / of_seeds) ** 2, 1e9) if of_seeds > 1e-30 else 1e9)
    critical, powered = t.ppf([0.975, _POWER]).tolist()
    return Difference(
        mean=mean,
        low=mean - critical * error,
        high=mean + critical * error,
        p_value=2 * float(t.sf(abs(mean) / error)) if error else float(mean == 0),
        detectable=(critical + powered) * error,
        detectable_floor=float(scipy.stats.norm.ppf([0.975, _POWER]).sum()) * of_items**0.5,
        seed_variance=of_seeds,
        item_variance=of_items,
        differences=differences.tolist(),
        sides=(fmean(firsts), fmean(seconds)),
    )


class Lead(NamedTuple):
    """One side's lead over another on dev."""

    lead: float
    noise: float

    @property
    def is_clear(self) -> bool:
        return self.lead > self.noise


def lead_of(ours: Scores, theirs: Scores, earlier: tuple[float, float], seed: int) -> Lead:
    """The lead on a seed that did not choose it. `earlier` are the two sides' values on the seed that did.

    The noise is that of the dev items, or how far the second seed moves either score if that is more.
    """
    moves = [scores.value - value for scores, value in zip((ours, theirs), earlier, strict=True)]
    seed_noise = fmean(move**2 for move in moves) ** 0.5
    return Lead(ours.sign * (ours.value - theirs.value), max(item_noise(ours, theirs, seed), seed_noise))


def item_noise(first: Scores, second: Scores, seed: int) -> float:
    """Half the width of the 95% interval of one run's lead over another, from the luck of the items alone."""
    (resampled,) = _resampled_differences([first], [second], seed, _AT_A_TIME)
    return float(scipy.stats.norm.ppf(0.975) * resampled.std())


def _resampled_differences(
    first: Sequence[Scores], second: Sequence[Scores], seed: int, resamples: int
) -> NDArray[np.float64]:
    """The difference [seeds, resamples] on each bootstrap sample of the items."""
    rng = generator(seed, "bootstrap")
    groups = first[0].groups
    count = int(groups.max()) + 1
    resampled = []
    for _ in range(resamples // _AT_A_TIME):
        draws = rng.integers(count, size=(_AT_A_TIME, count)) + count * np.arange(_AT_A_TIME)[:, None]
        times = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape)
        weights = times.take(groups, axis=1).astype(np.float64)
        resampled.append([a.resampled(weights) - b.resampled(weights) for a, b in zip(first, second, strict=True)])
    return np.concatenate(resampled, axis=1)


def _item_covariance(first: Sequence[Scores], second: Sequence[Scores], seed: int) -> float:
    """The mean bootstrap covariance between the differences of two seeds: the part that more seeds cannot remove."""
    covariance = np.cov(_resampled_differences(first, second, seed, RESAMPLES))
    return max(float(covariance[~np.eye(len(first), dtype=bool)].mean()), 0.0)


def mean_interval(scores: Sequence[float]) -> tuple[float | None, float | None, float | None]:
    """The mean over seeds, and Student's 95% interval for it. Either is None if there are too few."""
    if len(scores) < 2:
        return scores[0] if scores else None, None, None
    reach = float(scipy.stats.t.ppf(0.975, len(scores) - 1) * scipy.stats.sem(scores))
    return fmean(scores), fmean(scores) - reach, fmean(scores) + reach


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down adjustment, in the order given."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)[np.argsort(order)].tolist()


def wilson_interval(share: float, count: int) -> tuple[float, float]:
    """The 95% interval of an accuracy on so many items, in percent."""
    z = 1.96
    middle = share + z**2 / (2 * count)
    half = z * (share * (1 - share) / count + z**2 / (4 * count**2)) ** 0.5
    return 100 * (middle - half) / (1 + z**2 / count), 100 * (middle + half) / (1 + z**2 / count)
