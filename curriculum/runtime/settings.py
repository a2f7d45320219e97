"""Frozen settings that check themselves against their annotations."""

import difflib
import os
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cache
from typing import Annotated, Any, ClassVar, Self, get_type_hints

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from curriculum.runtime.errors import CurriculumError

Count = Annotated[int, Field(ge=1, le=2**62)]
Seed = Annotated[int, Field(ge=0, le=2**62)]


@dataclass(frozen=True)
class Settings:
    """Parent of every group of settings. A bad value is reported under its command-line key."""

    prefix: ClassVar[str] = ""
    set_elsewhere: ClassVar[tuple[str, ...]] = ()  # fields that have no key under the prefix

    def __post_init__(self) -> None:
        group: type = type(self)
        for name, (hint, adapter) in _adapters(group).items():
            value = _plain(getattr(self, name))
            if isinstance(value, bool) and "bool" not in str(hint):
                raise self.refusal(name, "it is not a switch, so give a value other than true or false")
            try:
                object.__setattr__(self, name, adapter.validate_python(value))
            except ValidationError as error:
                raise self.refusal(
                    name, error.errors()[0]["msg"].replace("Input", "it").replace("tuple", "list")
                ) from None

    @classmethod
    def from_mapping(cls, values: object) -> Self:
        """From a dict of its keys, or the name of its choice. Groups within it may be given so too."""
        if isinstance(values, cls):
            return values
        if isinstance(values, str) and hasattr(cls, "name"):
            values = {"name": values}
        if not isinstance(values, Mapping):
            raise CurriculumError(
                f"{cls.prefix[:-1]}={values}: it is a group of settings. Set one, as in {cls.prefix}KEY=VALUE."
            )
        known = [entry.name for entry in fields(cls) if entry.name not in cls.set_elsewhere]
        for name in values:
            if name not in known:
                near = difflib.get_close_matches(str(name), known, 1)
                advice = f"Did you mean {cls.prefix}{near[0]}?" if near else "See --help for the settings."
                raise CurriculumError(f"{cls.prefix}{name} is not a setting. {advice}")
        hints = get_type_hints(cls)
        nested = {name for name in values if isinstance(hints[name], type) and issubclass(hints[name], Settings)}
        return cls(
            **{name: hints[name].from_mapping(value) if name in nested else value for name, value in values.items()}
        )

    def changed(self) -> dict[str, Any]:
        """The fields that are not at their defaults."""
        default = vars(type(self)())
        return {name: value for name, value in vars(self).items() if value != default[name]}

    def refusal(self, name: str, reason: str) -> CurriculumError:
        """The error for a bad value of one field."""
        value = getattr(self, name)
        return CurriculumError(f"{self.prefix}{name}={list(value) if isinstance(value, tuple) else value}: {reason}.")


def _plain(value: object) -> object:
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


@cache
def _adapters(settings: Any) -> dict[str, tuple[Any, TypeAdapter[Any]]]:
    hints = get_type_hints(settings, include_extras=True)
    config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)
    return {
        field.name: (hints[field.name], TypeAdapter(hints[field.name], config=config))
        for field in fields(settings)
        if not (isinstance(hints[field.name], type) and issubclass(hints[field.name], Settings))
    }
