"""`job=features`: the feature matrix as CSV, with a summary of each column."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from curriculum.files.atomic import whole_file
from curriculum.jobs.session import JobResult, Session, Workload
from curriculum.report.page import Page
from curriculum.report.tables import Table, Value, csv_row


def features(session: Session) -> JobResult:
    session.plan_features(session.settings.features)
    session.begin(Workload())
    computed = session.features
    matrix = np.stack(list(computed.values.values()), axis=1)
    write_csv(session.out / "features.csv", computed.names, (row.tolist() for row in matrix))
    described = {
        name: {"mean": float(column.mean()), "spread": float(column.std()), **computed.facts.get(name, {})}
        for name, column in computed.values.items()
    }
    columns = list(dict.fromkeys(fact for facts in described.values() for fact in facts))
    rows: list[list[Value]] = [[name, *map(facts.get, columns)] for name, facts in described.items()]
    header = ["feature", *(column.replace("_", " ") + " (%)" * (n > 1) for n, column in enumerate(columns))]
    table = Table("Features", header, rows, "The spread is the standard deviation.", printed=True, digits=".4g")
    headline = f"Wrote {len(computed.names)} features of {len(matrix):,} paragraphs to features.csv."
    return JobResult({"features": described}, Page(headline, blocks=[table]))


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[float]]) -> None:
    """Numbers at full precision, streamed."""
    with whole_file(path) as stream:
        text = io.TextIOWrapper(stream, encoding="utf-8", newline="")
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(csv_row(header))
        writer.writerows(rows)
        text.detach()
