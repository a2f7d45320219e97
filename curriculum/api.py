"""The functions of `import curriculum`: Python arguments become settings, and nothing else."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from numpy.typing import ArrayLike

from curriculum.config.checks import check
from curriculum.config.merging import given_in, merged
from curriculum.config.needs import of_one_recipe
from curriculum.corpus.corpus import Corpus
from curriculum.corpus.prepare import prepare_corpus
from curriculum.corpus.settings import CorpusSettings
from curriculum.features.compute import FeatureRequest
from curriculum.features.matrix import Features
from curriculum.features.own import FeatureFunction
from curriculum.features.settings import FeatureSettings
from curriculum.fields.result import Fields
from curriculum.files.workspace import Workspace
from curriculum.inputs.recipes import recipe_of
from curriculum.jobs.engine.running import run_job
from curriculum.learners.learner import Status
from curriculum.learners.word2vec.settings import Architecture, EmbeddingSettings
from curriculum.plans.orders import Baseline, given_scores
from curriculum.results.result import Result
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import log
from curriculum.runtime.settings import keyed_values
from curriculum.runtime.spilling import as_path
from curriculum.runtime.workers import Pool
from curriculum.search.settings import SearchSettings
from curriculum.tasks.loading import load_task
from curriculum.tasks.scoring.axes import PREFIX_TASK
from curriculum.tasks.settings import TaskSettings, task_settings
from curriculum.vectors.vectors import Vectors

PathLike = str | os.PathLike[str]
ScoreFunction = Callable[[Vectors], ArrayLike]


@dataclass(frozen=True)
class _Reported:
    """Shows its job's report in a notebook."""

    _result: ClassVar[Result] = Result(Fields())

    def _reporting(self, result: Result) -> Self:
        object.__setattr__(self, "_result", Result(result.data))
        return self

    def _repr_html_(self) -> str:
        return self._result._repr_html_()

    def to_frame(self, title: str = "") -> Any:
        """As `Result.to_frame`."""
        return self._result.to_frame(title)


@dataclass(frozen=True)
class Evaluation(_Reported):
    """Scores in percent, or 100 × rho. `details` holds coverage and second metrics, by split."""

    dev: float
    test: float | None
    details: Mapping[str, Mapping[str, float]]


@dataclass(frozen=True)
class SearchResult(_Reported):
    weights: Mapping[str, float]  # at unit length
    dev: float
    test: float | None
    verdict: str  # better, worse, no_detectable_difference or unconfirmed
    interval: tuple[float, float] | None  # 95%, of the winner's test score minus a shuffle's
    trials: Sequence[tuple[Mapping[str, float], float | None]]  # weights and dev score
    vectors: Vectors
    summary: str


def load_corpus(
    path: PathLike | Iterable[Any] | None = None,
    *,
    encoding: str | None = None,
    data_dir: PathLike | None = None,
    cache_dir: PathLike | None = None,
    workers: int | None = None,
    **options: Any,
) -> Corpus:
    """Tokenises and caches a file, folder or glob, a list of texts or a data frame; without one, the sample.

    `options` are the keys under `corpus.`.
    """
    settings = CorpusSettings(path=None if path is None else as_path(path, "texts"), **options)
    workspace = Workspace.at(data_dir, cache_dir)
    with Pool(workers) as pool:
        corpus = prepare_corpus(settings, replace(workspace, encoding=encoding), pool)
    return replace(corpus, workspace=workspace)  # the encoding was that of the text alone


def compute_features(
    corpus: Corpus,
    names: str | Sequence[str] = "diversity",
    *,
    functions: Mapping[str, FeatureFunction] | None = None,
    task: str | TaskSettings | None = None,
    workers: int | None = None,
    **options: Any,
) -> Features:
    """Features or groups by name, and your own `functions` of a paragraph's tokens. `options` are the keys under
    `features.`. Relevance needs the `task`."""
    settings = FeatureSettings(names=(names,) if isinstance(names, str) else tuple(names), **options)
    if task and not settings.needs_task:
        raise CurriculumError("task= is for the relevance features alone. Name one of them, or leave it out.")
    text: list[Sequence[str]] = []
    if task:
        loaded = load_task(task_settings(keyed_values("task", task)), corpus.tokeniser, corpus.workspace)
        text = list(loaded.text.target)
    with Pool(workers) as pool:
        return FeatureRequest(corpus, settings, pool, functions, text).compute()


def train(
    corpus: Corpus,
    order: Baseline | ArrayLike = "shuffled",
    *,
    embedding: EmbeddingSettings | None = None,
    learner: Architecture = "cbow",
    seed: int = 0,
) -> Vectors:
    """Trains in a baseline order, or from the highest to the lowest of a score for each paragraph."""
    given = given_in({"job": "train", "task": "none", "corpus": corpus, "embedding": embedding, "learner": learner})
    settings, given = merged(given, {}, follows_recipe=False)
    if settings.training.checkpoints:
        raise settings.training.refusal("checkpoints", "train() scores nothing. For a curve, use run_job('train', …)")
    if settings.dimensions.name == PREFIX_TASK:
        raise settings.dimensions.refusal("name", "train() has no task. Use run_job('train', task=…)")
    if not settings.training.has_order:
        raise CurriculumError(f"train() follows an order, and {learner} has none. Use run_job('train', learner=…).")
    check(settings, of_one_recipe(settings), given.keys)
    recipe = recipe_of(settings, given, corpus, corpus.workspace)
    plan = recipe.curriculum.plan_by(corpus, given_scores(order, corpus.lengths, seed), seed)
    built = recipe.learner
    built.settings.warn(corpus.epochs)
    built.check(corpus)
    trained = built.train(plan, seed)
    if trained.status == Status.DIVERGED:
        raise CurriculumError(trained.problem)
    if trained.status == Status.COLLAPSED:
        log.warning(trained.problem)
    return trained.model


def evaluate(
    vectors: Vectors,
    task: str | TaskSettings = "similarity",
    *,
    seed: int = 0,
    device: str = "cpu",
    data_dir: PathLike | None = None,
    cache_dir: PathLike | None = None,
) -> Evaluation:
    """Fits a task on the vectors, and scores dev and test."""
    result = run_job(
        "evaluate", vectors=vectors, task=task, seed=seed, device=device, data_dir=data_dir, cache_dir=cache_dir
    )
    return Evaluation(result.data.dev or 0.0, result.data.test, result.data.details)._reporting(result)


def find_curriculum(
    corpus: Corpus,
    features: Features,
    task: str | TaskSettings | ScoreFunction = "similarity",
    *,
    test: ScoreFunction | None = None,
    search: SearchSettings | None = None,
    embedding: EmbeddingSettings | None = None,
    plan: Mapping[str, Any] | None = None,
    learner: Architecture | Callable[..., Any] = "cbow",
    seed: int = 0,
    workers: int | None = None,
    out: PathLike | None = None,
) -> SearchResult:
    """Searches for the weights whose order scores best on dev, and confirms the winner on fresh seeds.

    `task` may be your own function of the vectors, higher being better. Confirming then needs a `test` function too,
    which should return a score for each test item. `plan` has the keys under `plan.`. With `out`, the study is
    stored there and can be resumed.
    """
    inputs: dict[str, Any] = {
        "corpus": corpus,
        "features": features,
        "task": task,
        "test": test,
        "search": search,
        "embedding": embedding,
        "plan": plan,
        "learner": learner,
    }
    result = run_job("search", **inputs, seed=seed, workers=workers, out=out)
    found = result.data
    page = result.page
    gain = found.confirmation
    return SearchResult(
        weights=found.weights,
        dev=found.dev or 0.0,
        test=found.test,
        verdict=found.verdict,
        interval=(gain.low, gain.high) if gain else None,
        trials=[(trial.weights, trial.dev) for trial in found.trials],
        vectors=result.vectors,
        summary="\n".join([page.headline, page.advice, *page.summary]),
    )._reporting(result)
