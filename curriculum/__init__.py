"""Curricula and ordered dimensions for word vectors.

The names here are the public API. Each is imported on first use, so importing the package is quick and changes nothing.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from curriculum.api import Evaluation, SearchResult, compute_features, evaluate, find_curriculum, load_corpus, train
    from curriculum.corpus.corpus import Corpus
    from curriculum.features.matrix import Features
    from curriculum.jobs.engine import run_job
    from curriculum.jobs.models import load_model
    from curriculum.learners.settings import DimensionSettings, EmbeddingSettings
    from curriculum.models.cbow import CBOW, Batch
    from curriculum.plans.sampler import PlanSampler
    from curriculum.report.results import Result
    from curriculum.runtime.errors import CurriculumError
    from curriculum.search.settings import SearchSettings
    from curriculum.tasks.settings import TaskSettings
    from curriculum.vectors.reading import load_vectors
    from curriculum.vectors.vectors import Vectors
    from curriculum.vectors.writing import save_vectors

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
    "SearchResult",
    "SearchSettings",
    "TaskSettings",
    "Vectors",
    "compute_features",
    "evaluate",
    "find_curriculum",
    "load_corpus",
    "load_model",
    "load_vectors",
    "run_job",
    "save_vectors",
    "train",
]

_HOMES = {  # the rest are in `api`
    "CBOW": "models.cbow",
    "Batch": "models.cbow",
    "CurriculumError": "runtime.errors",
    "PlanSampler": "plans.sampler",
    "Result": "report.results",
    "DimensionSettings": "learners.settings",
    "Vectors": "vectors.vectors",
    "load_model": "jobs.models",
    "load_vectors": "vectors.reading",
    "save_vectors": "vectors.writing",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'curriculum' has no attribute {name!r}")
    return getattr(importlib.import_module(f"curriculum.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
