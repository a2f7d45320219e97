"""Scores the baselines that stand beside a job's result."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from curriculum.features.matrix import Features
from curriculum.inputs.inputs import Inputs, TrainingText
from curriculum.jobs.engine.baseline_scores import (
    BaselineScores,
    random_vectors_like,
    scores_of_model,
    scores_without_vectors,
)
from curriculum.jobs.engine.job import Job
from curriculum.plans.curriculum import Curriculum
from curriculum.results.result import Result
from curriculum.runtime.progress import collected_warnings
from curriculum.tasks.loading import LoadedTask
from curriculum.tasks.task import HasBaselines


def begin_baselines(job: Job, inputs: Inputs) -> None:
    """While one training leaves workers idle, they put baselines in the cache, where `add_baselines` finds them."""
    for loaded in inputs.tasks.values():
        if isinstance(loaded.task, HasBaselines) and loaded.task.splits and not job.scored_prefixes(inputs):
            inputs.pool.get_ahead(_quietly, partial(scores_without_vectors, loaded, inputs.workspace))


def _quietly(work: Callable[[], object]) -> None:
    with collected_warnings(hidden=True):
        work()


def add_baselines(result: Result, job: Job, inputs: Inputs) -> None:
    """The field `baselines` is that of the first task. In a comparison, each task has its own too."""
    if result.fields.get("dev") is None:
        return
    for name, loaded in inputs.tasks.items():
        if not isinstance(loaded.task, HasBaselines):
            continue
        if prefixes := job.scored_prefixes(inputs):
            loaded = loaded.cut_to(prefixes)
        scores: BaselineScores = {}
        if loaded.task.has_random_baseline:
            random = random_vectors_like(inputs.words, job.scored_dim(inputs, result))
            scores["random_vectors"] = scores_of_model(
                loaded, "random_vectors", random, inputs.workspace, inputs.devices.local
            )
        scores = dict(sorted((scores | scores_without_vectors(loaded, inputs.workspace)).items()))
        if isinstance(inputs.source, TrainingText) and inputs.text.recipe.learner.has_teacher:
            scores |= _learners_baselines(loaded, inputs, job.settings.seed)
        result.fields.setdefault("baselines", scores)
        if "tasks" in result.fields:
            result.fields["tasks"][name]["baselines"] = scores


def _learners_baselines(loaded: LoadedTask, inputs: Inputs, seed: int) -> BaselineScores:
    text = inputs.text
    evenly = replace(text.corpus, has_task_text=False)  # so that no source has more than its share
    plan = Curriculum(tokens=text.recipe.curriculum.tokens).plan(evenly, Features({}), seed)
    rivals = text.recipe.learner.baselines(plan, inputs.pool)
    return {
        name: scores_of_model(loaded, name, rival, inputs.workspace, inputs.devices.local)
        for name, rival in rivals.items()
    }
