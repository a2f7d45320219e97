"""The scripts behind docs/results.md read run folders, so they are checked against what the jobs report."""

from statistics import fmean

import pytest

from curriculum.report.results import read_result
from curriculum.study.confirmation import fresh_seeds
from experiments import optimisers, tsvetkov2016, wang2016


def test_the_pairs_read_from_the_store_give_the_reported_curves(job, toy, tmp_path):
    sets = f"task.dev=[{toy}/dev.tsv,{toy}/test.tsv]"
    result = job("job=truncate", "truncate.k=[2,16]", "truncate.methods=[alpha_decay]", sets, "task.test=null")
    assert len(result["curves_by_set"]) == 2
    for name, curves in result["curves_by_set"].items():
        for method in ("plain", "alpha_decay"):
            read = {k: wang2016.stored_scores(tmp_path / "run", method, int(k), name).value for k in curves[method]}
            assert read == pytest.approx(curves[method])


def test_a_retrained_winner_scores_as_separate_trainings_on_the_fresh_seeds_do(job, tmp_path):
    weights = job("search.confirm_seeds=0")["weights"]
    scores = optimisers.retrained(tmp_path / "run", {"random": {0: weights}}, tmp_path / "again")
    seeds = fresh_seeds(0, optimisers.FRESH_SEEDS)
    for seed in seeds:
        job("job=train", "weights_from=run", f"seed={seed}", out=str(seed))
    for split in ("dev", "test"):
        expected = fmean(read_result(tmp_path / str(seed))[split] for seed in seeds)
        assert scores["random", split][0].value == pytest.approx(expected)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0.1, 2.0, "supported"),
        (0.1, 0.9, "supported and contradicted"),
        (-0.5, 0.9, "contradicted"),
        (-0.5, 1.5, "inconclusive"),
    ],
)
def test_a_finding_follows_the_interval_whichever_way_the_papers_gain_points(low, high, expected):
    assert tsvetkov2016.finding((0, low, high), 1.0) == tsvetkov2016.finding((0, -high, -low), -1.0) == expected


def test_a_difference_read_from_the_store_is_the_one_that_the_job_reports(job, tmp_path):
    options = ["compare.shuffles=1", "search.confirm_seeds=3", "compare.contrast_seeds=2", "corpus.min_count=1"]
    reported = job("job=compare", *options)["tasks"]["similarity"]["differences"]["short_first"]
    read = tsvetkov2016.stored_difference(tmp_path / "run", "similarity", "short_first", "shuffled")
    assert (read.mean, read.low, read.high) == (reported["mean"], reported["low"], reported["high"])


def test_section_5s_correlations_match_worked_examples():
    def trials(*points):
        return [{"weights": {"a": a, "b": b}, "dev": dev} for a, b, dev in points]

    first = trials((1, 0, 1), (2, 0, 3), (2, -1, 2), (0, -4, 4))  # a - b is 1, 2, 3, 4
    assert tsvetkov2016.leaning(first, {"a": 1, "b": -1})[0] == pytest.approx(0.8)
    second = trials((9, 9, 0), (0, -4, 1), (2, -1, 2), (2, 0, 3), (1, 0, 4))
    count, (r, low, high) = tsvetkov2016.agreement({"trials": {"g": first}}, {"trials": {"g": second}})
    assert (count, r, low, high) == pytest.approx((4, -0.8, -0.9956, 0.6970), abs=1e-4)  # tanh(atanh(r) ± 1.96)
