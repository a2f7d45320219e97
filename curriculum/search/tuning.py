"""The space of a search's first step: the learner and its settings, on shuffled text."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from curriculum.corpus.corpus import Corpus
from curriculum.corpus.counting import recounted
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.ranges import Choice, Point, Ranges, Space, range_of
from curriculum.study.recipe import Recipe

_MOST_STARTS = 4  # so that the optimiser's model soon takes over
_NATURAL_ENDS = {"embedding.window": 1, "embedding.epochs": 1, "corpus.min_count": 1, "embedding.negatives": 1}


@dataclass(frozen=True)
class Tuning:
    """What the user has set, and what they have left open."""

    default: Recipe  # the settings as given, on text that is shuffled anew for each pass
    corpus: Corpus
    parts: Collection[str]  # those of `search.space`
    fixed: Collection[str] = ()  # the keys that the user has set
    asked: Mapping[str, list[Any]] = field(default_factory=dict)  # `search.ranges`, without the plan's
    start: Recipe | None = None  # `recipe=`
    family: str | None = None  # that of the task
    least_dim: int = 1

    @cached_property
    def space(self) -> Space[Recipe] | None:
        """None if every setting is fixed."""
        ranges = self._ranges()
        single = {
            key: span.values[0] for key, span in ranges.items() if isinstance(span, Choice) and not span.values[1:]
        }
        base = self.default.with_values(single, self.corpus)
        ranges = {key: span for key, span in ranges.items() if key not in single}
        if not ranges and base == self.default:
            return None

        def within(values: Point) -> Point:
            point = base.searchable(self.corpus) | values
            return {
                key: span.nearest(point[key]) if key in {*self.asked, *values} else point[key]
                for key, span in ranges.items()
            }

        def build(point: Point) -> Recipe:
            recipe = base.with_values(point, self.corpus)
            return self.first_step if recipe == self.default else recipe

        starts = [within({}), *map(within, base.learner.tuner.starts(self.family))]
        if self.start:
            starts.insert(0, within(self._start_changes()))
        distinct = [start for number, start in enumerate(starts) if start not in starts[:number]]
        return Space(ranges, build, distinct[:_MOST_STARTS])

    @property
    def first_step(self) -> Recipe:
        """What `job=train` gives, which keeps one shuffle for all its passes.

        Where nothing is tuned, the first step is also the curriculum's control, so it is shuffled anew like one.
        """
        keeps_a_shuffle = self.space and self.default.learner.settings.has_order
        return self.default.with_curriculum(pacing="sorted") if keeps_a_shuffle else self.default

    def edges(self, winner: Recipe) -> Point:
        """The settings that the search moved to an end of their range, beyond which a better value might lie."""
        values = winner.searchable(self.corpus)
        ranges = self.space.ranges if self.space else {}
        moved = [key for key in ranges if values[key] not in (self._defaults[key], _NATURAL_ENDS.get(key, 0))]
        return {key: values[key] for key in moved if ranges[key].is_edge(values[key])}

    def untried_of_start(self) -> list[str]:
        """The keys of the starting recipe whose values no first trial has."""
        assert self.start
        first = self.space.build(self.space.starts[0]) if self.space else self.default
        tried = first.searchable(self.corpus)
        return [key for key, value in self.start.searchable(self.corpus).items() if value != tried.get(key, value)]

    def check(self) -> None:
        """Refuses, before any trial, a range or a starting recipe that cannot be followed."""
        if self.start and type(self.start.learner) is not type(self.default.learner):
            raise CurriculumError("recipe= is for another kind of learner. Give the search that learner too.")
        for key, values in self.asked.items():
            if not {"settings", "learner"} & set(self.parts):
                raise CurriculumError(f"search.ranges has {key}, which is not searched. Add settings to search.space.")
            try:
                self._check_range(key, values)
            except CurriculumError as error:
                raise CurriculumError(f"search.ranges: {error}") from None

    def _check_range(self, key: str, values: list[Any]) -> None:
        if key not in self._defaults:
            keys = ", ".join([*self._defaults, "plan.sampling", "plan.pacing"])
            raise CurriculumError(f"{key} cannot be searched for this learner. It takes {keys}.")
        settings = self.default.learner.settings
        if reason := settings.idle_fields().get(settings.field_names().get(key, "")):
            raise CurriculumError(f"{key} cannot be searched: {reason}. Leave it out.")
        for value in values:
            recipe = self.default.with_values({key: value}, self.corpus)
            recipe.learner.check(recounted(self.corpus, recipe.vocabulary))
            if key == "embedding.dim" and value < self.least_dim:
                raise CurriculumError(f"embedding.dim={value} is less than task.dims needs. Raise it.")

    @cached_property
    def _defaults(self) -> Point:
        return self.default.searchable(self.corpus)

    def _ranges(self) -> Ranges:
        learner = self.default.learner
        usual: Ranges = {}
        if "settings" in self.parts:
            usual |= learner.tuner.ranges(self.corpus)
        if "learner" in self.parts:
            usual |= learner.tuner.variants()
        if isinstance(widths := usual.get("embedding.dim"), Choice):
            usual["embedding.dim"] = replace(widths, values=[dim for dim in widths.values if dim >= self.least_dim])
        ranges = {key: span.including(self._defaults[key]) for key, span in usual.items() if key not in self.fixed}
        for key, value in self._start_changes().items():
            ranges[key] = ranges.get(key, Choice([self._defaults[key]])).including(value)
        for key, values in self.asked.items():
            ranges[key] = range_of(values, usual.get(key), self._defaults[key])
        return dict(sorted(ranges.items()))

    def _start_changes(self) -> Point:
        """The values of the starting recipe that differ from the default's, for the keys that can be searched."""
        if not (self.start and {"settings", "learner"} & set(self.parts)):
            return {}
        theirs = self.start.searchable(self.corpus)
        return {
            key: theirs[key]
            for key, ours in self._defaults.items()
            if key not in self.fixed and theirs.get(key, ours) != ours
        }
