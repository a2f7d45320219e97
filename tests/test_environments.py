"""The built wheel in new environments, which have only what users would get. These tests need a package index."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from importlib.metadata import requires
from pathlib import Path

import pytest

import curriculum
from curriculum.files.runs import read_result
from tests.stored.conftest import STORED, leaves
from tests.test_install import LINKED, ROOT

ENVIRONMENT = dict(os.environ)  # before the tests cut off the network
PREDICTING = """
import json, sys
import curriculum
print(json.dumps(curriculum.load_model(sys.argv[1]).predict(json.loads(sys.argv[2]))))
"""
ADDING = """
import curriculum
search = curriculum.load_model("run")
search.add("site")
search.save("larger")
print(curriculum.load_model("larger").predict(["dimanche"])[0]["hits"][0]["title"])
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    for name in ("curriculum", *LINKED):
        shutil.copytree(ROOT / name, source / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "--wheel", source], check=True)
    return next(source.glob("dist/*.whl"))


def uv(*arguments):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", "--system-certs", *arguments], check=True, env=ENVIRONMENT)


def new_environment(folder):
    uv("venv", "--python", sys.executable, folder)
    return folder / "bin/python"


def install_borrowing_torch(python, *requirements):
    """torch is linked from a folder outside the environment, where no installer would replace or remove it."""
    root = python.parent.parent
    borrowed = root.with_name("borrowed")
    borrowed.mkdir()
    for pattern in ("torch", "torchgen", "functorch", "torch-*.dist-info"):
        for path in Path(sysconfig.get_path("purelib")).glob(pattern):
            (borrowed / path.name).symlink_to(path)
    (borrowed / "excluded.txt").write_text("torch")
    needed_by_torch = [each for each in requires("torch") if ";" not in each]
    uv("pip", "install", "--python", python, "--excludes", borrowed / "excluded.txt", *requirements, *needed_by_torch)
    (next(root.glob("lib/*/site-packages")) / "borrowed.pth").write_text(str(borrowed))


def output_of(python, *arguments, cwd):
    done = subprocess.run([python, *map(str, arguments)], cwd=cwd, capture_output=True, text=True)
    assert not done.returncode, done.stderr
    return done.stdout


def test_the_base_requirements_run_a_search_and_every_kind_of_stored_model(wheel, toy, tmp_path, write):
    python = new_environment(tmp_path / "base")
    (packages,) = (tmp_path / "base").glob("lib/*/site-packages")
    install_borrowing_torch(python, wheel)
    assert not list(packages.glob("transformers*"))
    for name in LINKED:
        write("raise RuntimeError('this package belongs to the user')", f"{name}/__init__.py")

    inputs = f"corpus.path={toy}/corpus.txt task=sentiment task.train={toy}/labels.tsv embedding.sample=0 workers=1"
    search = "search.space=[settings] search.trials=5 search.confirm_seeds=2 task.folds=0 embedding.dim=8 out=study"
    output_of(python, "-m", "curriculum.run", *inputs.split(), *search.split(), cwd=tmp_path)
    assert read_result(tmp_path / "study")["test"] > 90
    ladder = "features=relevance search.space=all search.trials=1 search.confirm_seeds=2 task.folds=0 out=ladder"
    for arguments in (f"{inputs} {ladder}", f"job=predict model=ladder input={toy}/labels.tsv out=labelled"):
        output_of(python, "-m", "curriculum.run", *arguments.split(), cwd=tmp_path)
    assert read_result(tmp_path / "ladder")["rungs"]["order"] > 50
    assert read_result(tmp_path / "labelled")["predictions"]["items"] == 400

    for folder, name in (("3", "classifier"), ("3", "distilled"), ("3", "tagger"), ("2/models", "parse")):
        recorded = json.loads((STORED / folder / "answers.json").read_text())
        answers = output_of(
            python, "-c", PREDICTING, STORED / folder / name, json.dumps(recorded["texts"]), cwd=tmp_path
        )
        expected, found = leaves(recorded["answers"][name]), leaves(json.loads(answers))
        assert {path: found[path] for path in expected} == pytest.approx(expected, abs=1e-6)
    encoding = (
        f"import curriculum; print(curriculum.load_vectors({str(STORED / '3/distilled')!r}).encode(['cata']).shape)"
    )
    assert output_of(python, "-c", encoding, cwd=tmp_path) == "(1, 8)\n"


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return new_environment(tmp_path_factory.mktemp("small") / "environment")


@pytest.mark.parametrize("learner", ["cbow", "distil", "retrieval"])
def test_a_models_requirements_are_enough_and_never_hold_torch(learner, small, wheel, toy, teacher, tmp_path, write):
    texts = ["cata catb, catc", "lawa lawb"]
    task = {"name": "classification", "train": toy / "labels.tsv"}
    chosen = {"name": learner} | ({"teacher": teacher} if learner == "distil" else {})
    if learner == "retrieval":
        task, chosen = {"name": "retrieval", "documents": toy / "corpus.txt"}, "contrastive"
    curriculum.run_job(task=task, learner=chosen, embedding={"dim": 8}, workers=1, out=tmp_path / "run")
    uv("pip", "install", "--python", small, "--exact", "-r", tmp_path / "run/model/requirements.txt")
    uv("pip", "install", "--python", small, "--no-deps", wheel)
    answers = json.loads(output_of(small, "-c", PREDICTING, "run/model", json.dumps(texts), cwd=tmp_path))
    assert leaves(answers) == pytest.approx(leaves(curriculum.load_model(tmp_path / "run").predict(texts)))
    if learner == "retrieval":
        write("# Hours\n\nLe café est fermé le dimanche.".encode("utf-16"), "site/hours.md")
        write("<title>Returns</title><p>Send it back.</p>", "site/returns.html")
        assert output_of(small, "-c", ADDING, cwd=tmp_path) == "Hours\n"
    files = [path for path in small.parent.parent.rglob("*") if path.is_file() and not path.is_symlink()]
    assert not [path for path in files if "site-packages/torch" in path.as_posix()]
    assert sum(path.stat().st_size for path in files) < 300e6
