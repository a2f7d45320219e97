"""What all the parts of a result share."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict

Number = int | float


class Part(BaseModel):
    """A field that was never set is left out of the JSON, and one that is not known here is kept."""

    model_config = ConfigDict(extra="allow", defer_build=True)

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True, warnings=False)

    def update(self, *others: Self) -> Self:
        """Takes the fields that the others have set."""
        for other in others:
            for name in other.model_fields_set:
                setattr(self, name, getattr(other, name))
        return self


class DevAndTest(Part):
    dev: float | None = None
    test: float | None = None

    def on(self, split: str) -> float | None:
        return self.dev if split == "dev" else self.test
