import itertools

import pytest
import torch
import torchcrf

from curriculum.models.tagger.crf import ConstrainedCRF
from curriculum.models.tagger.network import Tagger

LENGTHS = [4, 1, 3]
MASK = torch.arange(4) < torch.tensor(LENGTHS)[:, None]


@pytest.fixture
def crf():
    torch.manual_seed(0)
    allowed = torch.ones(4, 4, dtype=torch.bool)
    allowed[0, 1] = allowed[3, 2] = allowed[1, 3] = False
    crf = ConstrainedCRF(allowed).double()
    for weight in crf.parameters():
        weight.data.normal_()
    crf.constrain()
    return crf


def peer_of(crf):
    peer = torchcrf.CRF(crf.num_tags, batch_first=True).double()
    peer.load_state_dict(crf.state_dict())
    return peer


def every_path(crf, emissions):
    paths = {}
    for tags in itertools.product(range(3), repeat=len(emissions)):
        if all(crf.allowed[a, b] for a, b in itertools.pairwise([3, *tags, 3])):
            moves = sum(crf.transitions[a, b] for a, b in itertools.pairwise(tags))
            edges = crf.start_transitions[tags[0]] + crf.end_transitions[tags[-1]]
            paths[tags] = moves + edges + emissions[range(len(tags)), tags].sum()
    return paths


@pytest.mark.parametrize("scale", [1, 100])
def test_likelihood_gradients_and_decoding_match_enumeration(crf, scale):
    emissions = (scale * torch.randn(3, 4, 3, dtype=torch.float64)).requires_grad_()
    tags = torch.tensor([[1, 2, 2, 0], [0, 0, 0, 0], [0, 2, 0, 0]])
    paths = [every_path(crf, row[:length]) for row, length in zip(emissions, LENGTHS, strict=True)]
    expected = sum(
        scores[tuple(gold[:length])] - torch.stack(list(scores.values())).logsumexp(0)
        for scores, gold, length in zip(paths, tags.tolist(), LENGTHS, strict=True)
    )
    ours, inputs = crf.log_likelihood(emissions, tags, MASK), [emissions, *crf.parameters()]
    for found in (ours, -crf.joined_loss(emissions[MASK], tags[MASK].numpy(), MASK.sum(1).numpy())):
        torch.testing.assert_close(found, expected)
        torch.testing.assert_close(found, peer_of(crf)(emissions, tags, MASK))
        torch.testing.assert_close(*(torch.autograd.grad(3 * x, inputs, retain_graph=True) for x in (found, expected)))
    assert crf.best_tags(emissions, MASK) == [list(max(scores, key=scores.get)) for scores in paths]


def test_the_compiled_loss_and_gradients_are_those_of_pytorchs_own_layers():
    torch.manual_seed(0)
    tagger, vectors, tags = Tagger(5, 21, torch.ones(4, 4, dtype=torch.bool)), torch.randn(3, 4, 5), MASK * 2
    inputs = [vectors.requires_grad_(), *tagger.parameters()]
    ours, theirs = tagger(vectors, tags, MASK), -tagger.crf.log_likelihood(tagger.emissions(vectors, MASK), tags, MASK)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(torch.autograd.grad(ours, inputs), torch.autograd.grad(theirs, inputs))


def test_emissions_are_those_of_a_bidirectional_lstm_on_each_sentence_alone():
    torch.manual_seed(0)
    tagger, vectors = Tagger(5, 7, torch.ones(4, 4, dtype=torch.bool)), torch.randn(3, 4, 5)
    peer = torch.nn.LSTM(5, 7, bidirectional=True)
    backward = {f"{name}_reverse": weight for name, weight in tagger.leftward.state_dict().items()}
    peer.load_state_dict(tagger.rightward.state_dict() | backward)
    for ours, sentence, length in zip(tagger.emissions(vectors, MASK), vectors, LENGTHS, strict=True):
        torch.testing.assert_close(ours[:length], tagger.emit(peer(sentence[:length])[0]))
