"""The feature matrix, and the paragraph scores that weights give."""

import functools
import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from curriculum.features.settings import FeatureSettings
from curriculum.plans.orders import in_range, z_normalise
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import log

_NEAR_DUPLICATE = 0.98
_LOW_COVERAGE = 50  # percent of words; English text has about 85


@dataclass(frozen=True, eq=False, repr=False)
class Features:
    """Raw values [paragraphs] by feature name."""

    values: Mapping[str, NDArray[np.float64]]
    facts: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # by feature, in percent
    checksums: Mapping[str, str] = field(default_factory=dict)  # of the lexicons, by file
    settings: FeatureSettings = field(default_factory=FeatureSettings)

    def __repr__(self) -> str:
        return f"Features({', '.join(self.names)})"

    @property
    def names(self) -> list[str]:
        return list(self.values)

    @functools.cached_property
    def normalised(self) -> dict[str, NDArray[np.float64]]:
        return {name: z_normalise(column) for name, column in self.values.items()}

    def scores(self, weights: Mapping[str, float]) -> NDArray[np.float64]:
        """wᵀφ for each paragraph, over z-normalised features. The highest is trained first."""
        check_weights(weights, self.names)
        weights = dict(zip(weights, in_range(np.array(list(weights.values()), dtype=np.float64)).tolist(), strict=True))
        # Column by column in name order: BLAS may round equal rows differently, which would break their tie.
        return functools.reduce(np.add, (weights[name] * self.normalised[name] for name in sorted(weights)))

    def warn(self) -> None:
        """Warns of features that cannot help a search."""
        varying = {name: column for name, column in self.normalised.items() if column.any()}
        for name in self.names:
            if name not in varying:
                log.warning(
                    f"The feature {name} is constant, so its weight does nothing. Leave it out of features.names."
                )
        for first, second in itertools.combinations(varying, 2):
            if abs(r := float(varying[first] @ varying[second]) / len(varying[first])) > _NEAR_DUPLICATE:
                log.warning(
                    f"The features {first} and {second} are near-duplicates (r = {r:.3f}), so their separate weights "
                    "mean little. Consider leaving one out of features.names."
                )
        for name, facts in self.facts.items():
            # Only nouns and verbs have supersenses, and they are about half of all words.
            if facts.get("coverage", 100) < _LOW_COVERAGE / (2 if name.endswith("_frequency") else 1):
                log.warning(
                    f"The lexicon of {name} has a coverage of only {facts['coverage']:.0f}% of the corpus's words. The "
                    "default lexicons are English: give your own, or leave the feature out."
                )


def check_weights(weights: Mapping[str, float], names: Sequence[str]) -> None:
    if unknown := [name for name in weights if name not in names]:
        raise CurriculumError(f"weights: there is no feature {unknown[0]}. The features are {', '.join(names)}.")
    if not any(weights.values()) or not all(map(math.isfinite, weights.values())):
        raise CurriculumError("weights: they must be finite and not all zero. For a random order, use order=shuffled.")


def unit_length(weights: Mapping[str, float]) -> dict[str, float]:
    """Only the weights' direction affects the order."""
    norm = math.hypot(*weights.values())
    return {name: weight / norm for name, weight in weights.items()}
