"""A model's predictions for files, as a stream."""

import itertools
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from curriculum.files.listing import Listing
from curriculum.files.reading import InputFile
from curriculum.runtime.batches import in_batches
from curriculum.serving.batches import Batch, rewritten, written
from curriculum.serving.predictor import BATCH_CHARACTERS, Predictor
from curriculum.tasks.networks.answering import TokenAnswerer
from curriculum.tasks.readers.sentence import Item
from curriculum.tasks.readers.tagged_input import is_tagged, stream_tagged
from curriculum.tasks.readers.unlabelled import stream_items
from curriculum.tasks.settings import FileSettings, NetworkSettings, written_suffix

_CHARACTERS_A_TOKEN = 6


class Output(NamedTuple):
    name: str
    batches: Iterator[Batch]  # nothing is read until they are asked for


def predictions_for(
    model: Predictor, listing: Listing, encoding: str | None, task: FileSettings, **options: int
) -> Output:
    """Tagged data comes back in its own form, with the model's answers. Texts get the task's usual output.

    `options` are those of the model's `predict`.
    """
    answerer = model.answerer
    files = [InputFile(path, encoding) for path in listing.files]
    if isinstance(answerer, TokenAnswerer) and is_tagged(files[0], model.task, model.labels):
        tagged = NetworkSettings(
            name=model.task,
            text_column=task.text_column or model.columns["text_column"],
            label_column=task.label_column or model.columns["label_column"],
        )
        return Output(f"predictions{written_suffix(files[0].suffix)}", _of_tagged(model, files, tagged))
    if task.label_column:
        raise task.refusal("label_column", "it is for the answers of tagged data, and this input is text")
    return Output(answerer.output_name, _of_texts(model, listing, encoding, task, options))


def _of_texts(
    model: Predictor, listing: Listing, encoding: str | None, task: FileSettings, options: dict[str, int]
) -> Iterator[Batch]:
    classes = None if isinstance(model.answerer, TokenAnswerer) else model.labels
    items = stream_items(listing, encoding, task.text_column, model.columns["text_column"], classes)
    done = 0
    for batch in in_batches(items, lambda item: len(item.text) + len(str(item.origin)), BATCH_CHARACTERS):
        yield partial(written, batch, done, options)
        done += len(batch)
    if not done:
        yield lambda model: (0, model.answerer.heading(Item("", {})))


def _of_tagged(model: Predictor, files: list[InputFile], task: NetworkSettings) -> Iterator[Batch]:
    tagged = itertools.chain.from_iterable(stream_tagged(file, task, model.labels) for file in files)
    for batch in in_batches(tagged, lambda item: _CHARACTERS_A_TOKEN * len(item.sentence.words), BATCH_CHARACTERS):
        yield partial(rewritten, batch)
