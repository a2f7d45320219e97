"""`job=predict`: a saved model labels a file, a batch at a time."""

import time
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import ClassVar

from curriculum.config.needs import Needs
from curriculum.config.settings import Given
from curriculum.fields.result import Fields
from curriculum.fields.training import Predictions
from curriculum.files.listing import Listing, data_files
from curriculum.inputs.inputs import Inputs
from curriculum.jobs.engine.job import Job
from curriculum.results.result import Result
from curriculum.runtime.atomic import whole_file
from curriculum.runtime.cache import digest, fingerprint
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.notes import note
from curriculum.runtime.progress import progress_bar
from curriculum.runtime.settings import refusal
from curriculum.runtime.workers import Pool
from curriculum.serving.files import Output, predictions_for
from curriculum.serving.loading import load_model, model_folder
from curriculum.serving.predictor import Predictor
from curriculum.serving.workers import answered
from curriculum.study.estimate import Workload
from curriculum.study.folder import RunFolder
from curriculum.study.identity import Identity
from curriculum.study.store import Store
from curriculum.tasks.registry import TASKS
from curriculum.tasks.saving.saved import MODEL_FILE
from curriculum.tasks.settings import FileSettings

_TASK_KEYS = ("task.name", "task.text_column", "task.label_column", "task.device")  # all else comes from the model


class Predict(Job):
    keys = frozenset({"model", "input", "k"})
    required: ClassVar = {"model": "RUN", "input": "FILE"}

    def needs(self, given: Given) -> Needs:
        settings = self.settings
        for key, value in settings.changed_keys().items():
            if "." in key and not key.startswith("executor.") and key not in _TASK_KEYS:
                raise refusal(key, value, "job=predict takes all that it needs from model=, so leave it out")
        if not settings.out:
            raise CurriculumError(
                "job=predict writes a file, so give out=. For a list, use load_model(RUN).predict(texts)."
            )
        return Needs(runs_a_model=True)

    def identity(self, inputs: Inputs) -> Identity:
        checksums = {str(file): inputs.workspace.checksum(file) for file in self._listing.files}
        inputs.provenance.checksums |= checksums
        described: Identity = {"input (contents)": fingerprint(list(checksums.values())), "k": self.settings.k}
        description = model_folder(Path(self.settings.model or "").expanduser()) / MODEL_FILE
        if description.is_file():  # otherwise loading the model names the fault
            described["model (contents)"] = digest(description)
        return described

    def workload(self, inputs: Inputs) -> Workload:
        return Workload([self._output(self._model_on(inputs.devices.local)).name])

    def run(self, inputs: Inputs, store: Store) -> Result:
        model = self._model_on(inputs.devices.local)
        output = self._output(model)
        pool = inputs.pool if inputs.devices.local == "cpu" else Pool(1)
        count = 0

        def write(folder: Path) -> None:
            nonlocal count
            with whole_file(folder / output.name) as stream, progress_bar("Predicting", None, " items") as bar:
                for items, text in answered(model, output.batches, pool):
                    stream.write(text.encode())
                    count += items
                    bar.update(items)

        start = time.perf_counter()
        with self._listing.described("input"):
            RunFolder(store).publish(write)
            note(counts={"items": count})
        written = Predictions(file=output.name, items=count, seconds=time.perf_counter() - start)
        return Result(Fields(predictions=written))

    @cached_property
    def _listing(self) -> Listing:
        return data_files(self.settings.input or "", self.settings.encoding)

    @cached_property
    def _model_on(self) -> Callable[[str], Predictor]:
        """Naming the output needs the model too, so it is kept for the run."""
        return cache(lambda device: load_model(self.settings.model or "", device=device))

    def _output(self, model: Predictor) -> Output:
        task = FileSettings.from_keys(self.settings.task.by_key())
        if task.name != FileSettings.name and task.kind.answerer != TASKS[model.task].answerer:
            raise CurriculumError(f"task={task.name}: model={self.settings.model} is for {model.task}. Leave it out.")
        options = {"k": self.settings.k} if self.settings.k else {}
        if options and model.task != "retrieval":
            raise self.settings.refusal("k", f"it counts the hits of a search, and this model is for {model.task}")
        return predictions_for(model, self._listing, self.settings.encoding, task, **options)
