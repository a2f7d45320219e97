"""The page of `job=search`: what to use, where its gain comes from, and what was tried."""

import itertools
from collections.abc import Mapping

from curriculum.fields.result import Fields
from curriculum.fields.searches import Confirmed, Gain, ProxyReport, is_papers_search
from curriculum.report.baselines import BASELINE_NAMES
from curriculum.report.differences import advice, few_seeds_caution, in_words
from curriculum.report.page import Block, Page
from curriculum.report.plots import ladder_plot, profile_plot, trials_plot, weights_plot
from curriculum.report.scores import score_blocks
from curriculum.report.tables import Table, Value
from curriculum.report.tuning import tuning_blocks
from curriculum.runtime.progress import in_units

_STEPS = {"settings": "Tuning the hyperparameters", "text": "Choosing the text", "order": "Ordering the text"}
_VERDICTS = {
    "better": "{} is better than {}",
    "worse": "{} is worse than {}",
    "no_detectable_difference": "no detectable difference between {} and {}",
    "unconfirmed": "unconfirmed. Nothing has tested {} against {}",
}
_LENGTH_SORT = 0.9


def page(fields: Fields) -> Page:
    summary = [*_confirmation(fields), *_steps(fields), *_on_the_proxy(fields.proxy), *_what_to_use(fields)]
    blocks: list[Block] = []
    if fields.confirmation:
        gains = {name: gain.interval if _was_tested(gain) else None for name, gain in fields.gains.items()}
        blocks.append(ladder_plot(fields.confirmation.rungs_test, gains, fields.measure))
    blocks += [_steps_table(fields), *tuning_blocks(fields)]
    if _is_papers(fields):
        again = fields.confirmation or Confirmed()
        scores = [trial.dev for trial in fields.trials]
        blocks.append(trials_plot(scores, again.shuffled_dev, again.winner_dev, fields.measure, fields.sign))
    if fields.weights:
        blocks.append(weights_plot(fields.weights))
    if fields.profile:
        blocks.append(profile_plot(fields.profile))
    if fields.proxy:
        blocks.append(_proxy_table(fields.proxy, fields))
    blocks += [*score_blocks(fields), _trials_table(fields)]
    return Page(f"Verdict: {_verdict(fields)}.", summary, blocks, fields.verdict, _advice(fields))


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
    return is_papers_search(
        fields.settings["search.space"], chooses_text="text" in (*fields.rungs_dev, *fields.skipped)
    )


def _was_tested(gain: Gain) -> bool:
    """A step that offered nothing of its own was set against itself."""
    return not gain.dropped or any(gain.interval)


def _sides(fields: Fields) -> tuple[str, str]:
    """What the verdict compares."""
    if _is_papers(fields):
        return "the learned order", "shuffling"
    if not fields.best_curriculum:
        return "the search's winner", "the default hyperparameters"
    tuned = "settings" in fields.rungs_dev and "settings" not in fields.dropped
    return "the best curriculum", f"{'tuned' if tuned else 'the default'} hyperparameters on shuffled text"


def _verdict(fields: Fields) -> str:
    gain = _decisive(fields)
    return _VERDICTS[gain.verdict if gain else "unconfirmed"].format(*_sides(fields))


def _decisive(fields: Fields) -> Confirmed | None:
    """The difference between the two `_sides`, if it was measured."""
    if fields.confirmation is None or fields.best_curriculum:
        return fields.confirmation
    return Confirmed.model_validate(fields.confirmation.as_json() | fields.gains["total"].as_json())


def _adopted(fields: Fields) -> list[str]:
    return [name for name in list(fields.rungs_dev)[1:] if name not in fields.dropped]


def _advice(fields: Fields) -> str:
    ours, theirs = ("the learned order", "a shuffle") if _is_papers(fields) else ("the winner", "the defaults")
    said = advice(ours, theirs, fields.gains.get("total"), fields)
    if not _adopted(fields):
        said = f"Use {theirs}: nothing that the search tried led on dev by more than noise."
    rates = [each for each in fields.other_rates if each.dev is not None]
    best = max(rates, key=lambda each: fields.sign * (each.dev or 0), default=None)
    order = fields.rungs_dev.get("order")
    if not best or best.dev is None or order is None or fields.sign * best.dev < fields.sign * order:
        return said
    verb = "equals" if best.dev == order else "beats"
    said = said[0].lower() + said[1:]
    return (
        f"Tune the learning rate first: a shuffle at embedding.lr={best.lr:g} {verb} the best order on dev, with "
        f"{best.dev:.2f} against {order:.2f}. search.space=all tunes both. At this run's rate, {said}"
    )


def _confirmation(fields: Fields) -> list[str]:
    gain = _decisive(fields)
    if not gain:
        remedy = "Give task.test" if fields.test is None else "Set search.confirm_seeds=5"
        return [f"The best of many trials looks like a win even when nothing helps. {remedy} to find out."]
    seeds = len(gain.seeds)
    said = [f"Each step was trained again on {seeds} fresh seeds, which the search never used."]
    if any(gain.interval):
        ours, theirs = _sides(fields)
        said.append(f"On test, the gain of {ours} over {theirs} is {in_words(gain, fields)}.")
        said.append(
            "The smallest effect that this study could reliably have detected is "
            f"{gain.detectable:.{fields.digits}f} {fields.unit}."
        )
        said.append(_what_would_lower_it(gain, fields.digits))
    paragraphs = [" ".join(said)]
    if fixed := gain.against_best_fixed_order:
        best = gain.best_fixed_order
        paragraphs.append(
            f"The best fixed order on dev is {best} ({gain.fixed_orders_dev[best]:.2f}). Against it, the learned "
            f"order's test difference is {in_words(fixed, fields)}: {fixed.verdict.replace('_', ' ')}."
        )
    return paragraphs + few_seeds_caution(seeds)


def _what_would_lower_it(gain: Gain, digits: int) -> str:
    if not gain.limited_by_test_set:
        return "More search.confirm_seeds would lower it."
    return (
        "The test set is too small for more seeds to help much: no number of them would bring that below "
        f"{gain.detectable_floor:.{digits}f}."
    )


def _steps(fields: Fields) -> list[str]:
    paragraphs = [" ".join(_step(fields, name) for name in list(fields.rungs_dev)[1:])]
    if skipped := " or ".join(_STEPS[name].lower() for name in fields.skipped):
        paragraphs.append(f"There was no time for {skipped}. Raise search.minutes, with the same out=, to go on.")
    if fields.weights:
        said = f"The weights of the best curriculum are {weights_in_words(fields.weights)}."
        if (correlation := fields.length_correlation) is not None:
            is_a_sort = abs(correlation) > _LENGTH_SORT
            ending = ", so it is little more than a sort by length" if is_a_sort else ""
            said += f" Its rank correlation with paragraph length is {correlation:+.2f}{ending}."
        if fields.order_weights:
            said += f" Its order has weights of its own: {weights_in_words(fields.order_weights)}."
        paragraphs.append(said)
    return [paragraph for paragraph in paragraphs if paragraph]


def _step(fields: Fields, name: str) -> str:
    trials = [trial for trial in fields.trials if trial.stage == name]
    failed = sum(trial.dev is None for trial in trials)
    tried = (
        f"{_STEPS[name]} ({len(trials)} trials{f', of which {failed} failed' if failed else ''})"
        if trials
        else _STEPS[name]
    )
    if name not in fields.dropped:
        gain = fields.gains.get(name)
        return (
            f"{tried} was adopted, and on test it gives {in_words(gain, fields)}." if gain else f"{tried} was adopted."
        )
    if second := fields.second_seed.get(name):
        return (
            f"{tried} led on dev, but on a second seed the difference was {second.lead:+.{fields.digits}f}, "
            "where noise reaches "
            f"{second.noise:.{fields.digits}f}. So the winner leaves it out."
        )
    return f"{tried} gained nothing on dev, so the winner leaves it out."


def _on_the_proxy(proxy: ProxyReport | None) -> list[str]:
    if not proxy:
        return []
    said = f"search.proxy={proxy.learner} scored {proxy.trials} choices of text in {in_units(proxy.seconds)}."
    if proxy.rank_correlation is not None:
        said += (
            f" On the {len(proxy.ranked)} that the learner scored too, their rank correlation is "
            f"{proxy.rank_correlation:+.2f}."
        )
    return [said]


def _proxy_table(proxy: ProxyReport, fields: Fields) -> Table:
    ranked = sorted(proxy.ranked, key=lambda each: -fields.sign * each.learner)
    rows: list[list[Value]] = [[BASELINE_NAMES.get(each.name, each.name), each.proxy, each.learner] for each in ranked]
    return Table("The proxy beside the learner, on dev", ["text", proxy.learner, "learner"], rows, digits=".3f")


def _what_to_use(fields: Fields) -> list[str]:
    said = []
    if fields.changes is not None:
        changes = as_overrides(fields.changes) or ("only the order" if _adopted(fields) else "nothing")
        said.append(f"The recipe that trains the winner again is in recipe.yaml. It changes {changes}.")
        if fields.best_curriculum in fields.dropped:
            said[-1] += " The best curriculum, which it leaves out, is in curriculum.yaml."
    if edges := fields.edges:
        said.append(
            f"The winner is at the edge of its range in {as_overrides(edges)}. A better value may lie beyond, and "
            "search.ranges widens a range."
        )
    return said


def _steps_table(fields: Fields) -> Table:
    columns = ["step", "dev", "test", "gain", "low", "high", *(["seconds", "MB"] if fields.costs else [])]
    rows: list[list[Value]] = []
    for name, dev in fields.rungs_dev.items():
        gain = fields.gains.get(name)
        row = [dev, fields.rungs.get(name), *(gain or Gain()).cells]
        if cost := fields.costs.get(name):
            row += [cost.train_seconds, cost.bytes / 1e6 if cost.bytes else None]
        if gain and not _was_tested(gain):
            row = [None] * len(row)
        rows.append([f"{name} (dropped)" if name in fields.dropped else name, *row])
    note = (
        f"Dev is the search's own score ({fields.scored_by or fields.task}), which flatters its choice. Test "
        "is on fresh seeds. A step's gain is over the adopted steps before it."
    )
    if fields.costs:
        note += " The seconds are those of one training, and the size is that of the model as float32 arrays."
    title = f"Steps from the defaults to the winner: {fields.metric}"
    if fields.confirmation:
        title += f". Test is the mean of {len(fields.confirmation.seeds)} seeds"
    return Table(title, columns, rows, note, printed=True, digits=f".{fields.digits}f")


def _trials_table(fields: Fields) -> Table:
    trials = fields.trials
    numbers: dict[str, int] = {}
    rows: list[list[Value]] = []
    for trial, seconds in itertools.zip_longest(trials, fields.trial_seconds):
        numbers[trial.stage] = numbers.get(trial.stage, 0) + 1
        described = f"{as_overrides(trial.changes)} {weights_in_words(trial.weights, 5)}".strip()
        if trial.order_weights:
            described += f"; in the order of {weights_in_words(trial.order_weights, 5)}"
        described = f"collapsed: {described}" if trial.collapsed else described
        rows.append([trial.stage, numbers[trial.stage], trial.dev, seconds, trial.error or described])
    return Table(
        "All trials", ["stage", "trial", "dev", "seconds", "against the default"], rows, digits=f".{fields.digits}f"
    )


def by_size(weights: Mapping[str, float]) -> list[tuple[str, float]]:
    return sorted(weights.items(), key=lambda item: -abs(item[1]))
