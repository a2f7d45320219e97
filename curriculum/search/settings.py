"""The settings under `search.`."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from curriculum.runtime.settings import Settings

PARTS = ("settings", "learner", "sampling", "sources", "order")


@dataclass(frozen=True, kw_only=True)
class SearchSettings(Settings):
    """What is searched, how points are proposed, and how the winner is confirmed."""

    prefix = "search."
    name: Literal["botorch", "tpe", "random"] = "botorch"
    trials: Annotated[int, Field(ge=1, le=100_000)] = 10
    batch: Annotated[int, Field(ge=1, le=1000)] = 2
    repeats: Annotated[int, Field(ge=1, le=1000)] = 1
    confirm_seeds: Annotated[int, Field(ge=0, le=1000)] = 5
    space: Annotated[tuple[str, ...], Field(min_length=1)] | str = ("order",)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.confirm_seeds == 1:
            raise self.refusal(
                "confirm_seeds", "one seed cannot show the spread over seeds, so give 2 or more, or 0 to skip"
            )
        named = (self.space,) if isinstance(self.space, str) else self.space
        if set(named) - {*PARTS, "all"}:
            raise self.refusal("space", f"give all, or a list from {', '.join(PARTS)}")
        object.__setattr__(self, "space", tuple(part for part in ("all", *PARTS) if part in named))

    @property
    def order_only(self) -> bool:
        """Whether it is the paper's search."""
        return self.space == ("order",)

    def searches(self, part: str) -> bool:
        return part in self.space or "all" in self.space
