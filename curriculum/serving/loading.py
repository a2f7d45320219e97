"""Finding the model that a run left in its folder."""

import os
from pathlib import Path

from curriculum.files.runs import RESULT_FILE, read_result
from curriculum.runtime.cache import digest
from curriculum.runtime.devices import check_device
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.references import resolve
from curriculum.serving.predictor import Predictor
from curriculum.tasks.registry import TASKS, tasks_where
from curriculum.tasks.saving.saved import MODEL_FILE, MODEL_FOLDER, WEIGHTS, SavedModel


def load_model(run: str | os.PathLike[str], *, device: str = "cpu") -> Predictor:
    """The fitted model of a run, from the run's folder or from its `model` folder."""
    if device == "mps":
        raise CurriculumError("device=mps: a saved model works in double precision, which Apple's GPUs lack. Use cpu.")
    check_device(device)
    saved = SavedModel.load(model_folder(Path(run).expanduser()))
    predictor: Predictor = resolve(TASKS[saved.task].predictor)(saved, device)
    return predictor


def model_folder(run: Path) -> Path:
    if (run / MODEL_FOLDER).is_dir():
        _refuse_another_runs_model(run)
        return run / MODEL_FOLDER
    if (run / MODEL_FILE).exists() or (run / WEIGHTS).exists():
        return run
    if not (run / RESULT_FILE).exists():
        raise CurriculumError(f"model={run} has no {MODEL_FOLDER}/{MODEL_FILE}. Name the folder of a finished run.")
    fitting = tasks_where(lambda kind: kind.answerer)
    raise CurriculumError(
        f"model={run} has no {MODEL_FOLDER}/{MODEL_FILE}. Name a run with task={fitting}. "
        f"To fit a model on this run's vectors, give job=evaluate vectors={run} with such a task."
    )


def _refuse_another_runs_model(run: Path) -> None:
    """A run leaves a model of someone else's where it finds it, and its result then records another or none."""
    description = run / MODEL_FOLDER / MODEL_FILE
    if not ((run / RESULT_FILE).exists() and description.exists()):
        return
    result = read_result(run)
    if "model_sha256" in result and result["model_sha256"] != digest(description):
        raise CurriculumError(
            f"{description} is damaged, or is not the model of the run in {run}. To use it all the same, name "
            f"{run / MODEL_FOLDER} itself."
        )
