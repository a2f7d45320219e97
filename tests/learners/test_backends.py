"""What both backends must draw, and in what order."""

from collections import Counter

import numpy as np
import pytest
import torch

from curriculum.learners.settings import DimensionSettings
from curriculum.learners.word2vec.batched import DeviceCorpus
from curriculum.learners.word2vec.fused import FusedUpdate, drawn_examples
from curriculum.learners.word2vec.settings import EmbeddingSettings
from curriculum.models.word2vec.cbow import CBOW
from tests.conftest import plan_of


def setup(corpus, order, settings):
    weights = np.arange(len(corpus), dtype=np.float32)
    model = CBOW(len(corpus.vocabulary.words), settings.dim, schedule=settings.dimensions.schedule(settings.dim))
    return model, plan_of(corpus, order, weights)


def fused_examples(corpus, order, settings):
    for drawn, count, _ in drawn_examples(*setup(corpus, order, settings), settings, 0, slice_tokens=50):
        for e in range(count):
            context = [*drawn.words[drawn.starts[e] : e], *drawn.words[e + 1 : drawn.stops[e]]]
            yield (
                drawn.words[e],
                context,
                drawn.negatives[e].tolist(),
                drawn.rates[e],
                drawn.weights[e],
                drawn.stages[e],
            )


def torch_examples(corpus, order, settings):
    model, text = setup(corpus, order, settings)
    device, read = DeviceCorpus(text, settings, 0), 0
    for part, tokens in text.stretches(50, settings.passes):
        for batch, rate in device.batches(model, part, tokens, read):
            context = [word for word in batch.context[0].tolist() if word >= 0]
            yield (
                int(batch.target),
                context,
                batch.negatives[0].tolist(),
                float(rate),
                int(batch.weight),
                int(batch.stage),
            )
        read += tokens


@pytest.fixture(params=[fused_examples, torch_examples])
def examples(request):
    def examples(corpus, order, **options):
        settings = EmbeddingSettings(**{"dim": 4, "sample": 0, "batch_size": 1, "negative_reuse": 1} | options)
        names = "target", "context", "negatives", "rate", "weight", "stage"
        return dict(zip(names, zip(*request.param(corpus, order, settings), strict=True), strict=True))

    return examples


def test_paragraphs_are_consumed_in_exactly_the_given_order_on_each_pass(examples, toy_corpus):
    order = np.random.default_rng(0).permutation(len(toy_corpus))[:40]
    drawn = examples(toy_corpus, order, epochs=2)
    expected = [(word, paragraph) for paragraph in order for word in toy_corpus.paragraph(paragraph)] * 2
    assert [toy_corpus.vocabulary.words[word] for word in drawn["target"]] == [word for word, _ in expected]
    assert list(drawn["weight"]) == [paragraph for _, paragraph in expected]
    np.testing.assert_allclose(drawn["rate"], 0.05 * (1 - np.arange(len(expected)) / len(expected)), atol=1e-5)


def test_windows_have_a_uniform_radius_and_stay_in_their_paragraph(examples, corpus_of):
    corpus = corpus_of("a b c d e f g\nalone\n" * 300, tokenizer="whitespace")
    drawn, words = examples(corpus, range(600), window=3), corpus.vocabulary.words
    windows = Counter(
        words[target] + ":" + "".join(words[word] for word in context)
        for target, context in zip(drawn["target"], drawn["context"], strict=True)
        if words[target] in ("a", "d", "alone")
    )
    assert set(windows) == {"a:b", "a:bc", "a:bcd", "d:ce", "d:bcef", "d:abcefg"}
    assert all(70 < count < 130 for count in windows.values())


def test_subsampling_negatives_and_the_rate_follow_word2vec(examples, corpus_of):
    corpus = corpus_of(("a " * 81 + "b " * 16 + "c c c\n") * 100, tokenizer="whitespace")
    drawn = examples(corpus, range(100), sample=0.0081)
    np.testing.assert_allclose(np.bincount(drawn["target"]) / [8100, 1600, 300], [0.11, 0.2756, 0.79], rtol=0.12)
    odds = np.array([27, 8, 3**0.75])
    np.testing.assert_allclose(
        np.bincount(np.ravel(drawn["negatives"])) / np.size(drawn["negatives"]), odds / odds.sum(), atol=0.02
    )
    assert drawn["rate"][-1] < 1e-3  # dropped tokens count as read


def test_a_line_of_any_length_is_trained_to_its_end(examples, corpus_of):
    corpus = corpus_of("a b\n" + "a b " * 5100 + "end\n", tokenizer="whitespace")
    targets = examples(corpus, [0, 1])["target"]
    assert len(targets) == 10_203 and corpus.vocabulary.words[targets[-1]] == "end"


def test_sweeps_follow_progress_over_all_passes_and_dropout_draws_each_k(examples, toy_corpus):
    stages = examples(toy_corpus, range(40), epochs=3, dimensions=DimensionSettings(name="chi2_sweep"))["stage"]
    assert np.abs(np.array(stages) - np.arange(len(stages)) * 4 // len(stages)).sum() <= 3
    stages = examples(toy_corpus, range(200), dimensions=DimensionSettings(name="nested_dropout", beta=0.5))["stage"]
    np.testing.assert_allclose(np.bincount(stages) / len(stages), np.array([8, 4, 2, 1]) / 15, atol=0.03)


@pytest.mark.parametrize("method", ["plain", "nested_dropout"])
def test_slices_continue_each_others_draws(toy_corpus, method):
    dimensions, results = DimensionSettings(name=method), []
    settings = EmbeddingSettings(dim=16, sample=0.01, epochs=2, negative_reuse=1, dimensions=dimensions)
    for size in (1, 97, 10**6):
        model, text = setup(toy_corpus, range(len(toy_corpus)), settings)
        text.weights[:] = 1
        for drawn, count, _ in drawn_examples(model, text, settings, 0, slice_tokens=size):
            FusedUpdate(model, settings)(drawn, count)
        results.append(model.inputs)
    assert results[0].abs().max() > 0.1
    assert torch.equal(results[0], results[1]) and torch.equal(results[0], results[2])
