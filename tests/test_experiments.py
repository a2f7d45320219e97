"""The scripts behind docs/results.md read run folders, so they are checked against what the jobs report."""

from statistics import fmean

import pytest

from curriculum.report.results import read_result
from curriculum.study.confirmation import fresh_seeds
from experiments import optimisers, wang2016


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
