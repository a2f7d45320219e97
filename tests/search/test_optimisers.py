import logging

import numpy as np
import pytest

from curriculum.search.optimisers import OPTIMISERS

NAMES = ["a", "b+c"]


def bowl(weights):
    return -((weights["a"] - 0.5) ** 2) - (weights["b+c"] + 0.3) ** 2


def searched(name, seed, rounds):
    optimiser, history = OPTIMISERS[name](NAMES, seed), []
    for _ in range(rounds):
        for point in optimiser.ask(2):
            optimiser.tell(point, bowl(point))
            history.append(point)
    return history


@pytest.mark.parametrize("name", OPTIMISERS)
def test_points_are_new_in_bounds_seeded_and_replayable(name, capfd):
    history = searched(name, 0, 3)
    assert len({tuple(point.values()) for point in history}) == 6
    assert all(list(point) == NAMES and max(map(abs, point.values())) <= 1 for point in history)
    replayed = OPTIMISERS[name](NAMES, 0)
    for point in history[:4]:
        replayed.tell(point, bowl(point))
    assert replayed.ask(2) == history[4:] and searched(name, 1, 1) != history[:2]
    assert capfd.readouterr() == ("", "") and not logging.root.manager.disable


@pytest.mark.parametrize("name", OPTIMISERS)
def test_failed_and_tied_trials_do_not_stop_a_search(name):
    optimiser, seen = OPTIMISERS[name](NAMES, 0), []
    for score in (None, 1.0, 1.0, 1.0):
        for point in optimiser.ask(2):
            optimiser.tell(point, score)
            seen.append(tuple(point.values()))
    assert len(set(seen)) == 8


@pytest.mark.parametrize(("name", "seeds", "rounds"), [("tpe", 20, 12), ("botorch", 2, 6)])
def test_a_model_beats_random_search_at_equal_budget(name, seeds, rounds):
    def regret(name):
        return np.mean([-max(map(bowl, searched(name, seed, rounds))) for seed in range(seeds)])

    assert regret(name) < 0.7 * regret("random")
