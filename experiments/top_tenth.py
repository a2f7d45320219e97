"""Table 5 of Tsvetkov et al. against a tuned control: the best-scoring tenth of the text, and a random tenth.

    python -m experiments.top_tenth OUT

Each side tunes its own settings on dev, and both are then trained on the same fresh seeds. OUT keeps the trainings.
"""

import logging
import sys
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

from curriculum.corpus.corpus import Corpus
from curriculum.releases.release_2 import Release2Spaces
from curriculum.report.ladders import changes
from curriculum.report.tables import Table, Value, signed_interval
from curriculum.runtime.ranges import Space
from curriculum.search.loop import Search, search_together, winner_of
from curriculum.search.settings import SearchSettings
from curriculum.study.confirmation import contrast, fresh_seeds, replicate
from curriculum.study.recipe import Recipe
from experiments.studies import study_of

PARSING = {"job": "search", "corpus": "enwiki2015", "task": "parse", "features": "prototypicality"}
# The parser's winner in docs/papers.md: the fifth trial of its search over these features.
WEIGHTS = {
    "age_of_acquisition": -0.6301,
    "concreteness": -0.0825,
    "imageability": -0.165,
    "conventionalisation": -0.4677,
    "syllables": -0.4977,
    "supersense_frequency": 0.2652,
    "synset_frequency": -0.1791,
}
TUNING = SearchSettings(trials=4, confirm_seeds=10)  # the four sound settings that every ladder starts from


def _settings(side: Recipe, corpus: Corpus) -> Space[Recipe]:
    """The rate, window, subsampling and negatives. The passes stay at the paper's."""
    space = Release2Spaces(side, corpus, [], ["settings"]).settings
    assert space
    return space


def compared(config: Mapping[str, Any], weights: Mapping[str, float], tuning: SearchSettings, out: Path) -> Table:
    seed = config.get("seed", 0)
    with study_of(config, out) as (study, recipe):
        (task,) = study.tasks
        sides = {
            "top tenth": recipe.with_curriculum(order=weights, share=0.1),
            "random tenth": recipe.with_curriculum(order="shuffled", share=0.1).control(),
        }
        searches = [
            Search(task, _settings(side, study.corpus), tuning, seed, name, f"{name}, trial")
            for name, side in sides.items()
        ]
        histories = dict(zip(sides, search_together(study, searches), strict=True))
        tuned = {(task, name): winner_of(history).recipe for name, history in histories.items()}
        runs = replicate(study, tuned, dict.fromkeys(sides, fresh_seeds(seed, tuning.confirm_seeds)))
    rows: list[list[Value]] = [
        [
            name,
            " ".join(f"{key}={value}" for key, value in changes(tuned[task, name], side).items()),
            histories[name][0].dev,
            winner_of(histories[name]).dev,
            fmean(scores.value for scores in runs[task, name].test),
        ]
        for name, side in sides.items()
    ]
    gain = contrast(runs[task, "top tenth"], runs[task, "random tenth"], seed)
    note = f"Top minus random, on test: {signed_interval(gain.mean, gain.low, gain.high)}."
    return Table("Tuned tenths", ["", "settings", "dev, default", "dev, tuned", "test, fresh seeds"], rows, note)


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    print(compared(PARSING, WEIGHTS, TUNING, Path(sys.argv[1])).markdown())
