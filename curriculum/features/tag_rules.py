"""spaCy's attribute ruler on whole arrays. Its own matcher, token by token, takes over a third of all annotation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

_READ = ("POS", "DEP", "TAG", "LOWER", "IS_SPACE")
_WRITTEN = _READ[:2]  # all that the syntax features use


class _UnsupportedError(Exception):
    pass


@dataclass(frozen=True)
class _Test:
    offset: int  # from the token that the rule changes
    column: int
    values: NDArray[np.uint64]
    wanted: bool  # whether the token must have one of the values, or none


@dataclass(frozen=True)
class _Rule:
    tests: Sequence[_Test]
    changes: Mapping[int, int]  # by column


@dataclass(frozen=True)
class TagRules:
    """The rules that set a part of speech or a relation. Where several match, the last one stands."""

    rules: Sequence[_Rule]

    @classmethod
    def of(cls, ruler: Any) -> Self | None:
        """None if one of those rules needs more than fixed words, tags and relations; spaCy must then run them."""
        rules = []
        try:
            for entry, attributes in zip(ruler.patterns, ruler.attrs, strict=True):
                changes = {
                    _READ.index(name): attributes[_attribute_id(name)]
                    for name in _WRITTEN
                    if _attribute_id(name) in attributes
                }
                if changes:
                    rules += [_Rule(_tests(p, entry["index"], ruler.vocab.strings), changes) for p in entry["patterns"]]
        except _UnsupportedError:
            return None
        return cls(rules)

    def apply(self, docs: Sequence[Any]) -> None:
        before = np.concatenate([doc.to_array(_READ) for doc in docs]).T.copy()
        owner = np.repeat(np.arange(len(docs)), [len(doc) for doc in docs])
        after = before[: len(_WRITTEN)].copy()
        for rule in self.rules:
            places = np.arange(len(owner))
            for test in rule.tests:
                places = places[(places + test.offset >= 0) & (places + test.offset < len(owner))]
                looked_at = places + test.offset
                passes = np.isin(before[test.column, looked_at], test.values) == test.wanted
                places = places[passes & (owner[looked_at] == owner[places])]
            for column, value in rule.changes.items():
                after[column, places] = value
        starts = np.searchsorted(owner, np.arange(len(docs)))
        for doc, tags in zip(docs, np.split(after[0], starts[1:]), strict=True):
            doc.from_array("POS", tags)
        for place in np.flatnonzero(after[1] != before[1]).tolist():
            docs[owner[place]][place - starts[owner[place]]].dep = after[1, place]


def _attribute_id(name: str) -> int:
    from spacy.attrs import IDS

    return int(IDS[name])


def _tests(pattern: Sequence[Mapping[str, Any]], index: int, strings: Any) -> list[_Test]:
    if not all(pattern) or not -len(pattern) <= index < len(pattern):
        raise _UnsupportedError
    tests = []
    for offset, token in enumerate(pattern, -(index % len(pattern))):
        for name, expected in token.items():
            for operator, values in (expected if isinstance(expected, Mapping) else {"IN": [expected]}).items():
                if name not in _READ or operator not in ("IN", "NOT_IN"):
                    raise _UnsupportedError
                ids = np.array([strings[value] if isinstance(value, str) else value for value in values], np.uint64)
                tests.append(_Test(offset, _READ.index(name), ids, wanted=operator == "IN"))
    return tests
