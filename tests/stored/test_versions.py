"""What each format version stored still opens. Add a folder for a new version, and never change an old one."""

import shutil
import sqlite3
from pathlib import Path

import numpy as np
import pytest

from curriculum import CurriculumError, load_vectors
from curriculum.report.results import read_result, read_weights
from curriculum.study.store import read_scores

SEARCH = """corpus.path=corpus.txt corpus.tokenizer=whitespace corpus.min_count=1 task.dev=dev.tsv task.test=test.tsv
features.names=[types,type_token_ratio] embedding.dim=4 embedding.sample=0 search=tpe search.trials=2
search.confirm_seeds=2 workers=1 out=search"""
COMPARE = SEARCH.replace("out=search", "job=compare compare.shuffles=1 out=compare")


@pytest.fixture(params=["1"])
def stored(request, tmp_path):
    return shutil.copytree(Path(__file__).parent / request.param, tmp_path, dirs_exist_ok=True)


def runs(folder):
    return sqlite3.connect(folder / "study.sqlite").execute("SELECT * FROM runs").fetchall()


def test_a_stored_study_gives_its_result_again_without_training(stored, cli):
    before, trained = read_result(stored / "search"), runs(stored / "search")
    cli(*SEARCH.split())
    after = read_result(stored / "search")
    assert runs(stored / "search") == trained and read_weights(stored / "search") == before["weights"]
    assert (after["verdict"], after["test_looks"]) == (before["verdict"], before["test_looks"])
    assert after["confirmation"]["low"] == pytest.approx(before["confirmation"]["low"])


def test_a_stored_comparison_gives_its_tables_again_without_training(stored, cli):
    before, trained = read_result(stored / "compare")["tasks"]["similarity"], runs(stored / "compare")
    cli(*COMPARE.split())
    after = read_result(stored / "compare")["tasks"]["similarity"]
    assert runs(stored / "compare") == trained and after["verdict"] == before["verdict"]
    for order, cell in before["orders"].items():
        assert after["orders"][order] == pytest.approx(cell)
    for name, difference in before["differences"].items():
        assert after["differences"][name]["low"] == pytest.approx(difference["low"])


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
