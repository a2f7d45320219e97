"""The documents of a search. An index never changes, so any number of threads may read one while the next is made."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from curriculum.files.arrays import Arrays, json_array, json_value
from curriculum.tasks.retrieval.segment import Matrix, Segment
from curriculum.text.terms import Analyser

_GROWTH = 4  # a segment is merged into the one before it, unless that has this many times its passages
_LARGE = 20_000  # passages. In a larger index, the mean length is rounded, so that an addition seldom changes it


class Part(NamedTuple):
    segment: Segment
    kept: NDArray[np.bool_]  # [documents]: those that have not been removed or replaced

    @classmethod
    def whole(cls, segment: Segment) -> Self:
        return cls(segment, np.ones(len(segment.ids), bool))


@dataclass(frozen=True, eq=False)
class Index:
    analyser: Analyser
    parts: tuple[Part, ...]
    share: float = 0.0  # of BM25 in a score
    added: int = 0  # passages, since the vectors were trained

    def __len__(self) -> int:
        return sum(int(np.count_nonzero(kept)) for _, kept in self.parts)

    def __contains__(self, name: str) -> bool:
        return any(kept[segment.places[name]] for segment, kept in self.parts if name in segment.places)

    def with_segment(self, new: Segment) -> Self:
        """Each of its documents takes the place of any that has its id."""
        parts = [*self.without(new.ids).parts, Part.whole(new)]
        while len(parts) > 1 and len(parts[-2].segment.vectors) < _GROWTH * len(parts[-1].segment.vectors):
            parts[-2:] = [Part.whole(Segment.merged(parts[-2:]))]
        unseen = sum(int(size) for name, size in zip(new.ids, np.diff(new.starts), strict=True) if name not in self)
        return replace(self, parts=tuple(parts), added=self.added + max(unseen, 1))

    def without(self, names: Iterable[str]) -> Self:
        names = list(names)
        parts = []
        for segment, kept in self.parts:
            if places := [segment.places[name] for name in names if name in segment.places]:
                kept = kept.copy()
                kept[places] = False
            parts.append(Part(segment, kept))
        return replace(self, parts=tuple(parts))

    @cached_property
    def kept_passages(self) -> list[NDArray[np.bool_] | None]:
        """By part. None stands for all."""
        return [None if kept.all() else kept[segment.owners] for segment, kept in self.parts]

    @cached_property
    def passages(self) -> int:
        return sum(map(len, self._lengths))

    @cached_property
    def mean_length(self) -> float:
        mean = max(sum(float(lengths.sum()) for lengths in self._lengths) / max(self.passages, 1), 1e-9)
        return float(f"{mean:.2g}") if self.passages > _LARGE else mean

    def frequency(self, term: str) -> int:
        """The number of passages that have a term."""
        found = 0
        for (segment, _), kept in zip(self.parts, self.kept_passages, strict=True):
            passages = segment.counts.indices[segment.postings(term)]
            found += len(passages) if kept is None else int(np.count_nonzero(kept[passages]))
        return found

    def arrays(self) -> Arrays:
        """As one segment, without what was removed."""
        is_whole = len(self.parts) == 1 and self.parts[0].kept.all()
        segment = self.parts[0].segment if is_whole else Segment.merged(self.parts)
        facts = {"analyser": asdict(self.analyser), "share": self.share, "added": self.added}
        return segment.arrays() | {"index": json_array(facts)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        facts = json_value(arrays["index"])
        parts = (Part.whole(Segment.from_arrays(arrays)),)
        return cls(Analyser.from_json(facts["analyser"]), parts, facts["share"], facts["added"])

    @property
    def _lengths(self) -> list[Matrix]:
        pairs = zip(self.parts, self.kept_passages, strict=True)
        return [segment.lengths if kept is None else segment.lengths[kept] for (segment, _), kept in pairs]
