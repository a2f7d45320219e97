"""A ladder, in plain words and as the fields of `result.json`."""

from collections.abc import Mapping, Sequence
from typing import Any

from curriculum.report.differences import advice, difference_fields, few_seeds_caution, in_words
from curriculum.report.findings import by_size, trial_fields
from curriculum.report.page import Page
from curriculum.report.plots import Plot, ladder_plot, weights_plot
from curriculum.report.tables import Table, Value
from curriculum.search.ladder import Choices, Ladder
from curriculum.search.loop import Candidate, winner_of
from curriculum.stats.interval import Difference
from curriculum.study.recipe import Recipe
from curriculum.tasks.evaluator import Evaluator

_STEPS = {"settings": "Tuning the hyperparameters", "text": "Choosing the text", "order": "Ordering the text"}
_CONTROLS = {"default": "the default hyperparameters", "settings": "tuned hyperparameters"}
_AFTER_TUNING_ALONE = {
    "better": "tuning the hyperparameters helps, and no curriculum added to that",
    "worse": "the hyperparameters that won on dev are worse on test than the default ones",
    "no_detectable_difference": "the search found no gain that can be told from noise",
}
_VERDICTS = {
    "better": "the search's winner is better than {} on shuffled text",
    "worse": "the search's winner is worse than {} on shuffled text",
    "no_detectable_difference": "no detectable difference between the search's winner and {} on shuffled text",
    "unconfirmed": "unconfirmed. The search's winner has not been tested against {} on shuffled text",
}


def changes(recipe: Recipe, base: Recipe) -> dict[str, Any]:
    """The settings in which a recipe differs from another, by key."""
    ours, theirs = (
        each.control().values() if each.curriculum.order == "shuffled" else each.values() for each in (recipe, base)
    )
    scoring = ("order", "embedding.weighted_loss")  # the weights are shown apart
    return {key: value for key, value in ours.items() if value != theirs[key] and key not in scoring}


def _described(candidate: Candidate, base: Recipe) -> str:
    """A recipe as the keys in which it differs from another."""
    values = changes(candidate.recipe, base)
    if candidate.weights:
        largest = by_size(candidate.weights)[:5]
        values["weights"] = {name: round(weight, 2) + 0 for name, weight in largest if weight}
    return " ".join(f"{key}={_as_override(value)}" for key, value in values.items())


def _as_override(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{key}:{_as_override(each)}" for key, each in value.items()) + "}"
    return str(value).lower() if isinstance(value, bool) else str(value)


def ladder_fields(ladder: Ladder) -> dict[str, Any]:
    choices = ladder.choices
    base = choices.rungs["default"].recipe
    fields: dict[str, Any] = {
        "weights": choices.top.weights,
        "verdict": ladder.verdict,
        "trials": [
            trial | {"stage": stage, "changes": changes(candidate.recipe, base), "collapsed": candidate.collapsed}
            for stage, history in choices.histories.items()
            for candidate, trial in zip(history, trial_fields(history), strict=True)
        ],
        "rungs_dev": {name: rung.dev for name, rung in choices.rungs.items()},
        "dropped": choices.dropped,
        "skipped": list(choices.skipped),
        "costs": {name: cost._asdict() for name, cost in ladder.costs.items()},
    }
    if ladder.decisive:
        fields["gains"] = {
            name: difference_fields(gain) | {"dropped": name in choices.dropped} for name, gain in ladder.gains.items()
        }
        fields["rungs"] = {name: run.mean_test for name, run in ladder.runs.items()}
        fields["confirmation"] = difference_fields(ladder.decisive) | {
            "against": choices.control,
            "seeds": ladder.seeds,
            "rungs_test": _tests(ladder),
        }
    return fields


def ladder_page(ladder: Ladder, task: Evaluator, scored_by: str, blocks: Sequence[Table | Plot]) -> Page:
    choices = ladder.choices
    lead = advice("the winner", "the defaults", ladder.gains.get("total"))
    if choices.top is choices.rungs["default"]:
        lead = "Use the defaults: nothing that the search tried was chosen over them on dev."
    page = Page(f"Verdict: {_headline(ladder)}.", _summary(ladder), verdict=ladder.verdict, advice=lead)
    if ladder.decisive:
        intervals = {
            name: None if name in choices.dropped else (gain.mean, gain.low, gain.high)
            for name, gain in ladder.gains.items()
        }
        page.blocks.append(ladder_plot(_tests(ladder), intervals, task.metric))
    page.blocks.append(_steps_table(ladder, task.metric, scored_by))
    if choices.top.weights:
        page.blocks.append(weights_plot(choices.top.weights))
    page.blocks += [*blocks, _trials_table(choices)]
    return page


def _tests(ladder: Ladder) -> dict[str, list[float]]:
    return {name: [scores.value for scores in run.test] for name, run in ladder.runs.items()}


def _only_tuning_is_left(choices: Choices) -> bool:
    """Whether every step above the tuned settings was dropped, so that nothing is left to set against them."""
    return choices.control == "settings" and choices.top is choices.rungs["settings"]


def _headline(ladder: Ladder) -> str:
    if ladder.decisive and _only_tuning_is_left(ladder.choices):
        return _AFTER_TUNING_ALONE[ladder.gains["total"].verdict]
    return _VERDICTS[ladder.verdict].format(_CONTROLS[ladder.choices.control])


def _summary(ladder: Ladder) -> list[str]:
    choices = ladder.choices
    if ladder.decisive:
        summary = [_against_control(ladder, ladder.decisive), _steps(ladder), *few_seeds_caution(len(ladder.seeds))]
    else:
        remedy = "Set search.confirm_seeds=5" if ladder.test else "Give task.test"
        summary = [f"The best of many trials looks like a win even when nothing helps. {remedy} to find out."]
    if choices.skipped:
        steps = " or ".join(_STEPS[name].lower() for name in choices.skipped)
        summary.append(f"There was no time for {steps}. Raise search.minutes, with the same out=, to go on.")
    tuning = choices.histories.get("settings")
    if tuning and (leader := winner_of(tuning)).standing > choices.rungs["settings"].standing:
        lead = (leader.dev or 0) - (choices.rungs["settings"].dev or 0)
        summary.append(
            f"Other hyperparameters scored {lead:.2f} more on dev. That is within the noise, so the winner keeps the "
            "best of those that the search started from."
        )
    changed = _described(choices.top, choices.rungs["default"].recipe)
    saved = "The winner's recipe, which is all that is needed to train it again, is in recipe.yaml."
    return [*summary, f"{saved} It changes {changed or 'nothing'}."]


def _against_control(ladder: Ladder, decisive: Difference) -> str:
    choices = ladder.choices
    said = f"Each step was trained again on {len(ladder.seeds)} fresh seeds, which the search never used."
    if _only_tuning_is_left(choices):
        return said
    said += f" The winner's test score minus that of {_CONTROLS[choices.control]} is {in_words(decisive)}."
    if choices.control != "default":
        said += f" Against the defaults it is {in_words(ladder.gains['total'])}."
    return said


def _steps(ladder: Ladder) -> str:
    sentences = []
    for name in list(ladder.choices.rungs)[1:]:
        if name in ladder.choices.dropped:
            sentences.append(f"{_STEPS[name]} gained nothing on dev, so the winner leaves it out.")
        else:
            sentences.append(f"{_STEPS[name]} gives {in_words(ladder.gains[name])}.")
    return " ".join(sentences)


def _steps_table(ladder: Ladder, metric: str, scored_by: str) -> Table:
    rows: list[list[Value]] = []
    for name, rung in ladder.choices.rungs.items():
        if name in ladder.choices.dropped:
            rows.append([f"{name} (dropped)", *[None] * 7])
            continue
        gain = ladder.gains.get(name)
        cost = ladder.costs[name]
        test = ladder.runs[name].mean_test if ladder.runs else None
        interval = (gain.mean, gain.low, gain.high) if gain else (None, None, None)
        rows.append([name, rung.dev, test, *interval, cost.train_seconds, cost.bytes / 1e6 if cost.bytes else None])
    note = (
        f"Dev is the search's own score ({scored_by}), which flatters its choice. Test is on fresh seeds. The seconds "
        "are those of one training, and the size is that of the vectors as float32 arrays."
    )
    columns = ["dev", "test", "gain", "low", "high", "seconds", "MB"]
    title = f"Steps from the defaults to the winner: {metric}"
    if ladder.runs:
        title += f". Test is the mean of {len(ladder.seeds)} seeds"
    return Table(
        title, ["step", *columns], rows, note, printed=True, released_as=(f"Rungs: {metric}", ["rung", *columns])
    )


def _trials_table(choices: Choices) -> Table:
    rows: list[list[Value]] = []
    for stage, history in choices.histories.items():
        for number, candidate in enumerate(history, 1):
            described = _described(candidate, choices.rungs["default"].recipe)
            if candidate.collapsed:
                described = f"collapsed: {described}"
            rows.append([stage, number, candidate.dev, candidate.seconds, candidate.error or described])
    return Table("All trials", ["stage", "trial", "dev", "seconds", "against the default"], rows)
