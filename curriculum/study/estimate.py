"""How much work a job is, and how long it will take, from short timed samples on this machine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from curriculum.corpus.corpus import Corpus
from curriculum.features.matrix import Features
from curriculum.learners.learner import Learner
from curriculum.plans.curriculum import Curriculum
from curriculum.plans.plan import Plan
from curriculum.runtime.devices import own_device
from curriculum.runtime.workers import Pool, single_threaded
from curriculum.study.recipe import Recipe
from curriculum.tasks.scoring.evaluator import Evaluator
from curriculum.vectors.model import Model
from curriculum.vectors.vectors import Vectors, corpus_vectors


@dataclass(frozen=True)
class Workload:
    files: Sequence[str]  # the job is refused if someone else's file has one of these names
    trainings: int = 0
    fits: Mapping[str, int] = field(default_factory=dict)  # by task
    at_once: int | None = None  # if the trainings come in rounds, how many a round has
    caveat: str = ""  # on an estimate of its time
    seconds: float | None = None  # if a budget decides its time, and so the number of its trainings

    def busy_workers(self, available: int) -> int:
        return max(1, min(available, self.trainings, self.at_once or self.trainings))


def seconds_of_fits(workload: Workload, evaluators: Mapping[str, Evaluator], vectors: Model, device: str) -> float:
    return sum(count * seconds_of_a_fit(evaluators[name], vectors, device) for name, count in workload.fits.items())


def seconds_of_a_fit(evaluator: Evaluator, vectors: Model, device: str) -> float:
    """The first timing loads the task's libraries and warms the device up."""
    with single_threaded():
        return min(evaluator.estimate_seconds(vectors, device) for _ in range(2))


def seconds_of_a_training(corpus: Corpus, recipe: Recipe, pool: Pool) -> float | None:
    """On a cluster it is timed by a worker, since the client may have no GPU."""
    plan = Curriculum(tokens=recipe.curriculum.tokens).plan(corpus, Features({}), 0)
    ((_, seconds),) = pool.run(partial(_timed, recipe.learner), [plan])
    return seconds


def _timed(learner: Learner[Any], plan: Plan) -> float | None:
    with single_threaded():
        return learner.with_settings(device=own_device(learner.settings.device)).estimate_seconds(plan)


def seconds_to_prepare(corpus: Corpus, recipe: Recipe) -> list[float]:
    """A teacher's time on one worker for a first plan, and then for one that another seed draws."""
    if not (teacher := recipe.learner.teacher):
        return [0.0, 0.0]
    plans = [Curriculum(tokens=recipe.curriculum.tokens).plan(corpus, Features({}), seed) for seed in (0, 1)]
    with single_threaded():
        return teacher.seconds_to_read(plans)


def random_vectors(corpus: Corpus, dim: int) -> Vectors:
    """A stand-in for trained vectors, on which a task takes about as long."""
    shape = len(corpus.vocabulary.words), dim
    return corpus_vectors(corpus, np.random.default_rng(0).standard_normal(shape, np.float32))
