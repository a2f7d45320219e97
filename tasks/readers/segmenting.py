"""Splits raw text into the tokens and sentences that a tagger or parser reads, alike in scoring and in use."""

import itertools
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache
from typing import Any, NamedTuple, Self

from curriculum.corpus.tokeniser import Tokeniser
from curriculum.runtime import limits
from curriculum.tasks.readers.sentence import Text
from curriculum.text.sentences import BLANK_LINE, FULL_STOPS, best_break, sentence_spans
from curriculum.text.words import compiled_pattern

Stretch = tuple[int, int]  # its start, and the place after its end
Placed = tuple[str, int, int]  # a token, with its stretch of a text
DIGIT = "0"  # among `cuts`: where a digit meets a letter
UNCASED = "字"  # among `cuts`: each letter of a script without case
_PASSAGE = 100_000  # characters that are segmented at once, so that the memory does not follow a text's length
_REMEMBERED_CHUNKS = 2**18


@dataclass(frozen=True)
class Segmenting:
    """How a model's training data departs from its tokeniser. A saved model has these among its facts."""

    split_hyphens: bool = False
    cuts: str = ""  # marks that are always tokens of their own, with `DIGIT` and `UNCASED`
    abbreviations: Sequence[str] = ()  # tokens that keep their full stop
    contractions: Mapping[str, Sequence[str]] = field(default_factory=dict)  # as du is de le, in lower case
    window: int = 0  # sentences are read together up to so many tokens, so that a false full stop cuts no entity
    full_stops: str = FULL_STOPS

    @classmethod
    def among(cls, facts: Mapping[str, Any]) -> Self:
        return cls(**{each.name: facts[each.name] for each in fields(cls) if each.name in facts})


class Passage(NamedTuple):
    """A part of a text. The words of a contraction share one place."""

    tokens: Sequence[str]
    places: Sequence[Stretch]  # in the whole text's characters
    sentences: list[Stretch]  # in this passage's tokens
    windows: list[Stretch]  # the same, joined into what the network reads at once


class Segmenter:
    def __init__(self, rules: Segmenting, tokeniser: Tokeniser) -> None:
        self._rules = rules
        self._tokeniser = replace(tokeniser, keep_hyphens=False) if rules.split_hyphens else tokeniser
        self._abbreviations = set(rules.abbreviations)
        self._of_chunk = lru_cache(_REMEMBERED_CHUNKS)(self._placed_tokens)

    def passages(self, text: Text) -> Iterator[Passage]:
        if not isinstance(text, str):
            yield _of_tokens(text, self._rules.full_stops)
            return
        start = 0
        while start < len(text):
            stop = _passage_end(text, start)
            yield self._passage(text, start, stop)
            start = stop

    def _passage(self, text: str, start: int, stop: int) -> Passage:
        tokens: list[str] = []
        places: list[Stretch] = []
        breaks = set()
        attached: set[int] = set()
        end = start
        for chunk in self._tokeniser.chunks(text[start:stop]):
            first = text.index(chunk, end)
            if text[end:first] != " " and compiled_pattern(BLANK_LINE).search(text, end, first):
                breaks.add(len(tokens))
            placed = self._of_chunk(chunk)
            attached.update(range(len(tokens) + 1, len(tokens) + len(placed)))
            for token, left, right in placed:
                tokens.append(token)
                places.append((first + left, first + right))
            end = first + len(chunk)
        sentences = sentence_spans(tokens, breaks, attached, self._rules.full_stops)
        windows: list[Stretch] = []
        for left, right in sentences:
            joins = windows and left not in breaks and right - windows[-1][0] <= self._rules.window
            windows.append((windows.pop()[0] if joins else left, right))
        return Passage(tokens, places, sentences, windows)

    def _placed_tokens(self, chunk: str) -> list[Placed]:
        tokens: list[str] = []
        for part in itertools.chain.from_iterable(map(self._cut, self._tokeniser.task_tokens(chunk))):
            if part == "." and tokens and f"{tokens[-1]}." in self._abbreviations:
                tokens[-1] += part
            else:
                tokens.append(part)
        placed = zip(tokens, _places(chunk, tokens), strict=True)
        return [(word, *place) for token, place in placed for word in self._words_of(token)]

    def _cut(self, token: str) -> list[str]:
        if not self._rules.cuts:
            return [token]
        inner = (place for place in range(1, len(token)) if set(cuts_at(token, place)) & set(self._rules.cuts))
        return [token[start:stop] for start, stop in itertools.pairwise([0, *inner, len(token)])]

    def _words_of(self, token: str) -> Sequence[str]:
        first, *rest = self._rules.contractions.get(token.lower(), [token])
        return [first.capitalize() if rest and token[0].isupper() else first, *rest]


def cuts_at(text: str, place: int) -> str:
    """The `cuts` of which any would part a text here. None parts two letters with case, or a letter from its accent."""
    left, right = text[place - 1], text[place]
    if unicodedata.category(right).startswith("M"):
        return ""
    if marks := "".join(side for side in (left, right) if unicodedata.category(side)[0] in "PS"):
        return marks
    if any(side.isalpha() and side.upper() == side.lower() for side in (left, right)):
        return UNCASED
    return DIGIT if left.isdigit() != right.isdigit() else ""


def _of_tokens(tokens: Sequence[str], full_stops: str) -> Passage:
    """They are one sentence, unless that is too long for a network."""
    starts = itertools.accumulate((len(token) + 1 for token in tokens), initial=0)
    places = [(start, start + len(token)) for start, token in zip(starts, tokens, strict=False)]
    is_one = 0 < len(tokens) <= limits.SENTENCE_TOKENS
    sentences = [(0, len(tokens))] if is_one else sentence_spans(tokens, full_stops=full_stops)
    return Passage(tokens, places, sentences, sentences)


def _passage_end(text: str, start: int) -> int:
    if len(text) - start <= 2 * _PASSAGE:
        return len(text)
    return best_break(text, start + _PASSAGE, start + 2 * _PASSAGE) or start + 2 * _PASSAGE


def _places(chunk: str, tokens: Sequence[str]) -> Iterator[Stretch]:
    """Where each token lies in a chunk as it was given, whose accents may be decomposed."""
    start = 0
    for token in tokens:
        end = start + len(token)
        if not chunk.startswith(token, start):
            ends = range(start, min(start + 4 * len(token), len(chunk)) + 1)
            end = next((stop for stop in ends if unicodedata.normalize("NFC", chunk[start:stop]) == token), end)
        yield start, end
        start = end
