"""Studies and vectors of release 1 reopen, answer alike and carry on."""

import sqlite3
from pathlib import Path

import numpy as np
import pytest

import curriculum
from curriculum import CurriculumError, DimensionSettings, EmbeddingSettings, load_vectors
from curriculum.files.runs import read_result, read_weights
from curriculum.learners.word2vec import Word2Vec
from curriculum.plans.curriculum import Curriculum
from curriculum.study.keys import training_key
from curriculum.study.recipe import Recipe
from curriculum.study.store import read_scores
from tests.stored.conftest import CORPUS, PAIRS, findings, leaves, runs

RELEASE = "1"
SEARCH = "features.names=[types,type_token_ratio] search=tpe search.trials=2 search.confirm_seeds=2"
TAGGER = f"task=pos task.train=tags.tsv {SEARCH}"
COMMANDS = {
    "search": f"{PAIRS} {SEARCH}",
    "compare": f"{PAIRS} {SEARCH} job=compare compare.shuffles=1",
    "truncate": f"{PAIRS} job=truncate truncate.k=[2,4] truncate.methods=[alpha_decay]",
    "weighted": f"task=sentiment task.train=labels.tsv {SEARCH} embedding.epochs=3 embedding.weighted_loss=true",
}


@pytest.fixture
def again(stored, cli):
    def again(name, *arguments):
        cli(*CORPUS.split(), *COMMANDS[name].split(), "workers=1", f"out={name}", *arguments)
        return read_result(stored / name)

    return again


@pytest.mark.parametrize(
    ("reading", "embedding", "seed", "key"),
    [
        (Curriculum(), EmbeddingSettings(), 0, "5d2fe6ed4fd1f2f7fef1119b"),
        (
            Curriculum({"types": 0.6, "entropy": -0.8}, weighted=True, share=0.1),
            EmbeddingSettings(lr=0.1, epochs=20),
            7,
            "fe93219fad41d5d411f0113e",
        ),
        (
            Curriculum("long_first"),
            EmbeddingSettings(
                backend="torch", dim=50, dimensions=DimensionSettings(name="lambda_growth", gamma=0.5, outputs=False)
            ),
            2**31 - 1,
            "6379d45b985707dad3c88328",
        ),
    ],
)
def test_training_keys_are_those_of_release_1(reading, embedding, seed, key):
    recipe = Recipe(reading, Word2Vec(embedding.resolved(1)))
    assert training_key(recipe, seed) == key != training_key(recipe.control(), seed)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_finished_study_reports_its_stored_result_and_changes_nothing(stored, again, name):
    before = files_of(stored / name)
    again(name)
    assert files_of(stored / name) == before


def test_an_extended_study_is_run_again_by_todays_trainer_and_keeps_its_rows(stored, again):
    before, trained = read_result(stored / "search"), runs(stored / "search")
    found = again("search", "search.trials=3")
    assert runs(stored / "search")[: len(trained)] == trained and len(found["trials"]) == 3
    assert (found["settings"]["trainer version"], found["settings"]["embedding.epochs"]) == (2, 1)
    assert read_result(stored / "search/result.earlier1.json") == before


@pytest.mark.usefixtures("same_versions")
@pytest.mark.parametrize("name", COMMANDS)
def test_a_stored_study_gives_its_whole_result_again_without_training(stored, again, name):
    before, trained = read_result(stored / name), runs(stored / name)
    expected = findings(before)
    expected = {path: value for path, value in expected.items() if path[2:3] != ("trials",)}  # had fewer fields
    for _ in range(2):  # the second time, after its migration
        found = leaves(again(name))
        assert {path: found[path] for path in expected} == pytest.approx(expected)
        assert runs(stored / name) == trained
    assert len(expected) > 50


@pytest.mark.usefixtures("same_versions")
@pytest.mark.parametrize("name", ["search", "compare", "weighted"])
def test_a_stored_study_extends_and_keeps_its_controls(stored, again, name):
    before, trained = read_result(stored / name), runs(stored / name)
    again(name, "search.trials=5")
    new = [label for _, label, *_ in runs(stored / name)[len(trained) :]]
    assert {"trial 3", "trial 4", "trial 5"} <= {label.removeprefix("chosen, ") for label in new}
    assert not [label for label in new if label.startswith(("shuffle", "random"))]
    assert read_result(stored / name / "result.earlier1.json") == before


def test_a_study_stored_by_the_api_reopens_and_extends(stored):
    def find(trials):
        corpus = curriculum.load_corpus(stored / "corpus.txt", tokenizer="whitespace", min_count=1, workers=1)
        return curriculum.find_curriculum(
            corpus,
            curriculum.compute_features(corpus, ["types"], functions={"size": len}, workers=1),
            curriculum.TaskSettings(dev=stored / "dev.tsv", test=stored / "test.tsv"),
            search=curriculum.SearchSettings(name="tpe", trials=trials, confirm_seeds=2),
            embedding=EmbeddingSettings(dim=4, sample=0, epochs=2),
            workers=1,
            out=stored / "api",
        )

    (stored / "api/vectors.txt").write_text("saved here by the user's program")
    trained, found = runs(stored / "api"), find(2)
    assert (found.dev, found.test, *found.interval) == pytest.approx((20, 11.565217, -130.182644, 154.878297))
    assert runs(stored / "api") == trained and read_weights(stored / "api") == found.weights
    assert (stored / "api/vectors.txt").read_text() == "saved here by the user's program"
    assert len(find(3).trials) == 3 and runs(stored / "api")[: len(trained)] == trained


def files_of(folder):
    return {path: path.read_bytes() for path in folder.iterdir() if path.is_file() and path.name != ".lock"}


def test_a_finished_study_of_an_earlier_tagger_reports_its_result_and_changes_nothing(stored, cli, monkeypatch):
    monkeypatch.setattr(Word2Vec, "train", None)
    before, result = files_of(stored / "tagger"), read_result(stored / "tagger")
    printed = cli(*f"{CORPUS} {TAGGER} workers=1 out=tagger".split()).out
    assert f"{result['test']:.2f}" in printed and f"{result['confirmation']['low']:+.2f}" in printed
    assert files_of(stored / "tagger") == before


@pytest.mark.parametrize(("name", "trials"), [("killed", 4), ("tagger", 3)])
def test_an_unfinished_or_extended_study_of_an_earlier_tagger_carries_on(stored, cli, name, trials):
    command = f"{CORPUS} {TAGGER} search.trials={trials} workers=1".split()
    earlier, result = runs(stored / name), files_of(stored / name).get(stored / name / "result.json")
    assert "task.version was 1 and is now 2" in cli(*command, f"out={name}").err
    rows, found = runs(stored / name), read_result(stored / name)
    assert rows[: len(earlier)] == earlier and found["settings"]["task.version"] == 2
    assert files_of(stored / name).get(stored / name / "result.earlier1.json") == result
    cli(*command, "search.confirm_seeds=0", "embedding.epochs=1", "out=fresh")
    assert found["trials"] == read_result(stored / "fresh")["trials"]  # no score of the earlier tagger is mixed in
    assert "another version" not in cli(*command, f"out={name}").err and runs(stored / name) == rows


def test_a_study_is_left_as_it_was_until_the_run_is_sure_to_go_ahead(stored, cli):
    (stored / "killed/vectors.txt").write_text("mine")
    before = files_of(stored / "killed")
    with pytest.raises(SystemExit, match=r"already holds vectors\.txt"):
        cli(*f"{CORPUS} {TAGGER} search.trials=4 workers=1 out=killed".split())
    assert files_of(stored / "killed") == before


def test_a_python_search_with_an_earlier_tagger_gives_its_winner_again(stored, monkeypatch):
    monkeypatch.setattr(Word2Vec, "train", None)
    corpus = curriculum.load_corpus(stored / "corpus.txt", tokenizer="whitespace", min_count=1, workers=1)
    for _ in range(2):  # the second time, it has a result.json
        found = curriculum.find_curriculum(
            corpus,
            curriculum.compute_features(corpus, ["types"], workers=1),
            curriculum.TaskSettings(name="ner", train=Path(__file__).parent / "2/entities.conll"),
            search=curriculum.SearchSettings(name="tpe", trials=2, confirm_seeds=2),
            embedding=EmbeddingSettings(dim=4, sample=0, epochs=50),
            workers=1,
            out=stored / "api-tagger",
        )
        assert (found.dev, found.test) == (100, 0)
        assert found.vectors.matrix[0] == pytest.approx([-0.05414785, 0.64538765, -0.0904673, 0.17905395])
    (answer,) = curriculum.load_model(stored / "api-tagger").predict(["catd catc the catd catd catb"])
    assert answer["tags"] == ["B-CAT", "B-CAT", "O", "B-CAT", "B-CAT", "B-CAT"]


def test_a_python_search_of_another_trainer_is_replayed_until_it_is_extended(toy, toy_corpus, tmp_path, monkeypatch):
    def find(trials):
        task = curriculum.TaskSettings(dev=toy / "dev.tsv", test=toy / "test.tsv")
        search = curriculum.SearchSettings(name="random", trials=trials, confirm_seeds=2)
        features = curriculum.compute_features(toy_corpus)
        return curriculum.find_curriculum(toy_corpus, features, task, search=search, workers=1, out=tmp_path)

    first, trained = find(2), runs(tmp_path)
    monkeypatch.setattr(Word2Vec, "version", 99)
    again = find(2)
    assert (again.trials, again.interval, runs(tmp_path)) == (first.trials, first.interval, trained)
    np.testing.assert_array_equal(again.vectors.matrix, first.vectors.matrix)
    assert len(find(3).trials) == 3
    assert [label for _, label, *_ in runs(tmp_path)[len(trained) :]][:3] == ["trial 1", "trial 2", "trial 3"]


def test_a_refused_run_leaves_a_stored_study_as_it_was(stored, again):
    before = (stored / "search/study.sqlite").read_bytes()
    with pytest.raises(SystemExit, match=r"embedding\.lr was"):
        again("search", "embedding.lr=0.1")
    assert (stored / "search/study.sqlite").read_bytes() == before


@pytest.mark.usefixtures("same_versions")
def test_an_edited_file_of_a_study_that_kept_no_record_is_set_aside(stored, again):
    (stored / "truncate/truncate.tex").write_text("my caption")
    again("truncate")
    assert (stored / "truncate/truncate.earlier1.tex").read_text() == "my caption"


@pytest.mark.usefixtures("same_versions")
def test_a_stored_lack_of_memory_is_run_again(stored, again):
    with sqlite3.connect(stored / "search/study.sqlite") as database:
        database.execute("UPDATE runs SET error = 'OutOfMemoryError: CUDA out of memory' WHERE label = 'original'")
        database.execute("DELETE FROM scores WHERE label = 'original'")
    assert "original" in again("search")["confirmation"]["fixed_orders_dev"]


def test_the_scores_of_a_newer_study_are_refused(stored):
    assert set(read_scores(stored / "search", "similarity", "dev")) > {"trial 1", "trial 2"}
    sqlite3.connect(stored / "search/study.sqlite").execute("PRAGMA user_version = 99")
    with pytest.raises(CurriculumError, match=r"study\.sqlite has format 99.*Upgrade"):
        read_scores(stored / "search", "similarity", "dev")


def test_stored_vectors_open_with_their_lookup_rules(stored):
    text, array = load_vectors(stored / "search/vectors.txt"), load_vectors(stored / "array/vectors.npz")
    assert text.words == array.words and text.normalisation == array.normalisation
    assert text.normalisation("A1") == "ADG"
    np.testing.assert_allclose(array.matrix, text.matrix, atol=np.abs(text.matrix).max() / 127)
