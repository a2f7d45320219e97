"""Scores the baselines that stand beside a job's result."""

from dataclasses import replace

from curriculum.features.matrix import Features
from curriculum.inputs.inputs import Inputs, TrainingText
from curriculum.jobs.job import Job
from curriculum.plans.curriculum import Curriculum
from curriculum.results.result import Result
from curriculum.tasks.baseline_scores import BaselineScores, baseline_scores_of, scores_of_model
from curriculum.tasks.loading import LoadedTask
from curriculum.tasks.task import HasBaselines


def add_baselines(result: Result, job: Job, inputs: Inputs) -> None:
    """The field `baselines` is that of the first task. In a comparison, each task has its own too."""
    if result.fields.get("dev") is None:
        return
    for name, loaded in inputs.tasks.items():
        if not isinstance(loaded.task, HasBaselines):
            continue
        if prefixes := job.scored_prefixes(inputs):
            loaded = loaded.cut_to(prefixes)
        dim = job.scored_dim(inputs, result)
        scores = baseline_scores_of(loaded, inputs.words, dim, inputs.workspace, inputs.devices.local)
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
