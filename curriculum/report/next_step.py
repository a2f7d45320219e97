"""The command that a user most likely wants after a run."""

import shlex
import shutil
import sys
from pathlib import Path

from curriculum.fields.result import Fields


def next_step(fields: Fields, out: Path) -> str:
    """A sentence, and a command on a line of its own. It is empty if nothing suggests itself."""
    settings = fields.settings
    if (out / "model").is_dir() and fields.job != "predict":
        command = _command("job=predict", f"model={out}", "input=new.txt")
        step = "search, with one query a line" if fields.index else "label new text, given as one text a line"
        return f"Next, {step}:\n  {command}"
    if not fields.higher_is_better and fields.job == "search":
        command = _command("job=export", f"recipe={out}", "corpus.path=POOL", "plan.tokens=TOKENS", "out=chosen")
        return f"Next, choose the text for your own trainer, from a pool of any size:\n  {command}"
    has_own_task = any(key.startswith("task.") for key in fields.given)
    if settings.get("corpus.name") == "sample" and not has_own_task:
        command = _command("task=classification", "task.train=labels.csv", "out=classifier")
        return f"Next, make a classifier from your own table of texts and labels:\n  {command}"
    return ""


def _command(*overrides: str) -> str:
    """`make run` installs into an environment that is not activated, so the short name may not be found."""
    program = ["curriculum"] if shutil.which("curriculum") else [sys.executable, "-m", "curriculum.run"]
    return shlex.join([*program, *overrides])
