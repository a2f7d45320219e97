"""The kernel's blocks of four against autograd on the same draws, written out block by block."""

import numpy as np
import pytest
import torch
from torch.nn.functional import softplus

from curriculum.learners.settings import SCHEDULES
from curriculum.learners.word2vec.fused import FusedUpdate
from curriculum.models.word2vec.extras import POSITION_GAIN
from tests.models.test_variants import KINDS, context_of, matrices, started, subwords_of


def learn_together(schedule, state, examples, row_of, block):
    """One step, in which each of the block's (example, context rows, slots) sees the matrices as they were."""
    leaves = {name: state[name].clone().requires_grad_() for name in ("inputs", "outputs", "positions")}
    inputs, outputs, positions = leaves.values()
    shrinking = {name: torch.zeros(len(state[name]), 1) for name in ("inputs", "outputs")}
    for e, rows, slots in block:
        target, negatives, rate = int(examples.words[e]), examples.negatives[row_of(e)].tolist(), examples.rates[e]
        hidden = (inputs[rows] * (positions[slots] if len(positions) else 1)).mean(0)
        noise = [word for word in negatives if word != target]
        loss = (softplus(-hidden @ outputs[target]) + softplus(outputs[noise] @ hidden).sum()) * examples.weights[e]
        rates = torch.tensor(rate * schedule.rates[examples.stages[e]], dtype=torch.float32)
        gradients = torch.autograd.grad(loss, list(leaves.values()), allow_unused=True, materialize_grads=True)
        for name, gain, gradient in zip(leaves, (len(rows), 1, POSITION_GAIN * len(rows)), gradients, strict=True):
            state[name] -= gain * rates * gradient
        shrinking["inputs"][list(set(rows))] += rate
        shrinking["outputs"][list({target, *negatives})] += rate
    state["positions"].clamp_(-1, 1)
    if schedule.l1 is not None:
        for name, steps in shrinking.items():
            threshold = steps * torch.tensor(schedule.l1, dtype=torch.float32)
            state[name] -= state[name].clamp(-threshold, threshold)


def replayed(model, examples, count, sharing, size, *, skipgram):
    def row_of(e):
        return e // (16 * sharing) * 16 + e % 16 if skipgram or size == 1 else e // sharing

    state, words = {name: matrix.clone() for name, matrix in matrices(model).items()}, examples.words.tolist()
    if model.subwords:
        state["inputs"] = torch.zeros(count, state["outputs"].shape[1])
    composed, entered, left, first = state["inputs"].clone(), 0, 0, 0
    while first < count:
        end = min(first + (1 if skipgram else size), (first // sharing + 1) * sharing, count)
        while model.subwords and entered < min(end + 3, count):
            state["inputs"][entered] = composed[entered] = state["table"][subwords_of(model, words[entered])[0]].mean(0)
            entered += 1
        block = []
        for e in range(first, end):
            places, slots = context_of(examples, e)
            rows = places if model.subwords else [words[place] for place in places]
            block += [(e, [row], None) for row in rows] if skipgram else [(e, rows, slots)]
        for start in range(0, len(block), size):
            learn_together(model.schedule, state, examples, row_of, block[start : start + size])
        while model.subwords and left < (end - 3 if end < count else count):
            rows, gains = subwords_of(model, words[left])
            state["table"].index_add_(0, rows, gains * (state["inputs"][left] - composed[left]))
            left += 1
        first = end
    return state


def check(corpus, kind, method, size=4, **options):
    model, settings, examples, count = started(corpus, kind, method, **options)
    first = model.outputs.detach().clone()
    expected = replayed(model, examples, count, settings.negative_reuse, size, skipgram=kind.startswith("skipgram"))
    FusedUpdate(model, settings)(examples, count)
    assert count > 100 and (expected["outputs"] - first).abs().max() > 1e-2
    for name in list(expected)[bool(model.subwords) :]:
        torch.testing.assert_close(matrices(model)[name], expected[name], atol=2e-5, rtol=0)


@pytest.mark.parametrize(
    ("kind", "method"),
    [(kind, "plain") for kind in KINDS]
    + [(kind, method) for kind in ("cbow", "skipgram", "affixes and positions") for method in SCHEDULES],
)
def test_blocks_match_autograd(toy_corpus, kind, method):
    check(toy_corpus, kind, method, negative_reuse=4)


@pytest.mark.parametrize("kind", ["cbow", "skipgram"])
@pytest.mark.parametrize(("dim", "negatives", "reuse"), [(100, 10, 4), (300, 5, 2), (16, 17, 7), (1, 1, 100)])
def test_blocks_match_autograd_at_other_sizes(toy_corpus, kind, dim, negatives, reuse):
    check(toy_corpus, kind, "plain", dim=dim, negatives=negatives, negative_reuse=reuse)


@pytest.mark.parametrize(
    ("kind", "rate", "size"),
    [
        ("cbow", 0.1, 2),
        ("affixes and positions", 0.06, 2),
        ("cbow", 0.11, 1),
        ("affixes and positions", 0.11, 1),
        ("skipgram", 0.11, 1),
    ],
)
def test_at_a_higher_rate_its_blocks_are_smaller(toy_corpus, kind, rate, size):
    check(toy_corpus, kind, "plain", size, negative_reuse=4, lr=rate)


def test_each_row_of_negatives_is_drawn_afresh(toy_corpus):
    _, _, examples, count = started(toy_corpus, "cbow", "plain", negative_reuse=4)
    groups = -(-count // 64) * 16
    assert len(np.unique(examples.negatives[:groups], axis=0)) == groups and not examples.negatives[groups:].any()
