"""The overrides of a command line as people type them.

Hydra's grammar takes `2024.10` for a number, refuses brackets and accents, and suggests nothing for a mistyped key.
"""

import difflib
import re
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import Any

import yaml
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf

from curriculum.runtime.errors import CurriculumError

_NAMES = re.compile(  # keys whose values are paths or the names of columns
    r"out|(data|cache)_dir|vectors|runs|weights_from|recipe|model|input|export\.rotation|embedding\.init"
    r"|learner\.(custom|teacher|prompt)|dimensions\.custom|corpus\.(path|text_field)"
    r"|task\.(train|documents|unlabelled|\w+_column)"
    r"|features\.(table|aoa|concreteness|mrc|titles|wordnet|pipeline)"
)
_LISTS_OF_NAMES = re.compile(r"corpus\.add|recipes|task\.(dev|test)|features\.(names|custom)|truncate\.methods")
_DEFAULTS = "_defaults"  # the config's own copy of them
_NUMBERS_BY_NAME = ("plan.sources", "weights")
_SWEEP_FUNCTION = re.compile(r"(choice|range|glob|sort|shuffle)\(.*\)")


def as_typed(argument: str, *, sweeping: bool) -> str:
    """An override, quoted where Hydra would otherwise change or refuse a name in it."""
    key, _, value = argument.partition("=")
    name = key.lstrip("+")
    if not value or value[0] == value[-1] in "'\"" or (sweeping and _SWEEP_FUNCTION.fullmatch(value)):
        return argument
    if name == "out" and value.startswith("~"):  # Hydra makes a sweep's folder itself
        value = str(Path(value).expanduser())
    if name in _NUMBERS_BY_NAME:
        pattern = r"\{[^{}]*\}"
        return f"{key}={re.sub(pattern, lambda found: _quoted(found[0]), value)}" if "$" not in value else argument
    if _LISTS_OF_NAMES.fullmatch(name) and value[0] + value[-1] == "[]":
        lists = re.split(r"(?<=\]),(?=\[)", value) if sweeping else [value]
        return f"{key}=" + ",".join(f"[{_kept(each[1:-1], several=True)}]" for each in lists)
    if _NAMES.fullmatch(name) or _LISTS_OF_NAMES.fullmatch(name):
        return f"{key}={_kept(value, several=sweeping)}"
    return argument


def mark_defaults() -> None:
    """Has the config point at its defaults, so that a key which anything sets can be told, even at its default."""
    defaults = {key: value for key, value in _config().items() if key not in ("defaults", "hydra")}
    marks = _marks(defaults, _DEFAULTS) | {_DEFAULTS: defaults}
    ConfigStore.instance().store(group="marks", name="defaults", node=marks, package="_global_")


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
        elif name != _DEFAULTS and is_given(name, value):
            values[name] = resolved[name]
    # Hydra's dicts cannot have quoted keys, so `as_typed` passes those that hold names as strings.
    for group, name, key in ((values, "weights", "weights"), (values["plan"], "sources", "plan.sources")):
        if name in group:
            group[name] = _mapping(key, group[name])
    return values


def sweep_folder(arguments: Sequence[str]) -> Path | None:
    """The `out=` of a sweep, unless that is swept too."""
    given = [argument for argument in arguments if argument.lstrip("+").startswith("out=")]
    override = OverridesParser.create().parse_override(given[-1])
    return None if override.is_sweep_override() else Path(str(override.value()))


def nearest_keys(typed: str, groups: Sequence[str]) -> list[str]:
    """A key that is spelt much alike, or else the keys of that name in any group, or else the nearest at all."""
    config = _config()
    keys = [*groups, *config]
    keys += [f"{name}.{key}" for name, group in config.items() if isinstance(group, dict) for key in group]
    in_a_group = [key for key in keys if key.endswith(f".{typed.rpartition('.')[2]}")]
    return difflib.get_close_matches(typed, keys, 1, 0.8) or in_a_group or difflib.get_close_matches(typed, keys, 1)


def _config() -> dict[str, Any]:
    return dict(yaml.safe_load(resources.files("curriculum.conf").joinpath("config.yaml").read_bytes()))


def _marks(defaults: dict[str, Any], place: str) -> dict[str, Any]:
    """A null needs none, since it says nothing. Hydra also merges a dict into it, which it cannot into a mark."""
    present = {key: value for key, value in defaults.items() if value is not None}
    return {
        key: _marks(value, f"{place}.{key}") if isinstance(value, dict) else _mark(f"{place}.{key}")
        for key, value in present.items()
    }


def _mark(key: str) -> str:
    return f"${{{key}}}"


def _mapping(key: str, value: Any) -> Any:
    if not (isinstance(value, str) and value.startswith("{")):
        return value
    entries = [entry.rpartition(":") for entry in value[1:-1].split(",") if entry.strip()]
    try:
        return {name.strip(" '\"").replace("\\", ""): float(number) for name, _, number in entries}
    except ValueError:
        raise CurriculumError(f"{key}={value}: write it as {{name:number,name:number}}.") from None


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
