"""Ask and tell over any space, with three models of what has been told.

What is asked depends only on the seed and on what has been told. A resumed study can therefore replay its own log,
where the libraries' saved states would not resume identically.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from curriculum.runtime.progress import quietly
from curriculum.runtime.ranges import Point, Space
from curriculum.runtime.seeds import derive_seed, generator
from curriculum.runtime.workers import single_threaded

Coordinates = dict[str, float]  # each from -1 to 1
History = Sequence[tuple[Coordinates, float]]
Categories = Mapping[str, Sequence[float]]  # the coordinates that each categorical choice can have
_RANDOM_START = 4  # the libraries' own defaults would spend most of the paper's 10 trials at random
_REDRAWS = 200  # after which a space is taken to hold nothing new


class Optimiser:
    """Takes the space's starts, then draws uniformly until its model has enough to go on. So all kinds begin alike."""

    def __init__(self, name: str, space: Space[Any], seed: int) -> None:
        self._model = MODELS[name]
        self._space = space
        self._seed = seed
        self._told = 0
        self._history: list[tuple[Coordinates, float]] = []

    def tell(self, point: Point, score: float | None) -> None:
        """Records a trial, higher being better. A failed one, with no score, is left out of the model."""
        self._told += 1
        if score is not None:
            self._history.append((self._space.coordinates(point), score))

    def ask(self, count: int, accept: Callable[[Point], bool] = lambda point: True) -> list[Point]:
        """The next round of points. `accept` sees each once, and the round is short if it refuses all there are."""
        space = self._space
        points = list(filter(accept, space.starts[self._told : self._told + count]))
        if len(self._history) >= _RANDOM_START and len(points) < count:
            seed = derive_seed(self._seed, "model", self._told)
            with single_threaded(), quietly():
                proposed = self._model(self._history, space.categories, count - len(points), seed)
            # Weights of zero would tie every paragraph.
            points += filter(accept, (space.point(each) for each in proposed if any(each.values())))
        for trial in range(self._told + len(points), self._told + count):
            rng = generator(self._seed, "point", trial)
            drawn = next(filter(accept, (uniform_point(space, rng) for _ in range(_REDRAWS))), None)
            if drawn is None:
                break
            points.append(drawn)
        return points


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
    sampler = optuna.samplers.TPESampler(n_startup_trials=0, constant_liar=True, seed=seed)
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

    keys = {name: f"w{number}" for number, name in enumerate(history[0][0])}  # Ax parses names as expressions
    parameters = [
        ChoiceParameterConfig(key, list(map(repr, categories[name])), "str", is_ordered=False)
        if name in categories
        else RangeParameterConfig(key, (-1.0, 1.0), "float")
        for name, key in keys.items()
    ]
    gpus = range(torch.cuda.device_count())  # Ax reseeds them all, so all must be restored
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
        points = client.get_next_trials(max_trials=count).values()
    return [{name: float(point[key]) for name, key in keys.items()} for point in points]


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


MODELS: dict[str, Callable[[History, Categories, int, int], list[Coordinates]]] = {
    "random": lambda history, categories, count, seed: [],
    "tpe": tree_parzen,
    "botorch": gaussian_process,
}
