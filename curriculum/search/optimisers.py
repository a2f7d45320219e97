"""Ask and tell over any space, with three models of what has been told.

What is asked depends only on the seed and on what has been told. A resumed study can therefore replay its own log,
where the libraries' saved states would not resume identically.
"""

import logging
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from curriculum.runtime.ranges import Point, Space
from curriculum.runtime.seeds import derive_seed, generator
from curriculum.runtime.workers import single_threaded

Coordinates = dict[str, float]  # each from -1 to 1
History = Sequence[tuple[Coordinates, float]]
_RANDOM_START = 4  # the libraries' own defaults would spend most of the paper's 10 trials at random


class Optimiser:
    """Takes the space's starts, then draws uniformly until its model has enough to go on. So all kinds begin alike."""

    def __init__(self, name: str, space: Space[Any], seed: int) -> None:
        self._model, self._space, self._seed = MODELS[name], space, seed
        self._told = 0
        self._history: list[tuple[Coordinates, float]] = []

    def tell(self, point: Point, score: float | None) -> None:
        """Records a trial, higher being better. A failed one, with no score, is left out of the model."""
        self._told += 1
        if score is not None:
            ranges = self._space.ranges
            self._history.append(({name: ranges[name].coordinate(point[name]) for name in ranges}, score))

    def ask(self, count: int) -> list[Point]:
        """The next round of points."""
        ranges, found = self._space.ranges, []
        starts = list(self._space.starts[self._told : self._told + count])
        if len(self._history) >= _RANDOM_START and len(starts) < count:
            with single_threaded(), _quiet():
                found = self._model(self._history, count - len(starts), derive_seed(self._seed, "model", self._told))
        found = [point for point in found if any(point.values())]  # weights of zero would tie every paragraph
        for trial in range(self._told + len(starts) + len(found), self._told + count):
            drawn = generator(self._seed, "point", trial).uniform(-1, 1, len(ranges))
            found.append(dict(zip(ranges, drawn.tolist(), strict=True)))
        return starts + [{name: ranges[name].value(point[name]) for name in ranges} for point in found]


def tree_parzen(history: History, count: int, seed: int) -> list[Coordinates]:
    """Optuna's tree-structured Parzen estimator: the surrogate of Tsvetkov et al."""
    import optuna

    cube = {name: optuna.distributions.FloatDistribution(-1, 1) for name in history[0][0]}
    sampler = optuna.samplers.TPESampler(n_startup_trials=0, constant_liar=True, seed=seed)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    for point, score in history:
        study.add_trial(optuna.trial.create_trial(params=point, distributions=cube, value=score))
    return [study.ask(cube).params for _ in range(count)]


def gaussian_process(history: History, count: int, seed: int) -> list[Coordinates]:
    """Ax's default BoTorch model: a Gaussian process with noisy expected improvement."""
    import torch
    from ax.api.client import Client
    from ax.api.configs import RangeParameterConfig

    keys = {name: f"w{number}" for number, name in enumerate(history[0][0])}  # Ax parses names as expressions
    gpus = range(torch.cuda.device_count())  # Ax reseeds them all, so all must be restored
    with _quiet(), torch.random.fork_rng(gpus), torch.enable_grad():  # quiet again, since importing Ax sets filters
        torch.manual_seed(seed)
        client = Client(random_seed=seed)
        client.configure_experiment([RangeParameterConfig(key, (-1.0, 1.0), "float") for key in keys.values()])
        client.configure_optimization(objective="dev")
        client.configure_generation_strategy(
            method="fast", initialization_budget=0, initialize_with_center=False, min_observed_initialization_trials=0
        )
        for point, score in history:
            trial = client.attach_trial({keys[name]: coordinate for name, coordinate in point.items()})
            client.complete_trial(trial, {"dev": score})
        points = client.get_next_trials(max_trials=count).values()
    return [{name: float(point[key]) for name, key in keys.items()} for point in points]


@contextmanager
def _quiet() -> Iterator[None]:
    """Hides a library's chatter about a study that exists only for this round."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(before)


MODELS: dict[str, Callable[[History, int, int], list[Coordinates]]] = {
    "random": lambda history, count, seed: [],
    "tpe": tree_parzen,
    "botorch": gaussian_process,
}
