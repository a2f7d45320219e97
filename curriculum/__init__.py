"""Curricula and ordered dimensions for word vectors.

The names here are the public API. Each is imported on first use, so importing the package is quick and changes nothing.
"""

import importlib
from typing import TYPE_CHECKING, Any

from curriculum.runtime.version import VERSION

if TYPE_CHECKING:
    from curriculum.api import Evaluation, SearchResult, compute_features, evaluate, find_curriculum, load_corpus, train
    from curriculum.corpus.corpus import Corpus
    from curriculum.features.matrix import Features
    from curriculum.jobs.engine.running import run_job
    from curriculum.learners.settings import DimensionSettings
    from curriculum.learners.word2vec.settings import EmbeddingSettings
    from curriculum.models.word2vec.cbow import CBOW
    from curriculum.models.word2vec.sampling import Batch
    from curriculum.models.word2vec.schedules import Schedule
    from curriculum.results.loading import load_result
    from curriculum.results.result import Result
    from curriculum.runtime.errors import CurriculumError
    from curriculum.sampler import PlanSampler
    from curriculum.search.settings import SearchSettings
    from curriculum.serving.loading import load_model
    from curriculum.tasks.settings import TaskSettings
    from curriculum.vectors.loading import load_vectors
    from curriculum.vectors.vectors import Vectors, save_vectors

__version__ = VERSION
__all__ = [
    "CBOW",
    "Batch",
    "Corpus",
    "CurriculumError",
    "DimensionSettings",
    "EmbeddingSettings",
    "Evaluation",
    "Features",
    "PlanSampler",
    "Result",
    "Schedule",
    "SearchResult",
    "SearchSettings",
    "TaskSettings",
    "Vectors",
    "compute_features",
    "evaluate",
    "find_curriculum",
    "load_corpus",
    "load_model",
    "load_result",
    "load_vectors",
    "run_job",
    "save_vectors",
    "train",
]

_HOMES = {  # the rest are in `api`
    "CBOW": "models.word2vec.cbow",
    "Batch": "models.word2vec.sampling",
    "CurriculumError": "runtime.errors",
    "PlanSampler": "sampler",
    "Result": "results.result",
    "Schedule": "models.word2vec.schedules",
    "DimensionSettings": "learners.settings",
    "Vectors": "vectors.vectors",
    "load_result": "results.loading",
    "load_model": "serving.loading",
    "load_vectors": "vectors.loading",
    "save_vectors": "vectors.vectors",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'curriculum' has no attribute {name!r}")
    return getattr(importlib.import_module(f"curriculum.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
