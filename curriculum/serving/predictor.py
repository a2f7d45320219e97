"""A saved model at work on raw text."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar

from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.references import resolve
from curriculum.tasks.answering import Answer, Answerer
from curriculum.tasks.readers.sentence import Text
from curriculum.tasks.registry import TASKS
from curriculum.tasks.saved import SavedModel

Item = TypeVar("Item")
_BATCH_CHARACTERS = 500_000
_REMEMBERED_CHUNKS = 2**18
_SURROGATE = re.compile("[\ud800-\udfff]")


class Predictor:
    """What `load_model` returns. `task` names its task, and `labels` are its classes, tags or relations."""

    def __init__(self, saved: SavedModel, device: str = "cpu") -> None:
        self._made_from = saved, device
        self.task = saved.task
        self.vectors = saved.vectors
        self.columns = saved.columns
        self.answerer: Answerer = resolve(TASKS[saved.task].answerer or "")(saved, device)
        self.labels = self.answerer.labels
        tokeniser = saved.tokeniser
        if saved.facts.get("split_hyphens"):
            tokeniser = replace(tokeniser, keep_hyphens=False)
        self._chunks = tokeniser.chunks
        self._tokens = lru_cache(_REMEMBERED_CHUNKS)(lambda chunk: tuple(tokeniser.task_tokens(chunk)))
        if self.answerer.needs_tokens:
            self._tokens("a.")  # loads the rules

    def __reduce__(self) -> tuple[type["Predictor"], tuple[SavedModel, str]]:
        return Predictor, self._made_from

    def __repr__(self) -> str:
        return f"Predictor(task={self.task}, {len(self.labels)} labels)"

    def predict(self, texts: Iterable[Text]) -> list[Answer]:
        """A dict for each text, which is a string or a list of tokens.

        A classifier gives `label` and `probabilities`. The others give `tokens`, and with them `tags`, or `heads` (from
        1, with 0 for a root) and `relations`. Their `sentences` are each one's first token and the one after its last.
        An entity tagger adds `entities`, with offsets into the text.
        """
        if isinstance(texts, Mapping):
            raise CurriculumError(
                f"predict takes several texts, not a dict with the keys {list(texts)[:5]}. Give a list."
            )
        if isinstance(texts, str | bytes) or hasattr(texts, "columns"):
            raise CurriculumError("predict takes several texts. Give a list, as in predict([text]), or one column.")
        batches = in_batches(map(_checked, texts))
        return [answer for batch in batches for answer in self.answerer.answers(batch, self.tokens)]

    def tokens(self, text: Text) -> Sequence[str]:
        if not isinstance(text, str):
            return text
        return list(itertools.chain.from_iterable(map(self._tokens, self._chunks(text))))


def _checked(text: Any) -> Text:
    if isinstance(text, str):
        return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
    if isinstance(text, Mapping):
        raise CurriculumError(f"predict takes texts, not a dict with the keys {list(text)[:5]}. Give each one's text.")
    if text is None or str(text) in ("nan", "<NA>"):  # a data frame's missing value
        return ""
    tokens = list(text) if isinstance(text, Iterable) else [text]
    if not all(isinstance(token, str) for token in tokens):
        raise CurriculumError(f"predict takes strings or lists of tokens, not {text!r:.60}. Convert it with str.")
    return [_SURROGATE.sub("\ufffd", token) for token in tokens]


def in_batches(items: Iterable[Item], size_of: Callable[[Any], int] = len) -> Iterator[list[Item]]:
    """Batches of a bounded size, so that the memory does not follow the input's."""
    batch: list[Item] = []
    size = 0
    for item in items:
        batch.append(item)
        size += size_of(item) + 20
        if size > _BATCH_CHARACTERS:
            yield batch
            batch = []
            size = 0
    if batch:
        yield batch
