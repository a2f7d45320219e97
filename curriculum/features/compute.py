"""Computes features by name, each family cached under just what it depends on."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from curriculum.corpus.corpus import Corpus
from curriculum.features import diversity, own, prototypicality, relevance, selection, simplicity, syntax, titles
from curriculum.features.annotating import pipeline_folder
from curriculum.features.family import Family, Resources
from curriculum.features.matrix import Features
from curriculum.features.settings import BUILT_IN, FeatureSettings
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.own_code import IN_PYTHON, import_function
from curriculum.runtime.progress import log
from curriculum.runtime.workers import Pool, single_threaded

FAMILIES = (
    *diversity.FAMILIES,
    *simplicity.FAMILIES,
    *prototypicality.FAMILIES,
    *titles.FAMILIES,
    *syntax.FAMILIES,
    *relevance.FAMILIES,
    *selection.FAMILIES,
)


class FeatureRequest:
    """Features whose names, lexicons and models have been checked, so that `compute` will not fail late."""

    def __init__(
        self,
        corpus: Corpus,
        settings: FeatureSettings,
        pool: Pool,
        functions: Mapping[str, own.FeatureFunction] | None = None,
        task_text: Sequence[Sequence[str]] = (),
    ) -> None:
        self._resources = resources = Resources(corpus, settings, pool, task_text)
        self._functions = _own_functions(settings) | dict(functions or {})
        self._settings = replace(settings, custom=(*settings.custom, *(f"{IN_PYTHON}:{n}" for n in functions or ())))
        self._table = own.read_table(corpus.workspace.file(settings.table), len(corpus)) if settings.table else {}
        self.names = _names(settings, [*self._functions, *self._table])
        for name in sorted({*self._functions, *self._table} & set(BUILT_IN)):
            log.warning(f"Your feature {name} hides the built-in one of that name. Rename it to have both.")
        built_in = set(self.names) - set(self._functions) - set(self._table)
        families = [family for family in FAMILIES if built_in & set(family.names)]
        lexicons = {name: resources.checksums(name) for family in families for name in family.lexicons}
        self._checksums = {path: checksum for files in lexicons.values() for path, checksum in files.items()}
        self._keys = {
            family: fingerprint(
                family.names,
                family.version,
                corpus.text_key,
                family.depends(resources),
                [list(lexicons[name].values()) for name in family.lexicons],
                *filter(None, [family.lexicons and corpus.workspace.encoding]),
            )
            for family in families
        }
        self.uncached = [
            family for family, key in self._keys.items() if not corpus.workspace.cache.has("features", key)
        ]
        for family in self.uncached:
            family.check(resources)

    def compute(self, *, warn: bool = True) -> Features:
        corpus = self._resources.corpus
        mine = self._table | {
            name: own.apply_function(name, function, corpus) for name, function in self._functions.items()
        }
        values: dict[str, NDArray[np.float64]] = {}
        facts: dict[str, dict[str, float]] = {}
        for family, key in self._keys.items():
            folder = corpus.workspace.cache.entry("features", key, partial(self._build, family))
            values |= dict(zip(family.names, np.load(folder / "values.npy"), strict=True))
            facts |= dict.fromkeys(family.names, json.loads((folder / "facts.json").read_text()))
        values |= mine
        facts = {name: facts[name] for name in self.names if facts.get(name) and name not in mine}
        features = Features({name: values[name] for name in self.names}, facts, self._checksums, self._settings)
        if warn:
            features.warn()
        return features

    def estimate_seconds(self) -> float:
        return sum(family.seconds(self._resources) for family in self.uncached)

    def _build(self, family: Family, folder: Path) -> None:
        log.info(f"Computing {', '.join(family.names)}")
        with single_threaded():
            columns = family.compute(self._resources)
        np.save(folder / "values.npy", np.ascontiguousarray(columns.values.T))
        (folder / "facts.json").write_text(json.dumps(columns.facts))


def _own_functions(settings: FeatureSettings) -> dict[str, own.FeatureFunction]:
    return dict(import_function(reference, "features.custom") for reference in settings.custom)


def check_names(settings: FeatureSettings) -> None:
    """The checks that need no corpus."""
    mine = list(_own_functions(settings))
    if not settings.table:
        names = _names(settings, mine)
        if set(names) & set(syntax.SYNTAX) - set(mine):
            pipeline_folder(settings.pipeline)


def _names(settings: FeatureSettings, mine: Sequence[str]) -> list[str]:
    """The chosen features and then the user's own. One of those replaces a built-in feature of the same name."""
    names = list(dict.fromkeys([*settings.chosen, *mine]))
    if unknown := [name for name in names if name not in BUILT_IN and name not in mine]:
        raise CurriculumError(f"There is no feature {unknown[0]}. The features are {', '.join([*BUILT_IN, *mine])}.")
    if not names:
        raise settings.refusal("names", "name at least one feature, or give features.custom or features.table")
    return names
