"""Studies, models, recipes and rotations of release 2 reopen, answer alike and carry on."""

import json

import numpy as np
import pytest

import curriculum
from curriculum.files.runs import read_result
from tests.stored.conftest import CORPUS, PAIRS, findings, leaves, runs

RELEASE = "2"
LABELS = "task=sentiment task.train=labels.tsv"
COMMANDS = {
    "ladder": f"{LABELS} features=relevance search.space=all search=tpe search.trials=10 search.confirm_seeds=2 "
    "task.folds=2",
    "contrast": f"{PAIRS} job=contrast recipes=[shuffled,short_first] search.confirm_seeds=2 embedding.epochs=4 "
    "embedding.checkpoints=2",
    "recipe": f"{LABELS} job=train recipe=ladder",
    "shipped": f"{LABELS} job=train recipe=sentiment",
    "shipped-contrast": f"{LABELS} job=contrast recipes=[shuffled,sentiment] search.confirm_seeds=2",
    "killed": f"{PAIRS} features.names=[types,type_token_ratio] search.space=[settings,sampling,order] search=tpe "
    "search.trials=8 search.confirm_seeds=2",
}


@pytest.fixture
def again(stored, cli):
    def again(name, *arguments, out=None):
        cli(*CORPUS.split(), *COMMANDS[name].split(), "workers=1", f"out={out or name}", *arguments)
        return read_result(stored / (out or name))

    return again


def without_checksums_of_features(found):
    """Another CPU rounds a feature's last bit otherwise."""
    return {path: value for path, value in found.items() if not str(path[-1]).endswith("(values)")}


@pytest.mark.parametrize("name", ["ladder", "contrast", "recipe", "shipped", "shipped-contrast"])
def test_a_finished_study_reports_its_stored_result(stored, again, name):
    before, trained = read_result(stored / name), runs(stored / name)
    assert again(name) == before and runs(stored / name) == trained


@pytest.mark.usefixtures("same_versions")
@pytest.mark.parametrize("name", ["ladder", "contrast"])
def test_a_finished_study_gives_its_whole_result_again_without_training(stored, again, name):
    expected = without_checksums_of_features(findings(read_result(stored / name)))
    trained = runs(stored / name)
    for _ in range(2):  # the second time, after its migration
        found = leaves(again(name))
        assert {path: found[path] for path in expected} == pytest.approx(expected)
        assert runs(stored / name) == trained
    assert len(expected) > 100


def test_a_ladder_extends_within_the_space_that_it_began_with(stored, again):
    before = read_result(stored / "ladder")
    found = again("ladder", "search.trials=12")
    settings = [trial for trial in found["trials"] if trial["stage"] == "settings"]
    assert [trial["changes"] for trial in settings[:8]] == [trial["changes"] for trial in before["trials"][:8]]
    assert len(settings) == 12
    searched = {key.removeprefix("embedding.") for trial in settings for key in trial["changes"]}
    assert searched == {"lr", "window", "sample", "negatives", "learner", "subwords", "positions"}
    assert found["settings"]["embedding.epochs"] == 1
    assert read_result(stored / "ladder/result.earlier1.json") == before


@pytest.mark.usefixtures("same_versions")
def test_a_contrast_takes_more_seeds_and_keeps_its_first(stored, again):
    before = read_result(stored / "contrast")["contrasts"]["short_first"]["differences"]
    found = again("contrast", "search.confirm_seeds=3")["contrasts"]["short_first"]["differences"]
    assert found[:2] == before and len(found) == 3


def test_a_killed_search_finishes_with_the_trials_that_release_2_began_with(stored, again):
    trained = runs(stored / "killed")
    expected = read_result(stored / "killed.result.json")
    found = again("killed")
    assert runs(stored / "killed")[: len(trained)] == trained and len(runs(stored / "killed")) > len(trained) + 10
    assert [trial["stage"] for trial in found["trials"]] == [trial["stage"] for trial in expected["trials"]]
    for ours, theirs in zip(found["trials"][:4], expected["trials"], strict=False):  # the later ones follow from scores
        assert ours["changes"] == theirs["changes"]
    assert list(found["rungs"]) == list(expected["rungs"])


def test_a_recipe_means_what_it_meant(stored, again):
    expected, found = read_result(stored / "recipe"), again("recipe", out="new")
    assert (found["plan"], found["settings"]["embedding.epochs"]) == (expected["plan"], 1)
    learner = {key: value for key, value in expected["settings"].items() if key.startswith(("embedding.", "learner"))}
    assert {key: found["settings"][key] for key in learner} == learner
    assert curriculum.load_vectors(stored / "new").words == curriculum.load_vectors(stored / "recipe").words


@pytest.mark.parametrize("name", ["sentiment", "ngrams", "ner", "pos", "parse"])
def test_a_model_answers_as_it_did(stored, name):
    recorded = json.loads((stored / "models/answers.json").read_text())
    answers = curriculum.load_model(stored / "models" / name).predict(recorded["texts"])
    expected, found = leaves(recorded["answers"][name]), leaves(answers)
    assert {path: found[path] for path in expected} == pytest.approx(expected, abs=1e-6)


def test_a_runs_folder_gives_its_model(stored):
    assert curriculum.load_model(stored / "ladder").labels == ["car", "cat", "law", "sun"]


def test_a_rotation_turns_vectors_as_it_did(stored, cli):
    cli("job=export", "vectors=plain/vectors.txt", "task=none", "export.rotation=rotation", "out=turned")
    turned, expected = (curriculum.load_vectors(stored / name / "vectors.txt") for name in ("turned", "rotation"))
    np.testing.assert_allclose(turned.matrix, expected.matrix, atol=1e-6)
