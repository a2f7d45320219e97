"""The settings under `search.`."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from curriculum.runtime.settings import Settings


@dataclass(frozen=True, kw_only=True)
class SearchSettings(Settings):
    """How weights are proposed, and how the winner is confirmed."""

    prefix = "search."
    name: Literal["botorch", "tpe", "random"] = "botorch"
    trials: Annotated[int, Field(ge=1, le=100_000)] = 10
    batch: Annotated[int, Field(ge=1, le=1000)] = 2
    repeats: Annotated[int, Field(ge=1, le=1000)] = 1
    confirm_seeds: Annotated[int, Field(ge=0, le=1000)] = 5

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.confirm_seeds == 1:
            raise self.refusal(
                "confirm_seeds", "one seed cannot show the spread over seeds, so give 2 or more, or 0 to skip"
            )
