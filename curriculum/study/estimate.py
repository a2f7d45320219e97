"""How long a job will take, from short timed samples of its own work on this machine."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from curriculum.corpus.corpus import Corpus
from curriculum.features.family import Family
from curriculum.features.settings import SYNTAX
from curriculum.models.cbow import CBOW
from curriculum.parallel import single_threaded
from curriculum.tasks.task import Task
from curriculum.training.orders import baseline_scores, sort_by, top_share
from curriculum.training.settings import EmbeddingSettings
from curriculum.training.text import OrderedText
from curriculum.training.train import BACKENDS, as_vectors

_SAMPLE_TOKENS = 1_500_000
# Tokens a second, roughly, on the machine of docs/performance.md.
_PARSING_SPEED, _FEATURE_SPEED = 12_000, 3_000_000


def feature_seconds(corpus: Corpus, families: Sequence[Family], workers: int) -> float:
    speeds = (_PARSING_SPEED * workers if family.names == SYNTAX else _FEATURE_SPEED for family in families)
    return sum(len(corpus.tokens) / speed for speed in speeds)


def unit_seconds(
    corpus: Corpus, embedding: EmbeddingSettings, tasks: Mapping[str, Task]
) -> tuple[float, dict[str, float]]:
    """The seconds of one training, and of one fit of each task."""
    order = sort_by(baseline_scores("shuffled", corpus.lengths, 0), 0)
    sample = top_share(order, corpus.lengths, _SAMPLE_TOKENS / len(corpus.tokens))
    text = OrderedText(corpus, corpus.vocabulary, sample, np.ones(len(corpus), dtype=np.float32), 1)
    model = CBOW(len(corpus.vocabulary.words), embedding.dim, schedule=embedding.dimensions.schedule(embedding.dim))
    with single_threaded():
        for part in (replace(text, order=sample[:100]), text):  # the first compiles the kernel
            start = time.perf_counter()
            tokens = sum(BACKENDS[embedding.backend](model, part, embedding, 0))
        matrix = model.inputs.detach().cpu().numpy()
        training = (time.perf_counter() - start) / tokens * len(corpus.tokens) * (embedding.epochs or 1)
        vectors = as_vectors(corpus, np.nan_to_num(matrix))
        return training, {name: task.estimate_seconds(vectors, embedding.device) for name, task in tasks.items()}
