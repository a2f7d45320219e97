"""The command that a user most likely wants after a run."""

import shlex
import shutil
import sys
from pathlib import Path


def after_the_sample() -> str:
    command = _command("task=classification", "task.train=labels.csv", "corpus=task", "out=classifier")
    return f"Next, make a classifier from your own table of texts and labels:\n  {command}"


def after_a_model(out: str | Path) -> str:
    command = _command("job=predict", f"model={out}", "input=new.txt")
    return f"Next, label new text, given as one text a line:\n  {command}"


def _command(*overrides: str) -> str:
    """`make run` installs into an environment that is not activated, so the short name may not be found."""
    program = ["curriculum"] if shutil.which("curriculum") else [sys.executable, "-m", "curriculum.run"]
    return shlex.join([*program, *overrides])
