"""`dry_run=true`: how long a job will take, from short timed samples of its own work on this machine."""

import time

import numpy as np

from curriculum.jobs.inputs import Inputs
from curriculum.jobs.job import Workload
from curriculum.jobs.settings import RunSettings
from curriculum.learners.word2vec import BACKENDS, Word2Vec, as_vectors
from curriculum.plans.curriculum import Curriculum
from curriculum.report.page import Page
from curriculum.report.results import Result
from curriculum.runtime.workers import single_threaded
from curriculum.vectors.vectors import Vectors

_SAMPLE_TOKENS = 1_500_000


def dry_run(settings: RunSettings, inputs: Inputs, workload: Workload) -> Result:
    workers, seconds = max(1, min(inputs.pool.workers, workload.trainings, workload.at_once or workload.trainings)), 0.0
    if workload.trainings or settings.vectors:
        with single_threaded():
            training, vectors = (0.0, inputs.vectors) if settings.given_vectors else _sample_training(inputs)
            fits = sum(
                n * inputs.scorers[name].estimate_seconds(vectors, settings.local_device)
                for name, n in workload.fits.items()
            )
        seconds = (workload.trainings * training + fits) / workers
    seconds += inputs.request.estimate_seconds() if inputs.request else 0
    said = (
        f"Dry run: the inputs passed their checks. job={settings.job} needs {workload.trainings} trainings and "
        f"{sum(workload.fits.values())} task fits.\nEstimated time: about {_duration(seconds)} on {workers} worker(s)."
    ) + " That leaves out your own learner's time." * bool(settings.learner.custom)
    if "learner" in settings.searched(1):
        said += " That is for plain CBOW. If the search picks skip-gram or subwords, it takes a few times as long."
    return Result({"job": settings.job, "trainings": workload.trainings, "estimated_seconds": seconds}, Page(said))


def _sample_training(inputs: Inputs) -> tuple[float, Vectors]:
    """The seconds of a whole training, and vectors from its start."""
    corpus, settings = inputs.corpus, inputs.recipe.learner.settings
    plan = Curriculum().plan(corpus, inputs.features, 0)
    if not isinstance(learner := inputs.recipe.learner, Word2Vec):  # a user's learner cannot be sampled
        return 0.0, as_vectors(corpus, np.random.default_rng(0).random((len(corpus.vocabulary.words), 100), np.float32))
    model, _ = learner.module(plan, 0)
    for _ in range(2):  # the first compiles the kernel
        start, read = time.perf_counter(), 0
        for tokens in BACKENDS[settings.backend](model, plan, settings, 0):
            if (read := read + tokens) >= _SAMPLE_TOKENS:
                break
    seconds = (time.perf_counter() - start) / read * plan.tokens * settings.passes
    return seconds, as_vectors(corpus, np.nan_to_num(model.vectors().cpu().numpy()))


def _duration(seconds: float) -> str:
    if seconds > 5400:
        return f"{seconds / 3600:.1f} hours"
    return f"{seconds / 60:.0f} minutes" if seconds > 90 else f"{seconds:.0f} seconds"
