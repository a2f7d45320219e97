"""Two floors under the kernel's time: its arithmetic without memory traffic, and its traffic without arithmetic."""

import time

from numba import njit

from curriculum.corpus.corpus import Corpus
from curriculum.features.matrix import Features
from curriculum.learners.fused import FusedUpdate, drawn_examples
from curriculum.learners.settings import EmbeddingSettings
from curriculum.models.simd import load, prefetch, store
from curriculum.models.word2vec.cbow import CBOW
from curriculum.models.word2vec.draws import Examples
from curriculum.models.word2vec.kernel import Matrix
from curriculum.models.word2vec.rows import with_padding
from curriculum.plans.curriculum import Curriculum

_BLOCKS = 7  # of 16 floats, at the default width
_CACHED_WORDS = 32  # both matrices then fit the first-level cache


@njit(error_model="numpy")
def _touch(inputs: Matrix, outputs: Matrix, examples: Examples, count: int) -> None:
    """Reads and writes each row that an example brings in, once."""
    words, negatives = examples.words, examples.negatives
    for e in range(count):
        prefetch(inputs, words[e + 3], _BLOCKS, 2)
        prefetch(outputs, words[e + 3], _BLOCKS, 2)
        store(inputs, words[e], load(inputs, words[e], _BLOCKS) * 0.999)
        store(outputs, words[e], load(outputs, words[e], _BLOCKS) * 0.999)
        for k in range(negatives.shape[1]):
            prefetch(outputs, negatives[e + 3, k], _BLOCKS, 2)
            store(outputs, negatives[e, k], load(outputs, negatives[e, k], _BLOCKS) * 0.999)


def floors(corpus: Corpus) -> dict[str, float]:
    """CPU seconds over one pass, by part."""
    settings = EmbeddingSettings()
    plan = Curriculum().plan(corpus, Features({}), 0)
    model, small = CBOW(len(corpus.vocabulary.words), settings.dim), CBOW(_CACHED_WORDS, settings.dim)
    inputs, outputs, update = with_padding(model.inputs), with_padding(model.outputs), FusedUpdate(small, settings)
    inputs[:], outputs[:] = 0, 0  # zeros never decay into slow denormals
    _touch(inputs, outputs, Examples.empty(1, settings.negatives), 0)
    seconds, mark = dict.fromkeys(("drawing", "memory", "arithmetic"), 0.0), time.process_time()

    def lap(part: str | None) -> None:
        nonlocal mark
        before, mark = mark, time.process_time()
        if part:
            seconds[part] += mark - before

    for examples, count, _ in drawn_examples(model, plan, settings, 0):
        lap("drawing")
        _touch(inputs, outputs, examples, count)
        lap("memory")
        examples.words[:] &= _CACHED_WORDS - 1
        examples.negatives[:] &= _CACHED_WORDS - 1
        lap(None)
        update(examples, count)
        lap("arithmetic")
    return seconds
