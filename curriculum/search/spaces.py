"""What each kind and stage of a search may vary, and the sound points that it starts from."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, get_args

from curriculum.features.matrix import unit_length
from curriculum.plans.pacing import Pacing
from curriculum.runtime.ranges import Choice, Point, Range, Space
from curriculum.study.recipe import Recipe

_RATES = 0.015, 0.18  # above these, CBOW is close to collapsing
_BOOSTS = Range(0.25, 16, "log")  # how often a further source is read, against the main one
_LEARNERS: dict[str, Point] = {
    "skipgram": {},
    "cbow": {},
    "positions": {"positions": True},
    "affixes and positions": {"subwords": "affixes", "positions": True},
    "affixes": {"subwords": "affixes"},
    "ngrams": {"subwords": "ngrams"},
}


def settings_space(recipe: Recipe, parts: Sequence[str]) -> Space[Recipe]:
    """The learner and its settings, on shuffled text. The given ones come first."""
    given = recipe.learner.settings
    ranges: dict[str, Range | Choice] = {}
    changes: list[Point] = [{}]
    if "settings" in parts:
        ranges |= {
            "lr": _rates(given.lr, math.inf),
            "window": Range(1, max(10, given.window), "integer"),
            "sample": Range(2e-5, 2e-3, "log"),
            "negatives": Choice(sorted({5, 10, 15, given.negatives})),
        }
        fast, faster = (_scaled(given.lr, factor) for factor in (2, 3))
        changes += [{"lr": faster}, {"lr": fast, "window": 2, "sample": 1e-3}, {"lr": faster, "window": 9}]
    first = {name: getattr(given, name) for name in ranges}
    if "learner" in parts:
        ranges["learner"], first["learner"] = Choice(list(_LEARNERS)), "cbow"
        narrow = changes[-2] if "settings" in parts else {}
        changes += [narrow | {"learner": name} for name in ("affixes and positions", "affixes")]
        changes += [{"learner": name} for name in ("ngrams", "skipgram")]

    def build(point: Point) -> Recipe:
        settings = {**point, **_LEARNERS[point.get("learner", "cbow")]}
        settings.pop("learner", None)
        name = "skipgram" if point.get("learner") == "skipgram" else recipe.learner.name
        return replace(recipe, learner=replace(recipe.learner, name=name)).with_settings(**settings)

    return Space(ranges, build, [first | change for change in changes])


def rate_space(recipe: Recipe) -> Space[Recipe]:
    """The control's: the rate alone, over the range that the curriculum has."""
    rate = recipe.learner.settings.lr
    starts = [{"lr": near} for near in dict.fromkeys(_scaled(rate, factor) for factor in (0.75, 1.3, 0.55, 1.8))]
    return Space({"lr": _rates(rate, 2.5)}, lambda point: recipe.with_settings(**point), starts)


def curriculum_space(
    recipe: Recipe, parts: Sequence[str], features: Sequence[str], sizes: Mapping[str, int]
) -> Space[Recipe]:
    """Feature weights, and whichever of sampling, sources, pacing and the rate are among the `parts`."""
    rate, weights = recipe.learner.settings.lr, [f"weight {name}" for name in features]
    boosts = [f"boost {name}" for name in list(sizes)[1:] if "sources" in parts]
    free: dict[str, tuple[Range | Choice, Any]] = {name: (Range(), float(name == weights[0])) for name in weights}
    free |= dict.fromkeys(boosts, (_BOOSTS, 1.0))
    free |= {"sampling": (Range(0, 3), 0.0)} if "sampling" in parts else {}
    free |= {"pacing": (Choice(get_args(Pacing)), "shuffled")} if "order" in parts else {}
    free |= {"lr": (_rates(rate, 2.5), rate)} if "settings" in parts else {}

    def build(point: Point) -> Recipe:
        built = recipe.with_settings(lr=point.get("lr", rate)).with_curriculum(
            sampling=round(point.get("sampling", recipe.curriculum.sampling), 2),
            pacing=point.get("pacing", recipe.curriculum.pacing),
        )
        if any(values := [point[name] for name in weights]):
            built = built.with_curriculum(order=unit_length(dict(zip(features, values, strict=True))))
        if any(point[name] != 1 for name in boosts):
            tokens = {name: size * point.get(f"boost {name}", 1) for name, size in sizes.items()}
            built = built.with_curriculum(
                sources={name: float(f"{n / sum(tokens.values()):.4g}") for name, n in tokens.items()}
            )
        return built.control() if built.curriculum.pacing == "shuffled" else built

    changes: list[Point] = [{}, *(dict.fromkeys(boosts, boost) for boost in (4.0, 10.0) if boosts)]
    if "sampling" in parts:
        changes += [{"sampling": 1.5}, {"sampling": 1.5} | dict.fromkeys(weights[:3], 1.0)]
    if "order" in parts:
        changes += [changes[min(1, len(changes) - 1)] | {"pacing": "last"}]
    first = {name: start for name, (_, start) in free.items()}
    return Space({name: span for name, (span, _) in free.items()}, build, [first | change for change in changes])


def _rates(rate: float, factor: float) -> Range:
    """Within a factor of a rate, and within the safe rates unless that one is outside them."""
    return Range(min(max(_RATES[0], rate / factor), rate / 1.5), max(min(_RATES[1], rate * factor), rate), "log")


def _scaled(rate: float, factor: float) -> float:
    return float(f"{min(rate * factor, max(_RATES[1], rate)):.3g}")


def order_space(recipe: Recipe, features: Sequence[str]) -> Space[Recipe]:
    """The paper's: a weight from -1 to 1 for each feature."""
    return Space(dict.fromkeys(features, Range()), lambda point: recipe.with_curriculum(order=unit_length(point)))
