"""Scores by class, tag, entity type or relation, and their confusion table."""

from collections.abc import Mapping, Sequence

from curriculum.fields.scores import ByLabel, Mistake
from curriculum.report.tables import Table, Value

NO_LABEL = "(none)"
SHOWN = 20


def mistakes_table(mistakes: Sequence[Mistake]) -> Table:
    rows: list[list[Value]] = [
        [NO_LABEL if cell is None else cell for cell in (each.true, each.predicted, each.times, each.example)]
        for each in mistakes
    ]
    return Table("The commonest confusions, on dev", ["true", "predicted", "times", "example"], rows)


def label_tables(by_split: Mapping[str, ByLabel]) -> list[Table]:
    """The scores by label and the confusion table of the last split."""
    split, fields = list(by_split.items())[-1]
    worst_first = sorted(fields.labels.items(), key=lambda label: label[1].f1)
    rows: list[list[Value]] = [[name, each.precision, each.recall, each.f1, each.support] for name, each in worst_first]
    note = "Macro-F1: " + ", ".join(f"{name} {each.macro_f1:.2f}" for name, each in by_split.items()) + "."
    confusion = fields.confusion
    names = list(fields.labels)[:SHOWN]
    if any(NO_LABEL in (gold, *row) for gold, row in confusion.items()):
        names.append(NO_LABEL)
    counts: list[list[Value]] = [[gold, *(confusion.get(gold, {}).get(guess, 0) for guess in names)] for gold in names]
    legend = "A row is a true label, and a column a predicted one."
    if NO_LABEL in names:
        legend += f" {NO_LABEL} is a span or an arc that the other side lacks."
    if len(rows) > SHOWN:
        legend += f" These are the commonest {SHOWN}; result.json has all."
    header = ["label", "precision", "recall", "F1", "support"]
    scores = Table(f"Scores by label, on {split}, the worst first", header, rows, note)
    return [scores, Table(f"Confusion, on {split}", ["", *names], counts, legend)] if confusion else [scores]
