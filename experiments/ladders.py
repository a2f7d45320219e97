"""The table and the figure of `+experiment=ladders`.

    python -m experiments.ladders RUNS PICTURES

RUNS holds the finished ladders. One on which `experiments.tuned_gensim` has run gets gensim's score beside it.
"""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from curriculum.report.plots import Plot, differences_plot
from curriculum.report.results import FILE, read_config, read_result
from curriculum.report.tables import Table, Value, signed_interval
from curriculum.runtime.atomic import write_bytes
from curriculum.study.confirmation import fresh_label
from curriculum.study.interval import Difference, paired_difference
from curriculum.study.store import read_scores
from curriculum.tasks.scores import Scores
from experiments.tuned_gensim import FOLDER as GENSIM

STEPS = {"settings": "tuned learner", "text": "chosen text", "order": "order", "total": "in all"}


@dataclass(frozen=True)
class Finished:
    result: dict[str, Any]
    top: list[Scores]  # on test, by fresh seed
    gensim: list[Scores]  # the same, on as many of those seeds as it has

    @property
    def over_gensim(self) -> Difference | None:
        count = len(self.gensim)
        return paired_difference(self.top[:count], self.gensim, self.result["seed"]) if count > 1 else None

    def gain(self, step: str) -> tuple[float, float, float]:
        gain = self.result["gains"][step]
        return gain["mean"], gain["low"], gain["high"]


def finished(run: Path) -> Finished:
    result = read_result(run)

    def fresh(folder: Path, condition: str) -> list[Scores]:
        scores = read_scores(folder, result["settings"]["task.name"], "test") if folder.exists() else {}
        return [scores[label] for n in range(len(scores)) if (label := fresh_label(condition, n + 1)) in scores]

    top = [rung for rung in result["rungs"] if rung not in result["dropped"]][-1]
    return Finished(result, fresh(run, top), fresh(run / GENSIM, GENSIM))


def scores_table(ladders: Mapping[str, Finished]) -> Table:
    rows: list[list[Value]] = []
    for name, ladder in ladders.items():
        baselines = (ladder.result["baselines"].get(each, {}) for each in ("majority", "random_vectors", "tfidf"))
        gensim = fmean(scores.value for scores in ladder.gensim) if ladder.gensim else None
        rows.append([name, *ladder.result["rungs"].values(), gensim, *(each.get("test") for each in baselines)])
    header = ["", "default", *list(STEPS.values())[:-1], "tuned gensim", "majority", "random vectors", "TF-IDF"]
    note = "gensim's seeds: " + ", ".join(f"{name} {len(ladder.gensim)}" for name, ladder in ladders.items())
    return Table("Test scores", header, rows, note, digits=".1f")


def gains_table(ladders: Mapping[str, Finished]) -> Table:
    rows: list[list[Value]] = [
        [
            name,
            *(
                "dropped" if step in ladder.result["dropped"] else signed_interval(*ladder.gain(step), digits=1)
                for step in STEPS
            ),
            (over := ladder.over_gensim) and signed_interval(over.mean, over.low, over.high, digits=1),
        ]
        for name, ladder in ladders.items()
    ]
    return Table("Gains", ["", *STEPS.values(), "over gensim"], rows)


def gains_plot(ladders: Mapping[str, Finished]) -> Plot:
    return differences_plot({name: {STEPS[s]: ladder.gain(s) for s in STEPS} for name, ladder in ladders.items()})


def main(runs: Path, pictures: Path) -> None:
    folders = [path.parent for path in sorted(runs.glob(f"*/{FILE}"))]
    ladders = {(task := read_config(run)["task"])["dataset"] or task["name"]: finished(run) for run in folders}
    print(scores_table(ladders).markdown(), gains_table(ladders).markdown(), sep="\n")
    write_bytes(pictures / "ladders.png", gains_plot(ladders).png)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
