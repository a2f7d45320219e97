"""`job=contrast`: any recipes on the same fresh seeds, each against the first."""

from dataclasses import replace
from statistics import fmean
from typing import Any

from curriculum.jobs import identity
from curriculum.jobs.contenders import with_shared_features
from curriculum.jobs.inputs import Inputs
from curriculum.jobs.job import Job, Workload
from curriculum.jobs.settings import RunSettings
from curriculum.report.curves import add_curves
from curriculum.report.differences import advice, corrected_verdict, difference_fields, few_seeds_caution
from curriculum.report.page import Page
from curriculum.report.plots import differences_plot
from curriculum.report.results import Result
from curriculum.report.tables import Table, Value, table_files
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import log
from curriculum.study import confirmation
from curriculum.study.curves import learning_curves
from curriculum.study.interval import holm
from curriculum.study.store import Store

_UNEQUAL = 1.01


def contrast(settings: RunSettings, inputs: Inputs, store: Store) -> Result:
    (recipes, features), (task,) = with_shared_features(inputs.contenders), inputs.tasks.values()
    store.bind(identity.of_features(features))
    study = replace(inputs.study(store), features=features)
    seeds = confirmation.fresh_seeds(settings.seed, settings.search.confirm_seeds)
    trained = (recipes[name] for name in settings.recipes or ())
    tokens = [study.plan(recipe, seeds[0]).tokens * recipe.learner.settings.passes for recipe in trained]
    if max(tokens) > _UNEQUAL * min(tokens):
        log.warning(f"The recipes read from {min(tokens):,} to {max(tokens):,} tokens, so a gain may come from that.")
    conditions = {(task.name, name): recipe for name, recipe in recipes.items()}
    runs = confirmation.replicate(study, conditions, dict.fromkeys(recipes, seeds))
    first, *others = recipes
    gains = {
        name: confirmation.contrast(runs[task.name, name], runs[task.name, first], settings.seed) for name in others
    }
    found: dict[str, dict[str, Any]] = {
        name: {"dev": fmean(run.dev), "test": fmean(test.value for test in run.test)} for (_, name), run in runs.items()
    }
    for (name, gain), p in zip(gains.items(), holm([gain.p_value for gain in gains.values()]), strict=True):
        found[name] |= difference_fields(gain) | {"holm_p_value": p, "verdict": corrected_verdict(gain, p)}
    best = max(others, key=lambda name: found[name]["dev"])
    lead = advice(best, first, gains[best])
    if found[best]["verdict"] != gains[best].verdict:
        lead = f"Use either {best} or {first}: their difference of {gains[best].mean:+.2f} fails Holm's correction."
    columns = ("dev", "test", "mean", "low", "high", "holm_p_value")
    rows: list[list[Value]] = [
        [name, *map(each.get, columns), each.get("verdict", "").replace("_", " ")] for name, each in found.items()
    ]
    header = ["recipe", "dev", "test", "difference", "low", "high", "p (Holm)", "verdict"]
    note = "Means over the seeds. The 95% intervals are each one's own; the verdicts are after Holm's correction."
    blocks = [
        Table(f"Each against {first}: {task.metric}", header, rows, note, printed=True, file="contrast", digits=".3f"),
        differences_plot({task.name: {name: (gain.mean, gain.low, gain.high) for name, gain in gains.items()}}),
    ]
    headline = f"Contrasted {len(found)} recipes on {len(seeds)} fresh seeds."
    page = Page(headline, few_seeds_caution(len(seeds)), blocks, found[best]["verdict"], lead)  # type: ignore[arg-type]
    top = max(found.values(), key=lambda each: each["dev"])
    fields = {"dev": top["dev"], "test": top["test"], "metric": task.metric, "seeds": seeds, "contrasts": found}
    add_curves(result := Result(fields, page), learning_curves(study, task.name, recipes, seeds), first, task.metric)
    return result


def _foresee(settings: RunSettings, inputs: Inputs) -> Workload:
    ((name, task),), seeds = inputs.tasks.items(), settings.search.confirm_seeds
    if "test" not in task.splits:
        raise CurriculumError(f"job=contrast needs test data for task={name}. Give task.test.")
    fits = {name: seeds * len(inputs.contenders) * max(settings.embedding.checkpoints, 1)}
    return Workload([*table_files("contrast"), "differences.png"], seeds * len(settings.recipes or ()), fits)


CONTRAST = Job(_foresee, contrast)
