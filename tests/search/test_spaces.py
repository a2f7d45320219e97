"""What a search varies: its default ranges, the user's own, and where it starts."""

import types

import numpy as np
import pandas as pd
import pytest
import yaml

import curriculum
from curriculum.config.merging import given_in, merged
from curriculum.corpus.corpus import Corpus
from curriculum.jobs.engine.running import run_job
from curriculum.learners.learner import Trained
from curriculum.learners.word2vec.learner import Word2Vec
from curriculum.runtime.errors import CurriculumError
from curriculum.study.store import read_scores
from curriculum.vectors.vectors import corpus_vectors

SETTINGS = {"name": "random", "space": ["settings", "learner"], "trials": 12, "confirm_seeds": 0}


@pytest.fixture
def tried(toy, monkeypatch):
    """Runs a search whose learner only notes what it was given. The score is the learning rate, unless it is given."""

    def tried(search=(), score=lambda learner: learner.settings.lr, **values):
        def train(learner, plan, seed, progress):
            rows.append(
                vars(learner.settings)
                | {
                    "learner": learner.name,
                    "lowercase": plan.corpus.normalisation.lowercase,
                    "min_count": plan.corpus.min_count,
                }
            )
            return Trained(
                corpus_vectors(plan.corpus, np.full((len(plan.vocabulary.words), 1), score(learner), np.float32))
            )

        rows = []
        monkeypatch.setattr(Word2Vec, "train", train)
        values = {"corpus": {"path": toy / "corpus.txt", "tokenizer": "whitespace"}} | values
        tried.result = run_job(
            **values, task=lambda vectors: vectors.matrix[0, 0], search=SETTINGS | dict(search), workers=1
        )
        return pd.DataFrame(rows)

    return tried


@pytest.mark.parametrize(
    ("tokens", "epochs"), [(400_000, 20), (19_000_000, 5), (40_000_000, 2), (76_000_000, 1), (10**9, 1)]
)
def test_unset_passes_come_nearest_to_a_hundred_million_tokens(tokens, epochs):
    assert Corpus.epochs.fget(types.SimpleNamespace(tokens=range(tokens))) == epochs


def test_the_first_step_is_what_training_gives_and_too_few_passes_are_warned_of(job):
    plain = job("job=train", out="plain")
    assert plain["settings"]["embedding.epochs"] == 20 and "too few passes" not in job.printed.err
    assert job("search.space=[learner]", "search.trials=2")["rungs_dev"]["default"] == plain["dev"]
    job("job=train", "embedding.epochs=3", out="few")
    assert "embedding.epochs=3 is too few for" in job.printed.err


@pytest.mark.parametrize(("text", "epochs"), [("format: 1\n", 1), ("", 1), ("format: 2\n", 20)])
def test_a_recipe_of_format_1_keeps_its_one_pass(job, write, text, epochs):
    recipe = write(f"{text}embedding: {{lr: 0.1, epochs: null}}\n", "recipe.yaml")
    assert job("job=train", f"recipe={recipe}")["settings"]["embedding.epochs"] == epochs


def test_passes_width_case_and_min_count_are_searched_and_no_recipe_is_tried_twice(tried):
    rows = tried({"trials": 30})[:30]  # second seeds come after these
    searched = [
        "lr",
        "window",
        "sample",
        "negatives",
        "epochs",
        "dim",
        "lowercase",
        "min_count",
        "learner",
        "subwords",
        "positions",
        "add_outputs",
    ]
    assert (rows[searched].nunique() > 1).all() and len(rows) == 30 and not rows[searched].duplicated().any()


def test_what_the_user_has_set_stays_fixed_even_at_its_default(tried, toy):
    corpus = {"path": toy / "corpus.txt", "tokenizer": "whitespace", "min_count": 10}
    rows = tried(embedding={"window": 3, "dim": 100, "subwords": "affixes"}, corpus=corpus)
    assert rows[["window", "dim", "subwords", "min_count"]].drop_duplicates().values.tolist() == [
        [3, 100, "affixes", 10]
    ]
    assert rows["learner"].nunique() == 2


def test_a_default_that_settings_were_made_with_is_given_too(tried, toy, teacher):
    assert set(tried(embedding=curriculum.EmbeddingSettings(dim=100))["dim"]) == {100}
    for other in ({"learner": "distil"}, {"recipe": "sentiment"}):
        given = given_in({"embedding": curriculum.EmbeddingSettings(dim=100), **other})
        assert merged(given, {}, follows_recipe=True)[0].training.dim == 100
        assert merged(given_in(other), {}, follows_recipe=True)[0].training.dim > 100


def test_a_key_typed_on_the_command_line_stays_fixed_and_ranges_are_parsed(job):
    ranges = "search.ranges={embedding.lr:[0.02,0.04],embedding.epochs:[2,3,4]}"
    found = job(
        "search.space=[settings]", "embedding.window=5", "embedding.negatives=10", ranges, "search.confirm_seeds=0"
    )
    assert found["settings"]["searched"].keys() == {
        "embedding.lr",
        "embedding.epochs",
        "corpus.lowercase",
        "corpus.min_count",
        "embedding.add_outputs",
    }
    assert all(0.02 <= trial["changes"]["embedding.lr"] <= 0.04 for trial in found["trials"])


def test_ranges_narrow_widen_and_add_and_an_edge_is_pointed_out(tried):
    ranges = {
        "embedding.dim": [20, 30],
        "embedding.lr": [0.3, 0.4, 0.5],
        "embedding.lr_schedule": ["linear", "constant"],
    }
    rows = tried({"ranges": ranges | {"embedding.window": [7]}, "trials": 25})[:25]  # the default comes after these
    assert rows["dim"].between(20, 30).all() and rows["dim"].nunique() > 2 and set(rows["window"]) == {7}
    assert set(rows["lr"]) == {0.3, 0.4, 0.5} and rows["lr_schedule"].nunique() == 2
    assert tried.result.fields["edges"]["embedding.lr"] == 0.5 and "edge of its range" in " ".join(
        tried.result.page.summary
    )
    assert next(iter(tried.result.fields["importances"])) == "embedding.lr"


def test_a_default_at_the_end_of_its_range_is_not_called_an_edge(tried):
    ranges = {"embedding.dim": [100, 200, 300], "embedding.lr": [0.05, 0.07, 0.09]}
    tried({"ranges": ranges, "trials": 25}, score=lambda learner: learner.settings.lr - learner.settings.dim)
    edges = tried.result.fields["edges"]
    assert edges["embedding.lr"] == 0.09 and "embedding.dim" not in edges


def test_a_search_in_which_the_defaults_win_says_to_use_them(tried):
    tried({"trials": 3}, score=lambda learner: learner.settings.lr == 0.05 and learner.settings.dim == 100)
    assert tried.result.page.advice.startswith("Use the defaults")
    tried({"trials": 3})
    assert "the winner" in tried.result.page.advice


@pytest.mark.parametrize("name", ["random", "tpe", "botorch"])
def test_a_small_space_ends_when_all_of_it_has_been_tried(tried, name):
    tried({"space": ["learner"], "trials": 20, "name": name})
    assert len(tried.result.fields["trials"]) == 9  # skip-gram has no position weights


def test_of_recipes_that_tie_the_cheaper_wins(tried):
    tried(
        {"space": ["learner"], "ranges": {"embedding.epochs": [40, 5, 20]}, "trials": 27},
        score=lambda learner: learner.settings.epochs != 20,
    )
    assert tried.result.fields["changes"] == {"embedding.epochs": 5}


def test_a_recipe_is_the_first_point_but_not_the_first_step(tried, write):
    recipe = write("format: 2\nembedding: {lr: 0.7, lr_schedule: constant}\ncorpus: {min_count: 3}\n", "start.yaml")
    rows = tried(recipe=recipe)
    assert rows.loc[0, ["lr", "lr_schedule", "min_count", "window"]].tolist() == [0.7, "constant", 3, 5]
    assert tried.result.fields["rungs_dev"] == pytest.approx({"default": 0.05, "settings": 0.7})


def test_a_recipes_weights_are_the_first_order_that_is_tried(job, write):
    recipe = write("weights: {types: 3, entropy: -4}\n", "start.yaml")
    first = job(f"recipe={recipe}", "embedding.epochs=1", "search.confirm_seeds=0")["trials"][0]["weights"]
    assert {name: weight for name, weight in first.items() if weight} == pytest.approx({"types": 0.6, "entropy": -0.8})


def test_other_vocabularies_are_scored_on_the_same_pairs_and_their_recipe_trains_them_again(job, toy, write, tmp_path):
    corpus = write((toy / "corpus.txt").read_text().replace("cat", "Cat", 900).replace("lawa", "rare", 130))
    fixed = (
        f"corpus.path={corpus}",
        "embedding.lr=0.05",
        "embedding.window=5",
        "embedding.negatives=10",
        "embedding.epochs=20",
    )
    ranges = "search.ranges={corpus.lowercase:[true],corpus.min_count:[2,3,4]}"
    found = job(*fixed, "search.space=[settings]", ranges)
    scored = read_scores(tmp_path / "run", "similarity", "dev").values()
    assert len({np.isnan(scores.items[0, :, 1]).tobytes() for scores in scored}) == 1 < len(scored)
    again = job(*fixed, "job=train", "recipe=run", out="again")
    assert (tmp_path / "again/vectors.txt").read_bytes() == (tmp_path / "run/vectors.txt").read_bytes()
    assert again["test"] == found["test"]
    job("job=train", f"corpus.path={corpus}", f"recipe={write('corpus: {lowercase: true}', 'lower.yaml')}", out="lower")
    assert not any(word.startswith("Cat") for word in curriculum.load_vectors(tmp_path / "lower/vectors.txt").words)


def test_a_users_learner_is_tuned_through_its_options(toy_corpus, tmp_path):
    def learn(paragraphs, seed, width, kind="a"):
        return width + (kind == "b")

    search = SETTINGS | {
        "space": ["settings"],
        "ranges": {"learner.options.width": [1, 3], "learner.options.kind": ["a", "b"]},
    }
    learner = {"custom": learn, "options": {"width": 2}}
    found = run_job(corpus=toy_corpus, learner=learner, task=float, search=search, workers=1, out=tmp_path).fields
    assert found["rungs_dev"] == {"default": 2, "settings": 4} and len(found["trials"]) == 6
    assert yaml.safe_load((tmp_path / "recipe.yaml").read_text())["learner"]["options"] == {"width": 3, "kind": "b"}
    with pytest.raises(CurriculumError, match="cannot take them"):
        run_job("train", corpus=toy_corpus, learner=learner | {"options": {"depth": 1}}, task=float)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("search.ranges={embedding.lr:[0.1,0.2]}", "search for an order has none"),
        ("search.space=all search.ranges={embedding.lr:0.1}", "give embedding.lr a list"),
        ("search.space=all search.ranges={embedding.size:[1,2]}", "embedding.size cannot be searched"),
        ("search.space=all search.ranges={embedding.dim:[0,9]}", "embedding.dim=0"),
        ("search.space=all search.ranges={corpus.min_count:[1,99999]}", "leaves no words"),
        ("search.space=[sampling] search.ranges={embedding.lr:[0.1,0.2]}", "Add settings to search.space"),
        ("search.space=[learner] learner=skipgram embedding.subwords=none", "set all that it would choose"),
        ("job=train search.minutes=5", "job=train does not use it"),
        ("job=train learner.options={a:1}", "only to learner=custom"),
        ("search.space=all search.ranges={embedding.batch_size:[64,512]}", "has no effect"),
    ],
)
def test_a_range_that_cannot_be_followed_is_refused_before_any_work(job, tmp_path, overrides, message):
    with pytest.raises(SystemExit, match=message):
        job(*overrides.split())
    assert not (tmp_path / "run").exists()
