"""The search space of release 2, which the studies that it began keep."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, get_args

from curriculum.learners.tuning import SAFE_RATES
from curriculum.plans.pacing import Pacing
from curriculum.runtime.ranges import Choice, Point, Range, Ranges, Space
from curriculum.search.spaces import Spaces
from curriculum.study.recipe import Recipe

_LEARNERS: dict[str, Point] = {
    "skipgram": {},
    "cbow": {},
    "positions": {"positions": True},
    "affixes and positions": {"subwords": "affixes", "positions": True},
    "affixes": {"subwords": "affixes"},
    "ngrams": {"subwords": "ngrams"},
}


class Release2Spaces(Spaces):
    """It varied four settings whatever the user had set, and its optimisers took every choice as ordered."""

    @cached_property
    def settings(self) -> Space[Recipe] | None:
        recipe = self.default
        given = self.default.learner.settings
        has_chosen = recipe.learner.name != "cbow" or given.subwords != "none" or given.positions
        ranges: Ranges = {}
        changes: list[Point] = [{}]
        narrow: Point = {}
        if self.tunes_rate:
            ranges["lr"] = _rates(given.lr, math.inf)
            ranges["window"] = Range(1, max(10, given.window), "integer")
            ranges["sample"] = Range(2e-5, 2e-3, "log")
            ranges["negatives"] = Choice(sorted({5, 10, 15, given.negatives}), ordered=True)
            narrow = {"lr": _scaled(given.lr, 2), "window": 2, "sample": 1e-3}
            changes += [{"lr": _scaled(given.lr, 3)}, narrow, {"lr": _scaled(given.lr, 3), "window": 9}]
        first = {name: getattr(given, name) for name in ranges}
        if "learner" in self.parts and recipe.learner.variants() and not has_chosen:
            ranges["learner"] = Choice(list(_LEARNERS), ordered=True)
            first["learner"] = "cbow"
            changes += [narrow | {"learner": name} for name in ("affixes and positions", "affixes")]
            changes += [{"learner": name} for name in ("ngrams", "skipgram")]

        def build(point: Point) -> Recipe:
            settings = point | _LEARNERS[point.get("learner", "cbow")]
            name = "skipgram" if settings.pop("learner", None) == "skipgram" else recipe.learner.name
            return replace(recipe, learner=replace(recipe.learner, name=name)).with_settings(**settings)

        return Space(ranges, build, [first | change for change in changes]) if ranges else None

    @property
    def first_step(self) -> Recipe:
        return self.default

    @property
    def tunes_rate(self) -> bool:
        return "settings" in self.parts and "lr" in self.default.learner.uses

    def rate(self, recipe: Recipe) -> Space[Recipe]:
        rate = recipe.learner.settings.lr
        starts = [{"lr": near} for near in dict.fromkeys(_scaled(rate, factor) for factor in (0.75, 1.3, 0.55, 1.8))]
        return replace(super().rate(recipe), starts=starts)

    def rates_near(self, rate: float) -> Range:
        return _rates(rate, 2.5)

    def filling_boosts(self, sizes: Mapping[str, float], recipe: Recipe) -> dict[str, float]:
        return {}

    def pacings(self) -> Choice:
        return Choice(get_args(Pacing), ordered=True)

    def edges(self, winner: Recipe) -> dict[str, Any]:
        return {}


def _rates(rate: float, factor: float) -> Range:
    """The rates within a factor of one, and within the safe rates unless that one is outside them."""
    low, high = SAFE_RATES
    return Range(min(max(low, rate / factor), rate / 1.5), max(min(high, rate * factor), rate), "log")


def _scaled(rate: float, factor: float) -> float:
    return float(f"{min(rate * factor, max(SAFE_RATES[1], rate)):.3g}")
