"""Release 1 saved no model, but its vectors and settings are enough to fit one."""

import shlex
from pathlib import Path

from curriculum.files.runs import read_config, read_result
from curriculum.runtime.errors import CurriculumError
from curriculum.tasks.registry import NO_TASK, TASKS, tasks_where
from curriculum.tasks.saved import MODEL_FILE, MODEL_FOLDER
from curriculum.tasks.settings import TaskSettings


def without_a_model(run: Path) -> CurriculumError:
    """The error for a finished run that holds no model, with the command that fits one if its task has any."""
    config = read_config(run)
    result = read_result(run)
    task = config.get("task", {"name": result.get("settings", {}).get("task.name"), "train": "YOUR_FILE"})
    if not TASKS.get(str(task.get("name")), NO_TASK).answerer:
        fitting = tasks_where(lambda kind: kind.answerer)
        return CurriculumError(f"model={run} fitted no model. Name a run with task={fitting}.")
    exported = run / result.get("export", {}).get("file", "vectors.txt")
    keys = {"task": task["name"]}
    keys |= {
        f"task.{key}": value for key, value in TaskSettings(**task).changed().items() if key not in ("name", "folds")
    }
    keys["vectors"] = exported if exported.exists() else config.get("vectors") or "YOUR_VECTORS"
    keys |= {"seed": result["seed"], "data_dir": config.get("data_dir")}
    given = (f"{key}={list(value) if isinstance(value, tuple) else value}" for key, value in keys.items() if value)
    command = shlex.join(["curriculum", "job=evaluate", *given, f"out={run.absolute()}-refitted"])
    return CurriculumError(
        f"model={run} has no {MODEL_FOLDER}/{MODEL_FILE}; earlier releases wrote none. Refit it with this command, and "
        f"give its out= as model=:\n{command}"
    )
