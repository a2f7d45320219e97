import sqlite3

import numpy as np
import pytest

from curriculum import CurriculumError, EmbeddingSettings, SearchSettings, compute_features, find_curriculum
from curriculum.learners.word2vec.learner import Word2Vec
from curriculum.study.confirmation import fresh_seeds

SMALL = EmbeddingSettings(dim=16, sample=0)


@pytest.fixture
def find(toy_corpus):
    def find(dev, test=None, workers=1, out=None, **options):
        search = SearchSettings(**{"name": "tpe", "trials": 6, "confirm_seeds": 0} | options)
        features = compute_features(toy_corpus, ["types", "simpson"])
        return find_curriculum(
            toy_corpus, features, dev, test=test, search=search, embedding=SMALL, workers=workers, out=out
        )

    return find


def size(vectors):
    return float(np.linalg.norm(vectors.matrix))


def test_the_winner_is_chosen_on_dev_and_test_is_scored_once_after(find):
    calls = []
    result = find(lambda v: calls.append("dev") or size(v), lambda v: calls.append("test") or -size(v))
    assert calls[-3:] == ["test", "dev", "dev"] and calls.count("test") == 1  # the last are shuffles at other rates
    assert result.dev == size(result.vectors) == -result.test
    assert np.linalg.norm(list(result.weights.values())) == pytest.approx(1)
    assert (result.verdict, result.interval) == ("unconfirmed", None)


def test_results_depend_on_neither_the_workers_nor_the_number_of_trials(find, tmp_path):
    alone = find(size, trials=7)
    assert find(size, trials=3, out=tmp_path).trials == alone.trials[:3]
    extended = find(size, trials=7, workers=2, out=tmp_path)
    assert extended.trials == alone.trials and np.array_equal(extended.vectors.matrix, alone.vectors.matrix)
    trials = "SELECT count(*) FROM runs WHERE label GLOB 'trial ?'"
    assert sqlite3.connect(tmp_path / "study.sqlite").execute(trials).fetchone() == (7,)


def test_a_failed_trial_is_recorded_and_the_search_goes_on(find):
    scores = iter([1, np.nan, 3, 2, 0, 1, *[0] * 5])
    assert [dev for _, dev in find(lambda _: next(scores)).trials] == [1, None, 3, 2, 0, 1]
    with pytest.raises(CurriculumError, match=r"All 6 trials failed.*ZeroDivisionError"):
        find(lambda _: 1 / 0)


def test_repeats_are_averaged(find):
    scores = iter([1, 2, 10, 20, *[0] * 8])
    assert [dev for _, dev in find(lambda _: next(scores), trials=2, repeats=2).trials] == [1.5, 15]


def test_confirmation_pairs_the_winner_with_new_shuffles_on_unused_seeds(find, toy_corpus, monkeypatch):
    trainings, train = [], Word2Vec.train

    def spy(learner, plan, seed, *progress):
        trainings.append((seed, plan.order(0).tobytes()))
        return train(learner, plan, seed, *progress)

    monkeypatch.setattr(Word2Vec, "train", spy)
    result = find(size, size, trials=2, confirm_seeds=3)
    fresh = [training for training in trainings if training[0] in fresh_seeds(0, 3)]
    seeds, orders = zip(*fresh, strict=True)
    assert seeds[0::3] == seeds[1::3] and len(set(seeds)) == 3 and 0 not in seeds
    scores = compute_features(toy_corpus, ["types", "simpson"]).scores(result.weights)
    assert all(np.all(np.diff(scores[np.frombuffer(order, np.int64)]) <= 0) for order in orders[1::3])
    assert len(set(orders[0::3])) == 3


def test_a_real_effect_of_order_is_found(corpus_of):
    # `bank` ends up nearer to the topic that it was last read with.
    corpus = corpus_of("bank cash loan debt\nbank fish boat lake\n" * 400, tokenizer="whitespace")
    features = compute_features(corpus, [], functions={"money": lambda tokens: "cash" in tokens})

    def nearer_money(vectors):
        return float(vectors["bank"] @ (vectors["cash"] - vectors["fish"]))

    search = SearchSettings(name="random", trials=6, confirm_seeds=5)
    constant = EmbeddingSettings(dim=16, sample=0, lr_schedule="constant", epochs=1)
    result = find_curriculum(
        corpus, features, nearer_money, test=nearer_money, search=search, embedding=constant, workers=1
    )
    assert result.verdict == "better" and result.interval[0] > 0


def test_a_newer_study_is_refused(find, tmp_path):
    sqlite3.connect(tmp_path / "study.sqlite").execute("PRAGMA user_version = 99")
    with pytest.raises(CurriculumError, match=r"format 99.*Upgrade"):
        find(size, out=tmp_path)
