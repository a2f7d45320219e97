"""The texts that a user's score function judges by, for a user who has not named them in task.dev and task.test."""

import inspect
import io
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

import cloudpickle
import numpy as np
from numpy.typing import NDArray

from curriculum.runtime.progress import quietly
from curriculum.runtime.seeds import generator
from curriculum.vectors.texts import texts_to_encode
from curriculum.vectors.vectors import Vectors

_OBSERVED_WIDTH = 100
_FEWEST_WORDS = 3
Function = Callable[[Any], Any]


def texts_held_by(functions: Sequence[Function]) -> list[str]:
    """The texts and token lists among the values that the functions refer to. Nothing is called."""
    found: list[str] = []

    class Collector(cloudpickle.Pickler):
        def persistent_id(self, value: Any) -> Any:
            """It sees each value on the way. One that gets an id is not looked into."""
            if isinstance(value, str):
                found.append(value)
            elif isinstance(value, list | tuple) and all(isinstance(each, str) and " " not in each for each in value):
                found.append(" ".join(value))
            elif type(value).__name__ in ("DataFrame", "Series", "ndarray") and np.asarray(value).dtype.kind in "OU":
                found.extend(map(str, np.asarray(value).flat))
            return 0 if isinstance(value, type) or hasattr(value, "shape") else None

    for function in functions:
        with suppress(Exception):  # a value may refuse to be pickled, in any way
            own = inspect.getclosurevars(function)[:2] if inspect.isfunction(function) else ()
            Collector(io.BytesIO()).dump((own, function))
    return [text for text in dict.fromkeys(found) if len(text.split()) >= _FEWEST_WORDS]


def texts_asked_by(functions: Sequence[Function]) -> list[str]:
    """The texts that the functions give a stand-in model. This finds those that they read from files, too."""
    observer = _Observer()
    for function in functions:
        with suppress(Exception), quietly():  # a function for another kind of model may fail in any way
            function(observer)
    return list(dict.fromkeys(vars(observer)["seen"]))


class _Observer(Vectors):
    """Random vectors for any word, which note the texts that they are asked to encode."""

    def __init__(self) -> None:
        super().__init__(["the"], np.ones((1, _OBSERVED_WIDTH), np.float32))
        vars(self)["seen"] = []

    @property
    def composes(self) -> bool:
        return True

    def embed(self, words: Iterable[str]) -> NDArray[np.float32]:
        words = list(words)
        vars(self)["seen"] += [" ".join(words)] if len(words) > 1 else []
        return self._random(words)

    def encode(self, texts: Iterable[str]) -> NDArray[np.float32]:
        texts = texts_to_encode(texts)
        vars(self)["seen"] += texts
        return self._random(texts)

    def __call__(self, texts: Iterable[str]) -> NDArray[np.float32]:
        """As a language model's negative log likelihoods."""
        return np.abs(self.encode(texts)[:, 0])

    def _random(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return generator(len(texts), "observer").standard_normal((len(texts), self.dim), np.float32)
