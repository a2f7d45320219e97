"""The settings under `plan.`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from curriculum.plans.pacing import Pacing
from curriculum.runtime.settings import ByName, Count, Settings


@dataclass(frozen=True, kw_only=True)
class PlanSettings(Settings):
    """How paragraph scores decide what is read, how often, and when."""

    prefix = "plan."

    sampling: Annotated[float, Field(ge=0, le=100)] = 0.0
    max_repeats: Annotated[int, Field(ge=1, le=10_000)] = 8
    tokens: Count | None = None
    sources: ByName | None = None
    pacing: Pacing = "sorted"
    order_weights: Annotated[ByName, Field(min_length=1)] | None = None
    pooled: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.order_weights and self.pacing == "shuffled":
            raise self.refusal("order_weights", "plan.pacing=shuffled has no order, so leave out one or the other")
        if self.sources is not None and (min(self.sources.values(), default=0) < 0 or not any(self.sources.values())):
            raise self.refusal(
                "sources", "shares must not be negative or all zero. Give each source's share of the tokens"
            )

    def check(self, sizes: Mapping[str, int]) -> None:
        """Against the tokens of each source."""
        shares = self.sources or {}
        if unknown := [name for name in shares if name not in sizes]:
            raise self.refusal("sources", f"there is no source {unknown[0]}. The sources are {', '.join(sizes)}")
        if shares and len(sizes) == 1:
            raise self.refusal("sources", "there is only one source. Give more with corpus.add")
        if len(shares) < len(sizes) and sum(shares.values()) > 1 + 1e-9:
            raise self.refusal("sources", f"they leave less than nothing for the rest. Name all of {', '.join(sizes)}")
        if (self.tokens or 0) > 1000 * sum(sizes.values()):
            raise self.refusal("tokens", "that is over 1,000 times the corpus. Lower it, and raise embedding.epochs")
