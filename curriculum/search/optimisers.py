"""Ask and tell over any space, with several models of what has been told.

What is asked depends only on the seed and on what has been told. A resumed study can therefore replay its own log,
where the libraries' saved states would not resume identically.
"""

import itertools
from collections.abc import Callable, Mapping, Sequence
from statistics import median
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve_triangular
from scipy.spatial.distance import cdist

from curriculum.runtime.progress import quietly
from curriculum.runtime.ranges import Point, Space
from curriculum.runtime.seeds import derive_seed, generator
from curriculum.runtime.workers import single_threaded

Coordinates = dict[str, float]  # each from -1 to 1
History = Sequence[tuple[Coordinates, float]]
Categories = Mapping[str, Sequence[float]]  # the coordinates that each categorical choice can have
_RANDOM_START = 4  # the libraries' own defaults would spend most of the paper's 10 trials at random
_MOST_MODELLED = 80  # the best trials, so that a proposal stays quick in a long search
QUICK = "quick"
_LENGTHS = (0.25, 0.5, 1.0, 2.0)
_NOISES = (0.003, 0.03, 0.3)
_CANDIDATES = 150  # for each proposal
_CENTRES = 5
_REDRAWS = 60  # after which a space is taken to hold nothing new


class Optimiser:
    """Takes the space's starts, then draws uniformly until its model has enough to go on. So all kinds begin alike."""

    def __init__(self, name: str, space: Space[Any], seed: int) -> None:
        self._model = SURROGATES[name]
        self._space = space
        self._seed = seed
        self._running: list[Point] = []
        self._told: list[tuple[Point, float | None]] = []

    def resume(self, point: Point) -> None:
        """Records a point that an earlier run asked for."""
        self._running.append(point)

    def tell(self, point: Point, score: float | None) -> None:
        """Records a trial's score, higher being better. A failed one has none."""
        self._told.append((point, score))
        if point in self._running:
            self._running.remove(point)

    def ask(
        self, count: int, accept: Callable[[Point], bool] = lambda point: True, *, only_starts: bool = False
    ) -> list[Point]:
        """The next round of points. `accept` sees each once, and the round is short if it refuses all there are."""
        space = self._space
        begun = [*self._running, *(point for point, _ in self._told)]
        asked = len(begun)
        new_starts = (start for start in space.starts if start not in begun)
        points = list(itertools.islice(filter(accept, new_starts), count))
        count = len(points) if only_starts else count
        history = self._history()
        if len(history) >= _RANDOM_START and len(points) < count and space.ranges:
            with single_threaded(), quietly():
                proposed = self._model(
                    history, space.categories, count - len(points), derive_seed(self._seed, "model", asked)
                )
            # Weights of zero would tie every paragraph.
            points += filter(accept, (space.point(each) for each in proposed if any(each.values())))
        for trial in range(asked + len(points), asked + count):
            rng = generator(self._seed, "point", trial)
            drawn = next(filter(accept, (uniform_point(space, rng) for _ in range(_REDRAWS))), None)
            if drawn is None:
                break
            points.append(drawn)
        self._running += points
        return points

    def _history(self) -> History:
        """A failed trial counts as the worst and a running one as middling, so neither's like is proposed."""
        scores = [score for _, score in self._told if score is not None]
        if not scores:
            return []
        history = [(point, min(scores) if score is None else score) for point, score in self._told]
        history += [(point, median(scores)) for point in self._running if len(scores) >= _RANDOM_START]
        if len(history) > _MOST_MODELLED:
            history = sorted(history, key=lambda each: -each[1])[:_MOST_MODELLED]
        return [(self._space.coordinates(point), score) for point, score in history]


def uniform_point(space: Space[Any], rng: np.random.Generator) -> Point:
    return space.point(dict(zip(space.ranges, rng.uniform(-1, 1, len(space.ranges)).tolist(), strict=True)))


def optuna_study(history: History, categories: Categories, seed: int) -> Any:
    """An Optuna study in memory that holds the history, and samples by TPE."""
    import optuna
    from optuna.distributions import CategoricalDistribution, FloatDistribution

    distributions = {
        name: CategoricalDistribution(categories[name]) if name in categories else FloatDistribution(-1, 1)
        for name in history[0][0]
    }
    # Where there are categorical choices, the joint model can keep to those of its first good trials.
    sampler = optuna.samplers.TPESampler(n_startup_trials=0, constant_liar=True, multivariate=not categories, seed=seed)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    for point, score in history:
        study.add_trial(optuna.trial.create_trial(params=point, distributions=distributions, value=score))
    return study


def tree_parzen(history: History, categories: Categories, count: int, seed: int) -> list[Coordinates]:
    """Optuna's tree-structured Parzen estimator: the surrogate of Tsvetkov et al."""
    study = optuna_study(history, categories, seed)
    distributions = study.best_trial.distributions
    return [study.ask(distributions).params for _ in range(count)]


def gaussian_process(history: History, categories: Categories, count: int, seed: int) -> list[Coordinates]:
    """Ax's default BoTorch model: a Gaussian process with noisy expected improvement."""
    import torch
    from ax.api.client import Client
    from ax.api.configs import ChoiceParameterConfig, RangeParameterConfig
    from ax.exceptions.core import SearchSpaceExhausted

    keys = {name: f"w{number}" for number, name in enumerate(history[0][0])}  # Ax parses names as expressions
    parameters = [
        ChoiceParameterConfig(key, list(map(repr, categories[name])), "str", is_ordered=False)
        if name in categories
        else RangeParameterConfig(key, (-1.0, 1.0), "float")
        for name, key in keys.items()
    ]
    # Ax reseeds every GPU, so those in use must be restored. Touching any other would initialise CUDA, which may fail.
    gpus = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)
    with quietly(), torch.random.fork_rng(gpus), torch.enable_grad():  # quiet again, since importing Ax sets filters
        torch.manual_seed(seed)
        client = Client(random_seed=seed)
        client.configure_experiment(parameters)
        client.configure_optimization(objective="dev")
        client.configure_generation_strategy(
            method="fast", initialization_budget=0, initialize_with_center=False, min_observed_initialization_trials=0
        )
        for point, score in history:
            values = {keys[name]: repr(value) if name in categories else value for name, value in point.items()}
            client.complete_trial(client.attach_trial(values), {"dev": score})
        try:
            points = client.get_next_trials(max_trials=count).values()
        except SearchSpaceExhausted:
            return []
    return [{name: float(point[key]) for name, key in keys.items()} for point in points]


def quick_gaussian_process(history: History, categories: Categories, count: int, seed: int) -> list[Coordinates]:
    """The same idea in a hundredth of Ax's time, for trials that take less than a second.

    The kernel's length and the noise are the likeliest of a few. Each proposal is the best of its own random
    candidates, near the best trials, by the upper confidence bound.
    """
    names = list(history[0][0])
    points = np.array([[point[name] for name in names] for point, _ in history])
    scores = np.array([score for _, score in history])
    scores = np.maximum(scores, np.quantile(scores, 0.25))  # how bad the worst are says nothing of the best
    scores = (scores - scores.mean()) / (scores.std() or 1)

    def kernel(others: NDArray[np.float64], length: float) -> NDArray[np.float64]:
        distances = 5**0.5 * cdist(others, points) / (length * len(names) ** 0.5)
        return (1 + distances + distances**2 / 3) * np.exp(-distances)  # Matérn 5/2

    def fitted(length: float, noise: float) -> tuple[float, float, NDArray[Any]]:
        factor = np.linalg.cholesky(kernel(points, length) + noise * np.eye(len(points)))
        whitened = solve_triangular(factor, scores, lower=True)
        return whitened @ whitened / 2 + np.log(factor.diagonal()).sum(), length, factor

    _, length, factor = min(itertools.starmap(fitted, itertools.product(_LENGTHS, _NOISES)), key=lambda fit: fit[0])
    rng = np.random.default_rng(seed)
    shape = count * _CANDIDATES, len(names)
    steps = rng.normal(size=shape) * rng.choice([0.1, 0.3, 0.6], (shape[0], 1)) * (rng.random(shape) < 0.5)
    candidates = np.clip(points[rng.choice(np.argsort(-scores)[:_CENTRES], shape[0])] + steps, -1, 1)
    whitened = solve_triangular(factor, kernel(candidates, length).T, lower=True)
    means = solve_triangular(factor, scores, lower=True) @ whitened
    bounds = means + np.sqrt(np.maximum(1 - np.square(whitened).sum(axis=0), 0))
    best = bounds.reshape(count, -1).argmax(axis=1) + _CANDIDATES * np.arange(count)
    return [dict(zip(names, point, strict=True)) for point in candidates[best].tolist()]


def importances(space: Space[Any], scored: Sequence[tuple[Point, float]]) -> dict[str, float]:
    """How much of the variation in the scores each range explains, by Optuna's fANOVA. They sum to 1."""
    import optuna

    history = [(space.coordinates(point), score) for point, score in scored]
    if len(history) < _RANDOM_START or len({score for _, score in history}) == 1:
        return {}
    with single_threaded(), quietly():
        evaluator = optuna.importance.FanovaImportanceEvaluator(n_trees=16, seed=0)
        found = optuna.importance.get_param_importances(optuna_study(history, space.categories, 0), evaluator=evaluator)
    return {name: float(share) for name, share in found.items()}


SURROGATES: dict[str, Callable[[History, Categories, int, int], list[Coordinates]]] = {
    "random": lambda history, categories, count, seed: [],
    "tpe": tree_parzen,
    "botorch": gaussian_process,
    QUICK: quick_gaussian_process,
}
