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
from curriculum.learners.learner import Teaching
from curriculum.plans.curriculum import Curriculum
from curriculum.results.result import Result
from curriculum.runtime.progress import collected_warnings
from curriculum.tasks.loading import LoadedTask
from curriculum.tasks.registry import NO_TASK, TASKS


def begin_baselines(job: Job, inputs: Inputs) -> None:
    """While one training leaves workers idle, they put baselines in the cache, where `add_baselines` finds them."""
    for loaded in inputs.tasks.values():
        if loaded.task.baselines() and not job.scored_prefixes(inputs):
            inputs.pool.get_ahead(_quietly, partial(scores_without_vectors, loaded, inputs.workspace))


def _quietly(work: Callable[[], object]) -> None:
    with collected_warnings(hidden=True):
        work()


def add_baselines(result: Result, job: Job, inputs: Inputs) -> None:
    """The field `baselines` is that of the first task. In a comparison, each task has its own too."""
    if result.data.dev is None:
        return
    for name, loaded in inputs.tasks.items():
        if prefixes := job.scored_prefixes(inputs):
            loaded = loaded.cut_to(prefixes)
        scores: BaselineScores = {}
        if TASKS.get(name, NO_TASK).has_random_baseline:
            random = random_vectors_like(inputs.words, job.scored_dim(inputs, result))
            scores["random_vectors"] = scores_of_model(
                loaded, "random_vectors", random, inputs.workspace, inputs.devices.local
            )
        scores = dict(sorted((scores | scores_without_vectors(loaded, inputs.workspace)).items()))
        if scores and isinstance(inputs.source, TrainingText) and (teacher := inputs.text.recipe.learner.teacher):
            scores |= _teachers_baselines(teacher, loaded, inputs, job.settings.seed)
        if scores and not result.data.baselines:
            result.data.baselines = scores
        if scores and name in result.data.tasks:
            result.data.tasks[name].baselines = scores


def _teachers_baselines(teacher: Teaching, loaded: LoadedTask, inputs: Inputs, seed: int) -> BaselineScores:
    text = inputs.text
    evenly = replace(text.corpus, task_source=None)  # so that no source has more than its share
    plan = Curriculum(tokens=text.recipe.curriculum.tokens).plan(evenly, Features({}), seed)
    rivals = teacher.baselines(plan, inputs.pool)
    return {
        name: scores_of_model(loaded, name, rival, inputs.workspace, inputs.devices.local)
        for name, rival in rivals.items()
    }
