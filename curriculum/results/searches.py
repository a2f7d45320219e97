"""A search's ladder, as fields of `result.json`."""

from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np

from curriculum.fields.part import DevAndTest
from curriculum.fields.result import Fields
from curriculum.fields.searches import Confirmed, Cost, Gain, ProxyReport, RangeTried, Ranked, SecondSeed, Tried
from curriculum.results.plans import feature_profile
from curriculum.runtime.ranges import Choice
from curriculum.search.confirming import Confirmation
from curriculum.search.ladder import Ladder, Step
from curriculum.search.loop import Candidate
from curriculum.search.optimisers import importances
from curriculum.search.proxy import Proxy
from curriculum.search.tuning import Tuning
from curriculum.stats.correlation import rank_correlation
from curriculum.study.confirmation import Replicates
from curriculum.study.study import Study
from curriculum.study.trial import Trial


def trial_fields(history: Sequence[Candidate]) -> list[Tried]:
    return [Tried(weights=trial.weights, dev=trial.dev, error=trial.error) for trial in history]


def ladder_fields(study: Study, ladder: Ladder) -> Fields:
    """What the search found on dev."""
    default = ladder.scored(study, ladder.default, "default")
    curriculum = ladder.best_curriculum
    trials = []
    for step in ladder.steps:
        for each, trial in zip(step.history, trial_fields(step.history), strict=True):
            trial.update(
                Tried(stage=step.name, changes=each.recipe.changes_from(ladder.default), collapsed=each.collapsed)
            )
            if own := each.recipe.curriculum.order_weights:
                trial.order_weights = dict(own)
            trials.append(trial)
    fields = Fields(
        verdict="unconfirmed",
        scored_by=ladder.scorer.task,
        weights=curriculum.best.weights if curriculum else {},
        best_curriculum=curriculum.name if curriculum else None,
        changes=ladder.winner.changes_from(ladder.default),
        trials=trials,
        rungs_dev={"default": default.dev} | {step.name: step.best.dev for step in ladder.steps},
        second_seed={step.name: SecondSeed(**step.lead._asdict()) for step in ladder.steps if step.lead},
        dropped=[step.name for step in ladder.steps if not step.adopted],
        skipped=[name for name in ladder.spaces if name not in [step.name for step in ladder.steps]],
    )
    if curriculum and (weights := curriculum.best.weights):
        best = curriculum.best.recipe
        fields.length_correlation = rank_correlation(study.features.scores(weights), study.corpus.lengths)
        if best.curriculum.order_weights:
            fields.order_weights = dict(best.curriculum.order_weights)
        if curriculum.name == "order":
            order = study.plan(Trial(best, ladder.scorer.seed, (), "")).order(0)
            fields.profile = feature_profile(
                {name: study.features.normalised[name] for name in best.curriculum.features}, order
            )
    return fields


def confirmation_fields(ladder: Ladder, confirmation: Confirmation) -> Fields:
    """The verdict is on the best curriculum against the tuned shuffle, or else on the tuning against the defaults."""
    runs = confirmation.runs
    names = ["default", *(step.name for step in ladder.steps)]
    gains = {
        step.name: confirmation.gain(step.name, f"control of {step.name}")
        .as_gain()
        .update(Gain(dropped=not step.adopted))
        for step in ladder.steps
    }
    gains["total"] = confirmation.gain("winner", "default").as_gain().update(Gain(dropped=False))
    judged, control, against = "winner", "default", "default"
    if curriculum := ladder.best_curriculum:
        judged = curriculum.name
        control = f"control of {next(step.name for step in ladder.steps if step.name != 'settings')}"
        against = "settings" if "settings" in names else "default"
    decisive = Confirmed(
        **confirmation.gain(judged, control).as_gain().as_json(),
        against=against,
        seeds=confirmation.seeds,
        rungs_test={name: _tests(runs[name]) for name in names},
        winner_test=_tests(runs[judged]),
        shuffled_test=_tests(runs[control]),
        winner_dev=runs[judged].dev,
        shuffled_dev=runs[control].dev,
    )
    if fixed := confirmation.fixed_dev:
        best = next(order for order in fixed if order in runs)
        against_fixed = confirmation.gain(judged, best).as_gain()
        decisive.update(
            Confirmed(fixed_orders_dev=fixed, best_fixed_order=best, against_best_fixed_order=against_fixed)
        )
    rungs = {name: runs[name].mean_test for name in names}
    return Fields(verdict=decisive.verdict, gains=gains, rungs=rungs, confirmation=decisive)


def rival_fields(rivals: Mapping[str, tuple[str, Candidate]], confirmation: Confirmation | None) -> Fields:
    """Dev is on the search's seed, as a step's is. Test is on the fresh seeds, as is the winner's gain over each."""
    fields = Fields(
        baselines={
            name: DevAndTest(dev=best.dev, test=confirmation.runs[name].mean_test if confirmation else None)
            for name, (_, best) in rivals.items()
        },
        baseline_recipes={name: label for name, (label, _) in rivals.items()},
    )
    if confirmation:
        fields.against_baselines = {name: confirmation.gain("winner", name).as_gain() for name in rivals}
    return fields


def proxy_report(study: Study, proxy: Proxy, scored: Mapping[str, Candidate]) -> ProxyReport:
    """How well the proxy ranks the choices of text that the learner has `scored`."""
    ranked = []
    for name, candidate in {repr(each.recipe): (name, each) for name, each in scored.items()}.values():
        if candidate.dev is not None and (quick := proxy.scored(study, candidate.recipe).dev) is not None:
            ranked.append(Ranked(name=name, proxy=quick, learner=candidate.dev))
    sides = np.array([(each.proxy, each.learner) for each in ranked]).reshape(-1, 2).T
    correlation = (
        scored["default"].sign * study.evaluators[proxy.task].sign * rank_correlation(*sides)
        if len(ranked) > 2
        else None
    )
    return ProxyReport(
        learner=proxy.learner.name,
        trials=len(proxy.history),
        seconds=sum(each.seconds for each in proxy.history),
        rank_correlation=correlation,
        ranked=ranked,
    )


def cost_fields(study: Study, ladder: Ladder, task: str, seeds: Sequence[int]) -> Fields:
    """The seconds of each trial, and each step's seconds for one training and bytes as plain arrays."""
    offered = {"default": ladder.scored(study, ladder.default, "default")} | {
        step.name: step.best for step in ladder.steps
    }
    costs = {}
    for name, candidate in offered.items():
        trials = [Trial(candidate.recipe, seed, (task,), name) for seed in seeds] or [candidate.trial]
        outcomes = [study.outcome(trial) for trial in trials]
        costs[name] = Cost(train_seconds=fmean(each.seconds["train"] for each in outcomes), bytes=outcomes[0].bytes)
    return Fields(costs=costs, trial_seconds=[each.seconds for step in ladder.steps for each in step.history])


def tuning_fields(step: Step, tuning: Tuning) -> Fields:
    """Which settings mattered, and where each trial lay in each range, from -1 to 1."""
    space = tuning.space
    scored = [(each.point, each.dev) for each in step.history if each.dev is not None]
    if not (space and space.ranges and scored):
        return Fields()
    ranges = {}
    for key, span in space.ranges.items():
        ticks = span.values if isinstance(span, Choice) else dict.fromkeys(map(span.value, (-1, 0, 1)))
        ranges[key] = RangeTried(
            ticks={str(tick): span.coordinate(tick) for tick in ticks},
            values=[point[key] for point, _ in scored],
            places=[span.coordinate(point[key]) for point, _ in scored],
        )
    edges = tuning.edges(step.best.recipe) if step.adopted else {}
    return Fields(ranges=ranges, importances=importances(space, scored), edges=edges)


def _tests(run: Replicates) -> list[float]:
    return [scores.value for scores in run.test]
