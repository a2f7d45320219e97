"""`logger=`: a run's settings, loss and scores, sent to TensorBoard or MLflow."""

import importlib.util
import os
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import quote

from curriculum.fields.result import Fields
from curriculum.report.searches import as_typed
from curriculum.report.tables import Table
from curriculum.runtime.atomic import write_text
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.progress import quietly
from curriculum.vectors.vectors import Vectors

_PROJECTED = 10_000  # words; the projector is slow with more


class Tracker(ABC):
    """It opens the record of the run in `out`, or carries on in the one that is there."""

    package: ClassVar[str]
    is_new: bool

    @abstractmethod
    def __init__(self, out: Path, settings: Mapping[str, Any]) -> None: ...

    @abstractmethod
    def add_trial(self, number: int, label: str, values: Mapping[str, Any], scores: Mapping[str, float]) -> None: ...

    @abstractmethod
    def add_result(self, fields: Fields, vectors: object) -> None: ...

    @abstractmethod
    def close(self, *, finished: bool) -> None: ...


class TensorBoard(Tracker):
    package = "tensorboard"

    def __init__(self, out: Path, settings: Mapping[str, Any]) -> None:
        from torch.utils.tensorboard import SummaryWriter

        elsewhere = os.environ.get("TENSORBOARD_LOGGING_DIR")
        folder = Path(elsewhere, *out.absolute().parts[-2:]) if elsewhere else out / "tensorboard"
        self.is_new = not folder.exists()
        self._writer = SummaryWriter(str(folder))
        rows = [(key, as_typed(value)) for key, value in settings.items()]
        self._writer.add_text("settings", Table("Settings", ["key", "value"], rows).markdown())

    def add_trial(self, number: int, label: str, values: Mapping[str, Any], scores: Mapping[str, float]) -> None:
        for name, score in scores.items():
            self._writer.add_scalar(f"trials/{name}", score, number)
        self._writer.flush()

    def add_result(self, fields: Fields, vectors: object) -> None:
        for tokens, loss in _loss_points(fields):
            self._writer.add_scalar("loss", loss, tokens)
        for name, score in _final_scores(fields).items():
            self._writer.add_scalar(f"final/{name}", score)
        if isinstance(vectors, Vectors):
            words = [" ".join(word.split()) or repr(word) for word in vectors.words[:_PROJECTED]]
            self._writer.add_embedding(vectors.matrix[:_PROJECTED], words, tag="vectors")

    def close(self, *, finished: bool) -> None:
        self._writer.close()


class MLflow(Tracker):
    package = "mlflow"

    def __init__(self, out: Path, settings: Mapping[str, Any]) -> None:
        os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")  # a dead server would hold the run for minutes
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "20")
        from mlflow import MlflowClient

        folder = out.absolute() / "mlflow"
        folder.mkdir(exist_ok=True)
        address = os.environ.get("MLFLOW_TRACKING_URI")
        name = os.environ.get("MLFLOW_EXPERIMENT_NAME", "curriculum")
        with quietly():
            self._client = MlflowClient(address or f"sqlite:///{quote(folder.as_posix(), '/: ')}/mlflow.db")
            found = self._client.get_experiment_by_name(name)
        place = None if address else (folder / "artifacts").as_uri()
        self._experiment = found.experiment_id if found else self._client.create_experiment(name, place)
        record = folder / "run_id"
        self.is_new = not record.exists()
        if self.is_new:
            write_text(record, self._client.create_run(self._experiment, run_name=out.absolute().name).info.run_id)
        self._run = record.read_text()
        self._client.update_run(self._run, "RUNNING")
        self._add(self._run, settings, [])

    def add_trial(self, number: int, label: str, values: Mapping[str, Any], scores: Mapping[str, float]) -> None:
        child = self._client.create_run(self._experiment, tags={"mlflow.parentRunId": self._run}, run_name=label)
        self._add(child.info.run_id, values, [(name, score, 0) for name, score in scores.items()])
        self._client.set_terminated(child.info.run_id, "FINISHED" if scores else "FAILED")
        self._add(self._run, {}, [(f"trials/{name}", score, number) for name, score in scores.items()])

    def add_result(self, fields: Fields, vectors: object) -> None:
        losses = [("loss", loss, tokens) for tokens, loss in _loss_points(fields)]
        self._add(self._run, {}, [*losses, *((name, score, 0) for name, score in _final_scores(fields).items())])

    def close(self, *, finished: bool) -> None:
        self._client.set_terminated(self._run, "FINISHED" if finished else "KILLED")

    def _add(self, run: str, settings: Mapping[str, Any], metrics: list[tuple[str, float, int]]) -> None:
        """MLflow cannot change a parameter, so one that has grown since, such as `search.trials`, becomes a tag."""
        from mlflow.entities import Metric, Param, RunTag

        before = self._client.get_run(run).data.params if settings else {}
        texts = {_mlflow_name(key): as_typed(value) for key, value in settings.items()}
        now = round(1000 * time.time())
        self._client.log_batch(
            run,
            metrics=[Metric(_mlflow_name(name), value, now, step) for name, value, step in metrics],
            params=[Param(key, text) for key, text in texts.items() if key not in before],
            tags=[RunTag(key, text) for key, text in texts.items() if before.get(key, text) != text],
        )


TRACKERS: dict[str, type[Tracker]] = {"tensorboard": TensorBoard, "mlflow": MLflow}


def check_tracker(name: str) -> None:
    if name in TRACKERS and not importlib.util.find_spec(TRACKERS[name].package):
        raise CurriculumError(
            f"logger={name} needs its library. Install it with `pip install {TRACKERS[name].package}`."
        )


def _loss_points(fields: Fields) -> list[tuple[int, float]]:
    return list(zip(fields.loss.tokens, fields.loss.value, strict=True)) if fields.loss else []


def _final_scores(fields: Fields) -> dict[str, float]:
    scores = {split: fields.on(split) for split in ("dev", "test")}
    for name, baseline in fields.baselines.items():
        scores |= {f"baselines/{name}/{split}": baseline.on(split) for split in ("dev", "test")}
    return {name: score for name, score in scores.items() if score is not None}


def _mlflow_name(name: str) -> str:
    return re.sub(r"[^\w./ -]", "", name)
