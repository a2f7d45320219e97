"""A search's ladder, as fields of `result.json`."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from curriculum.results.plans import feature_profile
from curriculum.runtime.ranges import Choice
from curriculum.search.confirming import Confirmation
from curriculum.search.ladder import Ladder, Step
from curriculum.search.loop import Candidate
from curriculum.search.optimisers import importances
from curriculum.search.tuning import Tuning
from curriculum.stats.correlation import rank_correlation
from curriculum.study.confirmation import Replicates
from curriculum.study.study import Study
from curriculum.study.trial import Trial


def trial_fields(history: Sequence[Candidate]) -> list[dict[str, Any]]:
    return [{"weights": trial.weights, "dev": trial.dev, "error": trial.error} for trial in history]


def ladder_fields(study: Study, ladder: Ladder) -> dict[str, Any]:
    """What the search found on dev."""
    default = ladder.scored(study, ladder.default, "default")
    curriculum = ladder.best_curriculum
    fields: dict[str, Any] = {
        "verdict": "unconfirmed",
        "scored_by": ladder.scorer.task,
        "weights": curriculum.best.weights if curriculum else {},
        "best_curriculum": curriculum.name if curriculum else None,
        "changes": ladder.winner.changes_from(ladder.default),
        "trials": [
            trial
            | {"stage": step.name, "changes": each.recipe.changes_from(ladder.default), "collapsed": each.collapsed}
            for step in ladder.steps
            for each, trial in zip(step.history, trial_fields(step.history), strict=True)
        ],
        "rungs_dev": {"default": default.dev} | {step.name: step.best.dev for step in ladder.steps},
        "second_seed": {step.name: step.lead._asdict() for step in ladder.steps if step.lead},
        "dropped": [step.name for step in ladder.steps if not step.adopted],
        "skipped": [name for name in ladder.spaces if name not in [step.name for step in ladder.steps]],
    }
    if curriculum and (weights := curriculum.best.weights):
        order = study.plan(Trial(curriculum.best.recipe, ladder.scorer.seed, (), "")).order(0)
        fields["length_correlation"] = rank_correlation(study.features.scores(weights), study.corpus.lengths)
        if curriculum.name == "order":
            fields["profile"] = feature_profile({name: study.features.normalised[name] for name in weights}, order)
    return fields


def confirmation_fields(ladder: Ladder, confirmation: Confirmation) -> dict[str, Any]:
    """The verdict is on the best curriculum against the tuned shuffle, or else on the tuning against the defaults."""
    runs = confirmation.runs
    names = ["default", *(step.name for step in ladder.steps)]
    gains = {
        step.name: confirmation.gain(step.name, f"control of {step.name}").fields() | {"dropped": not step.adopted}
        for step in ladder.steps
    }
    gains["total"] = confirmation.gain("winner", "default").fields() | {"dropped": False}
    judged, control, against = "winner", "default", "default"
    if curriculum := ladder.best_curriculum:
        judged = curriculum.name
        control = f"control of {next(step.name for step in ladder.steps if step.name != 'settings')}"
        against = "settings" if "settings" in names else "default"
    decisive = confirmation.gain(judged, control).fields() | {
        "against": against,
        "seeds": confirmation.seeds,
        "rungs_test": {name: _tests(runs[name]) for name in names},
        "winner_test": _tests(runs[judged]),
        "shuffled_test": _tests(runs[control]),
        "winner_dev": runs[judged].dev,
        "shuffled_dev": runs[control].dev,
    }
    if fixed := confirmation.fixed_dev:
        best = max(fixed, key=fixed.__getitem__)
        against_fixed = confirmation.gain(judged, best).fields()
        decisive |= {"fixed_orders_dev": fixed, "best_fixed_order": best, "against_best_fixed_order": against_fixed}
    rungs = {name: runs[name].mean_test for name in names}
    return {"verdict": decisive["verdict"], "gains": gains, "rungs": rungs, "confirmation": decisive}


def cost_fields(study: Study, ladder: Ladder, task: str, seeds: Sequence[int]) -> dict[str, Any]:
    """The seconds of each trial, and each step's seconds for one training and bytes as plain arrays."""
    offered = {"default": ladder.scored(study, ladder.default, "default")} | {
        step.name: step.best for step in ladder.steps
    }
    costs = {}
    for name, candidate in offered.items():
        trials = [Trial(candidate.recipe, seed, (task,), name) for seed in seeds] or [candidate.trial]
        outcomes = [study.outcome(trial) for trial in trials]
        costs[name] = {"train_seconds": fmean(each.seconds["train"] for each in outcomes), "bytes": outcomes[0].bytes}
    return {"costs": costs, "trial_seconds": [each.seconds for step in ladder.steps for each in step.history]}


def tuning_fields(step: Step, tuning: Tuning) -> dict[str, Any]:
    """Which settings mattered, and where each trial lay in each range, from -1 to 1."""
    space = tuning.space
    scored = [(each.point, each.dev) for each in step.history if each.dev is not None]
    if not (space and space.ranges and scored):
        return {}
    ranges = {}
    for key, span in space.ranges.items():
        ticks = span.values if isinstance(span, Choice) else dict.fromkeys(map(span.value, (-1, 0, 1)))
        ranges[key] = {
            "ticks": {str(tick): span.coordinate(tick) for tick in ticks},
            "values": [point[key] for point, _ in scored],
            "places": [span.coordinate(point[key]) for point, _ in scored],
        }
    edges = tuning.edges(step.best.recipe) if step.adopted else {}
    return {"ranges": ranges, "importances": importances(space, scored), "edges": edges}


def _tests(run: Replicates) -> list[float]:
    return [scores.value for scores in run.test]
