"""The functions of `import curriculum`. They do what the command line does, without Hydra."""

import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike

from curriculum.corpus.corpus import Corpus
from curriculum.corpus.prepare import prepare_corpus
from curriculum.corpus.settings import CorpusSettings
from curriculum.errors import CurriculumError
from curriculum.features.compute import FeaturePlan
from curriculum.features.matrix import Features
from curriculum.features.own import FeatureFunction
from curriculum.features.settings import FeatureSettings
from curriculum.parallel import Pool, single_threaded
from curriculum.report.findings import finding_summary
from curriculum.search.settings import SearchSettings
from curriculum.study.confirmation import search_and_confirm
from curriculum.study.identity import features_identity, named, training_identity
from curriculum.study.search import Search
from curriculum.study.store import Store
from curriculum.study.study import Study
from curriculum.tasks import loading
from curriculum.tasks.coverage import check_vocabulary
from curriculum.tasks.settings import TaskName, TaskSettings
from curriculum.tasks.task import FunctionTask, Task
from curriculum.training.orders import Baseline, baseline_scores
from curriculum.training.settings import EmbeddingSettings, check_device
from curriculum.training.train import as_vectors, train_vectors
from curriculum.vectors.vectors import Vectors
from curriculum.workspace import Workspace

PathLike = str | os.PathLike[str]
ScoreFunction = Callable[[Vectors], ArrayLike]


@dataclass(frozen=True)
class Evaluation:
    """Scores in percent, or 100 × rho. `details` holds coverage and second metrics, by split."""

    dev: float
    test: float | None
    details: Mapping[str, Mapping[str, float]]


@dataclass(frozen=True)
class SearchResult:
    weights: Mapping[str, float]  # at unit length
    dev: float
    test: float | None
    verdict: str  # better, worse, no_detectable_difference or unconfirmed
    interval: tuple[float, float] | None  # 95%, of the winner's test score minus a shuffle's
    trials: Sequence[tuple[Mapping[str, float], float | None]]  # weights and dev score
    vectors: Vectors
    summary: str


def load_corpus(
    path: PathLike | None = None,
    *,
    data_dir: PathLike | None = None,
    cache_dir: PathLike | None = None,
    workers: int | None = None,
    **options: Any,
) -> Corpus:
    """Tokenises and caches a file, folder or glob; without one, the sample. `options` are the keys under `corpus.`."""
    settings = CorpusSettings(path=None if path is None else os.fspath(path), **options)
    with Pool(workers) as pool:
        return prepare_corpus(settings, Workspace.at(data_dir, cache_dir), pool)


def compute_features(
    corpus: Corpus,
    names: str | Sequence[str] = "diversity",
    *,
    functions: Mapping[str, FeatureFunction] | None = None,
    workers: int | None = None,
    **options: Any,
) -> Features:
    """Features or groups by name, and your own `functions` of a paragraph's tokens. `options` are the keys under
    `features.`."""
    settings = FeatureSettings(names=(names,) if isinstance(names, str) else tuple(names), **options)
    with Pool(workers) as pool:
        features = FeaturePlan(corpus, settings, pool, functions).compute()
    features.warn()
    return features


def train(
    corpus: Corpus,
    order: Baseline | ArrayLike = "shuffled",
    *,
    embedding: EmbeddingSettings | None = None,
    seed: int = 0,
) -> Vectors:
    """Trains in a baseline order, or from the highest to the lowest of a score for each paragraph."""
    embedding = _checked(embedding, corpus)
    if isinstance(order, str):
        if order not in get_args(Baseline):
            raise CurriculumError(f"order={order}: give one of {', '.join(get_args(Baseline))}, or paragraph scores.")
        scores = baseline_scores(order, corpus.lengths, seed)  # type: ignore[arg-type]
    else:
        scores = np.asarray(order, dtype=np.float64)
    if scores.shape != (len(corpus),) or not np.isfinite(scores).all():
        raise CurriculumError(f"order: give one finite score for each of the {len(corpus):,} paragraphs.")
    return train_vectors(corpus, scores, embedding, seed)


def evaluate(
    vectors: Vectors,
    task: TaskName | TaskSettings = "similarity",
    *,
    seed: int = 0,
    device: str = "cpu",
    data_dir: PathLike | None = None,
    cache_dir: PathLike | None = None,
) -> Evaluation:
    """Fits a task on the vectors, and scores dev and test."""
    check_device(device)
    loaded = _load_task(task, vectors, Workspace.at(data_dir, cache_dir)).task
    with single_threaded():
        fitted = loaded.fit(vectors, seed, device)
        scores = {str(split): loaded.score(fitted, vectors, split, device) for split in loaded.splits}
    test = scores["test"].value if "test" in scores else None
    return Evaluation(scores["dev"].value, test, {split: value.details for split, value in scores.items()})


def find_curriculum(
    corpus: Corpus,
    features: Features,
    task: TaskName | TaskSettings | ScoreFunction = "similarity",
    *,
    test: ScoreFunction | None = None,
    search: SearchSettings | None = None,
    embedding: EmbeddingSettings | None = None,
    seed: int = 0,
    workers: int | None = None,
    out: PathLike | None = None,
) -> SearchResult:
    """Searches for the weights whose order scores best on dev, and confirms the winner on fresh seeds.

    `task` may be your own function of the vectors, higher being better. Confirming then needs a `test` function too,
    which should return a score for each test item. With `out`, the study is stored there and can be resumed.
    """
    search, embedding = search or SearchSettings(), _checked(embedding, corpus)
    if any(len(column) != len(corpus) for column in features.values.values()):
        raise CurriculumError("These features were computed on another corpus. Call compute_features on this one.")
    identity = training_identity(corpus, embedding) | features_identity(features) | named("search.", asdict(search))
    scorer: Task
    if callable(task):
        scorer = FunctionTask(task, test)
        identity["task.name"] = [getattr(function, "__qualname__", None) for function in (task, test)]
    elif test:
        raise CurriculumError("test= goes with a scoring function. For a named task, use TaskSettings(test=FILE).")
    else:
        loaded = _load_task(task, as_vectors(corpus), corpus.workspace)
        scorer, identity = loaded.task, identity | named("task.", loaded.identity)
        scorer.require_separate_test()
    with ExitStack() as resources:
        store = resources.enter_context(
            closing(Store(Path(out or resources.enter_context(tempfile.TemporaryDirectory()))))
        )
        store.bind(identity | {"job": "search", "seed": seed})
        study = Study(corpus, features, {scorer.name: scorer}, store, resources.enter_context(Pool(workers)))
        finding = search_and_confirm(study, Search(scorer.name, features.names, embedding, search, seed))
        vectors, _ = study.fitted(finding.winner.trial, None)
    gain = finding.confirmation.against_shuffles if finding.confirmation else None
    return SearchResult(
        weights=finding.winner.weights,
        dev=finding.winner.dev or 0.0,
        test=finding.test.value if finding.test else None,
        verdict=finding.verdict,
        interval=(gain.low, gain.high) if gain else None,
        trials=[(candidate.weights, candidate.dev) for candidate in finding.history],
        vectors=vectors,
        summary="\n".join(finding_summary(finding, scorer)),
    )


def _checked(embedding: EmbeddingSettings | None, corpus: Corpus) -> EmbeddingSettings:
    embedding = (embedding or EmbeddingSettings()).resolved(corpus.epochs)
    check_device(embedding.device)
    embedding.warn_of_untrained_dimensions()
    return embedding


def _load_task(task: TaskName | TaskSettings, vectors: Vectors, workspace: Workspace) -> loading.LoadedTask:
    settings = task if isinstance(task, TaskSettings) else TaskSettings(name=task)
    if settings.name == "none":
        raise settings.refusal("name", "name a task to score with")
    loaded = loading.load_task(settings, vectors.tokeniser or CorpusSettings().tokeniser, workspace)
    check_vocabulary(loaded.task, vectors)
    return loaded
