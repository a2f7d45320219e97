"""Where a sentence ends, after Unicode's annex 29.

It ends at a full stop with any closing marks, unless a comma follows, or lower case in a text that has capitals. Raw
text is searched by that pattern. Tokens are first written as a character each, and searched by the same one.
"""

import itertools
from collections.abc import Container, Iterator, Sequence

from curriculum.runtime import limits
from curriculum.text.words import compiled_pattern

FULL_STOPS = r"[\p{Sentence_Terminal}…]"  # a saved tagger keeps its own
_CLOSING = r"""[\p{Pe}\p{Pf}"']"""
_ENDING = rf"[{FULL_STOPS}{_CLOSING}]*+"
# Latin's marks also stand within numbers and addresses, so they need a space after them.
_END = rf"(?:[.!?…]{_ENDING}\s++|[{FULL_STOPS}--[.!?…]]{_ENDING}\s*+)(?=[^,;:])"
_END_BEFORE_A_CAPITAL = rf"{_END}(?!\p{{Lowercase}})"
BLANK_LINE = r"(?:\r\n|\r(?!\n)|\n)\s*[\r\n]|\u2029"
_CUT_LENGTH = 100  # tokens, for text that has no ends of sentences

# The characters that stand for tokens.
STOP = "。"
CLOSING = ")"
COMMA = ","
LOWER = "a"
CAPITAL = "A"
OTHER = "0"


def sentence_starts(text: str, start: int = 0, stop: int | None = None) -> Iterator[int]:
    """The places between `start` and `stop` at which a sentence follows another."""
    has_capitals = compiled_pattern(r"\p{Uppercase}").search(text, start, stop)
    pattern = compiled_pattern(_END_BEFORE_A_CAPITAL if has_capitals else _END)
    return (found.end() for found in pattern.finditer(text, start, stop))


def sentences_of(text: str) -> list[str]:
    edges = [0, *sentence_starts(text), len(text)]
    return [text[start:stop].strip() for start, stop in itertools.pairwise(edges)]


def sign_of(token: str, full_stops: str = FULL_STOPS) -> str:
    """The character that stands for a token. One that keeps its full stop, such as "Dr.", ends no sentence."""
    if token[:1].isalnum():
        return LOWER if token[0].islower() else CAPITAL if token[0].isupper() else OTHER
    if compiled_pattern(full_stops).fullmatch(token):
        return STOP
    if compiled_pattern(f"{_CLOSING}+").fullmatch(token):
        return CLOSING
    return COMMA if token in (",", ";", ":") else OTHER


def sentence_spans(
    tokens: Sequence[str], breaks: Container[int] = (), attached: Container[int] = (), full_stops: str = FULL_STOPS
) -> list[tuple[int, int]]:
    """Each sentence's first token and the one after its last. None is longer than a network's limit.

    A mark closes a sentence only if it is `attached` to the token before it. A sentence also starts at the `breaks`.
    """
    signs = [sign_of(token, full_stops) for token in tokens]
    signs = [OTHER if sign == CLOSING and place not in attached else sign for place, sign in enumerate(signs)]
    starts = {0, *sentence_starts("".join(signs)), *(place for place in range(len(tokens)) if place in breaks)}
    spans = []
    for start, stop in itertools.pairwise([*sorted(starts), len(tokens)] if tokens else []):
        step = _CUT_LENGTH if stop - start > limits.SENTENCE_TOKENS else stop - start
        spans += [(first, min(first + step, stop)) for first in range(start, stop, step)]
    return spans


def best_break(text: str, start: int, stop: int) -> int | None:
    """Where to cut a long text between two places: after a blank line, or else a sentence, a line or a word."""

    def after(pattern: str) -> Iterator[int]:
        return (found.end() for found in compiled_pattern(pattern).finditer(text, start, stop))

    places = itertools.chain(after(BLANK_LINE), sentence_starts(text, start, stop), after(r"\n"), after(r"\s"))
    return next(places, None)
