"""A search within `search.minutes`. The clock is simulated: a training moves it on by its learner's cost."""

import itertools
import re
import time

import numpy as np
import pytest

from curriculum.features.matrix import Features
from curriculum.jobs.engine import watch
from curriculum.jobs.engine.running import run_job
from curriculum.learners.learner import Status, Trained
from curriculum.learners.word2vec.learner import Word2Vec
from curriculum.learners.word2vec.settings import EmbeddingSettings
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.workers import Pool
from curriculum.search.optimisers import SURROGATES
from curriculum.stats.scores import Scores
from curriculum.tasks.similarity.words import Similarity
from curriculum.vectors.vectors import corpus_vectors

RANGES = {"embedding.epochs": [2, 60], "embedding.lr": [0.02, 0.18]}


@pytest.fixture
def search(toy_corpus, monkeypatch, tmp_path):
    """The default recipe takes ten seconds. More passes help less and less, and so does reading `worth` more often."""
    now, worth = [0.0], np.random.default_rng(0).normal(size=len(toy_corpus))
    unit = Word2Vec(EmbeddingSettings(epochs=20)).cost(toy_corpus) / 10
    monkeypatch.setattr(watch, "_REWRITE_SECONDS", 40)
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    monkeypatch.setattr(Word2Vec, "estimate_seconds", lambda learner, plan: learner.cost(toy_corpus) / unit)

    def search(minutes, out="run", stop_at=None, **options):
        def train(learner, plan, seed, progress):
            if len(search.trained) == stop_at:
                raise KeyboardInterrupt
            search.trained.append((learner.settings, seed))
            now[0] += learner.cost(toy_corpus) / unit
            score = (
                np.log(learner.settings.epochs) - abs(np.log(learner.settings.lr / 0.1)) + worth[plan.order(0)].mean()
            )
            return Trained(corpus_vectors(plan.corpus, np.full((len(plan.vocabulary.words), 1), score, np.float32)))

        monkeypatch.setattr(Word2Vec, "train", train)
        search.trained, start = [], now[0]
        settings = {
            "name": "random",
            "space": ["settings", "sampling", "order"],
            "ranges": RANGES,
            "minutes": minutes,
        } | options
        result = run_job(
            corpus=toy_corpus,
            features=Features({"worth": worth}),
            task=lambda vectors: vectors.matrix[0, 0],
            test=lambda vectors: vectors.matrix[0, 0] + 0,
            search=settings,
            workers=1,
            out=tmp_path / out,
        )
        search.minutes = (now[0] - start) / 60
        return result.fields

    return search


@pytest.mark.parametrize(("name", "minutes"), [("random", 20), ("tpe", 6)])
def test_the_whole_job_takes_its_minutes_to_within_a_fifth(search, name, minutes):
    found = search(minutes, name=name)
    assert 0.8 * minutes <= search.minutes <= 1.02 * minutes
    assert len(found["confirmation"]["seeds"]) == 5 and len(found["trials"]) > 2


def test_the_papers_search_keeps_to_a_budget_too(search):
    found = search(6, space=["order"], ranges=None)
    assert search.minutes <= 6 and len(found["trials"]) == 2  # one feature has only two orders


def test_a_number_of_trials_holds_under_a_budget_even_at_its_default(search):
    assert len(search(60, space=["settings"], trials=10)["trials"]) == 10
    with pytest.raises(CurriculumError, match=r"search\.batch=4"):
        search(60, batch=4)


def test_each_step_has_its_gain_its_verdict_and_its_cost(search):
    found = search(40, ranges=RANGES | {"embedding.dim": [100]})
    assert found["gains"]["text"]["verdict"] == found["gains"]["settings"]["verdict"] == "better"
    assert found["costs"]["default"]["train_seconds"] == pytest.approx(10)
    assert found["costs"]["text"] == pytest.approx(found["costs"]["settings"]) and found["costs"]["text"]["bytes"] > 200


@pytest.mark.parametrize(("gained", "is_displaced"), [(3, False), (30, True)])
def test_only_a_detectable_lead_displaces_the_best_starting_point(toy, toy_corpus, monkeypatch, gained, is_displaced):
    def score(task, fitted, vectors, split, device):
        """Every start gets the first 100 of 200 items right. Other settings lose 20 of those, and gain some more."""
        right = np.arange(200) < 100 if vectors.matrix[0, 0] else np.isin(np.arange(200), range(20, 120 + gained))
        return Scores("accuracy", np.stack([right, np.ones(200)], axis=1)[None], np.arange(200))

    def train(learner, plan, seed, progress):
        is_start = learner.settings.lr in (0.05, 0.1)
        return Trained(corpus_vectors(plan.corpus, np.full((len(plan.vocabulary.words), 1), is_start, np.float32)))

    monkeypatch.setattr(Similarity, "score", score)
    monkeypatch.setattr(Word2Vec, "train", train)
    settings = {"name": "random", "space": ["settings"], "trials": 6, "minutes": 60, "confirm_seeds": 0}
    result = run_job(corpus=toy_corpus, task={"dev": toy / "dev.tsv"}, search=settings, workers=1)
    assert max(trial["dev"] for trial in result.fields["trials"]) == 50 + gained / 2
    assert result.fields["dev"] == (50 + gained / 2 if is_displaced else 50)
    assert ("where noise reaches" in result.summary.replace("\n", " ")) != is_displaced


def test_the_optimiser_is_told_of_trials_that_diverged(toy_corpus, monkeypatch):
    told = []

    def train(learner, plan, seed, progress):
        if learner.settings.lr > 0.05:
            return Trained(None, Status.DIVERGED, "diverged")
        return Trained(corpus_vectors(plan.corpus, np.full((len(plan.vocabulary.words), 1), learner.settings.lr)))

    monkeypatch.setattr(Word2Vec, "train", train)
    monkeypatch.setitem(SURROGATES, "tpe", lambda history, *_: told.append(history) or [])
    settings = {"name": "tpe", "space": ["settings"], "trials": 8, "minutes": 60, "confirm_seeds": 0}
    run_job(corpus=toy_corpus, task=lambda vectors: vectors.matrix[0, 0], search=settings, workers=1)
    diverged = {score for point, score in told[-1] if point["embedding.lr"] > 0}  # a rate of 0.052
    assert len(told[-1]) == 7 and diverged == {min(score for _, score in told[-1])}


def test_a_budget_that_is_too_small_names_one_that_is_enough(search):
    with pytest.raises(CurriculumError, match="least would be about") as refusal:
        search(0.5)
    assert len(search.trained) <= 1
    least = float(re.findall(r"search.minutes=([\d.]+)\.", str(refusal.value))[-1])
    assert len(search(least)["trials"]) > 1 and search.minutes <= least


def test_a_killed_search_resumes_and_repeats_only_one_trial_to_check_the_users_score(search):
    with pytest.raises(KeyboardInterrupt):
        search(10, stop_at=6)
    first, spent = search.trained, time.perf_counter() / 60
    resumed = search(10)
    assert search.trained[0] in first and search.trained[1] not in first and 8 < spent + search.minutes <= 10.2
    assert search(10)["gains"] == resumed["gains"] and len(search.trained) == 1


def test_more_minutes_extend_a_search(search):
    before = search(5)["trials"]
    after = search(15)["trials"]
    assert after[:3] == before[:3] and len(after) > len(before) and search.minutes < 11
    with pytest.raises(CurriculumError, match=r"search\.minutes was 15"):
        search(5)


def test_the_report_is_rewritten_while_the_search_runs(search, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        search(10, stop_at=5)
    page = (tmp_path / "run/report.html").read_text()
    assert re.search(r"best dev \d.*about \d+ minutes left", page) and "refresh" in page
    search(10)
    page = (tmp_path / "run/report.html").read_text()
    for title in ("The best dev score against time", "The score against each setting", "Which settings mattered"):
        assert title in page
    assert "refresh" not in page


def test_a_worker_gets_new_work_without_waiting_for_a_slower_one(tmp_path):
    def work(number):
        while number == 0 and not (tmp_path / "5").exists():  # it ends only once five others have
            time.sleep(0.02)
        (tmp_path / str(number)).touch()
        return number

    numbers, done = itertools.count(), []
    with Pool(2) as pool:
        for tag, _ in pool.serve(work, lambda: (n, n) if len(done) < 5 and (n := next(numbers)) >= 0 else None):
            done.append(tag)
    assert done[:4] == [1, 2, 3, 4] and sorted(done) == list(range(6))
