"""Named, typed ranges. An optimiser sees each as a coordinate from -1 to 1."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, Literal, TypeVar

Built = TypeVar("Built")
Point = dict[str, Any]  # a value for each range


@dataclass(frozen=True)
class Range:
    low: float = -1.0
    high: float = 1.0
    scale: Literal["linear", "log", "integer", "log integer"] = "linear"

    def value(self, coordinate: float) -> float:
        middle, half = self._middle_and_half()
        value = middle + half * coordinate
        if self.scale == "log":
            return float(f"{math.exp(value):.3g}")  # finer differences are noise, and a recipe is for reading
        if self.scale == "log integer":
            return round(math.exp(value))
        return round(value) if self.scale == "integer" else value

    def coordinate(self, value: float) -> float:
        middle, half = self._middle_and_half()
        scaled = math.log(max(value, self.low)) if self.scale.startswith("log") else value
        return min(max((scaled - middle) / half, -1.0), 1.0)

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}"

    def is_edge(self, value: float) -> bool:
        return abs(self.coordinate(value)) > 0.96

    def nearest(self, value: float) -> float:
        return min(max(value, self.low), self.high)

    def including(self, value: float) -> "Range":
        if value <= 0 and self.scale.startswith("log"):  # it can be tried, but the model sees it at the low end
            return self
        return replace(self, low=min(self.low, value), high=max(self.high, value))

    def _middle_and_half(self) -> tuple[float, float]:
        low, high = self.low, self.high
        if self.scale.startswith("log"):
            low, high = math.log(low), math.log(high)
        return (high + low) / 2, (high - low) / 2


@dataclass(frozen=True)
class Choice:
    """One of several values, each with an equal part of the coordinate."""

    values: Sequence[Any]
    ordered: bool = False  # whether neighbours are alike. If not, the optimisers take it as a categorical choice

    def value(self, coordinate: float) -> Any:
        return self.values[min(int((coordinate + 1) / 2 * len(self.values)), len(self.values) - 1)]

    def coordinate(self, value: Any) -> float:
        return (2 * self.values.index(value) + 1) / len(self.values) - 1

    def __str__(self) -> str:
        return ", ".join(map(str, self.values))

    def is_edge(self, value: Any) -> bool:
        return self.ordered and value in (self.values[0], self.values[-1])

    def nearest(self, value: Any) -> Any:
        if value in self.values:
            return value
        return min(self.values, key=lambda each: abs(each - value)) if self.ordered else self.values[0]

    def including(self, value: Any) -> "Choice":
        if value in self.values:
            return self
        values = [*self.values, value]
        return replace(self, values=sorted(values) if self.ordered else values)


Ranges = dict[str, Range | Choice]


def range_of(listed: Sequence[Any], usual: Range | Choice | None, present: Any) -> Range | Choice:
    """A user's list as a range. Two numbers are an interval, and any other list is a set of choices."""
    values = list({json.dumps(value): value for value in listed}.values())
    if not all(isinstance(value, int | float) and not isinstance(value, bool) for value in values):
        return Choice(values)
    if len(listed) != 2 or len(values) == 1:
        return Choice(sorted(values), ordered=True)
    low, high = sorted(values)
    is_whole = isinstance(low, int) and isinstance(high, int) and not isinstance(present, float)
    is_log = low > 0 and (high >= 10 * low or (isinstance(usual, Range) and usual.scale.startswith("log")))
    if is_whole:
        return Range(low, high, "log integer" if is_log else "integer")
    return Range(float(low), float(high), "log" if is_log else "linear")


@dataclass(frozen=True)
class Space(Generic[Built]):
    ranges: Mapping[str, Range | Choice]
    build: Callable[[Point], Built]  # what a point stands for
    starts: Sequence[Point] = ()  # sound points, which are tried first

    @property
    def categories(self) -> dict[str, list[float]]:
        """The coordinates that each categorical choice can have."""
        return {
            name: [span.coordinate(value) for value in span.values]
            for name, span in self.ranges.items()
            if isinstance(span, Choice) and not span.ordered
        }

    def coordinates(self, point: Point) -> dict[str, float]:
        return {name: span.coordinate(point[name]) for name, span in self.ranges.items()}

    def point(self, coordinates: Mapping[str, float]) -> Point:
        return {name: span.value(coordinates[name]) for name, span in self.ranges.items()}
