"""The language models' tokeniser and learners, against worked examples, brute force and other libraries."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
import sentencepiece
import torch
from hypothesis import given
from hypothesis import strategies as st

from curriculum.features.matrix import Features
from curriculum.files.models import packed, unpacked
from curriculum.learners.language.ngram import _DISCOUNT, Ngram, NgramSettings
from curriculum.learners.language.pieces import END, Encoded, corpus_pieces
from curriculum.learners.language.transformer import Transformer, TransformerSettings
from curriculum.models.language.decoder import Decoder, attention
from curriculum.models.language.muon import orthogonalised
from curriculum.plans.curriculum import Curriculum

SMALL = TransformerSettings(dim=32, layers=1, context=8, batch=16, pieces=512)
LEARNERS = {"ngram": Ngram(NgramSettings(pieces=512)), "transformer": Transformer(SMALL)}


def trained(learner, corpus, seed=0, **curriculum):
    return learner.train(Curriculum(**curriculum).plan(corpus, Features({}), seed), seed)


@pytest.fixture(scope="module")
def pieces(toy_corpus):
    return corpus_pieces(toy_corpus, 512)[0]


@pytest.fixture(scope="module", params=LEARNERS)
def model(request, toy_corpus):
    return trained(LEARNERS[request.param], toy_corpus).model


@given(st.lists(st.text(st.sampled_from("cat \t\n\u2581\u00a0ﬁÉ語😀"), max_size=12), min_size=1, max_size=4))
def test_the_pieces_lose_nothing_of_a_text(pieces, texts):
    peer = sentencepiece.SentencePieceProcessor(model_proto=pieces.model)
    encoded = pieces.encode(texts)
    for text, ids in zip(texts, np.split(encoded.ids, encoded.offsets[1:-1]), strict=True):
        assert ids[-1] == END and peer.decode(ids[:-1].tolist()) == text
        assert "\u2581" in text or not text or ids[:-1].tolist() == peer.encode(text)


def test_the_pieces_are_never_learned_from_withheld_text(corpus_of):
    corpus = corpus_of("zebras " * 50 + "\n" + "the cat sat\n" * 9, tokenizer="whitespace")
    lengths = [
        len(corpus_pieces(each, 512)[0].encode(["zebras"]).ids) for each in (corpus, replace(corpus, withheld=(0,)))
    ]
    assert lengths[0] == 2 and lengths[1] > 5


def test_the_probabilities_of_the_next_piece_sum_to_one(model):
    start = model.pieces.encode(["cata catb the of catc cata the catd cate of"]).ids[:-1]
    for length in (0, 1, len(start)):
        texts = np.array([[*start[:length], piece] for piece in range(len(model.pieces))], np.uint16)
        losses = [model.losses(Encoded(text, np.array([0, len(text)])))[-1] for text in texts]
        assert np.exp(-np.array(losses)).sum() == pytest.approx(1, abs=1e-4)


def test_a_text_scores_the_same_alone_among_others_and_after_storing(model):
    texts = ["cata catb", "suna " * 40, "", "lawa the of lawb lawc"]
    together = model(texts)
    np.testing.assert_allclose(together, [model([text])[0] for text in texts], rtol=1e-4)
    np.testing.assert_array_equal(unpacked(packed(model))(texts), together)
    assert model(["cata catb catc catd"])[0] < model(["cata lawb sunc card"])[0] - 3


def test_the_trigrams_are_kneser_and_neys(toy_corpus, pieces):
    model = trained(LEARNERS["ngram"], toy_corpus).model

    def trigrams(text):
        ids = [END, END, *pieces.encode([text]).ids.tolist()]
        return list(zip(ids, ids[1:], ids[2:], strict=False))

    counts = [Counter(gram for n in range(len(toy_corpus)) for gram in trigrams(toy_corpus.text(n)))]
    for _ in range(2):
        counts.insert(0, Counter(gram[1:] for gram in counts[0]))

    def probability(gram):
        if not gram:
            return 1 / len(pieces)
        seen = [count for other, count in counts[len(gram) - 1].items() if other[:-1] == gram[:-1]]
        kept = max(counts[len(gram) - 1][gram] - _DISCOUNT, 0)
        lower = probability(gram[1:])
        return (kept + _DISCOUNT * len(seen) * lower) / sum(seen) if seen else lower

    text = "cata the lawb zebra catc"
    assert model([text])[0] == pytest.approx(-sum(math.log(probability(gram)) for gram in trigrams(text)))


def test_the_transformer_reads_in_the_plans_order(corpus_of):
    corpus = corpus_of("one two three\n" * 900 + "one four five\n" * 900, tokenizer="whitespace")
    place = Features({"place": np.arange(1800.0)})
    for sign, last, first in ((1, "one two three", "one four five"), (-1, "one four five", "one two three")):
        model = Transformer(replace(SMALL, batch=4)).train(Curriculum({"place": sign}).plan(corpus, place, 0), 0).model
        assert model([last])[0] < model([first])[0] - 1


def test_a_seed_fixes_the_transformer_whose_loss_falls_and_whose_file_is_safetensors(toy_corpus):
    state = torch.get_rng_state()
    first, again, other = (trained(LEARNERS["transformer"], toy_corpus, seed, tokens=3000) for seed in (0, 0, 1))
    assert first.model.files() == again.model.files() != other.model.files()
    assert first.loss[-1][1] < first.loss[0][1] - 1 and first.loss[-1][0] > 2900
    weights = safetensors.numpy.load(first.model.files()[0])
    assert weights["head.weight"].shape == (len(first.model.pieces), 32) and torch.equal(state, torch.get_rng_state())


def test_the_written_out_attention_and_gradient_are_pytorchs():
    torch.manual_seed(0)
    parts = torch.randn(3, 2, 2, 5, 32)
    expected = torch.nn.functional.scaled_dot_product_attention(*parts, is_causal=True)
    torch.testing.assert_close(attention(*parts), expected)
    decoder, windows = Decoder(20, 32, 1), torch.randint(20, (3, 6))
    torch.nn.init.normal_(decoder.head.weight)
    decoder.backward(windows)
    (gradient,) = torch.autograd.grad(decoder.losses(windows).sum(), decoder.embedding.weight)
    torch.testing.assert_close(decoder.embedding.weight.grad, gradient)


@pytest.mark.parametrize("shape", [(8, 24), (24, 8)])
def test_muon_keeps_the_singular_vectors_and_evens_the_values(shape):
    matrix = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    inner = left.T @ orthogonalised(matrix) @ right.T
    assert (inner - inner.diag().diag()).abs().max() < 1e-3 and (inner.diag() - 1).abs().max() < 0.35
