"""The model that a run leaves in its folder: writing it, and finding it again."""

import os
import shlex
from dataclasses import replace
from pathlib import Path

from curriculum.jobs.inputs import Inputs
from curriculum.jobs.settings import RunSettings
from curriculum.report.results import FILE as RESULT
from curriculum.report.results import Result, read_config, read_result
from curriculum.runtime.devices import check_device
from curriculum.runtime.errors import CurriculumError
from curriculum.tasks.predictor import Predictor
from curriculum.tasks.settings import DATASETS, TaskSettings
from curriculum.tasks.standalone import FILE, FOLDER, Standalone, read_standalone


def add_model(
    result: Result, model: Standalone | None, settings: RunSettings, inputs: Inputs, suffix: str = ""
) -> None:
    """Has the result write the model, with the way in which this run read its text."""
    if model:
        task = next(task for task in settings.wanted_tasks if task.name == model.task)
        columns = {"text_column": task.text_column, "label_column": task.label_column}
        whole = replace(model, tokeniser=inputs.tokeniser, columns=columns)
        result.writers.append(lambda folder: whole.save(folder / (FOLDER + suffix)))


def load_model(run: str | os.PathLike[str], *, device: str = "cpu") -> Predictor:
    """The fitted model of a run, from the run's folder or from its `model` folder."""
    check_device(device)
    return Predictor(read_standalone(model_folder(Path(run).expanduser())), device)


def model_folder(run: Path) -> Path:
    if (run / FOLDER).is_dir() or (run / FILE).exists() or any(run.glob("weights.npz")):
        return run / FOLDER if (run / FOLDER).is_dir() else run
    if not (run / RESULT).exists():
        raise CurriculumError(f"model={run} has no {FOLDER}/{FILE}. Name the folder of a finished run.")
    config, result = read_config(run), read_result(run)
    recorded = {key[5:]: value for key, value in result.get("settings", {}).items() if key.startswith("task.")}
    task = config.get("task", {"name": recorded.get("name"), "train": "YOUR_FILE"})
    if task.get("name") not in DATASETS:
        raise CurriculumError(f"model={run} fitted no model. Name a run with task={', '.join(DATASETS)}.")
    exported = result.get("export", {}).get("file", "vectors.txt")
    vectors = run / exported if (run / exported).exists() else config.get("vectors") or "YOUR_VECTORS"
    keys = {"task": task["name"]} | {f"task.{k}": v for k, v in TaskSettings(**task).changed().items() if k != "name"}
    keys |= {"vectors": vectors, "seed": result["seed"], "data_dir": config.get("data_dir"), "task.folds": None}
    given = (f"{key}={list(value) if isinstance(value, tuple) else value}" for key, value in keys.items() if value)
    command = shlex.join(["curriculum", "job=evaluate", *given, f"out={run.absolute()}-refitted"])
    raise CurriculumError(
        f"model={run} has no {FOLDER}/{FILE}; earlier releases wrote none. Refit it with this command, and give its "
        f"out= as model=:\n{command}"
    )
