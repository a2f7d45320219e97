"""The package as users get it."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from curriculum.files.runs import read_result

ROOT = Path(__file__).parents[1]
LINKED = ("conf", "models", "tasks")


def sources(folder):
    return {path.relative_to(folder) for suffix in ("py", "yaml", "jinja") for path in folder.rglob(f"*.{suffix}")}


def installed(tmp_path, route):
    """The folder that pip installed into, once it is checked to hold every source file."""
    source, site = tmp_path / "source", tmp_path / "site"
    for name in ("curriculum", *LINKED):
        shutil.copytree(ROOT / name, source / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    expected = sources(source / "curriculum") | {name / path for name in LINKED for path in sources(source / name)}
    if route == "wheel":
        for name in LINKED:  # as git leaves links where it cannot make them
            (source / "curriculum" / name).unlink()
            (source / "curriculum" / name).write_text(f"../{name}")
        subprocess.run([sys.executable, "-m", "build", "--no-isolation", source], check=True)
        (package,) = source.glob("dist/*.whl")
    else:
        for command in ("init", "add .", "-c user.name=test -c user.email=test@example.com commit -m all"):
            subprocess.run(["git", *command.split()], cwd=source, check=True)
        package = f"git+{source.as_uri()}"
    options = ["--no-compile", "--no-index", "--no-deps", "--no-build-isolation"]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, "--target", site, package], check=True)
    assert sources(site / "curriculum") == expected
    assert not any((site / name).exists() for name in LINKED)
    return site


@pytest.mark.parametrize("route", ["git", "wheel"])
def test_an_install_follows_the_links(tmp_path, route):
    site = installed(tmp_path, route)
    assert (site / "curriculum/conf/config.yaml").read_text() == (ROOT / "conf/config.yaml").read_text()


SPAWNING = """
import errno, fcntl, multiprocessing, os, sys

def refuse(*arguments):
    raise OSError(errno.ENOLCK, "No locks available")

multiprocessing.set_start_method("spawn")
fcntl.flock = refuse
import curriculum

inputs = {"corpus": {"path": "corpus.txt", "tokenizer": "whitespace"}, "task": {"dev": "dev.tsv", "test": "test.tsv"}}
search = {"name": "random", "trials": 2, "confirm_seeds": 0}
for _ in range(2):
    print(curriculum.run_job(**inputs, search=search, workers=2, out=sys.argv[1], cache_dir=sys.argv[2]).fields["dev"])
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it takes POSIX's locks away")
def test_a_script_without_a_main_guard_runs_and_resumes_under_spawn_and_without_locks(toy, tmp_path, write):
    command = [sys.executable, write(SPAWNING, "script.py"), tmp_path / "run", tmp_path / "cache"]
    done = subprocess.run(command, cwd=toy, capture_output=True, text=True)
    assert not done.returncode and "file system without locks" in done.stderr, done.stderr
    assert done.stdout.split() == [str(read_result(tmp_path / "run")["dev"])] * 2
