"""The one splitter. Near copies stay together, documents stay whole, and each class has its share of each part."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.seeds import generator
from curriculum.text.near_copies import copy_groups, near_copy_groups, numbers_of

Item = TypeVar("Item")

_ENOUGH_DOCUMENTS = 10
_WHOLE_CLASS = 0.9  # of its texts
_ENOUGH_TEXTS = 5  # for a class to be split though it is all near copies


@dataclass(frozen=True)
class Splitter:
    groups: NDArray[np.int64]  # each item's, numbered from 0. A group is never divided
    classes: list[set[str]]  # each group's

    @classmethod
    def of(
        cls, texts: Sequence[str], classes: Sequence[Collection[str]] = (), documents: Sequence[str | None] = ()
    ) -> Self:
        """From each item's text, and any classes and document that it has."""
        document_of = document_numbers(documents or [None] * len(texts)).tolist()
        parts: list[list[str]] = [[] for _ in set(document_of)]
        its_classes: list[set[str]] = [set() for _ in parts]
        for document, text, names in zip(document_of, texts, classes or [()] * len(texts), strict=True):
            parts[document].append(text)
            its_classes[document].update(names)
        groups = _groups(list(map(" ".join, parts)), its_classes)
        by_group: list[set[str]] = [set() for _ in range(groups.max(initial=-1) + 1)]
        for group, names in zip(groups.tolist(), its_classes, strict=True):
            by_group[group] |= names
        return cls(groups[document_of], by_group)

    def hold_out(
        self, items: Sequence[Item], names: Sequence[str], share: float, seed: int, source: str, rest: str = "train"
    ) -> dict[str, list[Item]]:
        """A seeded share of the groups for each of `names`. A class that is too small to split stays in the `rest`."""
        sizes = self._sizes
        staying: set[str] = set()
        free = []
        for group in self._order(generator(seed, "split")):
            classes = self.classes[group]
            if classes <= staying and all(sizes[name] > len(names) for name in classes):
                free.append(group)
            else:
                staying |= classes
        size = min(max(1, round(share * len(self.classes))), (len(free) - (not staying)) // len(names))
        if size < 1:
            raise CurriculumError(
                f"{source} has only {len(self.classes)} different text(s), apart from near copies, which is too few "
                f"{'of each class ' if sizes else ''}to split. Give more."
            )
        count = size * len(names)
        part_of = {free[(2 * n + 1) * len(free) // (2 * count)]: names[n % len(names)] for n in range(count)}
        parts: dict[str, list[Item]] = {name: [] for name in (rest, *names)}
        for item, group in zip(items, self.groups.tolist(), strict=True):
            parts[part_of.get(group, rest)].append(item)
        return parts

    def folds(self, items: Sequence[Item], count: int, seed: int = 0) -> list[list[Item]]:
        """Seeded parts, with about equally many groups."""
        part_of = {group: place % count for place, group in enumerate(self._order(generator(count + seed, "folds")))}
        parts: list[list[Item]] = [[] for _ in range(count)]
        for item, group in zip(items, self.groups.tolist(), strict=True):
            parts[part_of[group]].append(item)
        return parts

    @property
    def _sizes(self) -> Counter[str]:
        """The number of groups that have each class."""
        return Counter(name for classes in self.classes for name in classes)

    def _order(self, rng: np.random.Generator) -> list[int]:
        """The groups by their rarest class, and within that at random."""
        sizes = self._sizes
        last = len(self.classes) + 1, ""
        rarest = [min(((sizes[name], name) for name in classes), default=last) for classes in self.classes]
        return sorted(rng.permutation(len(self.classes)).tolist(), key=rarest.__getitem__)


def document_numbers(documents: Sequence[str | None]) -> NDArray[np.int64]:
    """Each item's document, numbered from 0. Where too few are marked, each item stands alone."""
    return numbers_of(documents) if len(set(documents)) >= _ENOUGH_DOCUMENTS else np.arange(len(documents))


def _groups(texts: Sequence[str], classes: Sequence[Collection[str]]) -> NDArray[np.int64]:
    """Where a whole class is one template, that wording is the class, so only its copies stay together."""
    groups = near_copy_groups(texts)
    sizes = Counter(name for names in classes for name in names)
    shared = Counter((group, name) for group, names in zip(groups.tolist(), classes, strict=True) for name in names)
    whole = [
        group for (group, name), count in shared.items() if count >= max(_WHOLE_CLASS * sizes[name], _ENOUGH_TEXTS)
    ]
    members = np.flatnonzero(np.isin(groups, whole))
    groups[members] = len(groups) + copy_groups([texts[member] for member in members.tolist()])
    return numbers_of(groups.tolist())
