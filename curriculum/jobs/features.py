"""`job=features`: the feature matrix as CSV, with a summary of each column."""

import numpy as np

from curriculum.jobs.inputs import Inputs
from curriculum.jobs.job import Job, Workload
from curriculum.jobs.settings import RunSettings
from curriculum.report.page import Page
from curriculum.report.results import Result
from curriculum.report.tables import Table, Value, write_csv
from curriculum.study.store import Store


def features(settings: RunSettings, inputs: Inputs, store: Store) -> Result:
    computed = inputs.features
    matrix = np.stack(list(computed.values.values()), axis=1)
    described = {
        name: {"mean": float(column.mean()), "spread": float(column.std()), **computed.facts.get(name, {})}
        for name, column in computed.values.items()
    }
    columns = list(dict.fromkeys(fact for facts in described.values() for fact in facts))
    rows: list[list[Value]] = [[name, *map(facts.get, columns)] for name, facts in described.items()]
    header = ["feature", *(column.replace("_", " ") + " (%)" * (n > 1) for n, column in enumerate(columns))]
    table = Table("Features", header, rows, "The spread is the standard deviation.", printed=True, digits=".4g")
    headline = f"Wrote {len(computed.names)} features of {len(matrix):,} paragraphs to features.csv."
    write = [lambda folder: write_csv(folder / "features.csv", computed.names, (row.tolist() for row in matrix))]
    return Result({"features": described}, Page(headline, blocks=[table]), writers=write)


FEATURES = Job(lambda settings, inputs: Workload(["features.csv"]), features)
