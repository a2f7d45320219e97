"""Ranks the points that a search might try next by what they promise for their time.

A budget allows few trials for so many settings, too few to model the whole space. So the Gaussian process judges only
points near the best ones so far, by their expected improvement for each second (Snoek et al. 2012).
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import median
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curriculum.runtime.progress import quietly
from curriculum.runtime.ranges import Choice, Point, Space
from curriculum.runtime.seeds import seeded_torch
from curriculum.runtime.workers import single_threaded
from curriculum.search.optimisers import tree_parzen, uniform_point

_CANDIDATES = 200
_LEADERS = 3  # the best points, around which the candidates lie
_CHANGED = 2.5  # the mean number of settings in which a candidate differs from its leader
_STEP = 0.5  # the standard deviation of a change, where a range is 2 wide
_FEWEST_FOR_A_MODEL = 3
_MOST_MODELLED = 80  # the best trials, so that a proposal stays quick in a long search
_TPE_DRAWS = 8


@dataclass(frozen=True)
class Evidence:
    space: Space[Any]
    scored: Sequence[tuple[Point, float]]
    running: Sequence[Point]
    seconds: Callable[[Point], float]  # how long a point's trial would take
    cost_exponent: float  # the power of the time by which a gain is divided


def ranked_points(optimiser: str, evidence: Evidence, seed: int) -> Iterator[Point]:
    """Points to try, the most promising first. Uniform draws follow, in case none of those fits in the time."""
    rng = np.random.default_rng(seed)
    evidence = replace(evidence, scored=sorted(evidence.scored, key=lambda each: -each[1])[:_MOST_MODELLED])
    with single_threaded(), quietly():
        modelled = RANKINGS[optimiser](evidence, rng) if evidence.scored and optimiser in RANKINGS else []
    yield from modelled
    for _ in range(_CANDIDATES):
        yield uniform_point(evidence.space, rng)


def _by_expected_improvement(evidence: Evidence, rng: np.random.Generator) -> list[Point]:
    leaders = [point for point, _ in evidence.scored[:_LEADERS]]
    odds = 0.4 ** np.arange(len(leaders))
    chosen = rng.choice(len(leaders), _CANDIDATES, p=odds / odds.sum())
    candidates = [_near(leaders[number], evidence.space, rng) for number in chosen]
    if len({score for _, score in evidence.scored}) < _FEWEST_FOR_A_MODEL:
        return candidates
    log_seconds = np.log([evidence.seconds(point) for point in candidates])
    log_gains = _log_expected_improvements(evidence, candidates, int(rng.integers(2**31)))
    worth = log_gains - evidence.cost_exponent * log_seconds
    return [candidates[number] for number in np.argsort(-worth, kind="stable")]


def _near(point: Point, space: Space[Any], rng: np.random.Generator) -> Point:
    names = list(space.ranges)
    changed = dict(point)
    for number in rng.permutation(len(names))[: 1 + rng.poisson(_CHANGED - 1)]:
        name = names[number]
        span = space.ranges[names[number]]
        if isinstance(span, Choice) and not span.ordered:
            changed[name] = span.value(rng.uniform(-1, 1))
        else:
            changed[name] = span.value(float(np.clip(rng.normal(span.coordinate(point[name]), _STEP), -1, 1)))
    return changed


def _log_expected_improvements(evidence: Evidence, candidates: Sequence[Point], seed: int) -> NDArray[np.float64]:
    import torch
    from botorch.acquisition.analytic import LogExpectedImprovement
    from botorch.fit import fit_gpytorch_mll
    from botorch.models import SingleTaskGP
    from gpytorch.mlls import ExactMarginalLogLikelihood

    points, scores = map(list, zip(*evidence.scored, strict=True))
    # A few ruined trials would set the model's scale, so they count only as poor. So do the running ones for now, which
    # keeps workers from trying much the same point.
    middle = median(scores)
    floor = middle - 2 * (max(scores) - middle) if max(scores) > middle else min(scores)
    targets = [max(score, floor) for score in scores] + [middle] * len(evidence.running)
    inputs = torch.tensor(
        [_features(evidence.space, point) for point in [*points, *evidence.running]], dtype=torch.float64
    )
    asked = torch.tensor([_features(evidence.space, point) for point in candidates], dtype=torch.float64)
    with seeded_torch(seed), torch.enable_grad(), quietly():
        model = SingleTaskGP(inputs, torch.tensor(targets, dtype=torch.float64)[:, None])
        fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
    with torch.no_grad():
        best = model.posterior(inputs).mean.max()  # the highest score itself is partly luck
        return np.asarray(LogExpectedImprovement(model, best)(asked[:, None]))


def _features(space: Space[Any], point: Point) -> list[float]:
    """A point in the unit cube, with a dimension for each value of a categorical choice."""
    features = []
    for name, span in space.ranges.items():
        if isinstance(span, Choice) and not span.ordered:
            features += [float(point[name] == value) / math.sqrt(2) for value in span.values]
        else:
            features.append((span.coordinate(point[name]) + 1) / 2)
    return features


def _by_parzen(evidence: Evidence, rng: np.random.Generator) -> list[Point]:
    """TPE's draws are about equally promising, so each comes first with odds that fall with its time."""
    space = evidence.space
    if len(evidence.scored) < _FEWEST_FOR_A_MODEL:
        return []
    history = [(space.coordinates(point), score) for point, score in evidence.scored]
    drawn = [space.point(each) for each in tree_parzen(history, space.categories, _TPE_DRAWS, int(rng.integers(2**31)))]
    return sorted(drawn, key=lambda point: rng.exponential() * evidence.seconds(point) ** evidence.cost_exponent)


RANKINGS: dict[str, Callable[[Evidence, np.random.Generator], list[Point]]] = {
    "tpe": _by_parzen,
    "botorch": _by_expected_improvement,
}
