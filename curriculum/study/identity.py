"""What a study is bound to, and what a run with another identity means for it."""

import json
import re
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from curriculum.corpus.settings import TASK

# No result follows these keys.
PLACES = frozenset({"job", "out", "workers", "logger", "data_dir", "cache_dir", "executor.name", "executor.address"})
Identity = dict[str, Any]  # what a run's results depend on, by name

WITHHELD = "paragraphs withheld"
GIVEN_KEYS = "keys given"
PEEKED = "seeds added after a look at test"
SEEDS = ("search.confirm_seeds", "compare.contrast_seeds")
_MAY_CHANGE = (WITHHELD, GIVEN_KEYS)  # trainings' keys cover the first, and other entries the effects of the second
MAY_GROW = ("search.trials", "search.minutes", *SEEDS)
# These follow from the inputs by our own code, so two versions cannot be compared by them.
_DERIVED = re.compile(r"searched|recipe (\d+|\(start\))|.* \((values|code|tokens and vocabulary|tokeniser)\)")
_CHECKSUM = re.compile("[0-9a-f]{16}")
_NOT_VALUES = re.compile(r"task\.(name|train|dev|test|documents|unlabelled|custom)|embedding\.init|export\.rotation")


class Change(NamedTuple):
    name: str
    before: Any
    now: Any

    def __str__(self) -> str:
        if _CHECKSUM.search(json.dumps(self.now)) and _CHECKSUM.search(json.dumps(self.before)):
            return f"{self.name} changed"
        return f"{self.name} was {json.dumps(self.before)} and is now {json.dumps(self.now)}"

    @property
    def is_version(self) -> bool:
        return self.name.endswith("version")

    @property
    def extends(self) -> bool:
        """Whether it raises a count of trials, minutes or seeds. None stands for no limit."""
        if self.name not in MAY_GROW or self.before is None:
            return False
        return self.name != "search.minutes" if self.now is None else bool(self.now > self.before)


def changes(stored: Identity, identity: Identity, set_keys: Collection[str] = ()) -> list[Change]:
    """How a run differs from a study. A key that the study lacks counts only among `set_keys`."""
    if not stored:
        return []
    identity = json.loads(json.dumps(identity))
    shared = [name for name in identity if (name in stored or name in set_keys) and name not in _MAY_CHANGE]
    return [Change(name, stored.get(name), identity[name]) for name in shared if stored.get(name) != identity[name]]


def is_derived(name: str, identity: Identity) -> bool:
    if name == "corpus (contents)":  # a task's own text follows from how we split it
        return TASK in (identity.get("corpus (sources)") or [identity.get("corpus.name")])
    return _DERIVED.fullmatch(name) is not None


def defaults_taken(stored: Mapping[str, Any]) -> dict[str, Any]:
    """The values, by key, that a study took without their being given. It keeps them if the defaults change."""
    values = {key: value for key, value in stored.items() if "." in key and not _NOT_VALUES.fullmatch(key)}
    values["learner.name"] = stored.get("learner")
    values["order" if isinstance(stored.get("order"), str) else "weights"] = stored.get("order")
    values |= {f"vocabulary.{name}": value for name, value in (stored.get("vocabulary") or {}).items()}
    given = set(stored.get(GIVEN_KEYS, ()))
    if "weights_from" in given:
        given.add("weights")
    return {key: value for key, value in values.items() if key not in given and value is not None}
