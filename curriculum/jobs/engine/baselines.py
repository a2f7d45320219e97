"""Scores the baselines that stand beside a job's result."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from curriculum.features.matrix import Features
from curriculum.inputs.inputs import Inputs, TrainingText
from curriculum.jobs.engine.baseline_scores import CachedBaseline, fill_cache
from curriculum.jobs.engine.job import Job
from curriculum.learners.learner import Rival, Teaching
from curriculum.plans.curriculum import Curriculum
from curriculum.results.result import Result
from curriculum.runtime.cache import fingerprint
from curriculum.runtime.seeds import generator
from curriculum.stats.scores import Scores
from curriculum.tasks.loading import LoadedTask
from curriculum.tasks.registry import NO_TASK, TASKS
from curriculum.tasks.scoring.evaluator import Evaluator
from curriculum.tasks.task import BaselineScorer, Split
from curriculum.vectors.vectors import Vectors

_VERSION = 4


def begin_baselines(job: Job, inputs: Inputs) -> None:
    """While one training leaves workers idle, they put baselines in the cache, where `add_baselines` finds them."""
    for loaded in inputs.tasks.values():
        if loaded.task.baselines() and not job.scored_prefixes(inputs):
            inputs.pool.get_ahead(fill_cache, _without_vectors(loaded, inputs))


def add_baselines(result: Result, job: Job, inputs: Inputs) -> None:
    """The field `baselines` is that of the first task. In a comparison, each task has its own too."""
    if result.data.dev is None:
        return
    for name, loaded in inputs.tasks.items():
        if prefixes := job.scored_prefixes(inputs):
            loaded = loaded.cut_to(prefixes)
        baselines = _without_vectors(loaded, inputs)
        if TASKS.get(name, NO_TASK).has_random_baseline:  # first, since a worker may still be at the others
            random = _random_vectors_like(inputs.words, job.scored_dim(inputs, result))
            baselines.insert(0, _of_model(loaded, "random_vectors", random, inputs))
        scores = dict(sorted({each.name: each.scores() for each in baselines}.items()))
        if scores and isinstance(inputs.source, TrainingText) and (teacher := inputs.text.recipe.learner.teacher):
            scores |= {each.name: each.scores() for each in _of_teacher(teacher, loaded, inputs, job.settings.seed)}
        if scores and not result.data.baselines:
            result.data.baselines = scores
        if scores and name in result.data.tasks:
            result.data.tasks[name].baselines = scores


def _without_vectors(loaded: LoadedTask, inputs: Inputs) -> list[CachedBaseline]:
    return [_baseline(loaded, name, score, "", inputs) for name, score in loaded.task.baselines().items()]


def _random_vectors_like(words: Vectors, dim: int) -> Rival:
    def random() -> Vectors:
        matrix = generator(0, "baseline").standard_normal((len(words), dim), np.float32)
        return replace(words, matrix=matrix, subwords=None)

    return Rival(fingerprint(dim, words.words, words.lookup_rules()), random)


def _of_teacher(teacher: Teaching, loaded: LoadedTask, inputs: Inputs, seed: int) -> list[CachedBaseline]:
    text = inputs.text
    evenly = replace(text.corpus, task_source=None)  # so that no source has more than its share
    plan = Curriculum(tokens=text.recipe.curriculum.tokens).plan(evenly, Features({}), seed)
    return [_of_model(loaded, name, rival, inputs) for name, rival in teacher.baselines(plan, inputs.pool).items()]


def _of_model(loaded: LoadedTask, name: str, rival: Rival, inputs: Inputs) -> CachedBaseline:
    """Other vectors, through the same task model."""
    evaluator = loaded.evaluator if rival.is_ordered else Evaluator(loaded.task)
    device = inputs.devices.local

    def score() -> Mapping[Split, Scores]:
        return evaluator.evaluate(rival.make(), evaluator.splits, 0, device).scores

    return _baseline(loaded, name, score, fingerprint(rival.key, device), inputs)


def _baseline(loaded: LoadedTask, name: str, score: BaselineScorer, key: str, inputs: Inputs) -> CachedBaseline:
    workspace = inputs.workspace
    key = fingerprint(_VERSION, loaded.identity, loaded.tokeniser, workspace.encoding, name, key)
    return CachedBaseline(name, score, workspace.cache, key)
