"""Frozen settings that check themselves against their annotations."""

import difflib
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from functools import cache
from typing import Annotated, Any, ClassVar, Self, get_type_hints

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from curriculum.runtime.errors import CurriculumError

Count = Annotated[int, Field(ge=1, le=2**62)]
# The command line takes these as they are typed, where Hydra's grammar would read a number or refuse a character.
AS_TYPED = "as typed"
Name = Annotated[str, AS_TYPED]  # a path, or the name of a column or a function
ByName = Annotated[dict[str, float], AS_TYPED]  # a number for each name
Seed = Annotated[int, Field(ge=0, le=2**62)]
NO_KEY = "no key"  # in the metadata of a field that no user sets
CHOICES = ("corpus", "features", "task", "search", "learner", "dimensions", "executor")  # the groups that have a name


@dataclass(frozen=True)
class Settings:
    """Parent of every group of settings. A bad value is reported under its command-line key.

    A field's key is the prefix and its name, unless its metadata has a `key`.
    """

    prefix: ClassVar[str] = ""
    _passed: ClassVar[frozenset[str]]

    def __new__(cls, **values: Any) -> Self:
        settings = super().__new__(cls)
        object.__setattr__(settings, "_passed", frozenset(values))
        return settings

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
    def field_names(cls) -> dict[str, str]:
        """The name of each field that is not a group itself, by its key."""
        group: type = cls
        return {each.metadata.get("key", cls.prefix + each.name): each.name for each in _plain_fields(group)}

    @classmethod
    def annotations(cls) -> dict[str, Any]:
        """The type of each field, by its key."""
        group: type = cls
        return {key: _adapters(group)[name][0] for key, name in cls.field_names().items()}

    @classmethod
    def default_of(cls, key: str) -> Any:
        return next(each.default for each in fields(cls) if each.name == cls.field_names()[key])

    @classmethod
    def from_keys(cls, values: Mapping[str, Any], **groups: Any) -> Self:
        """From those of the values whose keys are its own, and any groups within it."""
        return cls(**{name: values[key] for key, name in cls.field_names().items() if key in values}, **groups)

    @classmethod
    def from_mapping(cls, values: Any) -> Self:
        """From the settings themselves, a dict of their fields, or the name of their choice."""
        if isinstance(values, cls):
            return values
        keyed = keyed_values(cls.prefix[:-1], values)
        for key in keyed.keys() - cls.field_names().keys():
            raise unknown_key(key, cls.field_names())
        return cls.from_keys(keyed)

    def by_key(self) -> dict[str, Any]:
        """Every value, with those of the groups within it."""
        values = {key: getattr(self, name) for key, name in self.field_names().items()}
        for group in self.groups():
            values |= group.by_key()
        return values

    def given(self) -> dict[str, Any]:
        """The values that it was made with, by key, even where they equal the defaults."""
        is_copy = len(self._passed) == len(fields(self))  # `dataclasses.replace` passes every field
        names = self.changed().keys() if is_copy else self._passed
        values = {key: getattr(self, name) for key, name in self.field_names().items() if name in names}
        for group in self.groups():
            values |= group.given()
        return values

    def groups(self) -> list["Settings"]:
        return [value for each in fields(self) if isinstance(value := getattr(self, each.name), Settings)]

    def changed(self) -> dict[str, Any]:
        """The fields that are not at their defaults, by name."""
        default = type(self)()
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return {name: value for name, value in values.items() if value != getattr(default, name)}

    def refusal(self, name: str, reason: str) -> CurriculumError:
        """The error for a bad value of one field."""
        key = next(key for key, its_name in self.field_names().items() if its_name == name)
        return refusal(key, getattr(self, name), reason)


def refusal(key: str, value: object, reason: str) -> CurriculumError:
    return CurriculumError(f"{key}={list(value) if isinstance(value, tuple) else value}: {reason}.")


def refuse_others_keys(
    values: Mapping[str, Any], own: type[Settings], others: Mapping[str, type[Settings]], group: str
) -> None:
    """Refuses a key that only another choice of `group=` takes, unless it is at that choice's default."""
    for key in sorted(values.keys() - own.field_names().keys()):
        takers = {name: other for name, other in others.items() if key in other.field_names()}
        if not takers:
            raise unknown_key(key, (known for each in (own, *others.values()) for known in each.field_names()))
        if values[key] is not None and all(values[key] != other.default_of(key) for other in takers.values()):
            raise refusal(key, values[key], f"it applies only to {group}={', '.join(takers)}, so leave it out")


def unknown_key(key: str, known: Iterable[str]) -> CurriculumError:
    near = difflib.get_close_matches(key, list(known), 1)
    advice = f"Did you mean {near[0]}?" if near else "See --help for the settings."
    return CurriculumError(f"{key} is not a setting. {advice}")


def keyed_values(group: str, values: object) -> dict[str, Any]:
    """What was given for a group, by key. It may be settings, a dict of their fields, or the name of a choice."""
    if isinstance(values, Settings):
        return values.given()
    if isinstance(values, str) and group in CHOICES:
        return {f"{group}.name": values}
    if not isinstance(values, Mapping):
        raise CurriculumError(f"{group}={values}: it is a group of settings. Set one, as in {group}.KEY=VALUE.")
    return {f"{group}.{name}": value for name, value in values.items()}


def _plain(value: object) -> object:
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {name: os.fspath(item) if isinstance(item, os.PathLike) else item for name, item in value.items()}
    return os.fspath(value) if isinstance(value, os.PathLike) else value


@cache
def _plain_fields(settings: Any) -> list[Any]:
    hints = get_type_hints(settings)
    groups = {name for name, hint in hints.items() if isinstance(hint, type) and issubclass(hint, Settings)}
    return [each for each in fields(settings) if each.name not in groups and NO_KEY not in each.metadata]


@cache
def _adapters(settings: Any) -> dict[str, tuple[Any, TypeAdapter[Any]]]:
    hints = get_type_hints(settings, include_extras=True)
    config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)
    return {
        each.name: (hints[each.name], TypeAdapter(hints[each.name], config=config)) for each in _plain_fields(settings)
    }
