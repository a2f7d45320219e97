"""A batch of the input, as the output file shows its answers. Workers import this module, so it leaves PyTorch out."""

from collections.abc import Callable
from typing import TYPE_CHECKING, cast

from curriculum.serving.predictor import Predictor
from curriculum.tasks.readers.sentence import Item

if TYPE_CHECKING:
    from curriculum.tasks.networks.answering import TokenAnswerer
    from curriculum.tasks.readers.tagged_input import Tagged

Piece = tuple[int, str]  # a number of items, and their stretch of the output
Batch = Callable[[Predictor], Piece]  # some items, waiting for a model


def written(items: list[Item], done: int, options: dict[str, int], model: Predictor) -> Piece:
    heading = "" if done else model.answerer.heading(items[0])
    answered = zip(items, model.predict((item.text for item in items), **options), strict=True)
    lines = [model.answerer.written(number, *pair) for number, pair in enumerate(answered, done + 1)]
    return len(items), heading + "".join(lines)


def rewritten(items: list["Tagged"], model: Predictor) -> Piece:
    answerer = cast("TokenAnswerer", model.answerer)
    answered = zip(items, model.predict(item.sentence.words for item in items), strict=True)
    return len(items), "".join(answerer.rewritten(item.sentence, item.scheme, answer) for item, answer in answered)
