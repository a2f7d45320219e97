import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.stats import spearmanr

import curriculum
from curriculum.plans.curriculum import Curriculum
from curriculum.plans.orders import z_normalise
from curriculum.plans.pacing import POOLS, paced
from curriculum.plans.sampling import budgets, sampled_times

PACINGS = ["sorted", "folds", *POOLS, "shuffled"]


@given(st.integers(0, 999), st.floats(0, 100), st.integers(1, 9), st.floats(0.05, 12))
def test_sampling_fills_its_budget_under_its_cap(seed, strength, cap, repeats):
    rng = np.random.default_rng(seed)
    lengths = rng.integers(1, 30, 200)
    budget = int(repeats * lengths.sum())
    times = sampled_times(strength * z_normalise(rng.standard_cauchy(200)), lengths, budget, cap, rng.random(200))
    assert budget - 30 < times @ lengths <= budget
    assert times.min() >= 0 and times.max() <= max(cap, np.ceil(repeats))


def test_mean_readings_are_the_capped_exponential_of_z():
    rng = np.random.default_rng(0)
    scores, lengths = rng.normal(3, 2, 400), rng.integers(1, 30, 400)
    odds = np.exp(1.5 * (scores - scores.mean()) / scores.std())
    scale = brentq(lambda c: np.minimum(c * odds, 8) @ lengths - lengths.sum(), 0, 100)
    times = [sampled_times(np.log(odds), lengths, lengths.sum(), 8, rng.random(400)) for _ in range(1000)]
    np.testing.assert_allclose(np.mean(times, axis=0), np.minimum(scale * odds, 8), atol=0.07)
    assert np.max(times) == 8


@pytest.mark.parametrize(
    ("shares", "tokens", "expected"),
    [
        (None, None, [700, 200, 100]),
        (None, 500, [350, 100, 50]),
        ({"a": 2, "b": 1, "c": 1}, None, [500, 250, 250]),
        ({"c": 0.55}, None, [350, 100, 550]),
        ({"a": 1e308, "b": 1e308, "c": 0}, 100, [50, 50, 0]),
    ],
)
def test_budgets_by_hand(shares, tokens, expected):
    assert list(budgets({"a": 700, "b": 200, "c": 100}, shares, tokens).values()) == expected


@pytest.mark.parametrize("pacing", PACINGS)
def test_every_pacing_reads_each_paragraph_its_number_of_times(pacing):
    rng = np.random.default_rng(0)
    scores, times = rng.normal(size=300), rng.integers(0, 4, 300).astype(np.int32)
    first, second = (paced(pacing, scores, times, 0, number) for number in (0, 1))
    assert np.bincount(first, minlength=300).tolist() == np.bincount(second, minlength=300).tolist() == times.tolist()
    assert (first.tolist() == second.tolist()) == (pacing == "sorted")
    assert first.tolist() == paced(pacing, scores, times, 0, 0).tolist()


def test_pacings_run_from_sorted_to_shuffled():
    ranks = {name: paced(name, -np.arange(3000.0), np.ones(3000, dtype=np.int32), 0, 0) for name in PACINGS}
    rho = {name: spearmanr(order, np.arange(3000)).statistic for name, order in ranks.items()}
    assert rho["sorted"] > rho["step"] > rho["root"] > 0.3 and rho["linear"] > rho["root"] > abs(rho["shuffled"])
    assert (ranks["linear"] <= 600 + 0.8 * np.arange(3000)).all()
    assert (ranks["step"] // 1000 == np.arange(3000) // 1000).all()
    assert sorted(ranks["last"][-600:]) == list(range(600))
    assert (np.diff(ranks["folds"]) < 0).sum() == 3


@pytest.fixture
def two(write):
    main, small = write("big cats eat\n" * 300, "main.v2.txt"), write("rare dogs eat\n" * 4 + "once\n", "small.txt")
    return curriculum.load_corpus(main, add=[small], min_count=10, tokenizer="whitespace", workers=1)


def test_sources_join_and_a_word_common_in_a_small_one_is_kept(two):
    assert two.sizes == {"main": 900, "small": 13}
    assert [two.text(p) for p in (299, 300, 304)] == ["big cats eat", "rare dogs eat", "once"]
    assert two.paragraph(300) == ["rare", "dogs", "eat"] and two.sentence_starts.tolist() == two.offsets[:-1].tolist()
    counts = dict(zip(two.vocabulary.words, two.vocabulary.counts.tolist(), strict=True))
    assert counts == {"eat": 304, "big": 300, "cats": 300, "dogs": 4, "rare": 4, "UNK": 1}


def test_a_plan_has_the_counts_of_what_it_reads_over_the_one_vocabulary(two):
    plan = Curriculum(sources={"main": 0, "small": 1}, tokens=130).plan(two, None, 0)
    counts = dict(zip(plan.vocabulary.words, plan.vocabulary.counts.tolist(), strict=True))
    assert plan.tokens_by_source == {"main": 0, "small": 130}
    assert counts == {"eat": 40, "big": 1, "cats": 1, "dogs": 40, "rare": 40, "UNK": 10}


@pytest.mark.parametrize("backend", ["fused", "torch"])
def test_text_that_is_never_read_teaches_nothing(write, backend):
    files = {"path": write("big cats eat\n" * 30, "main.txt"), "add": [write("rare dogs bark\n" * 30, "small.txt")]}
    vectors = curriculum.run_job(
        "train",
        corpus=files | {"tokenizer": "whitespace"},
        plan={"sources": {"small": 1}, "tokens": 9000, "pacing": "shuffled"},
        embedding={"backend": backend, "dim": 16, "sample": 0, "batch_size": 1024 if backend == "fused" else 64},
        task="none",
        workers=1,
    ).vectors
    assert np.abs(vectors["cats"]).max() <= 0.5 / 16 < np.abs(vectors["dogs"]).max()
