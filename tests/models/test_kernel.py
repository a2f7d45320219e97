import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from numba import njit
from scipy.special import expit

import curriculum
from curriculum.learners.settings import SCHEDULES, DimensionSettings
from curriculum.learners.word2vec.fused import FusedUpdate, drawn_examples
from curriculum.learners.word2vec.settings import EmbeddingSettings
from curriculum.models import simd
from curriculum.models.word2vec.cbow import CBOW
from curriculum.models.word2vec.sampling import Batch
from tests.conftest import plan_of

STEPS = 240


def random_model(words, settings, scale):
    model, rng = (
        CBOW(words, settings.dim, schedule=settings.dimensions.schedule(settings.dim)),
        np.random.default_rng(1),
    )
    for matrix in model.parameters():
        matrix.data[:] = torch.from_numpy(rng.normal(scale=scale, size=matrix.shape))
    return model


def both_ways(corpus, settings, scale=0.3, sparse=True):
    """Trains by the production kernel on its own draws, and replays those through autograd."""
    settings = replace(settings, negative_reuse=1)
    order = np.arange(np.searchsorted(corpus.offsets, STEPS))
    weights = np.linspace(0.5, 1.5, len(corpus), dtype=np.float32)[np.random.default_rng(0).permutation(len(corpus))]
    fused, plain = (random_model(len(corpus.vocabulary.words), settings, scale) for _ in range(2))
    ((examples, count, _),) = drawn_examples(fused, plan_of(corpus, order, weights), settings, 0)
    FusedUpdate(fused, settings)(examples, count)
    words, starts, stops, negatives, stages = (torch.tensor(array.astype(np.int64)) for array in examples[:5])
    seen = {"steps": count, "logit": 0, "context twice": 0, "negative twice": 0, "negative is target": 0}
    for e in range(count):
        context, one = torch.cat([words[starts[e] : e], words[e + 1 : stops[e]]]), slice(e, e + 1)
        batch = Batch(context[None], words[one], negatives[one], stages[one], torch.tensor(examples.weights[one]))
        seen["logit"] = max(seen["logit"], (plain.outputs[negatives[e]] @ plain.inputs[context].mean(0)).abs().max())
        seen["context twice"] += len(context.unique()) < len(context)
        seen["negative twice"] += len(negatives[e].unique()) < settings.negatives
        seen["negative is target"] += words[e] in negatives[e]
        rate = float(examples.rates[e])
        if sparse:
            optimiser = torch.optim.SGD(plain.parameters(), lr=rate)
            optimiser.zero_grad()
            plain(batch).backward()
            optimiser.step()
            plain.shrink(batch, rate)
        else:
            plain.step(batch, rate)
    assert seen["steps"] >= 200 and all(seen.values())
    start = random_model(len(corpus.vocabulary.words), settings, scale)
    for name in ("inputs", "outputs"):
        assert (getattr(fused, name) - getattr(start, name)).abs().max() > 1e-2
        torch.testing.assert_close(getattr(fused, name), getattr(plain, name), atol=1e-5, rtol=0)
    return fused, seen


@pytest.mark.parametrize("sparse", [True, False], ids=["own SGD loop", "step"])
@pytest.mark.parametrize("method", ["plain", *SCHEDULES])
def test_kernel_matches_autograd(toy_corpus, method, sparse):
    both_ways(toy_corpus, EmbeddingSettings(dim=12, sample=0, dimensions=DimensionSettings(name=method)), sparse=sparse)


@pytest.mark.parametrize("method", ["nested_dropout", "lambda_growth"])
def test_kernel_matches_autograd_with_a_plain_output_matrix(toy_corpus, method):
    both_ways(toy_corpus, EmbeddingSettings(dim=12, sample=0, dimensions=DimensionSettings(name=method, outputs=False)))


@pytest.mark.parametrize(("dim", "negatives"), [(100, 10), (300, 5), (16, 17)])
def test_kernel_matches_autograd_at_other_sizes(toy_corpus, dim, negatives):
    both_ways(toy_corpus, EmbeddingSettings(dim=dim, negatives=negatives, sample=0), scale=0.1)


def test_kernel_matches_autograd_with_large_logits(toy_corpus):
    _, seen = both_ways(toy_corpus, EmbeddingSettings(dim=16, sample=0, lr=0.01), scale=2)
    assert seen["logit"] > 25


def test_l1_reaches_exact_zeros(toy_corpus):
    dimensions = DimensionSettings(name="lambda_growth", gamma=2, beta=0.5)
    fused, _ = both_ways(toy_corpus, EmbeddingSettings(dim=12, sample=0, dimensions=dimensions))
    assert (fused.inputs[:, -1] == 0).float().mean() > 0.3
    assert (fused.inputs[:, 0] != 0).all()


def test_sigmoid_is_accurate_everywhere():
    @njit
    def apply(rows):
        for row in range(len(rows)):
            simd.store(rows, row, simd.sigmoid(simd.load(rows, row, 1)))

    x = np.append(np.linspace(-100, 100, 160_000), [-1e30, 1e30] * 8).astype(np.float32).reshape(-1, 16)
    expected = expit(x.astype(np.float64))
    apply(x)
    assert np.abs(x - expected).max() < 2e-7


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="names an x86 CPU")
def test_kernel_is_right_on_the_oldest_cpu_and_is_cached_between_runs(toy, toy_corpus, tmp_path):
    program = (
        "import sys, numpy, curriculum\n"
        "corpus = curriculum.load_corpus(sys.argv[1], tokenizer='whitespace', workers=1)\n"
        "numpy.save(sys.argv[2], curriculum.train(corpus, embedding=curriculum.EmbeddingSettings(epochs=1)).matrix)"
    )
    command = [sys.executable, "-c", program, toy / "corpus.txt", tmp_path / "matrix.npy"]
    oldest = {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(tmp_path)}
    environment = os.environ | oldest | {"NUMBA_DEBUG_CACHE": "1"}
    first, second = (subprocess.run(command, env=environment, capture_output=True, text=True, check=True) for _ in "12")
    assert "data saved" in first.stdout and "update_4" in first.stdout
    assert "data saved" not in second.stdout and "data loaded" in second.stdout
    here = curriculum.train(toy_corpus, embedding=EmbeddingSettings(epochs=1)).matrix
    np.testing.assert_allclose(np.load(tmp_path / "matrix.npy"), here, atol=1e-6)
