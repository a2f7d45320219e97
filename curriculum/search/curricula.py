"""The spaces of the steps that choose the text and its order, and the sound points that they start from."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, get_args

from curriculum.corpus.corpus import Corpus
from curriculum.features.matrix import unit_length
from curriculum.plans.curriculum import Curriculum
from curriculum.plans.pacing import Pacing
from curriculum.plans.sampling import budgets
from curriculum.plans.settings import PlanSettings
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.ranges import Choice, Point, Range, Ranges, Space, range_of
from curriculum.study.recipe import Recipe

PLAN_KEYS = {"plan.sampling": "sampling", "plan.pacing": "order"}  # each with the part that searches it
_BOOSTS = Range(0.25, 16, "log")  # how often a further source is read, against the main one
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

    @property
    def chooses_text(self) -> bool:
        return bool({"sampling", "sources"} & set(self.parts)) or self.given.chooses_text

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
        shuffled = replace(below, curriculum=replace(self.given, pacing="shuffled"))
        return self._space(shuffled, self.features if scores_matter else (), ranges, starts)

    def order(self, below: Recipe) -> Space[Recipe]:
        """When they are read. Weights that chose the text stay as they are."""
        features = self.features if isinstance(below.curriculum.order, str) else ()
        ranges = {"pacing": self._range("plan.pacing", _PACINGS, "last")} if "order" in self.parts else {}
        return self._space(below.with_curriculum(pacing=self.given.pacing), features, ranges, [{}])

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
                shares = {name: float(f"{count / sum(tokens.values()):.4g}") for name, count in tokens.items()}
                built = built.with_curriculum(sources=shares)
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
