import logging
import sqlite3
from collections import Counter

import numpy as np
import pytest
import yaml

import curriculum
from curriculum.files.runs import read_result
from curriculum.learners.learner import Status, Trained
from curriculum.learners.word2vec import Word2Vec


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
    steps = [found["gains"][name]["mean"] for name in ("settings", "text", "order")]
    assert steps == pytest.approx(np.diff(list(found["rungs"].values())))
    assert found["gains"]["total"]["mean"] == pytest.approx(sum(steps))
    assert found["confirmation"]["mean"] == pytest.approx(found["rungs"]["order"] - found["rungs"]["settings"])
    assert Counter(trial["stage"] for trial in found["trials"]) == {"settings": 5, "curriculum": 5, "rate": 5}
    assert found["trials"][0]["changes"] == {}
    for name in found["dropped"]:
        assert [found["gains"][name][key] for key in ("mean", "low", "high", "dropped")] == [0, 0, 0, True]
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

    def search(text=0.0, order=0.0, collapse=1.0, **options):
        def train(self, plan, seed, progress):
            corpus, ids, rate = plan.corpus, plan.order(0), self.settings.lr
            assert corpus.lengths.sum() - 25 < plan.tokens <= corpus.lengths.sum()
            sortedness = np.corrcoef(worth[ids], np.arange(len(ids)))[0, 1]
            score = 10 * rate + text * worth[ids].mean() + order * sortedness * (abs(sortedness) > 0.2)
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
        )

    return search


@pytest.mark.parametrize(
    ("text", "order", "dropped"), [(5, 0, ["order"]), (5, 5, []), (-0.1, 5, ["text"]), (0, 0, ["text", "order"])]
)
def test_each_rung_gets_the_gain_that_was_planted_in_it(planted, text, order, dropped):
    found = planted(text, order).fields
    assert found["dropped"] == dropped and found["gains"]["settings"]["mean"] == pytest.approx(1.3)
    assert [name for name in ("text", "order") if found["gains"][name]["mean"] < 1] == dropped
    assert (found["verdict"] == "better") == (len(dropped) < 2)


@pytest.mark.parametrize("level", [logging.WARNING, logging.ERROR])
def test_a_collapsed_trial_does_not_win_whatever_is_logged(planted, caplog, level):
    caplog.set_level(level)
    found = planted(collapse=0.12, space=["settings", "sampling"]).fields
    assert found["rungs"]["settings"] <= 1.2 and any(trial["collapsed"] for trial in found["trials"])
    assert "order" not in found["gains"]


def test_an_order_search_says_when_the_rate_alone_does_as_well(planted):
    assert "embedding.lr=0.1 does as well" in " ".join(planted(order=0.1, space=["order"]).page.summary)
    assert "does as well" not in " ".join(planted(order=9, space=["order"]).page.summary)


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
    assert run("job=train", *leak, out="plain")["plan"]["sources"]["leak"]["tokens"] == 11
    assert "occur in 1 paragraph" in run.printed.err and "can inflate" in run.printed.err
    assert (
        run(*leak, "search=random", "search.trials=1", "search.confirm_seeds=0")["plan"]["sources"]["leak"]["tokens"]
        == 0
    )
    assert run("job=train", "recipe=run", *leak, out="again")["plan"]["withheld"] == 1
    assert "left out of training" in run.printed.err and "can inflate" not in run.printed.err
    assert set(yaml.safe_load((tmp_path / "run/recipe.yaml").read_text())["weights"]) >= {"types"}


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("plan.sources={corpus:-1}", "negative"),
        ("plan.sources={corpus:0}", "all zero"),
        ("plan.sources={other:1}", "no source other. The sources are corpus"),
        ("features=relevance", "needs a task with training text"),
        ("features=relevance job=features task=none", "needs a task with training text"),
        ("task.folds=3", "no training text"),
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


def test_tables_are_found_by_their_released_titles_too(toy):
    corpus = {"path": f"{toy}/corpus.txt", "tokenizer": "whitespace", "add": ["task"]}
    search = {"name": "random", "space": ["settings"], "trials": 2, "confirm_seeds": 2}
    task = {"name": "sentiment", "train": f"{toy}/labels.tsv"}
    result = curriculum.run_job(corpus=corpus, task=task, search=search, embedding={"dim": 8}, workers=1)
    assert result.to_frame("Rungs")["rung"].tolist() == result.to_frame("Steps")["step"].tolist()
    assert result.to_frame("Sources in a pass").equals(result.to_frame("Sources in an epoch"))
