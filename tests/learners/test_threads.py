import threading

import numpy as np
import pytest
import torch

import curriculum
from curriculum import CurriculumError, EmbeddingSettings
from curriculum.learners.word2vec import learner as word2vec
from curriculum.learners.word2vec import threaded
from curriculum.learners.word2vec.learner import Word2Vec
from curriculum.models.word2vec.rows import aligned_matrix
from tests.conftest import plan_of


@pytest.mark.parametrize("copied", [8, 128], ids=["some rows copied", "all"])
@pytest.mark.parametrize(
    ("learner", "options"),
    [("cbow", {}), ("skipgram", {"subwords": "ngrams"}), ("cbow", {"subwords": "affixes", "positions": True})],
)
def test_threads_learn_what_one_does(toy_corpus, monkeypatch, learner, options, copied):
    monkeypatch.setattr(threaded, "COPIED_ROWS", copied)

    def score(threads):
        settings = EmbeddingSettings(dim=16, sample=0, epochs=5, threads=threads, **options)
        vectors = curriculum.train(toy_corpus, embedding=settings, learner=learner)
        words = [word for word in vectors.words if len(word) == 4]
        return np.mean([word[:3] == near[:3] for word in words for near, _ in vectors.nearest(word, 8, recall=1)])

    assert min(score(4), score(1)) > 0.95  # of the neighbours share a word's topic


def test_threads_read_each_slice_once_and_keep_the_order_to_within_two_rounds(toy_corpus, monkeypatch):
    begun, ended, lock = [], [], threading.Lock()

    def train(worker, sampler, order, read):
        with lock:
            begun.append((read, order.tolist(), len(ended)))
        threading.Event().wait(0.05 if read == 0 else 0)
        ended.append(read)

    monkeypatch.setattr(threaded._Worker, "train", train)
    order = np.random.default_rng(0).permutation(len(toy_corpus))
    plan = plan_of(toy_corpus, order, np.ones(len(toy_corpus), np.float32))
    Word2Vec(EmbeddingSettings(dim=4, epochs=2, threads=3)).train(plan, 0)
    assert [paragraph for _, part, _ in sorted(begun) for paragraph in part] == order.tolist() * 2
    assert 0 < ended.index(0) < 2 * 3


def test_changes_to_a_seldom_used_row_add_up_and_those_to_a_busy_one_are_averaged():
    parameter = torch.nn.Parameter(aligned_matrix(2, 3).fill_(1))
    shared = threaded.SharedMatrix(parameter, np.array([1.0, 1e6]), 2, 0.05, 2)
    before = [shared.check_out(thread) for thread in range(2)]
    for thread, change in enumerate((2, 4)):
        shared.memory[shared.places(thread), :3] += change
    assert parameter.tolist() == [[1] * 3] * 2
    for thread in range(2):
        shared.merge(thread, before[thread])
    assert parameter.tolist() == [[7] * 3, [4] * 3]


def test_a_run_on_threads_says_that_it_does_not_repeat(job):
    assert job("job=train")["deterministic"] and "repeat exactly" not in job.printed.out
    assert not job("job=train", "embedding.threads=2", out="two")["deterministic"]
    assert "several threads does not repeat exactly" in job.printed.out
    with pytest.raises(CurriculumError, match=r"embedding\.threads=2: they are for the CPU kernel"):
        EmbeddingSettings(threads=2, backend="torch").resolved(1)


def test_a_long_lone_training_suggests_threads(job, monkeypatch):
    job("job=train", "workers=3")
    assert "embedding.threads" not in job.printed.err
    monkeypatch.setattr(word2vec, "_COST_OF_A_MINUTE", 1)
    job("job=train", "workers=3", out="long")
    assert "embedding.threads is faster" in job.printed.err
