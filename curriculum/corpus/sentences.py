"""Splits a document's tokens into sentences."""

import itertools
import re
from collections.abc import Container, Sequence

from curriculum.corpus.tokeniser import ends_sentence
from curriculum.runtime import limits

_CLOSING = re.compile(r"""["'”’»)\]]+""")
_CUT_LENGTH = 100  # tokens, for text that has no ends of sentences


def sentence_spans(
    tokens: Sequence[str], breaks: Container[int] = (), attached: Container[int] = ()
) -> list[tuple[int, int]]:
    """Each sentence's first token and the one after its last.

    A sentence ends at a full stop, with the closing marks that are `attached` to it, unless lower case follows in a
    text that has capitals. One also starts at each of the `breaks`. None is longer than a network's limit.
    """
    has_capitals = any(not token.islower() and token[:1].isupper() for token in tokens)
    starts = [0]
    has_ended = False
    for place, token in enumerate(tokens):
        trails = ends_sentence(token) or (place in attached and _CLOSING.fullmatch(token))
        goes_on = token in (",", ";", ":") or (has_capitals and token[:1].islower())
        if place and (place in breaks or (has_ended and not trails and not goes_on)):
            starts.append(place)
        has_ended = ends_sentence(token) or bool(has_ended and trails)
    spans = []
    for start, stop in itertools.pairwise([*starts, len(tokens)] if tokens else []):
        step = _CUT_LENGTH if stop - start > limits.SENTENCE_TOKENS else stop - start
        spans += [(first, min(first + step, stop)) for first in range(start, stop, step)]
    return spans
