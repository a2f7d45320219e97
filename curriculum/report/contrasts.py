"""The result of `job=contrast`."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from curriculum.report.differences import advice, corrected_verdict, difference_fields, few_seeds_caution
from curriculum.report.page import Page
from curriculum.report.plots import differences_plot
from curriculum.report.results import Result
from curriculum.report.tables import Table, Value
from curriculum.stats.interval import Difference, holm
from curriculum.study.confirmation import Replicates
from curriculum.tasks.evaluator import Evaluator


def contrast_result(
    runs: Mapping[str, Replicates], gains: Mapping[str, Difference], seeds: Sequence[int], evaluator: Evaluator
) -> Result:
    """`gains` are those of the other recipes over the first. Dev chooses the one to recommend."""
    first = next(iter(runs))
    found: dict[str, dict[str, Any]] = {
        name: {"dev": fmean(run.dev), "test": run.mean_test} for name, run in runs.items()
    }
    for (name, gain), p in zip(gains.items(), holm([gain.p_value for gain in gains.values()]), strict=True):
        found[name] |= difference_fields(gain) | {"holm_p_value": p, "verdict": corrected_verdict(gain, p)}

    challenger = max(gains, key=lambda name: found[name]["dev"])
    gain = gains[challenger]
    verdict = found[challenger]["verdict"]
    lead = advice(challenger, first, gain)
    if verdict != gain.verdict:
        lead = f"Use either {challenger} or {first}: their difference of {gain.mean:+.2f} fails Holm's correction."
    page = Page(f"Contrasted {len(found)} recipes on {len(seeds)} fresh seeds.", verdict=verdict, advice=lead)
    page.summary += few_seeds_caution(len(seeds))
    page.blocks.append(_table(found, f"Each against {first}: {evaluator.metric}"))
    intervals = {name: (gain.mean, gain.low, gain.high) for name, gain in gains.items()}
    page.blocks.append(differences_plot({evaluator.name: intervals}))

    best = max(found.values(), key=lambda each: each["dev"])
    fields = {"dev": best["dev"], "test": best["test"], "metric": evaluator.metric, "seeds": seeds, "contrasts": found}
    return Result(fields, page)


def _table(found: Mapping[str, Mapping[str, Any]], title: str) -> Table:
    columns = ("dev", "test", "mean", "low", "high", "holm_p_value")
    rows: list[list[Value]] = [
        [name, *map(each.get, columns), each.get("verdict", "").replace("_", " ")] for name, each in found.items()
    ]
    header = ["recipe", "dev", "test", "difference", "low", "high", "p (Holm)", "verdict"]
    note = "Means over the seeds. The 95% intervals are each one's own; the verdicts are after Holm's correction."
    return Table(title, header, rows, note, printed=True, file="contrast", digits=".3f")
