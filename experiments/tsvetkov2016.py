"""The output of `+experiment=tsvetkov2016` beside the paper's figures, with a finding for each claim.

python -m experiments.tsvetkov2016 RUN PICTURES
"""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from scipy.stats import pearsonr

from curriculum.files.runs import read_result
from curriculum.report.plots import Plot, differences_plot
from curriculum.report.searches import by_size
from curriculum.report.tables import Table, Value, signed_interval
from curriculum.search.comparison import CONTRASTS
from curriculum.stats.interval import Difference, holm, paired_difference
from curriculum.study.confirmation import fresh_label
from curriculum.study.store import read_scores

Results = Mapping[str, Any]  # `tasks` in result.json
Interval = tuple[float, float, float]  # the estimate, low and high

# The paper's figures, in this order of tasks.
TASKS = ("sentiment", "ner", "pos", "parse")
TABLE2 = {
    "shuffled, median": (66.01, 85.88, 96.35, 75.08),
    "shuffled, best": (66.61, 85.50, 96.38, 76.40),
    "long_first": (66.78, 85.22, 96.47, 75.85),
    "short_first": (66.12, 85.49, 96.20, 75.31),
    "original": (66.23, 85.99, 96.47, 76.08),
    "diversity": (66.06, 86.09, 96.59, 76.63),
    "prototypicality": (67.44, 85.96, 96.53, 75.81),
    "simplicity": (67.11, 86.42, 96.62, 76.54),
}
CONDITIONS = TABLE2 | {
    "shuffled": TABLE2["shuffled, median"],
    "winner": (67.44, 86.42, 96.62, 76.63),
    "winner, weighted loss": (68.26, 86.49, 96.48, 76.54),
    "random 10%": (63.97, 82.35, 96.22, 69.11),
    "winner, top 10%": (64.47, 76.96, 96.55, 72.93),
}
TABLE4 = {
    "diversity, prototypicality": (-0.68, 0.76, 0.66, -0.76),
    "diversity, simplicity": (-0.16, 0.81, 0.51, 0.67),
    "simplicity, prototypicality": (0.33, 0.75, 0.75, -0.45),
}
# Section 5's largest weights. The highest score trains first, so its "increasing order" is a negative weight.
_SYNTACTIC = {"noun_phrases": -1, "parse_depth": 1, "verb_phrases": 1, "prepositional_phrases": 1}
TOP_WEIGHTS = {
    ("sentiment", "prototypicality"): {"concreteness": 1, "supersense_frequency": 1, "syllables": -1},
    ("ner", "simplicity"): {"prepositional_phrases": -1, "verb_ratio": -1},
    ("pos", "simplicity"): _SYNTACTIC,
    ("parse", "simplicity"): _SYNTACTIC,
}


def finding(ours: Interval, gain: float) -> str:
    """Supported if the interval lies on the gain's side of zero, and contradicted if it falls short of the gain."""
    _, low, high = ours
    if gain < 0:
        low, high, gain = -high, -low, -gain
    found = [word for word, holds in (("supported", low > 0), ("contradicted", high < gain)) if holds]
    return " and ".join(found) or "inconclusive"


def stored_difference(run: Path, task: str, first: str, second: str) -> Difference:
    """Any two conditions, on the fresh seeds that both have."""
    scores = read_scores(run, task, "test")
    labels = [[fresh_label(name, number + 1) for name in (first, second)] for number in range(len(scores))]
    pairs = [(scores[a], scores[b]) for a, b in labels if a in scores and b in scores]
    return paired_difference([a for a, _ in pairs], [b for _, b in pairs], read_result(run)["seed"])


def published_gain(task: str, first: str, second: str) -> float:
    return CONDITIONS[first][TASKS.index(task)] - CONDITIONS[second][TASKS.index(task)]


def claims_plot(results: Results) -> Plot:
    names = {first: f"{first} − {second}" for first, second in CONTRASTS.items() if first in CONDITIONS}
    ours = {
        task: {name: _interval(result["differences"][first]) for first, name in names.items()}
        for task, result in results.items()
    }
    gains = {
        (task, name): published_gain(task, first, CONTRASTS[first]) for task in results for first, name in names.items()
    }
    return differences_plot(ours, gains)


def _interval(gap: Mapping[str, float]) -> Interval:
    return gap["mean"], gap["low"], gap["high"]


def claims_table(run: Path, results: Results) -> Table:
    gaps = {
        (task, first, second): result["differences"][first]
        for first, second in CONTRASTS.items()
        for task, result in results.items()
        if first in CONDITIONS
    }
    lengths = ("ner", "short_first", "long_first")
    gaps[lengths] = asdict(stored_difference(run, *lengths))
    rows: list[list[Value]] = []
    for (task, first, second), gap in gaps.items():
        gain, ours = published_gain(task, first, second), _interval(gap)
        shown = f"{gain:+.2f}", signed_interval(*ours), gap["detectable"], finding(ours, gain)
        rows.append([f"{first} − {second}", task, *shown])
    adjusted = holm([gap["p_value"] for gap in gaps.values()])
    kept = [f"{row[0]} on {row[1]} (p = {p:.3f})" for row, p in zip(rows, adjusted, strict=True) if p < 0.05]
    note = f"Different from zero after Holm's correction over all {len(rows)} rows: {'; '.join(kept) or 'none'}."
    return Table("Claims", ["difference", "task", "paper", "ours", "detectable", "finding"], rows, note)


def orders_table(results: Results) -> Table:
    rows: list[list[Value]] = [
        [
            order,
            *(f"{result['orders'][order]['test']:.2f} ({paper[TASKS.index(t)]:.2f})" for t, result in results.items()),
        ]
        for order, paper in TABLE2.items()
    ]
    return Table("Table 2: ours (the paper's)", ["order", *results], rows)


def correlations_table(results: Results) -> Table:
    def ours(task: str, pair: str) -> float:
        found = results[task]["correlations"]
        return float(found.get(pair, found.get(", ".join(reversed(pair.split(", "))))))

    rows: list[list[Value]] = [
        [pair, *(f"{ours(task, pair):+.2f} ({paper[TASKS.index(task)]:+.2f})" for task in results)]
        for pair, paper in TABLE4.items()
    ]
    for group in next(iter(results.values()))["weights"]:
        rows.append([f"{group}, length", *(f"{r['length_correlations'][group]:+.2f}" for r in results.values())])
    return Table("Table 4: ours (the paper's)", ["rank correlation", *results], rows)


def correlation(pairs: Sequence[tuple[float, float]]) -> Interval:
    """Pearson's r, with Fisher's interval."""
    found = pearsonr(*zip(*pairs, strict=True))
    low, high = found.confidence_interval()
    return float(found.statistic), float(low), float(high)


def leaning(trials: Sequence[Mapping[str, Any]], signs: Mapping[str, int]) -> Interval:
    """Whether a search's trials score better on dev, the further their weights go with these signs."""
    return correlation(
        [(sum(sign * trial["weights"][name] for name, sign in signs.items()), trial["dev"]) for trial in trials]
    )


def agreement(first: Mapping[str, Any], second: Mapping[str, Any]) -> tuple[int, Interval]:
    """How many weights both tasks tried, and the correlation of their dev scores on those."""
    pairs = [
        (mine["dev"], theirs["dev"])
        for group, trials in first["trials"].items()
        for mine in trials
        for theirs in second["trials"][group]
        if mine["weights"] == theirs["weights"]
    ]
    return len(pairs), correlation(pairs)


def weights_table(results: Results) -> Table:
    rows: list[list[Value]] = []
    for (task, group), signs in TOP_WEIGHTS.items():
        weights, trend = results[task]["weights"][group], leaning(results[task]["trials"][group], signs)
        rows.append(
            [
                f"{task}, {group}",
                ", ".join(f"{'+' if sign > 0 else '−'}{name}" for name, sign in signs.items()),
                ", ".join(f"{'+' if weight > 0 else '−'}{name}" for name, weight in by_size(weights)[: len(signs)]),
                f"{sum(sign * weights[name] > 0 for name, sign in signs.items())} of {len(signs)}",
                signed_interval(*trend),
                finding(trend, 0),
            ]
        )
    pos, parse = (results[task]["weights"]["simplicity"] for task in ("pos", "parse"))
    count, together = agreement(results["pos"], results["parse"])
    cosine = sum(pos[name] * parse[name] for name in pos)
    note = (
        f"The simplicity weights of POS and parsing have a cosine of {cosine:+.2f}. Over the {count} orders that both "
        f"tried, their dev scores have r = {signed_interval(*together)}: {finding(together, 0)}."
    )
    header = ["search", "the paper's top weights", "ours", "the paper's signs kept", "r with dev", "finding"]
    return Table("Section 5", header, rows, note)


def main(run: Path, pictures: Path) -> None:
    results = read_result(run)["tasks"]
    for table in (
        orders_table(results),
        claims_table(run, results),
        correlations_table(results),
        weights_table(results),
    ):
        print(table.markdown())
    (pictures / "differences.png").write_bytes(claims_plot(results).png)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
