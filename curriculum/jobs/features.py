"""`job=features`: the feature matrix as CSV, with a summary of each column."""

from pathlib import Path

import numpy as np

from curriculum.config.checks import check_neighbours
from curriculum.config.needs import Needs, chosen_task
from curriculum.config.settings import Given
from curriculum.fields.result import Fields
from curriculum.inputs.inputs import Inputs
from curriculum.jobs.engine.job import Job
from curriculum.report.tables import write_csv
from curriculum.results.result import Result
from curriculum.study.estimate import Workload
from curriculum.study.store import Store

_FILE = "features.csv"


class ComputeFeatures(Job):
    def needs(self, given: Given) -> Needs:
        features = self.settings.features
        reads_task = features.needs_task or self.settings.corpus.reads_task
        needs = Needs(corpus=True, features=features, tasks=chosen_task(self.settings) if reads_task else ())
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

        def write(folder: Path) -> None:
            write_csv(folder / _FILE, features.names, (row.tolist() for row in matrix))

        return Result(Fields(features=summaries, paragraphs=len(matrix)), writers=[write])
