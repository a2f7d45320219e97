"""The spaces of the steps that choose the text and its order, and the sound points that they start from."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, get_args

from curriculum.corpus.corpus import Corpus
from curriculum.features.matrix import Features, unit_length
from curriculum.plans.curriculum import Curriculum
from curriculum.plans.pacing import Pacing
from curriculum.plans.sampling import budgets
from curriculum.plans.settings import PlanSettings
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.ranges import Choice, Point, Range, Ranges, Space, range_of
from curriculum.search.rivals import SINGLE_STRENGTH
from curriculum.study.recipe import Recipe

PLAN_KEYS = {"plan.sampling": "sampling", "plan.pacing": "order"}  # each with the part that searches it
_BOOSTS = Range(0.25, 16, "log")  # how often a further source is read, against the main one
_POOLED_BOOSTS = Range(1 / 16, 16, "log")
_STRENGTHS = Range(0.5, 32, "log")
_LEAST_SHARE = 0.002  # so that a source which won nothing can still be raised
_FILLING = 19  # tokens of a further source for each one of the main source
_PACINGS = Choice([pacing for pacing in get_args(Pacing) if pacing != "shuffled"])


def order_space(recipe: Recipe, features: Sequence[str], starts: Sequence[Point] = ()) -> Space[Recipe]:
    """The paper's space: a weight from -1 to 1 for each feature."""
    return Space(
        dict.fromkeys(features, Range()), lambda point: recipe.with_curriculum(order=unit_length(point)), starts
    )


@dataclass(frozen=True)
class Curricula:
    given: Curriculum  # as the user set it
    corpus: Corpus
    features: Sequence[str]
    parts: Collection[str]  # those of `search.space` that are open
    asked: Mapping[str, list[Any]] = field(default_factory=dict)  # the plan's `search.ranges`
    start: Recipe | None = None  # `recipe=`
    values: Features | None = None  # the features, once they are computed

    @property
    def chooses_text(self) -> bool:
        """Shares that the user has fixed belong to the default step."""
        return bool({"sampling", "sources"} & set(self.parts)) or replace(self.given, sources=None).chooses_text

    @property
    def chooses_order(self) -> bool:
        return "order" in self.parts or self.given.pacing != "shuffled"

    @property
    def start_weights(self) -> dict[str, float]:
        """The starting recipe's, within -1 to 1. They are empty unless the features are all that it weighs."""
        order = self.start.curriculum.order if self.start else "shuffled"
        if isinstance(order, str) or not set(order) <= set(self.features):
            return {}
        largest = max(1.0, *map(abs, order.values()))
        return {name: order.get(name, 0.0) / largest for name in self.features}

    def sorting(self, below: Recipe) -> Space[Recipe]:
        starts = [self.start_weights] if self.start_weights else []
        return order_space(replace(below, curriculum=self.given), self.features, starts)

    def text(self, below: Recipe) -> Space[Recipe]:
        """Which paragraphs are read how often, in shuffled order."""
        if self.given.pooled:
            return self._pooled_text(below)
        scores_matter = "sampling" in self.parts or bool(self.given.sampling) or self.given.weighted
        filling = self._filling_boosts() if "sources" in self.parts else {}
        boosts = [f"boost {name}" for name in list(self.corpus.sizes)[1:]] if "sources" in self.parts else []
        ranges: Ranges = {name: _BOOSTS.including(filling.get(name, 1.0)) for name in boosts}
        starts: list[Point] = [{}]
        if boosts:
            starts += [dict.fromkeys(boosts, 4.0), filling or dict.fromkeys(boosts, 10.0)]
        if "sampling" in self.parts:
            ranges["sampling"] = self._range("plan.sampling", Range(0, 3), 0.0)
            starts += [filling | {"sampling": strength} for strength in (1.5, 3.0) if filling]
            starts += [{"sampling": 1.5}, {"sampling": 1.5} | {f"weight {name}": 1.0 for name in self.features[:3]}]
        shuffled = replace(below, curriculum=replace(self.given, pacing="shuffled", order_weights=None))
        return self._space(shuffled, self.features if scores_matter else (), ranges, starts)

    def order(self, below: Recipe) -> Space[Recipe]:
        """When they are read. Weights that chose the text stay as they are, and the order gets weights of its own."""
        ranges = {"pacing": self._range("plan.pacing", _PACINGS, "last")} if "order" in self.parts else {}
        recipe = below.with_curriculum(pacing=self.given.pacing, order_weights=self.given.order_weights)
        of_text = below.curriculum.order
        if self.given.order_weights or isinstance(of_text, str):
            return self._space(recipe, () if self.given.order_weights else self.features, ranges, [{}])

        def weights(sign: float) -> Point:
            return {f"weight {name}": sign * of_text.get(name, 0.0) for name in self.features}

        # The best text at the end: as its last fifth, by the first feature alone, fully sorted, and gradually.
        starts = [weights(1), {}, weights(-1) | {"pacing": "sorted"}, weights(-1) | {"pacing": "linear"}]
        space = self._space(recipe, self.features, ranges, starts)

        def build(point: Point) -> Recipe:
            built = space.build(point)
            own: Any = built.curriculum.order
            is_same = all(math.isclose(own.get(name, 0), of_text.get(name, 0), abs_tol=1e-9) for name in self.features)
            return built.with_curriculum(order=of_text, order_weights=None if is_same else own)

        return replace(space, build=build)

    def _pooled_text(self, below: Recipe) -> Space[Recipe]:
        """All the sources compete by one score. A source's share may then be moved, on a log scale."""
        samples = "sampling" in self.parts or bool(self.given.sampling)
        features = self.features if samples else ()
        sources = list(self.corpus.sizes) if "sources" in self.parts else []
        ranges: Ranges = {f"weight {name}": Range() for name in features}
        ranges |= {f"boost {name}": _POOLED_BOOSTS for name in sources}
        if "sampling" in self.parts:
            ranges["sampling"] = self._range("plan.sampling", _STRENGTHS, SINGLE_STRENGTH)
        plain = {name: float(name.startswith("boost")) for name in ranges} | {"sampling": SINGLE_STRENGTH}
        starts = [plain | {f"weight {name}": sign} for name in features for sign in (1.0, -1.0)]
        starts += [(starts[0] if features else plain) | {f"boost {name}": _POOLED_BOOSTS.high} for name in sources]
        if self.start and self.start_weights:
            weights = {f"weight {name}": weight for name, weight in self.start_weights.items()}
            starts.insert(0, plain | weights | {"sampling": self.start.curriculum.sampling})
        shuffled = replace(self.given, pacing="shuffled", order_weights=None)

        @lru_cache(maxsize=64)
        def built(values: tuple[tuple[str, float], ...]) -> Recipe:
            point = dict(values)
            curriculum = replace(shuffled, sampling=round(point.get("sampling", shuffled.sampling), 2))
            if weights := {name: point[f"weight {name}"] for name in features if point[f"weight {name}"]}:
                curriculum = replace(curriculum, order=unit_length(weights))
            if any(point[f"boost {name}"] != 1 for name in sources):
                won = self._tokens_won(curriculum)
                tokens = {
                    name: (won[name] + _LEAST_SHARE * sum(won.values())) * point[f"boost {name}"] for name in sources
                }
                curriculum = replace(curriculum, sources=_shares(tokens))
            return replace(below, curriculum=curriculum.control())

        points = [{name: span.nearest(start[name]) for name, span in ranges.items()} for start in starts]
        return Space(ranges, lambda point: built(tuple(point.items())), points)

    def _tokens_won(self, curriculum: Curriculum) -> dict[str, int]:
        assert self.values is not None
        return curriculum.plan(self.corpus, self.values, 0).tokens_by_source

    def check(self) -> None:
        for key, values in self.asked.items():
            if PLAN_KEYS[key] not in self.parts:
                raise CurriculumError(
                    f"search.ranges has {key}, which is not searched. Add {PLAN_KEYS[key]} to search.space."
                )
            for value in values:
                PlanSettings.from_keys({key: value})

    def _space(self, recipe: Recipe, features: Sequence[str], others: Ranges, starts: list[Point]) -> Space[Recipe]:
        """`starts` are changes to a reading of each source once, by the first feature."""
        ranges: Ranges = {f"weight {name}": Range() for name in features}
        ranges |= others
        first: Point = {name: float(name.startswith("boost")) for name in ranges}
        first |= {"sampling": 0.0, "pacing": "last"}
        first |= {f"weight {name}": 1.0 for name in features[:1]}
        if self.start and self.start_weights:
            plan = {"sampling": self.start.curriculum.sampling, "pacing": self.start.curriculum.pacing}
            starts = [plan | {f"weight {name}": weight for name, weight in self.start_weights.items()}, *starts]

        def build(point: Point) -> Recipe:
            built = recipe.with_curriculum(
                sampling=round(point.get("sampling", recipe.curriculum.sampling), 2),
                pacing=point.get("pacing", recipe.curriculum.pacing),
            )
            weights = {name: point[f"weight {name}"] for name in features}
            if any(weights.values()):
                built = built.with_curriculum(order=unit_length(weights))
            tokens = {name: size * point.get(f"boost {name}", 1) for name, size in self._sizes.items()}
            if tokens != self._sizes:
                built = built.with_curriculum(sources=_shares(tokens))
            return built.control() if built.curriculum.pacing == "shuffled" else built

        points = [{name: span.nearest((first | start)[name]) for name, span in ranges.items()} for start in starts]
        return Space(ranges, build, points)

    @property
    def _sizes(self) -> dict[str, int]:
        """The tokens that are read of each source by default."""
        shares = self.corpus.default_shares(self.given.tokens)
        return budgets(self.corpus.sizes, shares, self.given.tokens) if shares else self.corpus.sizes

    def _filling_boosts(self) -> Point:
        """For each further source that could fill the plan without a repeat, the boost at which it nearly does."""
        tokens = self.given.tokens
        main, *further = sizes = self._sizes
        large = [name for name in further if tokens and self.corpus.sizes[name] >= tokens and sizes[name]]
        return {f"boost {name}": round(_FILLING * sizes[main] / sizes[name], 2) for name in large}

    def _range(self, key: str, usual: Range | Choice, present: Any) -> Range | Choice:
        return range_of(self.asked[key], usual, present) if key in self.asked else usual


def _shares(tokens: Mapping[str, float]) -> dict[str, float]:
    return {name: float(f"{count / sum(tokens.values()):.4g}") for name, count in tokens.items()}
