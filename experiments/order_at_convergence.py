"""Does it help to read the best text last, once the shuffled control has been trained until it stops gaining?

    python -m experiments.order_at_convergence sentiment|similarity OUT

A falling learning rate gives the last text the least weight. So the test is also made at a constant rate, with the
vectors averaged over the end of the training to remove their noise. Each side chooses its own rate on dev. OUT keeps
the trainings.
"""

import logging
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from curriculum.learners.learner import Progress, Status, Trained, ignore_progress
from curriculum.learners.word2vec.learner import Word2Vec
from curriculum.plans.orders import Baseline
from curriculum.plans.plan import Plan
from curriculum.report.tables import Table, Value, signed_interval
from curriculum.study.confirmation import contrast, fresh_seeds, replicate
from curriculum.study.recipe import Recipe
from curriculum.study.trial import Trial
from experiments.studies import study_of

_QUARTER = {"name": "enwiki2015", "max_tokens": 19_000_000, "lowercase": True, "min_count": 5}
_WORD_PAIRS = {"dev": "men", "test": ["wordsim353", "simlex999", "rw", "mturk287", "mturk771"]}
# Each task's config, and the order in which its best text scores highest. For word pairs, short_first has gained.
TASKS: dict[str, tuple[dict[str, Any], Baseline | dict[str, float]]] = {
    "sentiment": ({"task": "sentiment", "features": "relevance"}, {"task_relevance": 1.0}),
    "similarity": ({"task": _WORD_PAIRS}, "long_first"),
}
_SEARCH = {"job": "search", "search": {"space": ["settings", "order"]}, "corpus": _QUARTER, "workers": 1}
_MOST_EPOCHS = 40
_CHECKPOINTS = 10
_TAIL = 0.2  # of the last epoch, which `plan.pacing=last` ends with the best fifth of the paragraphs


@dataclass(frozen=True)
class Averaged(Word2Vec):
    """The mean of several checkpoints from the end of the last epoch."""

    checkpoints: int = _CHECKPOINTS

    def values(self) -> dict[str, Any]:
        return super().values() | {"averaged checkpoints": self.checkpoints}

    def train(self, plan: Plan, seed: int, progress: Progress = ignore_progress) -> Trained:
        end = plan.tokens * self.settings.passes
        due = list(np.linspace(end - _TAIL * plan.tokens, end, self.checkpoints + 1)[1:])
        matrices = []

        def keep(tokens: int, so_far: Callable[[], Trained]) -> None:
            while due and tokens >= due[0]:
                due.pop(0)
                if (trained := so_far()).status != Status.DIVERGED:
                    matrices.append(trained.model.matrix.copy())

        last = super().train(plan, seed, keep)
        if last.status == Status.DIVERGED:
            return last
        return replace(last, model=replace(last.model, matrix=np.mean(matrices, axis=0)))


def scaled_while_dev_gains(
    recipe: Recipe, dev: Callable[[Recipe], float], key: str, factor: float, most: float = np.inf
) -> Recipe:
    """Multiplies a setting by the factor for as long as dev gains."""
    while (value := getattr(recipe.learner.settings, key) * factor) <= most:
        further = recipe.with_settings(**{key: value})
        if dev(further) <= dev(recipe):
            break
        recipe = further
    return recipe


def with_best_rate(recipe: Recipe, dev: Callable[[Recipe], float]) -> Recipe:
    higher = scaled_while_dev_gains(recipe, dev, "lr", 2)
    return scaled_while_dev_gains(recipe, dev, "lr", 0.5) if higher is recipe else higher


def compared(config: Mapping[str, Any], order: Baseline | Mapping[str, float], count: int, out: Path) -> Table:
    with study_of(config, out) as (study, default):
        (task,) = study.tasks
        scored_by = study.folds.evaluator.name if study.folds else task

        def dev(recipe: Recipe) -> float:
            settings = recipe.learner.settings
            label = f"{recipe.curriculum.pacing}, {settings.epochs} epochs at {settings.lr} ({settings.lr_schedule})"
            (outcome,) = study.run([Trial(recipe, 0, (scored_by,), label)], may_fail=True)
            return outcome.scores[scored_by, "dev"].value if outcome.status == Status.SOUND else -np.inf

        falling = scaled_while_dev_gains(default.control(), dev, "epochs", 2, _MOST_EPOCHS)
        settings = falling.learner.settings
        constant = replace(settings, lr_schedule="constant", lr=settings.lr / 2)
        averaged = replace(falling, learner=Averaged(constant, checkpoints=_CHECKPOINTS))
        schedules = {"falling": falling, "constant, averaged": averaged}
        sides = {}
        for name, shuffled in schedules.items():
            sides[task, f"{name}, shuffled"] = control = with_best_rate(shuffled, dev)
            sides[task, f"{name}, best last"] = with_best_rate(control.with_curriculum(order=order, pacing="last"), dev)
        runs = replicate(study, sides, {label: fresh_seeds(0, count) for _, label in sides})
    rows: list[list[Value]] = []
    for (_, label), recipe in sides.items():
        run, control_run = runs[task, label], runs[task, label.replace("best last", "shuffled")]
        gain = contrast(run, control_run, 0)
        shown = "" if run is control_run else signed_interval(gain.mean, gain.low, gain.high)
        rows.append([label, settings.passes, f"{recipe.learner.settings.lr:g}", fmean(run.dev), run.mean_test, shown])
    return Table(f"Means over {count} fresh seeds", ["", "epochs", "rate", "dev", "test", "against shuffled"], rows)


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    task_config, its_order = TASKS[sys.argv[1]]
    print(compared(_SEARCH | task_config, its_order, 5, Path(sys.argv[2])).markdown())
