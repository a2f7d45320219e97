"""A whole-corpus search on one worker and on two, and what goes on neither training nor scoring."""

import pickle
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import get_args

from benchmarks.bench import Bench
from benchmarks.measuring import timed
from curriculum.api import compute_features, find_curriculum
from curriculum.features.matrix import Features
from curriculum.learners.word2vec.learner import Word2Vec
from curriculum.learners.word2vec.settings import EmbeddingSettings
from curriculum.plans.curriculum import Curriculum
from curriculum.plans.pacing import Pacing
from curriculum.report.tables import Table, Value
from curriculum.runtime.workers import Parcel
from curriculum.search.settings import SearchSettings
from curriculum.study.kept import KeptFiles, save_arrays
from curriculum.study.keys import training_key
from curriculum.study.recipe import Recipe
from curriculum.study.store import Store
from curriculum.study.trial import Outcome, Trial, Work
from curriculum.tasks.evaluator import Evaluator
from curriculum.tasks.task import Task


def workers(bench: Bench) -> Iterator[Table]:
    features, settings = compute_features(bench.corpus), SearchSettings(name="tpe", confirm_seeds=0)
    search = partial(find_curriculum, bench.corpus, features, "sentiment", search=settings)
    runs = [timed(partial(search, workers=count)) for count in (1, 2)]
    rows: list[list[Value]] = [
        [count, run.wall_seconds, run.seconds, runs[0].wall_seconds / run.wall_seconds, run.result.dev]
        for count, run in enumerate(runs, 1)
    ]
    header = ["workers", "seconds", "CPU seconds", "speed", "winner's dev"]
    yield Table(f"A sentiment search of {settings.trials} trials", header, rows)


def overhead(bench: Bench) -> Iterator[Table]:
    features = compute_features(bench.corpus)
    rows: list[list[Value]] = []
    for name in ("similarity", "sentiment", "ner", "pos", "parse"):
        parts = _overhead(bench, features, bench.task(name=name))
        rows.append([name, *parts, 100 * sum(parts) / (bench.fused.seconds + bench.fit(name).seconds)])
    header = ["task", "sorting", "hand-over", "storage", "% of a trial"]
    yield Table("Mean overhead of a search's ten trials, in CPU seconds", header, rows)


def _overhead(bench: Bench, features: Features, task: Task) -> list[float]:
    weights = dict.fromkeys(features.names, 1.0)
    trial = Trial(Recipe(Curriculum(weights), Word2Vec(EmbeddingSettings())), 0, (task.name,), "trial")
    fitted, scores = bench.fit(task.name).result
    with tempfile.TemporaryDirectory() as folder, closing(Store(Path(folder))) as store:
        planned = partial(trial.recipe.curriculum.plan, bench.corpus, features, 0)
        work = Work(trial, planned(), {task.name: Parcel(Evaluator(task))}, KeptFiles(Path(folder), "key"), "cpu")
        outcome = Outcome({(task.name, "dev"): scores["dev"]})

        def hand_over() -> None:
            received, _ = pickle.loads(pickle.dumps((work, outcome)))
            received.plan.vocabulary  # noqa: B018  # a worker loads it again for each trial

        def keep() -> None:
            save_arrays(Path(folder) / "vectors.npz", {"matrix": bench.fused.result.matrix})
            save_arrays(Path(folder) / "fitted.npz", fitted)
            store.add(training_key(trial.recipe, trial.seed), trial.label, outcome)

        def mean_seconds(part: Callable[[], object]) -> float:
            return fmean(timed(part).seconds for _ in range(10))

        return [mean_seconds(part) for part in (lambda: planned().order(0), hand_over, keep)]


def plans(bench: Bench) -> Iterator[Table]:
    """All that a trial does for a plan before it trains: sampling, the order, and the counts of what is read."""
    corpus, rows = bench.corpus, list[list[Value]]()
    features = compute_features(corpus, ["task_relevance"], task="sentiment")

    def build(pacing: Pacing) -> object:
        plan = Curriculum({"task_relevance": 1.0}, pacing=pacing, sampling=1.5).plan(corpus, features, 0)
        return plan.order(0), plan.vocabulary

    for pacing in get_args(Pacing):
        seconds = min(timed(partial(build, pacing)).seconds for _ in range(3))
        rows.append([pacing, seconds, 100 * seconds / (seconds + bench.fused.seconds + bench.fit("sentiment").seconds)])
    yield Table("Building a sampled plan", ["pacing", "CPU seconds", "% of a sentiment trial"], rows)
