"""Three optimisers behind one ask-and-tell interface.

What one asks depends only on its seed and on what it has been told. A resumed study can therefore replay its own log,
where the libraries' saved states would not resume identically.
"""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from curriculum.parallel import single_threaded
from curriculum.seeds import derive_seed, generator

Weights = dict[str, float]
_RANDOM_START = 4  # the libraries' own defaults would spend most of the paper's 10 trials at random


class RandomSearch:
    """Uniform on [-1, 1] for each feature. The other optimisers start with the same points."""

    def __init__(self, names: Sequence[str], seed: int) -> None:
        self.names, self.seed = list(names), seed
        self.told = 0
        self.history: list[tuple[Weights, float]] = []

    def tell(self, weights: Weights, score: float | None) -> None:
        """Records a trial, higher being better. A failed one, with no score, is left out of the model."""
        self.told += 1
        if score is not None:
            self.history.append((weights, score))

    def ask(self, count: int) -> list[Weights]:
        """The next round of points."""
        modelled: list[Weights] = []
        if len(self.history) >= _RANDOM_START:
            with single_threaded():
                modelled = self._modelled(count, derive_seed(self.seed, "model", self.told))
        points = [point for point in modelled if any(point.values())]  # all zeros would tie every paragraph
        return points + [self._random(self.told + number) for number in range(len(points), count)]

    def _random(self, trial: int) -> Weights:
        return dict(
            zip(self.names, generator(self.seed, "point", trial).uniform(-1, 1, len(self.names)).tolist(), strict=True)
        )

    def _modelled(self, count: int, seed: int) -> list[Weights]:
        return []


class TreeParzen(RandomSearch):
    """Optuna's tree-structured Parzen estimator: the surrogate of Tsvetkov et al."""

    def _modelled(self, count: int, seed: int) -> list[Weights]:
        import optuna

        space = {name: optuna.distributions.FloatDistribution(-1, 1) for name in self.names}
        with _quiet():
            sampler = optuna.samplers.TPESampler(n_startup_trials=0, constant_liar=True, seed=seed)
            study = optuna.create_study(direction="maximize", sampler=sampler)
            for weights, score in self.history:
                study.add_trial(optuna.trial.create_trial(params=weights, distributions=space, value=score))
            return [study.ask(space).params for _ in range(count)]


class GaussianProcess(RandomSearch):
    """Ax's default BoTorch model: a Gaussian process with noisy expected improvement."""

    def _modelled(self, count: int, seed: int) -> list[Weights]:
        import torch

        with _quiet():
            from ax.api.client import Client
            from ax.api.configs import RangeParameterConfig

        keys = {name: f"w{number}" for number, name in enumerate(self.names)}  # Ax parses names as expressions
        with _quiet(), torch.random.fork_rng([]), torch.enable_grad():
            torch.manual_seed(seed)
            client = Client(random_seed=seed)
            client.configure_experiment([RangeParameterConfig(key, (-1.0, 1.0), "float") for key in keys.values()])
            client.configure_optimization(objective="dev")
            client.configure_generation_strategy(
                method="fast",
                initialization_budget=0,
                initialize_with_center=False,
                min_observed_initialization_trials=0,
            )
            for weights, score in self.history:
                trial = client.attach_trial({keys[name]: weight for name, weight in weights.items()})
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


OPTIMISERS = {"random": RandomSearch, "tpe": TreeParzen, "botorch": GaussianProcess}
