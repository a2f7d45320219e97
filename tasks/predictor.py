"""A stored model at work on raw text."""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar

from curriculum.runtime import limits
from curriculum.runtime.errors import CurriculumError
from curriculum.runtime.workers import single_threaded
from curriculum.tasks.classifiers import Classifier
from curriculum.tasks.labellers import ArcHead, Labeller, TagHead
from curriculum.tasks.lookup import numbered
from curriculum.tasks.readers.labelled import tokens_of
from curriculum.tasks.readers.unlabelled import Text
from curriculum.tasks.schemes import to_spans, written_tags
from curriculum.tasks.standalone import Standalone

Item = TypeVar("Item")
_BATCH_SIZE, _REMEMBERED = 500_000, 2**18  # characters; chunks of text whose tokens are kept


class Predictor:
    """What `load_model` returns. `task` names its task, and `labels` are its classes, tags or relations."""

    def __init__(self, stored: Standalone, device: str = "cpu") -> None:
        self.task, self.vectors, self.columns, facts = stored.task, stored.vectors, stored.columns, stored.facts
        tokeniser = replace(stored.tokeniser, keep_hyphens=False) if facts.get("split_hyphens") else stored.tokeniser
        self._chunks = tokeniser.chunks
        self._tokens = lru_cache(_REMEMBERED)(lambda chunk: tuple(tokens_of(chunk, tokeniser)))
        self._tokens("a.")  # loads the rules
        if self.task == "sentiment":
            self.labels, self._classifier = list(facts["classes"]), Classifier(stored.weights, stored.vectors)
        else:
            head = ArcHead(**facts["head"]) if self.task == "parse" else TagHead(**facts["head"])
            self.labels = sorted(set(head.relations) - {""}) if isinstance(head, ArcHead) else list(head.tags)
            self._labeller = Labeller(head, stored.weights, stored.vectors, device)

    def __repr__(self) -> str:
        return f"Predictor(task={self.task}, {len(self.labels)} labels)"

    def predict(self, texts: Iterable[Text]) -> list[dict[str, Any]]:
        """A dict for each text, which is a string or a list of tokens.

        A classifier gives `label` and `probabilities`. The others give `tokens`, and with them `tags`, or `heads` (from
        1, with 0 for the root) and `relations`. An entity tagger adds `entities`, with offsets into the text.
        """
        if isinstance(texts, str | bytes) or hasattr(texts, "columns"):
            raise CurriculumError("predict takes several texts. Give a list, as in predict([text]), or one column.")
        return [answer for batch in in_batches(map(_checked, texts)) for answer in self._batch(batch)]

    def tokens(self, text: Text) -> Sequence[str]:
        if not isinstance(text, str):
            return text
        return list(itertools.chain.from_iterable(map(self._tokens, self._chunks(text))))

    def _batch(self, texts: list[Text]) -> list[dict[str, Any]]:
        sentences = [tuple(self.tokens(text)) for text in texts]  # unlike lists, they cost the garbage collector little
        if self.task != "sentiment" and max(map(len, sentences)) > limits.SENTENCE_TOKENS:
            start = " ".join(max(sentences, key=len)[:8])
            raise CurriculumError(f"The text {start!r}… has over {limits.SENTENCE_TOKENS:,} tokens. Split it up.")
        with single_threaded():
            if self.task != "sentiment":
                return list(
                    map(self._described, texts, map(list, sentences), self._labeller.answers(numbered(sentences)))
                )
            probabilities = self._classifier.probabilities(numbered(sentences))
        return [
            {"label": self.labels[best], "probabilities": dict(zip(self.labels, row, strict=True))}
            if words
            else {"label": None, "probabilities": {}}
            for words, best, row in zip(sentences, probabilities.argmax(axis=1), probabilities.tolist(), strict=True)
        ]

    def _described(self, text: Text, tokens: Sequence[str], answer: Any) -> dict[str, Any]:
        if self.task == "parse":
            return {"tokens": tokens, "heads": [head + 1 for head, _ in answer], "relations": [r for _, r in answer]}
        if self.task == "pos":
            return {"tokens": tokens, "tags": answer}
        text, spans = text if isinstance(text, str) else " ".join(text), to_spans(answer)
        places = offsets(text, tokens) if spans else []
        entities = [
            {"start": start, "end": end, "type": span.kind, "text": text[start:end]}
            for span in spans
            for start, end in [(places[span.start][0], places[span.stop - 1][1])]
        ]
        return {"tokens": tokens, "tags": written_tags(answer, "IOB2"), "entities": entities}


def _checked(text: Any) -> Text:
    """A data frame's missing value is an empty text."""
    if isinstance(text, str) or text is None or str(text) in ("nan", "<NA>"):
        return text if isinstance(text, str) else ""
    if not (isinstance(text, Iterable) and all(isinstance(token, str) for token in text)):
        raise CurriculumError(f"predict takes strings or lists of tokens, not {text!r:.60}. Convert it with str.")
    return list(text)


def in_batches(items: Iterable[Item], size_of: Any = len) -> Iterator[list[Item]]:
    """Of a bounded size, so that the memory does not follow the input's."""
    batch, size = [], 0
    for item in items:
        batch.append(item)
        if (size := size + size_of(item) + 20) > _BATCH_SIZE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def offsets(text: str, tokens: Sequence[str]) -> list[tuple[int, int]]:
    """Where each token starts and ends in the text as it was given, whose accents may be decomposed."""
    places, end = [], 0
    for token in tokens:
        start = end if text.startswith(token, end) else re.compile(r"\s*").match(text, end).end()  # type: ignore[union-attr]
        end = start + len(token)
        if not text.startswith(token, start):
            ends = range(start, min(start + 4 * len(token), len(text)) + 1)
            end = next((stop for stop in ends if unicodedata.normalize("NFC", text[start:stop]) == token), end)
        places.append((start, end))
    return places
