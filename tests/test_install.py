"""The package as users get it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from curriculum.report.results import read_result

ROOT = Path(__file__).parents[1]
LINKED = ("conf", "models", "tasks")


def sources(folder):
    return {path.relative_to(folder) for suffix in ("py", "yaml", "jinja") for path in folder.rglob(f"*.{suffix}")}


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_the_default_job_runs_installed_in_a_folder_with_its_own_models_package(tmp_path, write, route):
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
    offline = ["--no-index", "--no-deps", "--no-build-isolation"]
    subprocess.run([sys.executable, "-m", "pip", "install", *offline, "--target", site, package], check=True)
    assert sources(site / "curriculum") == expected
    assert not any((site / name).exists() for name in LINKED)

    for name in LINKED:
        write("raise RuntimeError('this package belongs to the user')", f"project/{name}/__init__.py")
    command = [sys.executable, "-m", "curriculum.run", "search.trials=1", "search.confirm_seeds=0", "workers=1"]
    subprocess.run(command, cwd=tmp_path / "project", env=os.environ | {"PYTHONPATH": str(site)}, check=True)
    (run,) = tmp_path.glob("project/outputs/*")
    assert read_result(run)["test"] > 35
