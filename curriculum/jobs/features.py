"""`job=features`: the feature matrix as CSV, with a summary of each column."""

from pathlib import Path

import numpy as np

from curriculum.config.checks import check_neighbours
from curriculum.config.needs import Needs, chosen_task
from curriculum.config.settings import Given
from curriculum.inputs.inputs import Inputs
from curriculum.jobs.job import Job
from curriculum.report.page import Page
from curriculum.report.results import Result
from curriculum.report.tables import Table, Value, write_csv
from curriculum.study.estimate import Workload
from curriculum.study.store import Store

_FILE = "features.csv"


class ComputeFeatures(Job):
    def needs(self, given: Given) -> Needs:
        features = self.settings.features
        needs = Needs(corpus=True, features=features, tasks=chosen_task(self.settings) if features.needs_task else ())
        check_neighbours(self.settings, needs)
        return needs

    def workload(self, inputs: Inputs) -> Workload:
        return Workload([_FILE])

    def run(self, inputs: Inputs, store: Store) -> Result:
        features = inputs.features
        matrix = np.stack(list(features.values.values()), axis=1)
        summaries = {
            name: {"mean": float(column.mean()), "spread": float(column.std()), **features.facts.get(name, {})}
            for name, column in features.values.items()
        }
        facts = list(dict.fromkeys(fact for each in features.facts.values() for fact in each))
        header = ["feature", "mean", "spread", *(f"{fact.replace('_', ' ')} (%)" for fact in facts)]
        rows: list[list[Value]] = [
            [name, *map(summary.get, ["mean", "spread", *facts])] for name, summary in summaries.items()
        ]
        table = Table("Features", header, rows, "The spread is the standard deviation.", printed=True, digits=".4g")
        headline = f"Wrote {len(features.names)} features of {len(matrix):,} paragraphs to {_FILE}."

        def write(folder: Path) -> None:
            write_csv(folder / _FILE, features.names, (row.tolist() for row in matrix))

        return Result({"features": summaries}, Page(headline, blocks=[table]), writers=[write])
