"""`job=predict`: a stored model labels a file, a batch at a time."""

import itertools
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from curriculum.files.opening import plain_suffix
from curriculum.jobs.folder import RunFolder
from curriculum.jobs.inputs import Inputs
from curriculum.jobs.job import Job, Workload
from curriculum.jobs.models import load_model, model_folder
from curriculum.jobs.settings import RunSettings
from curriculum.report import predictions
from curriculum.report.page import Page
from curriculum.report.results import Result
from curriculum.runtime import limits
from curriculum.runtime.atomic import whole_file
from curriculum.runtime.cache import digest
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.notes import described, note, reading
from curriculum.runtime.progress import progress_bar
from curriculum.study.store import Store
from curriculum.tasks.locating import data_files
from curriculum.tasks.predictor import Predictor, in_batches
from curriculum.tasks.readers.sentence import check_length
from curriculum.tasks.readers.unlabelled import is_tagged, stream_tagged, stream_texts
from curriculum.tasks.schemes import written_tags
from curriculum.tasks.settings import TaskSettings, written_suffix
from curriculum.tasks.standalone import FILE

Pieces = Iterator[tuple[int, str]]  # stretches of the output, each with its number of items


def predict(settings: RunSettings, inputs: Inputs, store: Store) -> Result:
    store.bind({"model (contents)": digest(model_folder(Path(settings.model or "").expanduser()) / FILE)})
    paths, (name, pieces), count = data_files(settings.input or ""), _output(settings), 0

    def write(folder: Path) -> None:
        nonlocal count
        with whole_file(folder / name) as stream, progress_bar("Predicting", None, " items") as bar:
            for items, text in pieces:
                stream.write(text.encode())
                count += items
                bar.update(items)

    start = time.perf_counter()
    with described("input", paths):
        RunFolder(store, [name]).publish(write)
        note(counts={"items": count})
    fields = {"predictions": {"file": name, "items": count, "seconds": time.perf_counter() - start}}
    return Result(fields, Page(f"Wrote the predictions for {count:,} item(s) to {name}."))


def _output(settings: RunSettings) -> tuple[str, Pieces]:
    """The output's name, and its text, of which nothing is made until it is asked for."""
    model, paths = load_model(settings.model or "", device=settings.local_device), data_files(settings.input or "")
    if settings.task.name not in (TaskSettings.name, model.task):
        raise CurriculumError(f"task={settings.task.name}: model={settings.model} is for {model.task}. Leave it out.")
    if model.task == "sentiment" or not is_tagged(paths[0], model.task, model.labels):
        if settings.task.label_column:
            raise settings.task.refusal("label_column", "it is for the answers of tagged data, and this input is text")
        return predictions.FILES[model.task], _of_texts(model, paths, settings.task)
    columns = {key: getattr(settings.task, key) or usual for key, usual in model.columns.items()}
    task = replace(settings.task, name=model.task, **columns)  # type: ignore[arg-type]
    return f"predictions{written_suffix(plain_suffix(paths[0]))}", _of_tagged(model, paths, task)


def _of_texts(model: Predictor, paths: list[Path], task: TaskSettings) -> Pieces:
    classifying, done = model.task == "sentiment", 0
    texts = stream_texts(paths, task.text_column, model.columns["text_column"], model.labels * classifying)
    yield 0, predictions.heading(model)
    for batch in in_batches(texts, lambda item: len(item[2])):
        for path, line, text in batch if not classifying else ():
            if len(text) > limits.SENTENCE_TOKENS:
                check_length(path, line, model.tokens(text))
        given = [text for *_, text in batch]
        yield len(batch), predictions.written(model, given, model.predict(given), done)
        done += len(batch)


def _of_tagged(model: Predictor, paths: list[Path], task: TaskSettings) -> Pieces:
    tagged = itertools.chain.from_iterable(stream_tagged(path, task, model.labels) for path in paths)
    for batch in in_batches(tagged, lambda item: 6 * len(item.sentence.words)):
        lines = []
        for (sentence, scheme), answer in zip(batch, model.predict(s.words for s, _ in batch), strict=True):
            if model.task == "parse":
                lines.append(sentence.with_arcs(zip(answer["heads"], answer["relations"], strict=True)))
            else:
                lines.append(
                    sentence.rewritten(written_tags(answer["tags"], scheme) if "entities" in answer else answer["tags"])
                )
        yield len(batch), "".join(lines)


def _foresee(settings: RunSettings, inputs: Inputs) -> Workload:
    if not settings.out:
        raise CurriculumError(
            "job=predict writes a file, so give out=. For a list, use load_model(RUN).predict(texts)."
        )
    with reading(current={}):
        return Workload([_output(settings)[0]])


PREDICT = Job(_foresee, predict)
