"""Settings that are sound alone, but would have no effect together. A job's own rules are in its file."""

from collections.abc import Collection
from typing import get_args

from curriculum.config.needs import Devices, Needs
from curriculum.config.settings import RunSettings, learner_class
from curriculum.files.models import ModelFamily
from curriculum.learners.registry import LEARNERS
from curriculum.learners.settings import ROTATED
from curriculum.plans.orders import Baseline
from curriculum.report.trackers import check_tracker
from curriculum.runtime.devices import check_device
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import log
from curriculum.tasks.registry import OWN_TASK
from curriculum.tasks.scoring.axes import PREFIX_TASK

_VARIANTS = ("embedding.subwords", "embedding.positions", "embedding.init")


def check(run: RunSettings, needs: Needs, given: Collection[str]) -> None:
    """`given` are the keys that the user set."""
    _check_model(run, needs)
    _check_plan(run, needs)
    _check_learner(run, needs)
    _check_idle(run, needs, given)
    _check_order(run)
    _check_checkpoints(run)
    _check_devices(run, needs)
    check_tracker(run.logger)
    if run.logger != "none" and not run.out:
        raise run.refusal("logger", "it keeps its record in the run's folder, so give out=")


def _check_model(run: RunSettings, needs: Needs) -> None:
    """The one check that a task takes the kind of model that it would be given."""
    if run.has_own_learner and needs.corpus:
        return
    made = run.learner_class.makes.family if needs.corpus else "vectors"
    for task in needs.tasks if needs.trains or not needs.corpus else ():
        if task.kind.takes != made and task.name != OWN_TASK:
            source = f"learner={run.learner} makes" if needs.corpus else "vectors= are"
            fitting = ", ".join(name for name in LEARNERS if learner_class(name).makes.family == task.kind.takes)
            raise CurriculumError(
                f"task={task.name} scores {_in_words(task.kind.takes)}, but {source} {_in_words(made)}. "
                f"Its learners are {fitting}."
            )


def _in_words(family: ModelFamily) -> str:
    return family if family == "vectors" else f"a {family}"


def require_vectors(run: RunSettings) -> None:
    if "language model" in (run.task.kind.takes, run.learner_class.makes.family):
        raise CurriculumError(f"job={run.job} works on vectors here, and not on a language model.")


def _check_devices(run: RunSettings, needs: Needs) -> None:
    devices = Devices.of(run, needs)
    if devices.tasks == "mps" or (run.device == "mps" and not run.training.has_teacher):
        raise CurriculumError("mps is for the teacher of learner=distil alone. For the rest, use cpu or cuda.")
    if not run.executor.address:  # a cluster's workers check their own
        check_device(run.device)
        check_device(run.task.get("device") or "cpu", "task.device")
    if run.device != "cpu" and not devices.uses_gpu:
        backend = run.training.by_key().get("embedding.backend")
        cause = (
            "embedding.backend=fused and embedding.threads are for the CPU"
            if backend and needs.trains
            else "this run has no work for a GPU"
        )
        log.warning(f"Nothing runs on device={run.device}, since {cause}.")


def _check_plan(run: RunSettings, needs: Needs) -> None:
    plan = run.plan
    if run.vectors and not needs.corpus:
        for name in [name for name in plan.changed() if plan.prefix + name not in run.of_the_task]:
            raise plan.refusal(name, "vectors= are trained already, so this job makes no plan. Leave it out")
        if run.recipe or run.corpus.add:
            raise CurriculumError(
                "vectors= are trained already, so recipe= and corpus.add would do nothing. Leave them out."
            )
    has_scores = needs.features or run.recipes or run.order != "shuffled"
    has_only_an_order = plan.order_weights and not run.weights and run.order == "shuffled" and run.job != "search"
    if plan.sampling and (has_only_an_order or not has_scores):
        raise plan.refusal("sampling", "it needs paragraph scores. Give weights=, order= or recipe=")
    if plan.pacing not in ("sorted", "shuffled") and not has_scores:
        raise plan.refusal("pacing", "it needs paragraph scores. Give weights=, order= or recipe=")
    if "plan.max_repeats" in run.changed_keys() and not (plan.sampling or run.search.searches("sampling")):
        raise plan.refusal("max_repeats", "it limits sampling, so set plan.sampling or search for it")


def _check_learner(run: RunSettings, needs: Needs) -> None:
    method = run.dimensions.name
    changed = run.changed_keys()
    chooses_learner = any(key.startswith("learner.") or key in _VARIANTS for key in changed)
    if chooses_learner and not (needs.trains or run.recipe):
        raise CurriculumError(
            f"job={run.job} trains nothing here, so the learner's settings would do nothing. Leave them out."
        )
    if run.vectors and not needs.corpus and method not in ("plain", *ROTATED):
        raise CurriculumError(
            f"dimensions={method} acts during training, so it cannot be applied to vectors=. Use "
            "dimensions=pca, prefix_cosine, prefix_neighbours or prefix_task."
        )
    methods = run.training.methods if run.task.kind.takes == "vectors" else ()
    if needs.corpus and method not in ("plain", *methods):
        raise run.dimensions.refusal("name", f"learner={run.learner} takes only {', '.join(methods) or 'plain'}")


def _check_idle(run: RunSettings, needs: Needs, given: Collection[str]) -> None:
    names = {name for key, name in run.training.field_names().items() if key in given}
    for name, reason in run.training.idle_fields().items():
        if needs.trains and name in names & run.training.changed().keys():
            raise run.training.refusal(name, f"{reason}. Leave it out")


def _check_order(run: RunSettings) -> None:
    if run.training.has_order:
        return
    reason = f"learner={run.learner} fits all its text at once, so there is no order"
    if run.plan.pacing not in ("sorted", "shuffled"):
        raise run.plan.refusal("pacing", f"{reason}. Leave it out")
    if run.plan.order_weights:
        raise run.plan.refusal("order_weights", f"{reason}. Leave it out")
    if run.job == "search" and "order" in run.search.space and "search.space" not in run.of_the_task:
        raise run.search.refusal("space", f"{reason} to search for. Leave order out")
    has_scores = (
        run.weights or run.order != "shuffled" or set(run.recipes or ()) & set(get_args(Baseline)) - {"shuffled"}
    )
    if has_scores and not (run.plan.sampling or run.training.weighted_loss):
        raise CurriculumError(
            f"{reason}. Paragraph scores act only through plan.sampling or embedding.weighted_loss, so set one of "
            "those, or leave the scores out."
        )


def _check_checkpoints(run: RunSettings) -> None:
    if not run.training.checkpoints:
        return
    if run.task.name == "none":
        raise run.training.refusal("checkpoints", "curves need a task, so name one")
    if not run.search.confirm_seeds:
        raise run.training.refusal("checkpoints", "curves come from the fresh seeds, so set search.confirm_seeds")


def check_neighbours(run: RunSettings, needs: Needs) -> None:
    """For a job that scores vectors as they come: `task=neighbours` needs fuller ones to compare them with."""
    if not any(task.name == "neighbours" for task in needs.tasks):
        return
    method = run.dimensions.name
    if method in ("pca", "prefix_cosine") and needs.corpus:
        raise CurriculumError(
            f"task=neighbours needs the unrotated vectors, which job={run.job} does not keep with "
            f"dimensions={method}. Use job=truncate or job=export."
        )
    if not run.task.dims and method not in ("pca", "prefix_cosine", PREFIX_TASK):
        raise CurriculumError(
            "task=neighbours would compare the full vectors with themselves. Give the widths to cut them to in "
            "task.dims, or use job=truncate or job=export."
        )
