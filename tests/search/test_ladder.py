import logging
import sqlite3
from collections import Counter

import numpy as np
import pytest
import yaml

import curriculum
from curriculum.files.runs import read_result
from curriculum.learners.learner import Status, Trained
from curriculum.learners.word2vec.learner import Word2Vec


@pytest.fixture
def run(cli, toy, tmp_path):
    def run(*arguments, out="run"):
        inputs = [
            f"corpus.path={toy}/corpus.txt",
            "corpus.tokenizer=whitespace",
            "task=sentiment",
            f"task.train={toy}/labels.tsv",
        ]
        run.printed = cli(*inputs, "workers=1", f"out={out}", *arguments)
        return read_result(tmp_path / out)

    return run


WIDE = [
    "features=relevance",
    "search.space=[settings,sampling,order]",
    "search=tpe",
    "search.trials=5",
    "search.confirm_seeds=2",
    "embedding.dim=16",
]


def test_a_ladder_adds_up_and_its_recipe_gives_its_vectors_again(run, tmp_path):
    found = run(*WIDE)
    assert list(found["rungs"]) == ["default", "settings", "text", "order"]
    adopted = [name for name in ("settings", "text", "order") if name not in found["dropped"]]
    assert found["gains"]["total"]["mean"] == pytest.approx(sum(found["gains"][name]["mean"] for name in adopted))
    assert Counter(trial["stage"] for trial in found["trials"]) == {"settings": 5, "text": 5, "order": 5}
    assert found["trials"][0]["changes"] == {}
    again = run("job=train", "recipe=run", out="again")
    assert (tmp_path / "again/vectors.txt").read_bytes() == (tmp_path / "run/vectors.txt").read_bytes()
    assert again["test"] == found["test"]
    count = "SELECT count(*) FROM runs"
    before = sqlite3.connect(tmp_path / "run/study.sqlite").execute(count).fetchall()
    assert run(*WIDE)["gains"] == found["gains"]
    assert sqlite3.connect(tmp_path / "run/study.sqlite").execute(count).fetchall() == before


@pytest.fixture
def planted(toy_corpus, monkeypatch):
    """A search whose score is a known function of the plan and the settings."""
    worth = np.random.default_rng(0).normal(size=len(toy_corpus))

    def search(text=0.0, order=0.0, collapse=1.0, noise=0.0, seed=0, out=None, **options):
        def train(self, plan, seed, progress):
            corpus, ids, rate = plan.corpus, plan.order(0), self.settings.lr
            assert corpus.lengths.sum() - 25 < plan.tokens <= corpus.lengths.sum()
            sortedness = np.corrcoef(worth[ids], np.arange(len(ids)))[0, 1]
            score = 10 * rate + text * worth[ids].mean() + order * sortedness * (abs(sortedness) > 0.2)
            score += noise * np.random.default_rng([seed, int(1e6 * rate), *ids[:9]]).normal()
            vectors = curriculum.Vectors(corpus.vocabulary.words, np.full((len(corpus.vocabulary.words), 1), score))
            return Trained(vectors, Status.COLLAPSED, "It collapsed.") if rate > collapse else Trained(vectors)

        monkeypatch.setattr(Word2Vec, "train", train)
        settings = {"name": "random", "space": ["settings", "sampling", "order"], "trials": 4, "confirm_seeds": 2}
        return curriculum.run_job(
            corpus=toy_corpus,
            features=curriculum.Features({"worth": worth}),
            task=lambda vectors: vectors.matrix[0, 0],
            test=lambda vectors: vectors.matrix[0, 0],
            search=settings | options,
            workers=1,
            seed=seed,
            out=out,
        )

    return search


@pytest.mark.parametrize(("text", "order", "dropped"), [(5, 0, ["order"]), (5, 5, []), (0, 0, ["text", "order"])])
def test_each_rung_gets_the_gain_that_was_planted_in_it(planted, text, order, dropped):
    found = planted(text, order).fields
    assert found["dropped"] == dropped and found["gains"]["settings"]["mean"] == pytest.approx(0.5)
    assert [name for name in ("text", "order") if found["gains"][name]["mean"] < 1] == dropped
    assert (found["verdict"] == "better") == (len(dropped) < 2)


@pytest.mark.parametrize("level", [logging.WARNING, logging.ERROR])
def test_a_collapsed_trial_does_not_win_whatever_is_logged(planted, caplog, level):
    caplog.set_level(level)
    found = planted(collapse=0.07, space=["settings", "sampling"]).fields
    assert found["rungs"]["settings"] <= 0.7 and any(trial["collapsed"] for trial in found["trials"])
    assert "order" not in found["gains"]


def test_an_order_search_leads_with_a_rate_that_beats_its_winner(planted):
    advice = planted(order=0.1, space=["order"]).page.advice
    assert advice.startswith("Tune the learning rate first: a shuffle at embedding.lr=0.1 beats the best order")
    assert "learning rate" not in planted(order=9, space=["order"]).page.advice


def test_a_lead_that_is_only_luck_is_seldom_adopted(planted):
    """Without the second seed, the best of eight would be adopted eight times in nine."""
    options = {"space": ["sampling"], "trials": 8, "confirm_seeds": 0, "noise": 1}
    found = [planted(seed=seed, **options).fields for seed in range(20)]
    assert sum(each["rungs_dev"]["text"] > each["rungs_dev"]["default"] for each in found) >= 15
    assert sum(not each["dropped"] for each in found) <= 4


def test_an_order_that_is_not_adopted_is_still_confirmed_and_its_weights_are_kept(planted, tmp_path):
    result = planted(order=-0.0, space=["order"], out=tmp_path)
    found = result.fields
    assert found["dropped"] == ["order"] and result.page.advice.endswith("by more than noise.")
    assert len(found["confirmation"]["differences"]) == 2 and abs(found["weights"]["worth"]) == 1
    assert yaml.safe_load((tmp_path / "recipe.yaml").read_text())["order"] == "shuffled"
    assert yaml.safe_load((tmp_path / "curriculum.yaml").read_text())["weights"] == found["weights"]


def test_typed_keys_overrule_a_recipe_even_at_their_defaults(run, write):
    recipe = write("weights: {types: 1}\nplan: {sampling: 1, pacing: root}\nembedding: {lr: 1e-1, dim: 16}\n", "r.yaml")
    settings = run("job=train", f"recipe={recipe}", "embedding.lr=0.05")["settings"]
    assert [settings[key] for key in ("embedding.lr", "embedding.dim", "plan.pacing")] == [0.05, 16, "root"]


def test_export_writes_the_plans_text_and_reports_repeats(cli, toy, write, tmp_path):
    extra = write("one two three four\n" * 10, "extra.txt")
    cli(
        "job=export",
        f"corpus.path={toy}/corpus.txt",
        f"corpus.add=[{extra}]",
        "plan.sources={extra:0.2}",
        "plan.tokens=1000",
        "corpus.tokenizer=whitespace",
        "workers=1",
        "out=run",
    )
    lines = (tmp_path / "run/corpus.txt").read_text().splitlines()
    assert lines.count("one two three four") == 50 and 975 < sum(len(line.split()) for line in lines) <= 1000
    assert read_result(tmp_path / "run")["plan"]["sources"]["extra"]["repeats"] == 5


def test_held_out_sentences_are_left_out_of_searches_and_recipes(run, toy, write, tmp_path):
    sentence = "cata catb catc catd cate catf catg cath cati"
    leak = [
        f"corpus.add=[{write(f'so {sentence} the' + chr(10), 'leak.txt')}]",
        f"task.test={write(f'topic0{chr(9)}{sentence}', 't.tsv')}",
    ]
    leak += ["embedding.dim=16"]
    assert run("job=train", *leak, out="plain")["plan"]["sources"]["leak"]["tokens"] == 0
    assert "occur in 1 paragraph" in run.printed.err
    assert (
        run(*leak, "search=random", "search.trials=1", "search.confirm_seeds=0")["plan"]["sources"]["leak"]["tokens"]
        == 0
    )
    assert run("job=train", "recipe=run", *leak, out="again")["plan"]["withheld"] == 1
    assert "left out of training" in run.printed.err
    assert set(yaml.safe_load((tmp_path / "run/curriculum.yaml").read_text())["weights"]) >= {"types"}


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("plan.sources={corpus:-1}", "negative"),
        ("plan.sources={corpus:0}", "all zero"),
        ("plan.sources={other:1}", "no source other. The sources are corpus"),
        ("features=relevance", "needs a task with training text"),
        ("features=relevance job=features task=none", "needs a task with training text"),
        ("task.folds=3", "applies only to"),
        ("search.space=[sources]", "only one source"),
        ("search.space=[speed]", "give all, or a list"),
        ("search.space=[settings] features=simplicity", "weighs no features"),
        ("job=train plan.sampling=1", "needs paragraph scores"),
        ("job=train plan.max_repeats=3", "limits sampling"),
        ("job=compare plan.tokens=100", "job=compare does not use it"),
        ("job=train recipe=absent", "there is no absent"),
        ("corpus.add=[a/corpus.txt]", "both be called corpus"),
    ],
)
def test_bad_plans_are_refused_before_any_training(job, tmp_path, overrides, message):
    with pytest.raises(SystemExit, match=message):
        job(*overrides.split())
    assert not (tmp_path / "run").exists()
