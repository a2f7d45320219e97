"""The page of `job=search`: what to use, where its gain comes from, and what was tried."""

from collections.abc import Mapping

from curriculum.report.differences import advice, few_seeds_caution, in_words, interval_of
from curriculum.report.page import Block, Fields, Page
from curriculum.report.plots import ladder_plot, profile_plot, trials_plot, weights_plot
from curriculum.report.scores import score_blocks, task_of
from curriculum.report.tables import Table, Value
from curriculum.report.tuning import tuning_blocks

_STEPS = {"settings": "Tuning the hyperparameters", "text": "Choosing the text", "order": "Ordering the text"}
_VERDICTS = {
    "better": "{} is better than {}",
    "worse": "{} is worse than {}",
    "no_detectable_difference": "no detectable difference between {} and {}",
    "unconfirmed": "unconfirmed. Nothing has tested {} against {}",
}
_LENGTH_SORT = 0.9


def page(fields: Fields) -> Page:
    summary = [*_confirmation(fields), *_steps(fields), *_what_to_use(fields)]
    blocks: list[Block] = []
    if "rungs" in fields:
        gains = {name: interval_of(gain) if _was_tested(gain) else None for name, gain in fields["gains"].items()}
        blocks.append(ladder_plot(fields["confirmation"]["rungs_test"], gains, fields["metric"]))
    blocks += [_steps_table(fields), *tuning_blocks(fields)]
    if _is_papers(fields):
        confirmation = fields.get("confirmation", {})
        shuffles, again = (confirmation.get(name, []) for name in ("shuffled_dev", "winner_dev"))
        blocks.append(trials_plot([trial["dev"] for trial in fields["trials"]], shuffles, again, fields["metric"]))
    if fields["weights"]:
        blocks.append(weights_plot(fields["weights"]))
    if "profile" in fields:
        blocks.append(profile_plot(fields["profile"]))
    blocks += [*score_blocks(fields), _trials_table(fields)]
    return Page(f"Verdict: {_verdict(fields)}.", summary, blocks, fields["verdict"], _advice(fields))


def weights_in_words(weights: Mapping[str, float], most: int | None = None) -> str:
    largest = by_size(weights)[:most]
    return ", ".join(f"{name} {weight:+.2f}" for name, weight in largest)


def as_overrides(values: Mapping[str, object]) -> str:
    return " ".join(f"{key}={as_typed(value)}" for key, value in values.items())


def as_typed(value: object) -> str:
    """A value as it would be written on the command line."""
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{key}:{as_typed(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(as_typed, value)) + "]"
    if value is None:
        return "null"
    return str(value).lower() if isinstance(value, bool) else str(value)


def _is_papers(fields: Fields) -> bool:
    return fields["settings"]["search.space"] == ["order"] and list(fields["rungs_dev"]) == ["default", "order"]


def _was_tested(gain: Fields) -> bool:
    """A step that offered nothing of its own was set against itself."""
    return not gain["dropped"] or any(interval_of(gain))


def _sides(fields: Fields) -> tuple[str, str]:
    """What the verdict compares."""
    if _is_papers(fields):
        return "the learned order", "shuffling"
    if not fields["best_curriculum"]:
        return "the search's winner", "the default hyperparameters"
    tuned = "settings" in fields["rungs_dev"] and "settings" not in fields["dropped"]
    return "the best curriculum", f"{'tuned' if tuned else 'the default'} hyperparameters on shuffled text"


def _verdict(fields: Fields) -> str:
    gain = _decisive(fields)
    return _VERDICTS[gain["verdict"] if gain else "unconfirmed"].format(*_sides(fields))


def _decisive(fields: Fields) -> Fields | None:
    """The difference between the two `_sides`, if it was measured."""
    if "confirmation" not in fields:
        return None
    confirmation: Fields = fields["confirmation"]
    return confirmation if fields["best_curriculum"] else confirmation | fields["gains"]["total"]


def _adopted(fields: Fields) -> list[str]:
    return [name for name in list(fields["rungs_dev"])[1:] if name not in fields["dropped"]]


def _advice(fields: Fields) -> str:
    ours, theirs = ("the learned order", "a shuffle") if _is_papers(fields) else ("the winner", "the defaults")
    said = advice(ours, theirs, fields.get("gains", {}).get("total"))
    if not _adopted(fields):
        said = f"Use {theirs}: nothing that the search tried led on dev by more than noise."
    rates = [each for each in fields.get("other_rates", []) if each["dev"] is not None]
    best = max(rates, key=lambda each: each["dev"], default=None)
    order = fields["rungs_dev"].get("order")
    if not best or order is None or best["dev"] < order:
        return said
    verb = "beats" if best["dev"] > order else "equals"
    said = said[0].lower() + said[1:]
    return (
        f"Tune the learning rate first: a shuffle at embedding.lr={best['lr']:g} {verb} the best order on dev, with "
        f"{best['dev']:.2f} against {order:.2f}. search.space=all tunes both. At this run's rate, {said}"
    )


def _confirmation(fields: Fields) -> list[str]:
    gain = _decisive(fields)
    if not gain:
        remedy = "Give task.test" if fields["test"] is None else "Set search.confirm_seeds=5"
        return [f"The best of many trials looks like a win even when nothing helps. {remedy} to find out."]
    seeds = len(gain["seeds"])
    said = [f"Each step was trained again on {seeds} fresh seeds, which the search never used."]
    if any(interval_of(gain)):
        ours, theirs = _sides(fields)
        said.append(f"The test score of {ours} minus that of {theirs} is {in_words(gain)}.")
        said.append(
            f"The smallest effect that this study could reliably have detected is {gain['detectable']:.2f} points."
        )
        said.append(_what_would_lower_it(gain))
    paragraphs = [" ".join(said)]
    if fixed := gain.get("against_best_fixed_order"):
        best = gain["best_fixed_order"]
        paragraphs.append(
            f"The best fixed order on dev is {best} ({gain['fixed_orders_dev'][best]:.2f}). Against it, the learned "
            f"order's test difference is {in_words(fixed)}: {fixed['verdict'].replace('_', ' ')}."
        )
    return paragraphs + few_seeds_caution(seeds)


def _what_would_lower_it(gain: Fields) -> str:
    if not gain["limited_by_test_set"]:
        return "More search.confirm_seeds would lower it."
    return (
        "The test set is too small for more seeds to help much: no number of them would bring that below "
        f"{gain['detectable_floor']:.2f}."
    )


def _steps(fields: Fields) -> list[str]:
    paragraphs = [" ".join(_step(fields, name) for name in list(fields["rungs_dev"])[1:])]
    if skipped := " or ".join(_STEPS[name].lower() for name in fields["skipped"]):
        paragraphs.append(f"There was no time for {skipped}. Raise search.minutes, with the same out=, to go on.")
    if fields["weights"]:
        said = f"The weights of the best curriculum are {weights_in_words(fields['weights'])}."
        if (correlation := fields.get("length_correlation")) is not None:
            is_a_sort = abs(correlation) > _LENGTH_SORT
            ending = ", so it is little more than a sort by length" if is_a_sort else ""
            said += f" Its rank correlation with paragraph length is {correlation:+.2f}{ending}."
        paragraphs.append(said)
    return [paragraph for paragraph in paragraphs if paragraph]


def _step(fields: Fields, name: str) -> str:
    trials = [trial for trial in fields["trials"] if trial["stage"] == name]
    failed = sum(trial["dev"] is None for trial in trials)
    tried = (
        f"{_STEPS[name]} ({len(trials)} trials{f', of which {failed} failed' if failed else ''})"
        if trials
        else _STEPS[name]
    )
    if name not in fields["dropped"]:
        gain = fields.get("gains", {}).get(name)
        return f"{tried} was adopted, and on test it gives {in_words(gain)}." if gain else f"{tried} was adopted."
    if second := fields.get("second_seed", {}).get(name):
        return (
            f"{tried} led on dev, but on a second seed the difference was {second['lead']:+.2f}, where noise reaches "
            f"{second['noise']:.2f}. So the winner leaves it out."
        )
    return f"{tried} gained nothing on dev, so the winner leaves it out."


def _what_to_use(fields: Fields) -> list[str]:
    said = []
    if "changes" in fields:
        changes = as_overrides(fields["changes"]) or ("only the order" if _adopted(fields) else "nothing")
        said.append(f"The recipe that trains the winner again is in recipe.yaml. It changes {changes}.")
        if fields["best_curriculum"] in fields["dropped"]:
            said[-1] += " The best curriculum, which it leaves out, is in curriculum.yaml."
    if edges := fields.get("edges"):
        said.append(
            f"The winner is at the edge of its range in {as_overrides(edges)}. A better value may lie beyond, and "
            "search.ranges widens a range."
        )
    return said


def _steps_table(fields: Fields) -> Table:
    columns = ["step", "dev", "test", "gain", "low", "high", *(["seconds", "MB"] if "costs" in fields else [])]
    rows: list[list[Value]] = []
    for name, dev in fields["rungs_dev"].items():
        gain = fields.get("gains", {}).get(name, {})
        row = [dev, fields.get("rungs", {}).get(name), *map(gain.get, ("mean", "low", "high"))]
        if cost := fields.get("costs", {}).get(name):
            row += [cost["train_seconds"], cost["bytes"] / 1e6 if cost["bytes"] else None]
        if gain and not _was_tested(gain):
            row = [None] * len(row)
        rows.append([f"{name} (dropped)" if name in fields["dropped"] else name, *row])
    note = (
        f"Dev is the search's own score ({fields.get('scored_by', task_of(fields))}), which flatters its choice. Test "
        "is on fresh seeds. A step's gain is over the adopted steps before it."
    )
    if "costs" in fields:
        note += " The seconds are those of one training, and the size is that of the vectors as float32 arrays."
    title = f"Steps from the defaults to the winner: {fields['metric']}"
    if "rungs" in fields:
        title += f". Test is the mean of {len(fields['confirmation']['seeds'])} seeds"
    return Table(title, columns, rows, note, printed=True)


def _trials_table(fields: Fields) -> Table:
    trials = fields["trials"]
    numbers: dict[str, int] = {}
    rows: list[list[Value]] = []
    for trial, seconds in zip(trials, fields.get("trial_seconds") or [None] * len(trials), strict=True):
        numbers[trial["stage"]] = numbers.get(trial["stage"], 0) + 1
        described = f"{as_overrides(trial.get('changes', {}))} {weights_in_words(trial['weights'], 5)}".strip()
        described = f"collapsed: {described}" if trial.get("collapsed") else described
        rows.append([trial["stage"], numbers[trial["stage"]], trial["dev"], seconds, trial["error"] or described])
    return Table("All trials", ["stage", "trial", "dev", "seconds", "against the default"], rows)


def by_size(weights: Mapping[str, float]) -> list[tuple[str, float]]:
    return sorted(weights.items(), key=lambda item: -abs(item[1]))
