"""The overrides of a command line as people type them.

Hydra's grammar takes `2024.10` for a number, refuses brackets and accents, and suggests nothing for a mistyped key.
"""

import difflib
import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf

from curriculum.config.settings import nested, settings_classes
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.settings import AS_TYPED

_DEFAULTS = "_defaults"  # the config's own copy of them
_SWEEP_FUNCTION = re.compile(r"(choice|range|glob|sort|shuffle)\(.*\)")


OmegaConf.register_new_resolver("first_given", lambda *values: next(filter(None, values)), replace=True)


def as_typed(argument: str, *, sweeping: bool) -> str:
    """An override, quoted where Hydra would otherwise change or refuse a name in it."""
    key, _, value = argument.partition("=")
    name = key.lstrip("+")
    if not value or value[0] == value[-1] in "'\"" or (sweeping and _SWEEP_FUNCTION.fullmatch(value)):
        return argument
    if name in ("out", "hydra.sweep.dir", "hydra.run.dir") and value.startswith(
        "~"
    ):  # Hydra makes a sweep's folder itself
        value = str(Path(value).expanduser())
    forms = _forms_as_typed(_annotations().get(name))
    if dict in forms and (value.startswith("{") or forms == {dict}):
        pattern = r"\{[^{}]*\}"
        return f"{key}={re.sub(pattern, lambda found: _quoted(found[0]), value)}" if "$" not in value else argument
    if tuple in forms and value[0] + value[-1] == "[]":
        lists = re.split(r"(?<=\]),(?=\[)", value) if sweeping else [value]
        return f"{key}=" + ",".join(f"[{_kept(each[1:-1], several=True)}]" for each in lists)
    if forms:
        return f"{key}={_kept(value, several=sweeping)}"
    return argument


def register_keys(hidden: Mapping[str, Any], *, marked: bool) -> None:
    """Gives Hydra the keys and defaults of the settings' dataclasses.

    If `marked`, the config only points at its defaults, so that a key which anything sets can be told, even at its
    default. It then has the `hidden` values too, which a launcher thus takes to its workers.
    """
    defaults = _config()
    node = _marks(defaults, _DEFAULTS) | {_DEFAULTS: defaults} if marked else defaults
    node |= dict(hidden) if marked else {}
    ConfigStore.instance().store(group="keys", name="defaults", node=node, package="_global_")


def given_values(config: DictConfig, overrides: Sequence[str]) -> dict[str, Any]:
    """The values that the command line or a config file has set."""
    typed = {override.partition("=")[0].lstrip("+") for override in overrides}
    written: Any = OmegaConf.to_container(config)
    resolved: Any = OmegaConf.to_container(config, resolve=True)

    def is_given(key: str, value: object) -> bool:
        return key in typed if value is None else value != _mark(f"{_DEFAULTS}.{key}")

    values = {}
    for name, value in written.items():
        if isinstance(written[_DEFAULTS].get(name), dict) and isinstance(value, dict):
            values[name] = {key: resolved[name][key] for key in value if is_given(f"{name}.{key}", value[key])}
        elif not name.startswith("_") and is_given(name, value):
            values[name] = resolved[name]
    # Hydra's dicts cannot have quoted keys, so `as_typed` passes those that hold names as strings.
    for key, annotation in _annotations().items():
        group, _, name = key.rpartition(".")
        holder = values.get(group, {}) if group else values
        if name in holder and dict in _forms_as_typed(annotation):
            holder[name] = _mapping(key, holder[name])
    return values


def nearest_keys(typed: str, groups: Sequence[str]) -> list[str]:
    """A key that is spelt much alike, or else the keys of that name in any group, or else the nearest at all."""
    config = _config()
    keys = [*groups, *config]
    keys += [f"{name}.{key}" for name, group in config.items() if isinstance(group, dict) for key in group]
    in_a_group = [key for key in keys if key.endswith(f".{typed.rpartition('.')[2]}")]
    return difflib.get_close_matches(typed, keys, 1, 0.8) or in_a_group or difflib.get_close_matches(typed, keys, 1)


def _config() -> dict[str, Any]:
    defaults: dict[str, Any] = {}
    for settings in settings_classes():
        for key in settings.field_names():
            defaults.setdefault(key, settings.default_of(key))
    return nested(defaults | {"learner.custom": None})


@cache
def _annotations() -> dict[str, Any]:
    return {key: hint for settings in settings_classes() for key, hint in settings.annotations().items()}


def _forms_as_typed(annotation: Any, form: type = str) -> set[type]:
    """Whether a key takes names as a `str`, in a `tuple` or in a `dict`. It is empty if the key takes none."""
    origin = get_origin(annotation)
    arguments = get_args(annotation)
    if origin is Annotated and AS_TYPED in arguments:
        return {get_origin(arguments[0]) or form}
    form = origin if origin in (tuple, dict) else form
    return {found for argument in arguments for found in _forms_as_typed(argument, form)}


def _marks(defaults: Any, place: str) -> Any:
    """A null needs none, since it says nothing. Hydra also merges a dict into it, which it cannot into a mark."""
    if isinstance(defaults, dict):
        return {key: _marks(value, f"{place}.{key}") for key, value in defaults.items()}
    return None if defaults is None else _mark(place)


def _mark(key: str) -> str:
    return f"${{{key}}}"


def _mapping(key: str, value: Any) -> Any:
    if not (isinstance(value, str) and value.startswith("{")):
        return value
    has_numbers = _forms_as_typed(_annotations()[key]) == {dict}
    entries = [
        entry.rsplit(":", 1) if has_numbers else entry.split(":", 1)
        for entry in value[1:-1].split(",")
        if entry.strip()
    ]
    try:
        return {
            name.strip(" '\"").replace("\\", ""): float(each) if has_numbers else each.strip(" '\"")
            for name, each in entries
        }
    except ValueError:
        raise CurriculumError(f"{key}={value}: write it as {{name:value,name:value}}.") from None


def _kept(value: str, *, several: bool) -> str:
    if several and (not value.strip() or re.search(r"""(^|,)\s*['"]|\\,""", value)):  # the user has quoted them
        return value
    names = [name.strip() for name in value.split(",")] if several else [value]
    return ",".join(name if _survives(name) else _quoted(name) for name in names)


def _survives(name: str) -> bool:
    """Whether Hydra reads it as it is written. It also keeps its own `null` and its escapes."""
    try:
        override = OverridesParser.create().parse_override(f"key={name}")
    except HydraException:
        return False
    value = None if override.is_sweep_override() else override.value()
    if isinstance(value, str):
        return "\\\\" not in name  # it would take the two backslashes of a network path for one
    return name == "null" or (type(value) is int and str(value) == name)


def _quoted(text: str) -> str:
    return str(QuotedString(text, Quote.double).with_quotes())
