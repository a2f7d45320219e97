import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from curriculum.models.parser.network import Decoding, Parser
from curriculum.models.parser.transitions import LEFT, RIGHT, ROOT, SHIFT, SWAP, derive, oracle
from tests.models.stepwise_parser import stepwise_heads, stepwise_loss

KINDS = [SHIFT, SWAP, LEFT, RIGHT, ROOT, LEFT, RIGHT]


def random_tree(length, rng):
    order, heads = rng.permutation(length), [-1] * length
    for place in range(1, length):
        heads[order[place]] = int(order[rng.integers(place)])
    return heads


def is_projective(heads):
    arcs = [sorted(arc) for arc in enumerate(heads)]
    return not any(a < c < b < d for a, b in arcs for c, d in arcs)


@given(st.integers(1, 25), st.integers(0, 10**6))
def test_the_oracle_rebuilds_any_tree_and_swaps_only_if_it_must(length, seed):
    heads = random_tree(length, np.random.default_rng(seed))
    actions = oracle(heads, [f"r{word}" for word in range(length)])
    stack, buffer, built = [], list(range(length)), {}
    for kind, relation in actions:
        if kind == SHIFT:
            stack.append(buffer.pop(0))
        elif kind == SWAP:
            assert stack[-2] < stack[-1]
            buffer.insert(0, stack.pop(-2))
        else:
            dependent = stack.pop(-2 if kind == LEFT else -1)
            built[dependent] = (-1 if kind == ROOT else stack[-1], relation)
    assert not stack and not buffer
    assert built == {word: (head, f"r{word}") for word, head in enumerate(heads)}
    assert any(kind == SWAP for kind, _ in actions) != is_projective(heads)


def random_parser(seed):
    torch.manual_seed(seed)
    parser = Parser(5, 6, KINDS).double()
    for weight in parser.parameters():
        weight.data.normal_(std=0.7)
    return parser


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float64, 1e-9), (torch.float32, 1e-3)])  # the second is fused
@pytest.mark.parametrize(("lengths", "most"), [([9, 1, 4, 12, 2], None), ([9, 1, 4, 12, 2], 9), ([1], None)])
def test_batched_training_has_the_stepwise_loss_and_gradients(lengths, most, dtype, tolerance):
    parser, rng = random_parser(0).to(dtype), np.random.default_rng(0)
    sequences = [
        [
            kind + 3 * (kind in (LEFT, RIGHT)) * rng.integers(2)
            for kind, _ in oracle(random_tree(n, rng), [""] * n)[:most]
        ]
        for n in lengths
    ]
    assert SWAP in sequences[0] or lengths == [1]
    vectors = torch.randn(sum(lengths), 5, dtype=dtype, requires_grad=True)
    ours = parser(vectors, [derive(n, actions, KINDS) for n, actions in zip(lengths, sequences, strict=True)])
    theirs = sum(stepwise_loss(parser, *pair) for pair in zip(vectors.split(lengths), sequences, strict=True))
    torch.testing.assert_close(ours, theirs)
    gradients = (
        torch.autograd.grad(loss, [vectors, *parser.parameters()], materialize_grads=True) for loss in (ours, theirs)
    )
    torch.testing.assert_close(*gradients, atol=tolerance, rtol=0)


def test_the_memory_that_training_asks_for_grows_in_step_with_a_sentence():
    def kept(length):
        actions = [kind for kind, _ in oracle(range(-1, length - 1), [""] * length)]
        with torch.profiler.profile(profile_memory=True) as profile:
            parser(torch.randn(length, 5), [derive(length, actions, KINDS)]).backward()
        return sum(max(event.self_cpu_memory_usage, 0) for event in profile.events())

    parser = random_parser(0).float()
    assert 2 < kept(200) / kept(50) < 4.5


@torch.no_grad()
def test_a_step_of_decoding_never_waits_for_the_device():
    """A tensor on the meta device has no values, so any look at one fails."""
    vectors = torch.zeros(4, 3, 5, device="meta")
    state = Decoding(Parser(5, 6, KINDS).to("meta"), vectors, vectors[..., 0] == 0)
    state.step()
    with pytest.raises((RuntimeError, NotImplementedError)):
        state.drop_finished()


@pytest.mark.parametrize("seed", range(5))
def test_decoding_is_the_stepwise_one_and_always_a_tree_with_one_root(seed):
    parser, lengths = random_parser(seed), [7, 1, 11, 2]
    vectors = torch.randn(4, 11, 5, dtype=torch.float64)
    decoded, _ = parser.decode(vectors, torch.arange(11) < torch.tensor(lengths)[:, None])
    for heads, sentence, length in zip(decoded.tolist(), vectors, lengths, strict=True):
        assert heads[:length] == stepwise_heads(parser, sentence[:length])
        assert heads[:length].count(-1) == 1
        reached = list(range(length))
        for _ in range(length):
            reached = [heads[word] for word in reached if word >= 0]
        assert reached in ([], [-1])
