"""Table 5 of Tsvetkov et al. against a tuned control: the best-scoring tenth of the text, and a random tenth.

    python -m experiments.top_tenth RUN OUT

RUN is a finished `job=train` or search, whose weights score the paragraphs. OUT keeps the new trainings. Each side
tunes its own settings on dev, and both are then trained on the same fresh seeds.
"""

import sys
from pathlib import Path
from statistics import fmean

from curriculum.report.ladders import changes
from curriculum.report.results import read_result
from curriculum.report.tables import Table, Value, signed_interval
from curriculum.search.settings import SearchSettings
from curriculum.study.confirmation import contrast, fresh_seeds, replicate
from curriculum.study.search import Search, search_together, winner_of
from curriculum.study.spaces import settings_space
from experiments.following import study_like

TUNING = SearchSettings(name="tpe", trials=6, confirm_seeds=10)


def compared(run: Path, out: Path, tuning: SearchSettings = TUNING) -> Table:
    result = read_result(run)
    seed, weights = result["seed"], result.get("weights") or result["settings"]["order"]
    with study_like(run, out) as (study, recipe):
        (task,) = study.tasks
        sides = {
            "top tenth": recipe.reading(order=weights, share=0.1),
            "random tenth": recipe.reading(order="shuffled", share=0.1).control(),
        }
        searches = [
            Search(task, settings_space(side, ["settings"]), tuning, seed, name, f"{name}, trial")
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
    print(compared(Path(sys.argv[1]), Path(sys.argv[2])).markdown())
