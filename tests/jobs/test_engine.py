"""Python does every job, through the function that the command line calls."""

import re

import numpy as np
import pytest

import curriculum
from curriculum import CurriculumError, EmbeddingSettings, SearchSettings, run_job
from curriculum.features import syntax
from curriculum.files.runs import read_result


@pytest.fixture
def values(toy):
    """`toy_arguments`, in Python."""
    return {
        "corpus": {"path": toy / "corpus.txt", "tokenizer": "whitespace"},
        "task": {"dev": toy / "dev.tsv", "test": toy / "test.tsv"},
        "embedding": EmbeddingSettings(dim=16, sample=0),
        "search": {"name": "random", "trials": 4, "confirm_seeds": 2},
        "workers": 1,
    }


@pytest.mark.parametrize("name", ["search", "train", "features", "compare", "truncate", "export"])
def test_python_and_the_command_line_write_the_same_result(job, values, tmp_path, name):
    values["corpus"]["min_count"] = 1
    result = run_job(name, **values, out=tmp_path / "python")
    expected = job(f"job={name}", "corpus.min_count=1")
    assert read_result(tmp_path / "python") | {"seconds": 0} == expected | {"seconds": 0}
    assert result.fields["dev"] == expected["dev"] and job.printed.out.startswith(result.summary)


def test_loaded_inputs_serve_and_nothing_is_kept_without_a_folder(values, toy_corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    loaded = {"corpus": toy_corpus, "features": curriculum.compute_features(toy_corpus)}
    found, expected = run_job(**values | loaded), run_job(**values)
    assert found.fields["trials"] == expected.fields["trials"] and not list(tmp_path.iterdir())
    assert run_job("evaluate", vectors=found.vectors, task=values["task"]).fields["test"] == found.fields["test"]
    with pytest.raises(CurriculumError, match=r"Did you mean search\.trials"):
        run_job(search={"trails": 3})


def test_one_function_as_dev_and_test_is_warned_of(toy_corpus, tmp_path, caplog):
    def size(vectors):
        return np.linalg.norm(vectors.matrix)

    features, search = curriculum.compute_features(toy_corpus), SearchSettings(trials=1, confirm_seeds=0)
    found = curriculum.find_curriculum(toy_corpus, features, size, test=size, search=search, workers=1, out=tmp_path)
    assert "both dev and test" in caplog.text and read_result(tmp_path)["dev"] == found.dev


def test_weights_from_brings_the_studys_features_and_names_its_other_settings(job, write, tmp_path):
    script = write("def types(tokens):\n    return tokens.count('the')\n", "mine.py")
    job("features.names=[types,word_lm]", f"features.custom=['{script}:types']", "features.word_lm_order=1")
    tried = max(trial["dev"] for trial in read_result(tmp_path / "run")["trials"])
    assert job("job=train", "weights_from=run", out="again")["dev"] == tried
    assert "mine.py:types" in job.printed.err and "learned its weights" not in job.printed.err
    job("job=train", "weights_from=run", "embedding.dim=8", out="narrow")
    assert "learned its weights with embedding.dim=16." in job.printed.err


def test_weights_from_names_a_feature_that_it_cannot_bring(job, values, toy_corpus, write, tmp_path):
    features = curriculum.compute_features(toy_corpus, ["simpson"], functions={"types": len})
    run_job(**values | {"corpus": toy_corpus, "features": features}, out=tmp_path / "python")
    with pytest.raises(SystemExit, match=r"types was a function given in Python.*features\.custom"):
        job("job=train", "weights_from=python")
    table = write("x\n" + "1\n2\n" * 300, "table.csv")
    job(f"features.table={table}", "features.names=[]", out="tabled")
    with pytest.raises(SystemExit, match=r"Give features\.table="):
        job("job=train", "weights_from=tabled", "corpus.path=other.txt")


def test_a_dry_run_times_the_syntax_features(cli, toy_arguments, toy_corpus, monkeypatch):
    clock = iter(range(0, 10**6, 50))
    monkeypatch.setattr(syntax, "time", type("Clock", (), {"perf_counter": staticmethod(lambda: next(clock))}))
    said = cli(*toy_arguments, "job=features", "features.names=[verb_ratio]", "dry_run=true", "cache_dir=empty").out
    assert re.search(r"about 50 seconds", said)  # the toy corpus is small enough to be its own sample
