"""A ladder, in plain words and as the fields of `result.json`."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from curriculum.report.differences import advice, difference_fields, few_seeds_caution, in_words
from curriculum.report.findings import by_size, trial_fields
from curriculum.report.page import Page
from curriculum.report.plots import Plot, ladder_plot, weights_plot
from curriculum.report.tables import Table, Value
from curriculum.search.ladder import Ladder
from curriculum.search.loop import Candidate
from curriculum.study.recipe import Recipe
from curriculum.tasks.evaluator import Evaluator

_RUNGS = {"settings": "Tuning the learner", "text": "Choosing the text", "order": "Ordering the text"}
_CONTROLS = {"default": "the default settings", "settings": "tuned settings"}
_TUNING = {"better": "helps", "worse": "harms", "no_detectable_difference": "makes no detectable difference"}
_VERDICTS = {
    "better": "the recipe is better than {} on shuffled text",
    "worse": "the recipe is worse than {} on shuffled text",
    "no_detectable_difference": "no detectable difference between the recipe and {} on shuffled text",
    "unconfirmed": "unconfirmed. The recipe has not been tested against {} on shuffled text",
}


def changes(recipe: Recipe, base: Recipe) -> dict[str, Any]:
    """The settings in which a recipe differs from another, by key."""
    theirs = base.values()
    scoring = ("order", "embedding.weighted_loss")  # the weights are shown apart
    return {key: value for key, value in recipe.values().items() if value != theirs[key] and key not in scoring}


def _described(candidate: Candidate, base: Recipe) -> str:
    def shown(value: object) -> str:
        return (
            "{" + ",".join(f"{k}:{v:.2g}" for k, v in value.items()) + "}" if isinstance(value, Mapping) else str(value)
        )

    weights = (
        {"weights": {name: round(value, 2) + 0 for name, value in by_size(candidate.weights)[:5] if value}}
        if candidate.weights
        else {}
    )
    return " ".join(f"{key}={shown(value)}" for key, value in (changes(candidate.recipe, base) | weights).items())


def ladder_fields(ladder: Ladder) -> dict[str, Any]:
    base = ladder.rungs["default"].recipe
    fields: dict[str, Any] = {
        "weights": ladder.top.weights,
        "verdict": ladder.verdict,
        "trials": [
            trial | {"stage": stage, "changes": changes(candidate.recipe, base), "collapsed": candidate.collapsed}
            for stage, history in ladder.histories.items()
            for candidate, trial in zip(history, trial_fields(history), strict=True)
        ],
        "rungs_dev": {name: rung.dev for name, rung in ladder.rungs.items()},
        "dropped": ladder.dropped,
    }
    if ladder.decisive:
        tests = {name: [scores.value for scores in run.test] for name, run in ladder.runs.items()}
        gains = {
            name: difference_fields(gain) | {"dropped": name in ladder.dropped} for name, gain in ladder.gains.items()
        }
        fields |= {"gains": gains, "rungs": {name: fmean(scores) for name, scores in tests.items()}}
        decisive = {"against": ladder.control, "seeds": ladder.seeds, "rungs_test": tests}
        fields["confirmation"] = difference_fields(ladder.decisive) | decisive
    return fields


def ladder_page(ladder: Ladder, task: Evaluator, scored_by: str, blocks: Sequence[Table | Plot]) -> Page:
    base, top, control = ladder.rungs["default"].recipe, ladder.top, _CONTROLS[ladder.control]
    summary, shown = [], list[Table | Plot]()
    headline = _VERDICTS[ladder.verdict].format(control)
    if ladder.decisive:
        if ladder.control == "settings" and top is ladder.rungs["settings"]:  # nothing is left to set against it
            tuning = _TUNING[ladder.gains["total"].verdict]
            headline = f"no curriculum beat shuffled text on dev, and tuning the learner {tuning}"
            summary.append(f"Each step was tested on {len(ladder.seeds)} fresh seeds.")
        else:
            seeds, gain = len(ladder.seeds), in_words(ladder.decisive)
            said = f"On {seeds} fresh seeds, its test score minus that of {control} is {gain}."
            if ladder.control != "default":
                said += f" Against the defaults it is {in_words(ladder.gains['total'])}."
            summary.append(said)
        steps = (
            f"{_RUNGS[name]} gained nothing on dev, so the recipe leaves it out."
            if name in ladder.dropped
            else f"{_RUNGS[name]} gives {in_words(ladder.gains[name])}."
            for name in list(ladder.rungs)[1:]
        )
        summary += [" ".join(steps), *few_seeds_caution(len(ladder.seeds))]
        tests = {name: [scores.value for scores in run.test] for name, run in ladder.runs.items()}
        shown.append(
            ladder_plot(tests, {name: (g.mean, g.low, g.high) for name, g in ladder.gains.items()}, task.metric)
        )
    else:
        remedy = "Set search.confirm_seeds=5" if ladder.test else "Give task.test"
        summary.append(f"The best of many trials looks like a win even when nothing helps. {remedy} to find out.")
    summary.append(f"The recipe, in recipe.yaml: {_described(top, base) or 'the settings as given, on shuffled text'}.")
    rows: list[list[Value]] = []
    for name, rung in ladder.rungs.items():
        gain = ladder.gains.get(name)
        test = fmean(scores.value for scores in ladder.runs[name].test) if ladder.runs else None
        interval = (gain.mean, gain.low, gain.high) if gain else (None, None, None)
        rows.append([f"{name} (dropped)" if name in ladder.dropped else name, rung.dev, test, *interval])
    note = f"Dev is the search's own score ({scored_by}), which flatters its choice. Test is on fresh seeds."
    shown.append(
        Table(f"Rungs: {task.metric}", ["rung", "dev", "test", "gain", "low", "high"], rows, note, printed=True)
    )
    trials: list[list[Value]] = [
        [stage, number, trial.dev, trial.error or ("collapsed: " if trial.collapsed else "") + _described(trial, base)]
        for stage, history in ladder.histories.items()
        for number, trial in enumerate(history, 1)
    ]
    shown += [weights_plot(top.weights)] if top.weights else []
    shown += [*blocks, Table("All trials", ["stage", "trial", "dev", "against the default"], trials)]
    lead = advice("the recipe in recipe.yaml", "the default recipe", ladder.gains.get("total"))
    return Page(f"Verdict: {headline}.", summary, shown, ladder.verdict, lead)
