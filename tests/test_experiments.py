"""The scripts behind docs/results.md read run folders, so they are checked against what the jobs report."""

from statistics import fmean

import pytest

from curriculum.files.runs import read_config, read_result
from curriculum.learners.settings import EmbeddingSettings
from curriculum.search.settings import SearchSettings
from curriculum.study.confirmation import fresh_seeds
from experiments import ladders, optimisers, top_tenth, tsvetkov2016, tuned_gensim, wang2016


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


@pytest.mark.parametrize(
    ("ours", "liked", "expected"),
    [("affixes", "ngrams", "ngrams"), ("affixes", "none", "none"), ("none", "ngrams", "none")],
)
def test_gensim_takes_the_subwords_and_the_halved_rate_that_dev_likes(ours, liked, expected):
    start = EmbeddingSettings(subwords=ours, positions=True, window=2, lr=0.16)
    best = tuned_gensim.tuned(start, lambda settings: (settings.subwords == liked) - abs(settings.lr - 0.045))
    assert best == EmbeddingSettings(subwords=expected, window=2, lr=0.04)


def test_the_ladders_table_and_the_recipe_beside_gensim_have_the_reported_rungs(job, tmp_path, capsys):
    result = job("search.space=[settings,sampling,order]", "search.confirm_seeds=2", "embedding.epochs=1", out="all/0")
    ladders.main(tmp_path / "all", tmp_path)
    assert " | ".join(f"{score:.1f}" for score in result["rungs"].values()) in capsys.readouterr().out
    assert (tmp_path / "ladders.png").read_bytes().startswith(b"\x89PNG")
    config = {key: read_config(tmp_path / "all/0")[key] for key in ("corpus", "task")}
    table = tuned_gensim.compared(config | {"job": "train", "recipe": str(tmp_path / "all/0")}, 2, tmp_path / "gensim")
    (_, _, ours), (_, _, theirs) = table.rows
    assert ours == pytest.approx(result["rungs"]["order"]) and ours != theirs
    assert f"on test: {ours - theirs:+.2f} " in table.markdown()


def test_untuned_tenths_score_as_in_table_5(job, tmp_path):
    found = job("job=compare", "compare.shuffles=1", "corpus.min_count=1", "search.confirm_seeds=2")["tasks"]
    found, once = found["similarity"], SearchSettings(trials=1, confirm_seeds=2)
    table = top_tenth.compared(read_config(tmp_path / "run"), found["weights"]["diversity"], once, tmp_path / "again")
    expected = [found["conditions"][name]["test"] for name in ("winner, top 10%", "random 10%")]
    assert [row[-1] for row in table.rows] == pytest.approx(expected)
