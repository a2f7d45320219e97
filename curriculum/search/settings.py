"""The settings under `search.`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field

from curriculum.runtime.settings import Settings

NO_PROXY = "none"
PARTS = ("settings", "learner", "sampling", "sources", "order")


@dataclass(frozen=True, kw_only=True)
class SearchSettings(Settings):
    """What is searched, how points are proposed, and how the winner is confirmed."""

    prefix = "search."
    name: Literal["botorch", "tpe", "random"] = "botorch"
    trials: Annotated[int, Field(ge=1, le=100_000)] | None = 10  # of each step. None, under `minutes`, is no limit
    batch: Annotated[int, Field(ge=1, le=1000)] = 2
    repeats: Annotated[int, Field(ge=1, le=1000)] = 1
    confirm_seeds: Annotated[int, Field(ge=0, le=1000)] = 5
    space: Annotated[tuple[str, ...], Field(min_length=1)] | str = ("order",)
    minutes: Annotated[float, Field(gt=0, le=10**6)] | None = None
    ranges: dict[str, Any] | None = None
    proxy: str = NO_PROXY  # a quick learner that scores the trials of the text step
    proxy_trials: Annotated[int, Field(ge=1, le=100_000)] = 120

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.confirm_seeds == 1:
            raise self.refusal(
                "confirm_seeds", "one seed cannot show the spread over seeds, so give 2 or more, or 0 to skip"
            )
        if not (self.trials or self.minutes):
            raise self.refusal("trials", "give a number of trials, or search.minutes")
        if self.minutes and self.batch != SearchSettings.batch:
            raise self.refusal("batch", "under search.minutes every worker is kept busy, so leave it out")
        if self.proxy == NO_PROXY and self.proxy_trials != SearchSettings.proxy_trials:
            raise self.refusal("proxy_trials", "there is no search.proxy, so leave it out")
        named = (self.space,) if isinstance(self.space, str) else self.space
        if set(named) - {*PARTS, "all"}:
            raise self.refusal("space", f"give all, or a list from {', '.join(PARTS)}")
        object.__setattr__(self, "space", tuple(part for part in ("all", *PARTS) if part in named))
        if self.ranges is not None:
            object.__setattr__(self, "ranges", dict(self._flat_ranges(self.ranges)) or None)

    def _flat_ranges(self, ranges: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
        """The lists by their dotted keys, also where a config file has nested them."""
        for key, values in ranges.items():
            if isinstance(values, Mapping):
                yield from self._flat_ranges(values, f"{prefix}{key}.")
            elif isinstance(values, list | tuple) and values:
                yield f"{prefix}{key}".replace("learner.name", "learner"), list(values)
            else:
                raise self.refusal("ranges", f"give {prefix}{key} a list: two numbers for an interval, or its choices")

    def searches(self, part: str) -> bool:
        return part in self.space or "all" in self.space
