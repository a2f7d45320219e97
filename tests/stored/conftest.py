"""What each release stored still opens. Add a folder for a new release, and never change the files of an old one."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from curriculum.learners.word2vec import Word2Vec
from curriculum.releases.reopening import Reopening
from curriculum.tasks.registry import TASKS

CORPUS = "corpus.path=corpus.txt corpus.tokenizer=whitespace corpus.min_count=1 embedding.dim=4 embedding.sample=0"
PAIRS = "task.dev=dev.tsv task.test=test.tsv"


@pytest.fixture
def stored(request, tmp_path):
    """A copy of the folder that the test module names in RELEASE."""
    return shutil.copytree(Path(__file__).parent / request.module.RELEASE, tmp_path, dirs_exist_ok=True)


@pytest.fixture
def same_versions(monkeypatch):
    """As if neither the trainer nor the classifier had changed, so that a study's result is made from its store."""
    monkeypatch.setattr(Word2Vec, "version", 1)
    monkeypatch.setattr(Reopening, "check_features", lambda *_: None)  # some are made from that trainer's vectors
    monkeypatch.setitem(TASKS, "sentiment", replace(TASKS["sentiment"], version=1))


def runs(folder):
    with closing(sqlite3.connect(folder / "study.sqlite")) as database:
        return database.execute("SELECT * FROM runs").fetchall()


def leaves(value, path=()):
    """Each value inside nested dicts and lists, by the keys that lead to it."""
    if not isinstance(value, dict | list):
        return {path: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {key: leaf for name, part in parts for key, leaf in leaves(part, (*path, name)).items()}


def findings(result):
    """The leaves of a result that come from its store, and not from the clock, the libraries or today's baselines."""
    others = ("seconds", "versions", "format", "baselines")
    return leaves({field: value for field, value in result.items() if field not in others})
