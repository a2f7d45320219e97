"""Settings that are sound alone, but would have no effect together."""

from curriculum.jobs.settings import RunSettings
from curriculum.learners.settings import SCHEDULES
from curriculum.runtime.devices import check_device
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import log


def checked(run: RunSettings) -> RunSettings:
    for check in (_check_predicting, _check_plan, _check_search, _check_learner, _check_cutting, _check_comparing):
        check(run)
    _check_devices(run)
    return run


def _check_devices(run: RunSettings) -> None:
    if not run.executor.address:  # a cluster's workers check their own
        check_device(run.device)
        check_device(run.task.device or "cpu", "task.device")
    if run.task.device not in (None, run.task_device):
        raise run.task.refusal("device", "only task=ner, pos and parse run on a GPU, so leave it out")
    if run.device != "cpu" and run.deterministic:
        log.warning(
            f"Nothing runs on device={run.device}. To train vectors there, set embedding.backend=triton or torch."
        )


def _check_plan(run: RunSettings) -> None:
    plan, searching = run.plan, run.job == "search"
    if run.given_vectors or run.job in ("features", "compare", "report"):
        for name in plan.changed():
            raise plan.refusal(
                name, "this job makes no plan of yours. Use job=train, export or search, without vectors="
            )
    if run.given_vectors and (run.recipe or run.corpus.add):
        raise CurriculumError(
            "vectors= are trained already, so recipe= and corpus.add would do nothing. Leave them out."
        )
    if not (searching or run.recipes or run.weights or run.weights_from or run.order != "shuffled"):
        for name in {"sampling", "pacing"} & set(plan.changed()):
            if getattr(plan, name) != "shuffled":
                raise plan.refusal(name, "it needs paragraph scores. Give weights=, order= or recipe=")
    if "max_repeats" in plan.changed() and not (plan.sampling or (searching and run.search.searches("sampling"))):
        raise plan.refusal("max_repeats", "it limits sampling, so set plan.sampling or search for it")


def _check_search(run: RunSettings) -> None:
    if run.job != "search":
        if run.task.folds:
            raise run.task.refusal("folds", "it scores the trials of job=search, so leave it out")
        if not run.search.order_only:
            raise run.search.refusal("space", f"job={run.job} does not use it. Set job=search")
        return
    searched = run.searched(1 + len(run.corpus.add))
    if "sampling" in run.search.space and "sampling" not in searched:
        raise run.plan.refusal("sampling", "search.space would choose it, so leave out one or the other")
    if "sources" in run.search.space and run.plan.sources:
        raise run.plan.refusal("sources", "search.space would choose them, so leave out one or the other")
    if "order" in run.search.space and run.plan.pacing == "shuffled":
        raise run.plan.refusal("pacing", "there is then no order to search for. Leave order out of search.space")
    if not run.wanted_features and run.features.changed():
        raise run.search.refusal("space", "it weighs no features. Add sampling or order, or leave out features")


def _check_learner(run: RunSettings) -> None:
    if (run.learner_keys or run.embedding.init) and not run.trains and not run.recipe:
        raise CurriculumError(
            f"job={run.job} trains nothing here, so the learner's settings would do nothing. Leave them out."
        )
    if "learner" in run.search.space and run.learner_keys:
        raise run.search.refusal("space", "it would choose the learner, its subwords and positions. Leave those unset")
    if "learner" in run.search.space and run.embedding.backend == "triton":
        raise run.search.refusal("space", "embedding.backend=triton trains plain CBOW alone, so leave learner out")
    if not run.learner.custom:
        return
    if run.job in ("truncate", "compare") or "settings" in run.search.space:
        raise run.learner.refusal(
            "custom",
            "its settings are its own, which search.space=settings, job=truncate and job=compare would change",
        )
    for group in (run.embedding, run.dimensions):
        for name in set(group.changed()) - {"epochs", "device"}:
            raise group.refusal(name, "it is for the built-in learners. Set it inside your function")


def _check_predicting(run: RunSettings) -> None:
    if run.job != "predict":
        return
    groups = (run.corpus, run.features, run.task, run.plan, run.search, run.dimensions, run.embedding, run.export)
    for group in (*groups, run.truncate, run.compare):
        for name in group.changed():
            if not (group is run.task and name in ("name", "text_column", "label_column", "device")):
                raise group.refusal(name, "job=predict takes all that it needs from model=, so leave it out")


def _check_cutting(run: RunSettings) -> None:
    method, dimensions = run.dimensions.name, run.dimensions
    if run.given_vectors and method in SCHEDULES:
        raise CurriculumError(
            f"dimensions={method} acts during training, so it cannot be applied to vectors=. Use dimensions=pca, "
            "prefix_cosine or prefix_neighbours."
        )
    if run.truncate.keep and run.job != "truncate":
        raise run.truncate.refusal("keep", "it is for job=truncate, so leave it out")
    if run.export.rotation and not (run.job == "export" and run.given_vectors and method == "plain"):
        raise run.export.refusal("rotation", "it is applied by job=export to vectors=FILE, in the place of dimensions=")
    for name in run.export.changed() if run.job != "export" else ():
        if run.job == "truncate":
            raise run.export.refusal(
                name, "job=truncate tries the widths in truncate.k. To write a file, use job=export"
            )
        log.warning(f"export.{name} has no effect on job={run.job}. It is for job=export.")
    if run.job == "export" and dimensions.changed() and not (run.given_vectors or run.trains):
        log.warning(f"dimensions={method} has no effect, since only text is exported. Give vectors= or export.dim too.")
    if any(task.name == "neighbours" for task in run.wanted_tasks) and run.job not in ("truncate", "export"):
        if method in ("pca", "prefix_cosine") and not run.given_vectors:
            raise CurriculumError(
                f"task=neighbours needs the unrotated vectors, which job={run.job} does not keep with "
                f"dimensions={method}. Use job=truncate or job=export."
            )
        if not run.task.dims and method in ("plain", "prefix_neighbours", *SCHEDULES):
            raise CurriculumError(
                "task=neighbours would compare the full vectors with themselves. Give the widths to cut them to in "
                "task.dims, or use job=truncate or job=export."
            )


def _check_comparing(run: RunSettings) -> None:
    if run.embedding.checkpoints:
        if run.job not in ("train", "search", "contrast") or run.task.name == "none":
            raise run.embedding.refusal("checkpoints", "curves need a task, and job=train, search or contrast")
        if not run.search.confirm_seeds:
            raise run.embedding.refusal("checkpoints", "curves come from the fresh seeds, so set search.confirm_seeds")
    if run.job != "contrast":
        return
    names = [*(run.recipes or ()), *filter(None, [run.vectors])]
    if len(names) < 2 or len(set(names)) < len(names):
        raise run.refusal("recipes", "give two or more different ones, or one and a rival in vectors=")
    if not run.search.confirm_seeds:
        raise run.search.refusal("confirm_seeds", "job=contrast needs fresh seeds, so give 2 or more")
    for name in set(run.search.changed()) - {"confirm_seeds"}:
        raise run.search.refusal(name, "job=contrast searches for nothing, so leave it out")
