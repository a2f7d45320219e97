"""Results, vectors, models, recipes and rotations of every release open from their own files, and answer alike."""

import json
import shutil
import sqlite3

import numpy as np
import pytest

import curriculum
from curriculum.files.runs import read_result
from curriculum.study.store import read_scores
from tests.stored.conftest import STORED, leaves

FINISHED = sorted(path.parent.relative_to(STORED).as_posix() for path in STORED.glob("*/*/result.json"))
TABLES = {  # by the field that allows each
    "baselines": "Baselines",
    "details": "Scores and coverage",
    "by_label": "Scores by label",
    "trials": "All trials",
    "contrasts": "Each against",
    "curves": "The first k dimensions",
    "tasks": "Table 2",
    "learning_curves": "Tokens needed",
    "inputs": "What was read",
    "seconds": "Seconds by stage",
}


@pytest.mark.parametrize("name", FINISHED)
def test_a_finished_run_opens_whole_without_its_inputs(name, tmp_path):
    folder = shutil.copytree(STORED / name, tmp_path / "run", ignore=shutil.ignore_patterns("study.sqlite", "trials"))
    stored = read_result(folder)
    result = curriculum.load_result(folder)
    assert leaves(stored | {"format": 2}).items() <= leaves(result.fields).items()
    for field in filter(stored.get, TABLES):
        assert len(result.to_frame("Settings" if field == "contrasts" and stored["job"] == "report" else TABLES[field]))
    assert (result.vectors is not None) == any((folder / f"vectors.{form}").exists() for form in ("txt", "npz"))
    assert result.page.headline in result.summary and "<table>" in result._repr_html_()
    assert read_result(folder) == stored


def test_the_tables_of_a_stored_search_hold_its_numbers():
    result = curriculum.load_result(STORED / "3/ladder")
    assert result.to_frame("Baselines")["test"].tolist() == [100, 12.5, 62.5, 100]
    assert result.to_frame()["step"].tolist() == ["default", "settings", "text (dropped)", "order (dropped)"]
    assert "+10.35 points (95% interval -2.91 to +23.61)" in " ".join(
        curriculum.load_result(STORED / "3/order").page.summary
    )


def test_a_new_result_draws_what_its_run_printed(job, tmp_path):
    job("search.space=[settings,order]")
    result = curriculum.load_result(tmp_path / "run")
    assert job.printed.out.startswith(result.summary)
    assert result.page.html().partition("</body>")[0] in (tmp_path / "run/report.html").read_text()


def test_a_python_search_of_release_1_is_given_a_result_once(stored):
    folder = stored(1) / "api"
    found = curriculum.load_result(folder).fields
    gain = found["confirmation"]
    assert (found["dev"], found["test"], gain["low"], gain["high"]) == pytest.approx(
        (20, 11.565217, -130.182644, 154.878297)
    )
    assert found["weights"] == pytest.approx({"types": -0.70159, "size": 0.71258}, abs=1e-5)
    assert read_result(folder) == found and len(curriculum.load_result(folder).to_frame("All trials")) == 2


@pytest.mark.parametrize("name", ["1/killed", "3/killed", "4/killed"])
def test_an_unfinished_run_has_no_result(name, tmp_path):
    with pytest.raises(curriculum.CurriculumError, match="Run its command again"):
        curriculum.load_result(shutil.copytree(STORED / name, tmp_path / "run"))


@pytest.mark.parametrize(
    ("folder", "name"),
    [("2/models", name) for name in ("sentiment", "ngrams", "ner", "pos", "parse")]
    + [("3", name) for name in ("classifier", "distilled", "tagger")]
    + [("4", name) for name in ("classifier", "ngrams", "mean", "distilled", "search", "word-search", "grown")],
)
def test_a_model_answers_as_it_did(folder, name):
    recorded = json.loads((STORED / folder / "answers.json").read_text())
    answers = curriculum.load_model(STORED / folder / name).predict(recorded["texts"])
    expected, found = leaves(recorded["answers"][name]), leaves(answers)
    assert {path: found[path] for path in expected} == pytest.approx(expected, abs=1e-6)


def test_stored_term_vectors_split_a_text_as_they_did():
    recorded = json.loads((STORED / "4/answers.json").read_text())
    encoded = curriculum.load_vectors(STORED / "4/search").encode(recorded["texts"])
    np.testing.assert_allclose(encoded, recorded["encoded"], atol=1e-5)


def test_stored_vectors_open_with_their_lookup_rules():
    text, array = (curriculum.load_vectors(STORED / name) for name in ("1/search/vectors.txt", "1/array/vectors.npz"))
    assert text.words == array.words and text.normalisation == array.normalisation
    assert text.normalisation("A1") == "ADG"
    np.testing.assert_allclose(array.matrix, text.matrix, atol=np.abs(text.matrix).max() / 127)
    folded = curriculum.load_vectors(STORED / "3/order")
    assert folded.row("cat7") == folded.words.index("catDG")
    recorded = json.loads((STORED / "3/answers.json").read_text())
    encoded = curriculum.load_vectors(STORED / "3/distilled").encode(recorded["texts"])
    np.testing.assert_allclose(encoded, recorded["encoded"], atol=1e-6)


@pytest.mark.parametrize("release", [2, 3])
def test_a_recipe_means_what_it_meant(stored, cli, release):
    folder = stored(release)
    inputs = (
        "corpus.path=corpus.txt corpus.tokenizer=whitespace corpus.min_count=1 task=sentiment task.train=labels.tsv"
    )
    cli(*inputs.split(), "job=train", "recipe=ladder", "workers=1", "out=new")
    expected = read_result(folder / ("recipe" if release == 2 else "ladder"))["settings"]
    found = read_result(folder / "new")["settings"]
    assert [found[key] for key in ("embedding.epochs", "corpus.digits")] == [expected["embedding.epochs"], "fold"]
    assert curriculum.load_vectors(folder / "new").words == curriculum.load_vectors(folder / "ladder").words


def test_a_rotation_turns_vectors_as_it_did(stored, cli):
    folder = stored(2)
    cli("job=export", "vectors=plain/vectors.txt", "task=none", "export.rotation=rotation", "out=turned")
    turned, expected = (curriculum.load_vectors(folder / name / "vectors.txt") for name in ("turned", "rotation"))
    np.testing.assert_allclose(turned.matrix, expected.matrix, atol=1e-6)


def test_the_scores_of_a_newer_study_are_refused(stored):
    folder = stored(1) / "search"
    assert set(read_scores(folder, "similarity", "dev")) > {"trial 1", "trial 2"}
    sqlite3.connect(folder / "study.sqlite").execute("PRAGMA user_version = 99")
    with pytest.raises(curriculum.CurriculumError, match=r"study\.sqlite has format 99.*Upgrade"):
        read_scores(folder, "similarity", "dev")
