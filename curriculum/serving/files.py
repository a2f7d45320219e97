"""A model's predictions for files, as a stream."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from curriculum.files.reading import InputFile
from curriculum.runtime import limits
from curriculum.serving.predictor import Predictor, in_batches
from curriculum.tasks.answering import TokenAnswerer
from curriculum.tasks.readers.sentence import check_length
from curriculum.tasks.readers.unlabelled import is_tagged, stream_tagged, stream_texts
from curriculum.tasks.settings import TaskSettings, written_suffix

Pieces = Iterator[tuple[int, str]]  # stretches of the output, each with its number of items
_CHARACTERS_A_TOKEN = 6


class Output(NamedTuple):
    name: str
    pieces: Pieces  # nothing is read or predicted until they are asked for


def predictions_for(model: Predictor, files: list[InputFile], task: TaskSettings) -> Output:
    """Tagged data comes back in its own form, with the model's answers. Texts get the task's usual output."""
    answerer = model.answerer
    if isinstance(answerer, TokenAnswerer) and is_tagged(files[0], model.task, model.labels):
        task = replace(
            task,
            name=model.task,
            text_column=task.text_column or model.columns["text_column"],
            label_column=task.label_column or model.columns["label_column"],
        )
        return Output(f"predictions{written_suffix(files[0].suffix)}", _of_tagged(model, answerer, files, task))
    if task.label_column:
        raise task.refusal("label_column", "it is for the answers of tagged data, and this input is text")
    return Output(answerer.output_name, _of_texts(model, files, task))


def _of_texts(model: Predictor, files: list[InputFile], task: TaskSettings) -> Pieces:
    labels_tokens = isinstance(model.answerer, TokenAnswerer)
    classes = [] if labels_tokens else model.labels
    texts = stream_texts(files, task.text_column, model.columns["text_column"], classes)
    numbers = itertools.count(1)
    yield 0, model.answerer.heading()
    for batch in in_batches(texts, lambda item: len(item[2])):
        for file, line, text in batch:
            if labels_tokens and len(text) > limits.SENTENCE_TOKENS:
                check_length(file, line, model.tokens(text))
        given = [text for *_, text in batch]
        lines = [
            model.answerer.written(next(numbers), text if isinstance(text, str) else " ".join(text), answer)
            for text, answer in zip(given, model.predict(given), strict=True)
        ]
        yield len(batch), "".join(lines)


def _of_tagged(model: Predictor, answerer: TokenAnswerer, files: list[InputFile], task: TaskSettings) -> Pieces:
    tagged = itertools.chain.from_iterable(stream_tagged(file, task, model.labels) for file in files)
    for batch in in_batches(tagged, lambda item: _CHARACTERS_A_TOKEN * len(item.sentence.words)):
        answers = model.predict(item.sentence.words for item in batch)
        lines = [
            answerer.rewritten(item.sentence, item.scheme, answer) for item, answer in zip(batch, answers, strict=True)
        ]
        yield len(batch), "".join(lines)
