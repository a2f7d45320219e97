"""A search's finding, in plain words and as the fields of `result.json`."""

from collections.abc import Mapping, Sequence
from typing import Any

from curriculum.report.differences import advice, difference_fields, few_seeds_caution, in_words
from curriculum.report.page import Page
from curriculum.report.plots import Plot, profile_plot, trials_plot, weights_plot
from curriculum.report.tables import Table, Value
from curriculum.search.finding import Confirmation, Finding
from curriculum.search.loop import Candidate
from curriculum.stats.scores import Scores
from curriculum.study.study import Study
from curriculum.tasks.evaluator import Evaluator

_HEADLINES = {
    "better": "Verdict: the learned order is better than shuffling.",
    "worse": "Verdict: the learned order is worse than shuffling.",
    "no_detectable_difference": "Verdict: no detectable difference between the learned order and shuffling.",
    "unconfirmed": "Verdict: unconfirmed. The winner has not been tested against shuffling.",
}
_ACRONYMS = {"las": "LAS"}
_LENGTH_SORT = 0.9


def trial_fields(history: Sequence[Candidate]) -> list[dict[str, Any]]:
    return [{"weights": trial.weights, "dev": trial.dev, "error": trial.error} for trial in history]


def finding_fields(finding: Finding) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "dev": finding.winner.dev,
        "test": finding.test.value if finding.test else None,
        "weights": finding.winner.weights,
        "verdict": finding.verdict,
        "length_correlation": finding.length_correlation,
        "trials": trial_fields(finding.history),
        "other_rates": [{"lr": rate, "dev": dev} for rate, dev in finding.other_rates.items()],
    }
    if confirmation := finding.confirmation:
        gain = difference_fields(confirmation.against_shuffles) | {"dropped": False}
        fields["gains"] = {"order": gain, "total": gain}
        fields["rungs"] = dict(zip(("order", "default"), confirmation.against_shuffles.sides, strict=True))
        fields["confirmation"] = difference_fields(confirmation.against_shuffles) | {
            "seeds": confirmation.seeds,
            "winner_test": [scores.value for scores in confirmation.winner.test],
            "shuffled_test": [scores.value for scores in confirmation.shuffled.test],
            "winner_dev": confirmation.winner.dev,
            "shuffled_dev": confirmation.shuffled.dev,
            "fixed_orders_dev": confirmation.fixed_dev,
            "best_fixed_order": confirmation.best_fixed,
            "against_best_fixed_order": difference_fields(confirmation.against_best_fixed),
        }
    return fields


def finding_summary(finding: Finding, task: Evaluator) -> list[str]:
    """The headline, and then paragraphs."""
    winner = finding.winner
    history = finding.history
    failed = sum(candidate.dev is None for candidate in history)
    lines = [_HEADLINES[finding.verdict]]
    if finding.confirmation:
        lines += _confirmation_summary(finding.confirmation)
    else:
        remedy = "Set search.confirm_seeds=5" if finding.test else "Give task.test"
        lines.append(
            f"The best of several trials looks like a win even when order has no effect. {remedy} to find out."
        )
    sort = ", so it is little more than a sort by length" if abs(finding.length_correlation) > _LENGTH_SORT else ""
    test = f", test {finding.test.value:.2f}" if finding.test else ""
    lines.append(
        f"The winner is trial {history.index(winner) + 1} of {len(history)}{f' ({failed} failed)' if failed else ''}: "
        f"dev {winner.dev:.2f}{test} ({task.name}, {task.metric}). "
        f"Its rank correlation with paragraph length is {finding.length_correlation:+.2f}{sort}."
    )
    lines += (
        f"A shuffle at embedding.lr={rate:g} does as well as the winner on dev ({dev:.2f}), so the learning rate "
        "alone may give what the order gives. search.space=all tunes both."
        for rate, dev in finding.other_rates.items()
        if dev is not None and dev >= (winner.dev or 0)
    )
    return lines


def _confirmation_summary(confirmation: Confirmation) -> list[str]:
    main = confirmation.against_shuffles
    fixed = confirmation.against_best_fixed
    seeds = len(confirmation.seeds)
    best = confirmation.best_fixed
    power = f"The smallest effect that this study could reliably have detected is {main.detectable:.2f} points."
    if main.limited_by_test_set:
        power += (
            " The test set is too small for more seeds to help much: no number of them would bring that below "
            f"{main.detectable_floor:.2f}."
        )
    else:
        power += " More search.confirm_seeds would lower it."
    return [
        f"On {seeds} fresh seeds, which the search never used, the winner's test score minus a shuffle's is "
        f"{in_words(main)}. {power}",
        f"The best fixed order on dev is {best} ({confirmation.fixed_dev[best]:.2f}). "
        f"Against it, the winner's test difference is {in_words(fixed)}: {fixed.verdict.replace('_', ' ')}.",
        *few_seeds_caution(seeds),
    ]


def finding_page(finding: Finding, study: Study, task: Evaluator, scores: Sequence[Table | Plot]) -> Page:
    headline, *summary = finding_summary(finding, task)
    weights = finding.winner.weights
    confirmation = finding.confirmation
    plan = study.plan(finding.trial)
    summary.append("Weights: " + ", ".join(f"{name} {weight:+.2f}" for name, weight in by_size(weights)) + ".")
    band, again = (confirmation.shuffled.dev, confirmation.winner.dev) if confirmation else ([], [])
    rows: list[list[Value]] = [
        [
            number,
            trial.dev,
            trial.error or ", ".join(f"{name} {weight:+.2f}" for name, weight in by_size(trial.weights)[:5]),
        ]
        for number, trial in enumerate(finding.history, 1)
    ]
    return Page(
        headline,
        summary,
        [
            trials_plot([trial.dev for trial in finding.history], band, again, task.metric),
            weights_plot(weights),
            profile_plot({name: study.features.normalised[name] for name in weights}, plan.order(0)),
            *scores,
            Table("All trials", ["trial", "dev", "largest weights"], rows),
        ],
        finding.verdict,
        advice("the learned order", "a shuffle", confirmation.against_shuffles if confirmation else None),
    )


def by_size(weights: Mapping[str, float]) -> list[tuple[str, float]]:
    return sorted(weights.items(), key=lambda item: -abs(item[1]))


def scores_table(scores: Mapping[str, Scores], task: Evaluator) -> Table:
    names = dict.fromkeys(name for split in scores.values() for name in split.details)
    rows: list[list[Value]] = [[task.metric, *(split.value for split in scores.values())]]
    for name in names:
        label = _ACRONYMS.get(name, name.replace("_", " "))
        rows.append([label, *(split.details.get(name) for split in scores.values())])
    return Table(f"Scores and coverage (%): {task.name}", ["", *scores], rows, printed=True)
