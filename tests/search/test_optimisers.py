import logging
import re

import numpy as np
import pytest

from curriculum.runtime.ranges import Choice, Range, Space
from curriculum.search.optimisers import SURROGATES, Optimiser

NAMES = ["a", "b+c"]
SPACE = Space(dict.fromkeys(NAMES, Range()), dict)


def bowl(weights):
    return -((weights["a"] - 0.5) ** 2) - (weights["b+c"] + 0.3) ** 2


def searched(name, seed, rounds):
    optimiser, history = Optimiser(name, SPACE, seed), []
    for _ in range(rounds):
        for point in optimiser.ask(2):
            optimiser.tell(point, bowl(point))
            history.append(point)
    return history


@pytest.mark.parametrize("name", SURROGATES)
def test_points_are_new_in_bounds_seeded_and_replayable(name, capfd):
    history = searched(name, 0, 3)
    assert len({tuple(point.values()) for point in history}) == 6
    assert all(list(point) == NAMES and max(map(abs, point.values())) <= 1 for point in history)
    replayed = Optimiser(name, SPACE, 0)
    for point in history[:4]:
        replayed.tell(point, bowl(point))
    assert replayed.ask(2) == history[4:] and searched(name, 1, 1) != history[:2]
    assert capfd.readouterr() == ("", "") and not logging.root.manager.disable


@pytest.mark.parametrize("name", SURROGATES)
def test_failed_and_tied_trials_do_not_stop_a_search(name):
    optimiser, seen = Optimiser(name, SPACE, 0), []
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


@pytest.mark.parametrize("name", SURROGATES)
def test_each_kind_of_range_gives_values_of_its_own(name):
    ranges = {"rate": Range(0.001, 0.1, "log"), "window": Range(1, 9, "integer"), "kind": Choice(["x", "y", "z"])}
    optimiser, points = Optimiser(name, Space(ranges, dict), 0), []
    for count in (60, 2):
        for point in optimiser.ask(count):
            optimiser.tell(point, point["rate"])
            points.append(point)
    assert {point["window"] for point in points} == set(range(1, 10)) and {p["kind"] for p in points} == set("xyz")
    low, middle, high = np.quantile([point["rate"] for point in points], [0, 0.5, 1])
    assert low >= 0.001 and 0.004 < middle < 0.025 and high <= 0.1
    assert all(ranges[key].value(ranges[key].coordinate(value)) == value for key, value in points[-1].items())


@pytest.mark.parametrize("name", ["tpe", "botorch"])
def test_a_model_takes_a_choice_as_a_category_and_not_as_an_order(name, monkeypatch):
    import optuna
    from ax.api.client import Client

    given, configure, ask = [], Client.configure_experiment, optuna.Study.ask
    monkeypatch.setattr(Client, "configure_experiment", lambda *each: given.extend(each[1]) or configure(*each))
    monkeypatch.setattr(optuna.Study, "ask", lambda *each: given.extend(each[1].values()) or ask(*each))
    optimiser = Optimiser(name, Space({"kind": Choice(list("xyz")), "size": Choice([1, 2], ordered=True)}, dict), 0)
    for point in optimiser.ask(4):
        optimiser.tell(point, point["size"] + (point["kind"] == "y"))
    assert optimiser.ask(1)[0]["kind"] in "xyz"
    assert [bool(re.match("Choice|Categorical", type(each).__name__)) for each in given] == [True, False]
