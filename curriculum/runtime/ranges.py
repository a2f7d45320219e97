"""Named, typed ranges. An optimiser sees each as a coordinate from -1 to 1."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

Built = TypeVar("Built")
Point = dict[str, Any]  # a value for each range


@dataclass(frozen=True)
class Range:
    low: float = -1.0
    high: float = 1.0
    scale: Literal["linear", "log", "integer"] = "linear"

    def value(self, coordinate: float) -> float:
        middle, half = self._middle_and_half()
        value = middle + half * coordinate
        if self.scale == "log":
            return float(f"{math.exp(value):.3g}")  # finer differences are noise, and a recipe is for reading
        return round(value) if self.scale == "integer" else value

    def coordinate(self, value: float) -> float:
        middle, half = self._middle_and_half()
        return min(max(((math.log(max(value, self.low)) if self.scale == "log" else value) - middle) / half, -1.0), 1.0)

    def _middle_and_half(self) -> tuple[float, float]:
        low, high = map(math.log, (self.low, self.high)) if self.scale == "log" else (self.low, self.high)
        return (high + low) / 2, (high - low) / 2


@dataclass(frozen=True)
class Choice:
    """Each value has an equal part of the coordinate, so like values should stand together."""

    values: Sequence[Any]

    def value(self, coordinate: float) -> Any:
        return self.values[min(int((coordinate + 1) / 2 * len(self.values)), len(self.values) - 1)]

    def coordinate(self, value: Any) -> float:
        return (2 * self.values.index(value) + 1) / len(self.values) - 1


@dataclass(frozen=True)
class Space(Generic[Built]):
    ranges: Mapping[str, Range | Choice]
    build: Callable[[Point], Built]  # what a point stands for
    starts: Sequence[Point] = ()  # sound points, which are tried first
