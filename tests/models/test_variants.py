"""The kernel's variants against plain autograd on the same draws, written out step by step."""

import numpy as np
import pytest
import torch
from torch.nn.functional import softplus

from curriculum.learners.settings import SCHEDULES, DimensionSettings
from curriculum.learners.word2vec.fused import FusedUpdate, drawn_examples
from curriculum.learners.word2vec.learner import Word2Vec
from curriculum.learners.word2vec.settings import EmbeddingSettings
from curriculum.models.word2vec.extras import POSITION_GAIN
from curriculum.models.word2vec.sampling import Batch
from tests.conftest import plan_of

KINDS = {
    "cbow": ("cbow", {}),
    "skipgram": ("skipgram", {}),
    "skipgram with ngrams": ("skipgram", {"subwords": "ngrams"}),
    "affixes": ("cbow", {"subwords": "affixes"}),
    "positions": ("cbow", {"positions": True}),
    "affixes and positions": ("cbow", {"subwords": "affixes", "positions": True}),
}


def matrices(model):
    """What the model learns, by name."""
    found = {"inputs": model.inputs, "outputs": model.outputs}
    found["table"] = model.subwords.rows if model.subwords else model.outputs[:0]
    found["positions"] = getattr(model, "positions", model.outputs[:0])
    return {name: matrix.data for name, matrix in found.items()}


def started(corpus, kind, method, **changes):
    name, options = KINDS[kind]
    options = {"dim": 12, "negative_reuse": 1} | options | changes
    settings = EmbeddingSettings(window=3, sample=0, dimensions=DimensionSettings(name=method), **options)
    plan = plan_of(corpus, range(12), np.linspace(0.5, 1.5, len(corpus), dtype=np.float32)[::-1].copy())
    (model, _), rng = Word2Vec(settings, name).network(plan, 0), np.random.default_rng(1)
    for matrix, values in matrices(model).items():
        values[:] = torch.from_numpy(rng.normal(matrix == "positions", 0.3, values.shape)).clamp(-1, 1)
    ((examples, count, _),) = drawn_examples(model, plan, settings, 0)
    return model, settings, examples, count


def learn(model, state, examples, e, rows, slots):
    """One SGD step of example e, whose context is these `rows` of state["inputs"], in these slots."""
    schedule, rate, negatives = model.schedule, float(examples.rates[e]), examples.negatives[e].tolist()
    leaves = {name: state[name].clone().requires_grad_() for name in ("inputs", "outputs", "positions")}
    inputs, outputs, positions = leaves.values()
    hidden, target = (inputs[rows] * (positions[slots] if len(positions) else 1)).mean(0), int(examples.words[e])
    noise = [word for word in negatives if word != target]
    ((softplus(-hidden @ outputs[target]) + softplus(outputs[noise] @ hidden).sum()) * examples.weights[e]).backward()
    rates = rate * torch.tensor(schedule.rates[examples.stages[e]], dtype=torch.float32)
    for name, gain in (("inputs", len(rows)), ("outputs", 1), ("positions", POSITION_GAIN * len(rows))):
        if leaves[name].grad is not None:
            state[name] -= gain * rates * leaves[name].grad
    state["positions"].clamp_(-1, 1)
    if schedule.l1 is not None:
        threshold = rate * torch.tensor(schedule.l1, dtype=torch.float32)
        for name, touched in (("inputs", rows), ("outputs", [target, *negatives])):
            state[name][touched] -= state[name][touched].clamp(-threshold, threshold)


def subwords_of(model, word):
    span = slice(*model.subwords.composition.offsets[word : word + 2])
    return torch.tensor(model.subwords.composition.rows[span].astype(np.int64)), torch.tensor(
        model.subwords.composition.gains[span]
    )[:, None]


def context_of(examples, e):
    places = [place for place in range(examples.starts[e], examples.stops[e]) if place != e]
    return places, [place - e + 3 - (place > e) for place in places]


@pytest.mark.parametrize(
    ("kind", "method"),
    [(kind, "plain") for kind in KINDS]
    + [(kind, method) for kind in ("skipgram", "affixes and positions") for method in SCHEDULES],
)
def test_the_kernel_matches_autograd(toy_corpus, kind, method):
    model, settings, examples, count = started(toy_corpus, kind, method)
    state, words = {name: matrix.clone() for name, matrix in matrices(model).items()}, examples.words.tolist()
    first = state["outputs"].clone()
    state["inputs"] = torch.zeros(count, 12) if model.subwords else state["inputs"]
    entered = torch.zeros(count, 12)
    for e in range(-3, count + 4):
        if model.subwords and e >= 4:
            rows, gains = subwords_of(model, words[e - 4])
            state["table"].index_add_(0, rows, gains * (state["inputs"][e - 4] - entered[e - 4]))
        if model.subwords and e + 3 < count:
            state["inputs"][e + 3] = entered[e + 3] = state["table"][subwords_of(model, words[e + 3])[0]].mean(0)
        if 0 <= e < count:
            places, slots = context_of(examples, e)
            rows = places if model.subwords else [words[place] for place in places]
            for group in [[row] for row in rows] if kind.startswith("skipgram") else [rows]:
                learn(model, state, examples, e, group, slots)
    FusedUpdate(model, settings)(examples, count)
    assert count > 100 and (state["outputs"] - first).abs().max() > 1e-2
    for name in list(state)[bool(model.subwords) :]:
        torch.testing.assert_close(matrices(model)[name], state[name], atol=2e-5, rtol=0)


@pytest.mark.parametrize("method", ["plain", "nested_dropout", "lambda_growth"])
@pytest.mark.parametrize("kind", KINDS)
def test_the_torch_step_matches_autograd(toy_corpus, kind, method):
    model, _, examples, _ = started(toy_corpus, kind, method)
    state = {name: matrix.clone() for name, matrix in matrices(model).items()}
    for e in range(20):
        places, slots = (part[: 1 if kind.startswith("skipgram") else None] for part in context_of(examples, e))
        words, context = examples.words[places].tolist(), torch.full((1, 6), -1)
        context[0, slots] = torch.tensor(words)
        for word in set(words) if model.subwords else ():
            state["inputs"][word] = state["table"][subwords_of(model, word)[0]].mean(0)
        before = state["inputs"].clone()
        learn(model, state, examples, e, words, slots)
        for word in set(words) if model.subwords else ():
            rows, gains = subwords_of(model, word)
            state["table"].index_add_(0, rows, gains * (state["inputs"][word] - before[word]))
        ids = (
            torch.tensor(values[e : e + 1].astype(np.int64))
            for values in (examples.words, examples.negatives, examples.stages)
        )
        model.step(Batch(context, *ids, torch.tensor(examples.weights[e : e + 1])), float(examples.rates[e]))
    for name in state:
        torch.testing.assert_close(matrices(model)[name], state[name], atol=2e-5, rtol=0)


def test_the_kernel_takes_nothing_past_its_examples_for_a_word(toy_corpus):
    tables = []
    for leftover in (0, 2**31):
        model, settings, examples, count = started(toy_corpus, "affixes", "plain", negative_reuse=4)
        examples.words[count:] = leftover
        FusedUpdate(model, settings)(examples, count)
        tables.append(model.subwords.rows)
    assert torch.equal(*tables)
