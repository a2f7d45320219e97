"""Scores by class, tag, entity type or relation, and their confusion table."""

from collections import Counter
from collections.abc import Mapping
from statistics import fmean
from typing import Any

from curriculum.report.tables import Table, Value
from curriculum.tasks.confusion import Confusion

_NONE = "(none)"
_SHOWN = 20


def label_fields(confusion: Confusion) -> dict[str, Any]:
    """In percent. Macro-F1 is the mean over the labels that occur or are predicted."""
    counts = confusion.counts
    true = Counter[str | None]()
    predicted = Counter[str | None]()
    rows = dict[str, dict[str, int]]()
    for (gold, guess), count in counts.most_common():
        true[gold] += count
        predicted[guess] += count
        rows.setdefault(_NONE if gold is None else gold, {})[_NONE if guess is None else guess] = count
    names = sorted((label for label in true | predicted if label is not None), key=lambda name: (-true[name], name))
    labels = {
        name: {
            "precision": 100 * counts[name, name] / max(predicted[name], 1),
            "recall": 100 * counts[name, name] / max(true[name], 1),
            "f1": 200 * counts[name, name] / (true[name] + predicted[name]),
            "support": true[name],
        }
        for name in names
    }
    return {"macro_f1": fmean(label["f1"] for label in labels.values()), "labels": labels, "confusion": rows}


def mistakes_table(dev: Confusion) -> Table:
    """Its examples are from dev, since whoever reads them will want to mend the model."""
    mistakes = [(labels, count) for labels, count in dev.counts.most_common() if labels in dev.examples]
    rows: list[list[Value]] = [
        [*(_NONE if label is None else label for label in labels), count, dev.examples[labels]]
        for labels, count in mistakes[:_SHOWN]
    ]
    return Table("The commonest confusions, on dev", ["true", "predicted", "times", "example"], rows)


def label_tables(by_split: Mapping[str, Mapping[str, Any]]) -> list[Table]:
    """The scores by label and the confusion table of the last split."""
    split, fields = list(by_split.items())[-1]
    worst_first = sorted(fields["labels"].items(), key=lambda label: label[1]["f1"])
    rows: list[list[Value]] = [[name, *scores.values()] for name, scores in worst_first]
    note = "Macro-F1: " + ", ".join(f"{name} {each['macro_f1']:.2f}" for name, each in by_split.items()) + "."
    confusion = fields["confusion"]
    names = list(fields["labels"])[:_SHOWN]
    if any(_NONE in (gold, *row) for gold, row in confusion.items()):
        names.append(_NONE)
    counts: list[list[Value]] = [[gold, *(confusion.get(gold, {}).get(guess, 0) for guess in names)] for gold in names]
    legend = "A row is a true label, and a column a predicted one."
    if _NONE in names:
        legend += f" {_NONE} is a span or an arc that the other side lacks."
    if len(rows) > _SHOWN:
        legend += f" These are the commonest {_SHOWN}; result.json has all."
    return [
        Table(
            f"Scores by label, on {split}, the worst first",
            ["label", "precision", "recall", "F1", "support"],
            rows,
            note,
        ),
        Table(f"Confusion, on {split}", ["", *names], counts, legend),
    ]
