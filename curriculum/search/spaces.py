"""What each kind and stage of a search may vary, and the sound points that it starts from."""

import json
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, get_args

from curriculum.corpus.corpus import Corpus
from curriculum.corpus.counting import recounted
from curriculum.features.matrix import unit_length
from curriculum.plans.pacing import Pacing
from curriculum.plans.sampling import budgets
from curriculum.plans.settings import PlanSettings
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.ranges import Choice, Point, Range, Ranges, Space
from curriculum.study.recipe import Recipe

_BOOSTS = Range(0.25, 16, "log")  # how often a further source is read, against the main one
_FILLING = 19  # tokens of a further source for each one of the main source
_MIN_COUNTS = (2, 5, 10, 20)
_MOST_STARTS = 4  # so that the optimiser's model soon takes over
_RATE_FACTOR = 2.5  # how far from the tuned rate the curriculum and its control may move
_PLAN_KEYS = {"plan.sampling": "sampling", "plan.pacing": "order"}  # each with the part that searches it
_NATURAL_ENDS = {"embedding.window": 1, "embedding.epochs": 1, "corpus.min_count": 1, "embedding.negatives": 1}


def order_space(recipe: Recipe, features: Sequence[str], start: Recipe | None = None) -> Space[Recipe]:
    """The paper's space: a weight from -1 to 1 for each feature."""
    weights = _weights_of(start, features)
    starts = [weights] if weights else []
    return Space(
        dict.fromkeys(features, Range()), lambda point: recipe.with_curriculum(order=unit_length(point)), starts
    )


@dataclass(frozen=True)
class Spaces:
    """The spaces of a ladder's stages, from what the user has set and what they left open."""

    default: Recipe  # the settings as given, on text that is shuffled anew for each pass
    corpus: Corpus
    features: Sequence[str]
    parts: Collection[str]  # those of `search.space` that are open
    fixed: Collection[str] = ()  # the keys that the user has set
    asked: Mapping[str, list[Any]] = field(default_factory=dict)  # `search.ranges`
    start: Recipe | None = None  # `recipe=`
    family: str | None = None  # that of the task
    least_dim: int = 1

    @cached_property
    def settings(self) -> Space[Recipe] | None:
        """The learner and its settings, on shuffled text. None if all of them are fixed."""
        ranges = self._learner_ranges()
        single = {
            key: span.values[0] for key, span in ranges.items() if isinstance(span, Choice) and len(span.values) == 1
        }
        base = self._with_values(self.default, single)
        ranges = {key: span for key, span in ranges.items() if key not in single}
        if not ranges and base == self.default:
            return None

        def within(values: Point) -> Point:
            point = {key: values.get(key, self._value(base, key)) for key in ranges}
            return {
                key: ranges[key].nearest(value) if key in self.asked or key in values else value
                for key, value in point.items()
            }

        starts = [within({}), *map(within, base.learner.starts(self.family))]
        if self.start:
            starts.insert(0, {key: self._start_value(key, ranges[key]) for key in ranges})
        distinct = [start for number, start in enumerate(starts) if start not in starts[:number]]

        def build(point: Point) -> Recipe:
            recipe = self._with_values(base, point)
            return self.first_step if recipe == self.default else recipe

        return Space(ranges, build, distinct[:_MOST_STARTS])

    @property
    def first_step(self) -> Recipe:
        """What `job=train` gives, which keeps one shuffle for all its passes.

        Where nothing is tuned, the first step is also the curriculum's control, so it is shuffled anew like one.
        """
        keeps_a_shuffle = self.settings and self.default.learner.has_order
        return self.default.with_curriculum(pacing="sorted") if keeps_a_shuffle else self.default

    @property
    def tunes_rate(self) -> bool:
        return bool(self.settings) and isinstance(self._rate_range, Range)

    def rate(self, recipe: Recipe) -> Space[Recipe]:
        """The control's space: the rate alone, over the range that the curriculum has."""
        rate = recipe.learner.settings.lr
        span = self.rates_near(rate)
        starts = [{"lr": span.nearest(float(f"{rate * factor:.3g}"))} for factor in (0.75, 1.3, 0.55, 1.8)]
        return Space({"lr": span}, lambda point: recipe.with_settings(**point), starts)

    def rates_near(self, rate: float) -> Range:
        whole = self._rate_range
        assert isinstance(whole, Range)
        return Range(max(whole.low, rate / _RATE_FACTOR), min(whole.high, rate * _RATE_FACTOR), "log").including(rate)

    def curriculum(self, recipe: Recipe, parts: Collection[str], *, weights: bool = True) -> Space[Recipe]:
        """Feature weights, and whichever of sampling, sources, order and rate are among the `parts`."""
        features = self.features if weights else ()
        sizes = self.corpus.sizes
        if default_shares := self.corpus.default_shares(recipe.curriculum.tokens):
            sizes = budgets(sizes, default_shares, recipe.curriculum.tokens)
        weight_names = [f"weight {name}" for name in features]
        boosts = [f"boost {name}" for name in list(sizes)[1:]] if "sources" in parts else []
        filling = {f"boost {name}": boost for name, boost in self.filling_boosts(sizes, recipe).items() if boosts}
        ranges: Ranges = dict.fromkeys(weight_names, Range())
        ranges |= {name: _BOOSTS.including(filling.get(name, 1.0)) for name in boosts}
        first: Point = {name: float(name == weight_names[0]) for name in weight_names} | dict.fromkeys(boosts, 1.0)
        if "sampling" in parts:
            ranges["sampling"] = self._asked_range("plan.sampling", Range(0, 3), 0.0)
            first["sampling"] = 0.0
        if "order" in parts:
            ranges["pacing"] = self._asked_range("plan.pacing", self.pacings(), "shuffled")
            first["pacing"] = "shuffled"
        if "rate" in parts:
            ranges["lr"] = self.rates_near(recipe.learner.settings.lr)
            first["lr"] = recipe.learner.settings.lr

        def build(point: Point) -> Recipe:
            built = recipe.with_curriculum(
                sampling=round(point.get("sampling", recipe.curriculum.sampling), 2),
                pacing=point.get("pacing", recipe.curriculum.pacing),
            )
            if "lr" in point:
                built = built.with_settings(lr=point["lr"])
            if any(point[name] for name in weight_names):
                order = {feature: point[name] for feature, name in zip(features, weight_names, strict=True)}
                built = built.with_curriculum(order=unit_length(order))
            if any(point[name] != 1 for name in boosts):
                tokens = {name: size * point.get(f"boost {name}", 1) for name, size in sizes.items()}
                shares = {name: float(f"{count / sum(tokens.values()):.4g}") for name, count in tokens.items()}
                built = built.with_curriculum(sources=shares)
            return built.control() if built.curriculum.pacing == "shuffled" else built

        changes = self._curriculum_starts(parts, weight_names, boosts, filling)
        starts = [{name: ranges[name].nearest((first | change)[name]) for name in ranges} for change in changes]
        return Space(ranges, build, starts)

    def _curriculum_starts(
        self, parts: Collection[str], weight_names: Sequence[str], boosts: Sequence[str], filling: Point
    ) -> list[Point]:
        """The first curricula to try, each as its changes to an even, shuffled reading."""
        changes: list[Point] = [{}]
        if boosts:
            changes += [dict.fromkeys(boosts, 4.0), filling or dict.fromkeys(boosts, 10.0)]
        if "sampling" in parts and filling:
            changes += [filling | {"sampling": 1.5}, filling | {"sampling": 3.0}]
        if "sampling" in parts:
            changes += [{"sampling": 1.5}, {"sampling": 1.5} | dict.fromkeys(weight_names[:3], 1.0)]
        if "order" in parts:
            choice_of_text = changes[1] if len(changes) > 1 else {}
            changes.append(choice_of_text | {"pacing": "last"})
        if self.start and (given := _weights_of(self.start, self.features)):
            plan = {"sampling": self.start.curriculum.sampling, "pacing": self.start.curriculum.pacing}
            changes.insert(0, plan | {f"weight {name}": weight for name, weight in given.items()})
        return changes

    def filling_boosts(self, sizes: Mapping[str, float], recipe: Recipe) -> dict[str, float]:
        """For each further source that could fill the plan without a repeat, the boost at which it nearly does."""
        tokens = recipe.curriculum.tokens
        main, *further = sizes
        large = [name for name in further if tokens and self.corpus.sizes[name] >= tokens and sizes[name]]
        return {name: round(_FILLING * sizes[main] / sizes[name], 2) for name in large}

    def pacings(self) -> Choice:
        return Choice(get_args(Pacing))

    def edges(self, winner: Recipe) -> dict[str, Any]:
        """The settings that the search moved to an end of their range, beyond which a better value might lie."""
        found = {}
        for key, span in self.settings.ranges.items() if self.settings else ():
            value = self._value(winner, key)
            if value in (self._value(self.default, key), _NATURAL_ENDS.get(key, 0)):
                continue
            if isinstance(span, Range):
                at_edge = abs(span.coordinate(value)) > 0.96
            else:
                at_edge = span.ordered and value in (span.values[0], span.values[-1])
            if at_edge:
                found[key] = value
        return found

    def unused_of_start(self, *, searches_curriculum: bool) -> list[str]:
        """What the starting recipe holds that no first trial has."""
        assert self.start
        tried = self.settings.build(self.settings.starts[0]) if self.settings else self.default
        unused = [
            key for key in self._searchable_keys(self.start) if self._value(self.start, key) != self._value(tried, key)
        ]
        has_weights = not isinstance(self.start.curriculum.order, str)
        if has_weights and not (searches_curriculum and _weights_of(self.start, self.features)):
            unused.append("weights")
        return unused

    def check(self) -> None:
        """Refuses, before any trial, a range or a starting recipe that cannot be followed."""
        if self.start and type(self.start.learner) is not type(self.default.learner):
            raise CurriculumError("recipe= is for another kind of learner. Give the search that learner too.")
        for key in self.asked:
            needed = [_PLAN_KEYS[key]] if key in _PLAN_KEYS else ["settings", "learner"]
            if not set(needed) & set(self.parts):
                raise CurriculumError(
                    f"search.ranges has {key}, which is not searched. Add {needed[0]} to search.space."
                )
            if key in _PLAN_KEYS:
                for value in self.asked[key]:
                    PlanSettings.from_mapping({key.removeprefix("plan."): value})
                continue
            for value in self.asked[key]:
                self._check_value(key, value)

    def _check_value(self, key: str, value: Any) -> None:
        try:
            self._value(self.default, key)
        except KeyError:
            raise CurriculumError(
                f"search.ranges: {key} cannot be searched for this learner. It takes keys under embedding., learner, "
                "corpus.lowercase, corpus.min_count, plan.sampling, plan.pacing, and learner.options.NAME for a "
                "keyword that has a default or a value in learner.options."
            ) from None
        try:
            recipe = self._with_values(self.default, {key: value})
            recipe.learner.check(recounted(self.corpus, recipe.vocabulary))
        except CurriculumError as error:
            raise CurriculumError(f"search.ranges: {error}") from None
        if key == "embedding.dim" and value < self.least_dim:
            raise CurriculumError(f"search.ranges: embedding.dim={value} is less than task.dims needs. Raise it.")

    @property
    def _rate_range(self) -> Range | Choice | None:
        return self.settings.ranges.get("embedding.lr") if self.settings else None

    def _learner_ranges(self) -> Ranges:
        learner = self.default.learner
        usual: Ranges = {}
        if "settings" in self.parts:
            usual |= learner.ranges()
        if "settings" in self.parts and learner.trains_corpus_words:
            commonest = int(self.corpus.word_counts.max())
            usual["corpus.lowercase"] = Choice([False, True])
            usual["corpus.min_count"] = Choice([count for count in _MIN_COUNTS if count <= commonest], ordered=True)
        if "learner" in self.parts:
            usual |= learner.variants()
        if isinstance(widths := usual.get("embedding.dim"), Choice):
            usual["embedding.dim"] = replace(widths, values=[dim for dim in widths.values if dim >= self.least_dim])
        ranges = {
            key: span.including(self._value(self.default, key)) for key, span in usual.items() if key not in self.fixed
        }
        for key, value in self._start_changes().items():
            ranges[key] = ranges.get(key, Choice([self._value(self.default, key)])).including(value)
        for key in self.asked.keys() - _PLAN_KEYS:
            ranges[key] = self._asked_range(key, usual.get(key), self._value(self.default, key))
        return dict(sorted(ranges.items()))

    def _asked_range(self, key: str, usual: Range | Choice | None, present: Any) -> Range | Choice:
        """Two numbers are an interval, and any other list is a set of choices."""
        if key not in self.asked:
            assert usual is not None
            return usual
        values = list({json.dumps(value): value for value in self.asked[key]}.values())
        numbers = all(isinstance(value, int | float) and not isinstance(value, bool) for value in values)
        if not numbers:
            return Choice(values)
        if len(self.asked[key]) != 2 or len(values) == 1:
            return Choice(sorted(values), ordered=True)
        low, high = sorted(values)
        whole = isinstance(low, int) and isinstance(high, int) and not isinstance(present, float)
        is_log = low > 0 and (high >= 10 * low or (isinstance(usual, Range) and usual.scale.startswith("log")))
        if whole:
            return Range(low, high, "log integer" if is_log else "integer")
        return Range(float(low), float(high), "log" if is_log else "linear")

    def _start_changes(self) -> Point:
        """The values of the starting recipe that differ from the default's, for the keys that can be searched."""
        if not (self.start and {"settings", "learner"} & set(self.parts)):
            return {}
        theirs = {
            key: self._value(self.start, key) for key in self._searchable_keys(self.start) if key not in self.fixed
        }
        return {key: value for key, value in theirs.items() if value != self._value(self.default, key)}

    def _searchable_keys(self, recipe: Recipe) -> list[str]:
        options = [f"learner.options.{name}" for name in recipe.values().get("learner.options") or ()]
        keys = []
        for key in [*recipe.values(), *options]:
            with suppress(KeyError):
                self._value(self.default, key)
                keys.append(key)
        return keys

    def _start_value(self, key: str, span: Range | Choice) -> Any:
        assert self.start
        value = self._value(self.start, key)
        return span.nearest(value) if key in self.asked else value

    def _value(self, recipe: Recipe, key: str) -> Any:
        if key in self._corpus_values:
            own = getattr(recipe.vocabulary, key.removeprefix("corpus."))
            return self._corpus_values[key] if own is None else own
        return recipe.learner.value(key)

    def _with_values(self, recipe: Recipe, point: Point) -> Recipe:
        vocabulary = {
            key.removeprefix("corpus."): None if point[key] == own else point[key]
            for key, own in self._corpus_values.items()
            if key in point
        }
        learner = recipe.learner.with_values(
            {key: value for key, value in point.items() if key not in self._corpus_values}
        )
        return replace(recipe, learner=learner, vocabulary=replace(recipe.vocabulary, **vocabulary))

    @property
    def _corpus_values(self) -> Point:
        return {"corpus.lowercase": self.corpus.normalisation.lowercase, "corpus.min_count": self.corpus.min_count}


def _weights_of(recipe: Recipe | None, features: Sequence[str]) -> dict[str, float]:
    """A recipe's weight for each of the features, within -1 to 1. It is empty unless they are all that it weighs."""
    order = recipe.curriculum.order if recipe else "shuffled"
    if isinstance(order, str) or not set(order) <= set(features):
        return {}
    largest = max(1.0, *map(abs, order.values()))
    return {name: order.get(name, 0.0) / largest for name in features}
