from collections import Counter

import numpy as np
import pytest
from scipy.special import expit

import curriculum
from curriculum import CurriculumError, DimensionSettings, EmbeddingSettings, TaskSettings
from curriculum.learners.settings import SCHEDULES
from curriculum.learners.word2vec.learner import Word2Vec
from curriculum.plans import orders
from curriculum.plans.curriculum import Curriculum
from curriculum.runtime.seeds import generator

BACKENDS = [
    {"backend": "fused"},
    {"backend": "torch"},
    pytest.param({"backend": "torch", "device": "cuda"}, marks=pytest.mark.gpu),
]


def small(**options):
    return EmbeddingSettings(**{"dim": 16, "sample": 0, "epochs": 3} | options)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("method", ["plain", *SCHEDULES, "pca", "prefix_cosine"])
def test_each_method_learns_the_topics_on_each_backend(toy, toy_corpus, backend, method):
    backend = backend | ({"batch_size": 64} if backend.get("backend") == "torch" else {})
    settings = small(weighted_loss=True, epochs=6, dimensions=DimensionSettings(name=method), **backend)
    vectors = curriculum.train(toy_corpus, "long_first", embedding=settings)
    assert curriculum.evaluate(vectors, TaskSettings(dev=toy / "dev.tsv")).dev > 40  # perfect topics give about 53


@pytest.mark.parametrize("backend", ["fused", "torch"])
def test_vectors_follow_from_seed_order_and_weighting_alone(toy_corpus, backend):
    def matrix(order="original", seed=0, **options):
        return curriculum.train(
            toy_corpus, order, embedding=small(backend=backend, **options), seed=seed
        ).matrix.tobytes()

    assert matrix() == matrix()
    assert len({matrix(), matrix(seed=1), matrix("short_first"), matrix(weighted_loss=True)}) == 4


@pytest.mark.parametrize("size", [256, 1024, 8192])
def test_large_batches_of_few_words_stay_stable(toy_corpus, size):
    vectors = curriculum.train(toy_corpus, embedding=small(backend="torch", batch_size=size, epochs=20))
    assert np.abs(vectors.matrix).max() < 10


@pytest.mark.parametrize("backend", ["fused", "torch"])
def test_divergence_is_an_error(toy_corpus, backend):
    with pytest.raises(CurriculumError, match=r"diverged.*embedding\.lr"):
        curriculum.train(toy_corpus, embedding=small(lr=1000, backend=backend))


def test_baselines_sort_as_named_and_ties_break_by_seed():
    def order(name, seed=0, lengths=(2, 5, 1, 3)):
        return orders.sort_by(orders.baseline_scores(name, np.array(lengths), seed), seed).tolist()

    assert [order("original"), order("short_first"), order("long_first")] == [[0, 1, 2, 3], [2, 0, 3, 1], [1, 3, 0, 2]]
    for name in ("shuffled", "short_first"):
        assert order(name, 1, [4] * 20) == order(name, 1, [4] * 20) != order(name, 2, [4] * 20)
        assert sorted(order(name, 1, [4] * 20)) == list(range(20))


def test_sorting_equals_a_stable_sort_of_the_shuffle():
    scores, shuffle = np.random.default_rng(0).integers(-50, 50, 5000) / 7, generator(3, "ties").permutation(5000)
    assert orders.sort_by(scores, 3).tolist() == sorted(shuffle, key=lambda paragraph: -scores[paragraph])


def test_loss_weights_are_the_sigmoid_of_z_plus_a_half():
    assert orders.loss_weights(np.array([10.0, 30.0])) == pytest.approx([expit(-1) + 0.5, expit(1) + 0.5])
    assert orders.loss_weights(np.full(3, 0.1)).tolist() == [1, 1, 1]


def test_a_share_of_the_tokens_has_its_own_vocabulary(corpus_of):
    corpus = corpus_of("a b c\n" * 10 + "x y z\n" * 90, tokenizer="whitespace")
    vectors = Word2Vec(small()).train(Curriculum("original", share=0.1).plan(corpus, None, 0), 0).model
    assert Counter(vectors.words) == Counter("abc")


def test_untrained_dimensions_are_warned_of(toy_corpus, caplog):
    curriculum.train(toy_corpus, embedding=small())
    assert "nearly untrained" not in caplog.text
    curriculum.train(toy_corpus, embedding=small(epochs=1, dimensions=DimensionSettings(name="chi2_sweep")))
    assert "nearly untrained" in caplog.text


def test_a_missing_gpu_is_an_error(toy_corpus):
    with pytest.raises(CurriculumError, match="device=cuda:99"):
        curriculum.train(toy_corpus, embedding=small(device="cuda:99"))


def test_real_text_gives_vectors_as_good_as_gensims(data):
    from benchmarks.peers import train_gensim

    corpus = curriculum.load_corpus(data / "corpora/text8-prefix.gz", tokenizer="whitespace", max_tokens=2_000_000)
    settings = EmbeddingSettings(sample=1e-3, epochs=1)
    task = TaskSettings(dev=data / "similarity/MEN_dataset_natural_form_full")
    ours, theirs = curriculum.train(corpus, embedding=settings), train_gensim(corpus, settings).result
    assert curriculum.evaluate(ours, task).dev == pytest.approx(curriculum.evaluate(theirs, task).dev, abs=2.5)


@pytest.mark.parametrize(("rate", "collapsed"), [(0.15, False), (0.25, True)])
def test_a_collapse_is_told_although_the_numbers_are_finite(caplog, rate, collapsed):
    try:
        curriculum.train(curriculum.load_corpus(workers=1), embedding=curriculum.EmbeddingSettings(lr=rate))
    except curriculum.CurriculumError as error:  # so close to the edge, another CPU's rounding may go over it
        assert collapsed and "diverged" in str(error)
    else:
        assert ("Training collapsed" in caplog.text) == collapsed
