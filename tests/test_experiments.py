"""The scripts behind docs/results.md read run folders, so they are checked against what the jobs report."""

from statistics import fmean

import numpy as np
import pytest

from curriculum.features.matrix import Features
from curriculum.files.runs import read_result
from curriculum.learners.custom import Paragraphs
from curriculum.learners.settings import RANGE
from curriculum.learners.word2vec.learner import Word2Vec
from curriculum.learners.word2vec.settings import EmbeddingSettings
from curriculum.plans.curriculum import Curriculum
from curriculum.study.confirmation import fresh_seeds
from curriculum.study.recipe import Recipe
from experiments import gensim_learner, optimisers, order_at_convergence, tsvetkov2016, wang2016
from tests.test_run import settings_of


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


def test_gensim_is_searched_over_our_own_ranges_from_our_own_starts():
    ours = EmbeddingSettings(epochs=5)
    for name, family, best_start in (("sentiment", "texts", 1), ("ner", "tokens", 0)):
        rival = settings_of("+experiment=gensim", f"rival={name}")
        ladder = settings_of("+experiment=ladders", f"ladder={name}")
        assert (rival.corpus, rival.task, rival.search.minutes) == (ladder.corpus, ladder.task, ladder.search.minutes)
        theirs = {key.split(".")[-1]: values for key, values in rival.search.ranges.items()}
        for key, span in ours.ranges(RANGE).items():
            if key == "embedding.add_outputs":  # our own addition
                continue
            assert theirs[key.split(".")[-1]] == ([span.low, span.high] if hasattr(span, "low") else list(span.values))
        start = {key.split(".")[-1]: value for key, value in Word2Vec(ours).tuner.starts(family)[best_start].items()}
        assert rival.training.epochs == ours.epochs
        start["ngrams"] = start.pop("subwords", None) and True
        assert rival.training.options == {key: value for key, value in start.items() if value and key != "epochs"}


def test_gensim_counts_one_pass_and_so_keeps_our_words(toy_corpus):
    plan = Curriculum().plan(toy_corpus, Features({}), 0)
    least = int(np.median(toy_corpus.vocabulary.counts)) + 1
    vectors = gensim_learner.learn(Paragraphs(plan, 3), 0, dim=8, min_count=least)
    counts = dict(zip(toy_corpus.vocabulary.words, toy_corpus.vocabulary.counts, strict=True))
    assert set(vectors.words) == {word for word, count in counts.items() if count >= least} - {"UNK"}


def test_averaged_vectors_are_the_mean_of_the_last_checkpoints(toy_corpus):
    settings = EmbeddingSettings(dim=8, epochs=2, lr_schedule="constant")
    plan, seen = Curriculum(tokens=700_000).plan(toy_corpus, Features({}), 0), {}
    Word2Vec(settings).train(plan, 0, lambda tokens, so_far: seen.update({tokens: so_far().model.matrix.copy()}))
    halfway = next(matrix for tokens, matrix in seen.items() if tokens >= 1.9 * plan.tokens)
    last = seen[2 * plan.tokens]
    assert not np.allclose(halfway, last)
    averaged = order_at_convergence.Averaged(settings, checkpoints=2).train(plan, 0).model.matrix
    assert averaged == pytest.approx((halfway + last) / 2)


@pytest.mark.parametrize("best", [0.0125, 0.05, 0.2])
def test_the_rate_is_doubled_or_halved_to_the_one_that_dev_likes(best):
    start = Recipe(Curriculum(), Word2Vec(EmbeddingSettings(lr=0.05)))
    found = order_at_convergence.with_best_rate(start, lambda recipe: -abs(recipe.learner.settings.lr - best))
    assert found.learner.settings.lr == pytest.approx(best)
